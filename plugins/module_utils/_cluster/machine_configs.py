"""The machine config of each RKE2 or K3s pool. One that is referenced is never edited: a change makes a new one."""

from __future__ import annotations

from dataclasses import dataclass

from .._cloud_config.for_pools import PoolCloudConfig
from .._core.compare import converge
from .._core.documents import Document
from .._rancher.marks import Mark, read_mark, slow_hash
from .._spec.model import Pool
from .._vsphere.driver import DRIVER_DEFAULTS, driver_fields, with_driver_overrides
from .effects import stale_settings

_ALTERNATIVES = ("datastore", "datastoreCluster", "contentLibrary")


@dataclass(frozen=True)
class PoolConfig:
    fields: Document  # the driver fields that the file sets
    kept: Document  # those that others set on the live config, which a replacement inherits
    stale_fields: list[str]


def pool_config(
    pool: Pool, live: Document | None, guest: PoolCloudConfig, cluster_mark: Mark, vcenter_port: int
) -> PoolConfig:
    def fields_with(text: str, port: str = str(vcenter_port)) -> Document:
        # Rancher gives the config's port, 443 by default, as a flag, which wins over the credential's.
        dialled = {} if port == DRIVER_DEFAULTS["vcenterPort"] else {"vcenterPort": port}
        return with_driver_overrides({**driver_fields(pool, text), **dialled}, pool.machine_overrides)

    if live is None:
        return PoolConfig(fields_with(guest.text), {}, ["machine config, which is gone,"])
    mark = read_mark(live["metadata"].get("annotations"), live["metadata"]["name"])
    current = {key: live[key] for key in DRIVER_DEFAULTS if live.get(key)}
    # With the same inputs, the text stays as an earlier release rendered it.
    stored_text, guest_digest = current.get("cloudConfig", ""), cluster_mark.guests.get(pool.name, "")
    same_inputs = bool(guest_digest) and guest.digest(stored_text, guest_digest) == guest_digest
    stored_port = current.get("vcenterPort", DRIVER_DEFAULTS["vcenterPort"])  # no reason to replace a VM
    fields = fields_with(stored_text if same_inputs else guest.text_beside(stored_text), stored_port)
    # Without a mark, alternatives to what the file sets must still go, or they would win over it.
    owned = mark.fields if mark else {key: {} for key in (*_ALTERNATIVES, *cluster_mark.adopted.get(pool.name, ()))}
    target = converge(current, fields, owned)
    stale = list(stale_settings(guest.spec, pool, current, target, cluster_mark.holds))
    kept = {key: value for key, value in target.items() if key not in fields and value != DRIVER_DEFAULTS[key]}
    # VMs that are replaced anyway get today's rendering.
    return PoolConfig(fields_with(guest.text) if stale else fields, kept, stale)


def config_name(cluster: str, pool: str, config: PoolConfig, predecessor: str) -> str:
    """The same for every run that wants the same change, so that an interrupted or parallel run makes no second one."""
    suffix = slow_hash([config.fields, config.kept], salt=f"{cluster}/{pool}/{predecessor}")[:8]
    return f"nc-{cluster}-{pool}"[:54].rstrip("-") + f"-{suffix}"
