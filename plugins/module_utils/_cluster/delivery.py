"""What one run writes so that the nodes get their settings in place, and when a cluster moves over to that."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .._cloud_config.node_settings.first_boot import LONGEST
from .._cloud_config.node_settings.functions import VARIABLE
from .._cloud_config.node_settings.loader import has_loader
from .._cloud_config.node_settings.script import keys_in
from .._core.compare import Difference
from .._core.documents import Document, dig
from .._core.findings import Finding, declare
from .._core.wording import listed
from .._rancher.clusters import rke_config, variables_of
from .._rancher.marks import Mark
from .._rancher.versions import is_before
from .._reconcile.settings.protections import Holds, holds_of
from .._spec.costs import NODE_SETTINGS, OWN_NODE_SETTINGS
from .._spec.model import Spec
from .node_settings import FILES, NodeSettings, delivered, foreign_files, live_environment
from .pins import lacking_routes

OLD_FIRST_BOOT = declare("rancher/old-first-boot", "A pool's new VMs boot with the settings of an earlier day.")
FIRST_PROXY = declare("proxy/first-restarts-several", "Before v2.15, a first proxy may restart several nodes at once.")


def is_delivering(cluster: Document | None) -> bool:
    return bool(delivered(cluster)) or VARIABLE in variables_of(dig(cluster, "spec"))


def can_deliver(server_version: str, settings: NodeSettings) -> bool:
    """Rancher has had machineSelectorFiles since v2.7.2."""
    fits = settings.spec.has_own_nodes or len(settings.packed_script(None)) <= LONGEST
    return fits and not is_before(server_version, (2, 7, 2))


def changed_settings(spec: Spec, holds: Holds) -> list[Difference]:
    new = holds_of(spec)
    keys = OWN_NODE_SETTINGS if spec.has_own_nodes else NODE_SETTINGS
    return [((key,), holds.get(key), new.get(key)) for key in keys if holds.get(key) != new.get(key)]


def with_settings(holds: Holds, spec: Spec) -> dict[str, list[str]]:
    """For the mark. These reach the nodes even while a pool is stale."""
    new = holds_of(spec)
    kept = {key: list(value) for key, value in holds.items() if key not in (*NODE_SETTINGS, FILES)}
    overridden = {FILES: ["overridden"]} if rke_config(spec.rancher_overrides, FILES) else {}
    return kept | {key: new[key] for key in NODE_SETTINGS if key in new} | overridden


def other_files(spec: Spec, cluster: Document | None, mark: Mark) -> list[Document]:
    """The entries beside ours: those of the overrides or, unless overrides have set them, those that are there."""
    overridden = rke_config(spec.rancher_overrides, FILES)
    is_claimed = dig(mark.fields, "spec", "rkeConfig", FILES) is not None and not delivered(cluster)
    live = [] if is_claimed or FILES in mark.holds else rke_config(cluster, FILES, default=[])
    return foreign_files(live if overridden is None else overridden)


def baked_among(texts: Mapping[str, str]) -> dict[str, str]:
    """Those without our loader: from before it, or adopted."""
    return {pool: text for pool, text in texts.items() if not has_loader(text)}


def former_keys(texts: Mapping[str, str]) -> list[str]:
    return sorted({key for text in baked_among(texts).values() for key in keys_in(text)})


def first_boot_findings(spec: Spec, texts: Mapping[str, str]) -> Iterator[Finding]:
    """For the pools whose cloud-config is from before the move."""
    own = [spec.guest.cloud_config, *(pool.cloud_config for pool in spec.pools)]
    allowed = keys_in(" ".join([*spec.guest.ssh_authorized_keys, *map(str, own)]))
    for pool, text in baked_among(texts).items():
        revoked = ["with an SSH key that you revoked"] if keys_in(text) - allowed else []
        lacking = [f"without {listed(missing, 120)}"] if (missing := lacking_routes(spec, text)) else []
        if state := " and ".join([*lacking, *revoked]):
            message = (
                f"The nodes of {pool} get the file's settings. But a new VM of it boots {state}, until Rancher's "
                "first plan corrects that. It cannot join if that keeps it from Rancher or the registry."
            )
            fix = f"When it suits, change the pool's revision and set rancher_replace: [{spec.name}/{pool}]."
            yield OLD_FIRST_BOOT.warning(f"{spec.name}/{pool}", message, fix)


def first_proxy_findings(spec: Spec, cluster: Document | None, server_version: str) -> Iterator[Finding]:
    """Such an agent runs its last plan again when it is reinstalled, and the installer then sees the agent's proxy."""
    if cluster and spec.proxy.urls and not live_environment(cluster) and is_before(server_version, (2, 15)):
        message = (
            f"Rancher {server_version} gives its agents a first proxy ten nodes at a time, and each may restart "
            f"{spec.distribution} then, out of turn. Pods keep running, but the API may be away for a minute."
        )
        yield FIRST_PROXY.warning("proxy", message, "Choose a quiet hour, or upgrade Rancher to v2.15 first.")
