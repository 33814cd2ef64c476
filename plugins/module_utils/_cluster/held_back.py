"""A new proxy, registry or bucket that present nodes cannot reach, because its CA or name comes only with new VMs.

Rancher would hand it to them at once. Their plan would fail, and the cluster would never come to rest for the roll.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from .._cloud_config.render.cloud_config import first_boot_needs_login
from .._cloud_config.render.proxy import has_login
from .._core.compare import Path
from .._core.documents import Document, dig
from .._core.findings import Finding, declare
from .._core.wording import listed
from .._reconcile.settings.live import proxy_variables
from .._spec.model import Spec

HELD_BACK = declare("rancher/held-back", "A new proxy, registry or S3 endpoint waits for nodes that can reach it.")
NEEDS_TWO_RUNS = declare("proxy/needs-two-runs", "A first proxy would wait for new nodes, but those need its login.")

PROXY, REGISTRIES, S3 = "proxy", "registries", "etcd.s3"
_CONFIG = ("spec", "rkeConfig")
_DEFAULT_REGISTRY = (*_CONFIG, "machineGlobalConfig", "system-default-registry")


@dataclass(frozen=True)
class Destination:
    fields: tuple[Path, ...]
    addresses: Callable[[Document], Iterable[str]]


def _registries(cluster: Document) -> list[str]:
    mirrors = dig(cluster, *_CONFIG, "registries", "mirrors", default={}).values()
    return [dig(cluster, *_DEFAULT_REGISTRY), *(url for item in mirrors for url in dig(item, "endpoint", default=[]))]


DESTINATIONS = {
    PROXY: Destination((("spec", "agentEnvVars"),), lambda cluster: proxy_variables(cluster).values()),
    REGISTRIES: Destination(((*_CONFIG, "registries"), _DEFAULT_REGISTRY), _registries),
    S3: Destination(((*_CONFIG, "etcd", "s3"),), lambda cluster: [dig(cluster, *_CONFIG, "etcd", "s3", "endpoint")]),
}


def _servers(addresses: Iterable[str]) -> set[str]:
    """Host and port alone: a new login or path needs nothing new on a node."""
    return {re.sub(r"^(\w+://)?([^/]*@)?|/.*", "", str(address)).lower() for address in addresses if address}


def needs_of_new_destinations(spec: Spec, live: Document, target: Document) -> dict[str, list[str]]:
    """By key of the file, the lines that a node's cloud-config must have. Any of the CAs may be the one."""
    needs = {}
    for key, destination in DESTINATIONS.items():
        new = _servers(destination.addresses(target)) - _servers(destination.addresses(live))
        names = {server.partition(":")[0] for server in new}
        lines = [f"{address} {name}" for name, address in spec.hosts.items() if name in names]
        lines += [line for certificate in spec.ca_certs for line in certificate.splitlines()]
        if new and lines:
            needs[key] = lines
    return needs


def lacking_pools(lines: Collection[str], old_texts: Mapping[str, Collection[str]]) -> set[str]:
    return {pool for pool, texts in old_texts.items() if any(line not in text for text in texts for line in lines)}


def second_step_findings(keys: Iterable[str]) -> Iterator[Finding]:
    for key in keys:
        message = (
            "The nodes lack a CA or hosts entry that this may need, so it is applied once they have confirmed those. "
            "A run that does not wait leaves it to a later one."
        )
        yield HELD_BACK.warning(key, message, "Keep the old setting working until the run has ended.")


def held_back_findings(spec: Spec, live: Document, lacking: Mapping[str, Collection[str]]) -> Iterator[Finding]:
    for key, pools in lacking.items():
        message = (
            f"The nodes of {listed(sorted(pools), 120)} lack a CA or hosts entry that this may need, so it is applied "
            "once they are replaced. A run that does not replace them, or does not wait, leaves it to a later one."
        )
        fix = "Until then new nodes use the old setting too: keep it working, and its CA and hosts entry in the file."
        yield HELD_BACK.warning(key, message, fix)
    # A new VM takes the login from the cluster's variables, and without an old proxy it has no other way out.
    if PROXY in lacking and has_login(spec) and not proxy_variables(live) and not first_boot_needs_login(spec):
        message = (
            "The cluster's first proxy has a login, and comes with a new CA or hosts entry. Present nodes could not "
            "use it without those, and new ones get the login only when all nodes do."
        )
        fix = "Set guest.proxy_login: always; or add ca_certs and hosts in one run, and the proxy in the next."
        yield NEEDS_TWO_RUNS.error(PROXY, message, fix)
