"""A pool whose overrides pin its cloud-config gets that text in place of ours."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from .._cloud_config.node_settings.loader import has_loader
from .._core.compare import same
from .._core.documents import Document
from .._core.findings import Finding, declare
from .._core.wording import listed
from .._reconcile.settings.protections import Holds, holds_of
from .._spec.model import Pool, Spec
from .._vsphere.driver import split_overrides

LACKS_SETTINGS = declare("cloud-config/pin-lacks-settings", "A pinned cloud-config lacks the proxy, CAs or hosts.")

_OF_THE_GUEST = ("ca_certs", "hosts", "guest.ntp", "guest.ssh_authorized_keys", "guest.cloud_config")


def pin_of(pool: Pool) -> tuple[str, str] | None:
    """The driver's field and its text. A pin of null is an empty one."""
    field, driver = "cloudinit" if pool.vsphere.iso_url else "cloudConfig", split_overrides(pool.machine_overrides)[1]
    return (field, str(driver[field] or "")) if field in driver and pool.count is not None else None


def lacking_routes(spec: Spec, text: str) -> list[str]:
    """What of the file a node needs to reach anything, and this text does not mention."""
    if has_loader(text):
        return []
    lines = [set(re.findall(r"[\w.:-]+", line)) for line in re.split(r"\n|\\n", text.lower())]
    packed = _packed(text)
    return [
        *(f"the proxy {url.host}" for url in spec.proxy.urls if url.host not in text.lower()),
        *(f"ca_certs[{index}]" for index, pem in enumerate(spec.ca_certs) if _packed(pem) not in packed),
        *(f"hosts.{name}" for name, address in spec.hosts.items() if not any(map({name, address}.issubset, lines))),
    ]


def lacking_extras(spec: Spec, text: str) -> list[str]:
    guest = replace(spec.guest, ssh_authorized_keys=(), ntp=()) if has_loader(text) else spec.guest
    return [
        *("guest.ssh_authorized_keys" for key in guest.ssh_authorized_keys if max(key.split(), key=len) not in text),
        *("guest.ntp" for server in guest.ntp if server not in text),
        *(["guest.cloud_config"] if guest.cloud_config else []),
    ]


def new_pin_findings(spec: Spec, live: Mapping[str, Document | None]) -> Iterator[Finding]:
    """`live` has the driver's fields by pool. One that already runs with its pin has another way out, and may stay."""
    for index, pool in enumerate(spec.pools):
        pin, running = pin_of(pool), live.get(pool.name)
        if pin and not (running and same(running.get(pin[0]), pin[1])) and (lacking := lacking_routes(spec, pin[1])):
            message = f"This replaces our cloud-config for the pool {pool.name}, and lacks {listed(lacking, 200)}."
            fix = "Move your settings to guest.cloud_config, which is merged with ours; or add these to the text."
            yield LACKS_SETTINGS.error(f"pools[{index}].machine_overrides.{pin[0]}", message, fix)


def unreached_findings(spec: Spec, unserved: Collection[str], holds: Holds) -> Iterator[Finding]:
    """Edits that would have no effect. `unserved` are the pools with a count that do not run our script."""
    counted = [pool.name for pool in spec.pools if pool.count is not None]
    fix = "Remove machine_overrides.cloudConfig, and move what it holds to the pool's cloud_config."
    for index, pool in enumerate(spec.pools):
        if pool.cloud_config and pin_of(pool):
            yield LACKS_SETTINGS.error(f"pools[{index}].cloud_config", "An override replaces this.", fix)
    if spec.hardened and unserved:
        message = f"The nodes of {listed(sorted(unserved))} cannot be given the etcd user and the sysctls."
        yield LACKS_SETTINGS.error("hardened", message, f"{fix} Rancher must be v2.7.2 or later.")
    pins = [pin[1] for pool in spec.pools if (pin := pin_of(pool))]
    if holds and counted and len(pins) == len(counted) == len(unserved):
        lacking = " ".join(name for text in pins for name in (*lacking_routes(spec, text), *lacking_extras(spec, text)))
        for key, now in holds_of(spec).items():
            if key in _OF_THE_GUEST and key in lacking and set(now) - set(holds.get(key, ())):
                message = "Every pool's cloud-config is pinned by an override, so no node would get this change."
                yield LACKS_SETTINGS.error(key, message, fix)


def _packed(text: str) -> str:
    return re.sub(r"\\n|\s", "", text)
