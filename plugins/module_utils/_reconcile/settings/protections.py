"""Absence is never consent: what a run would take away from a live cluster, and whether that was asked for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ..._cloud_config.node_settings.functions import VARIABLE
from ..._core.documents import Document
from ..._core.findings import Finding, declare
from ..._core.wording import listed
from ..._rancher.clusters import rke_config, variables_of
from ..._spec.costs import BY_KEY, EVERY_VM, NODE_SETTINGS
from ..._spec.model import Spec
from ..._vsphere.driver import split_overrides
from ..._vsphere.vm_mark import short_digest
from . import live
from .guards import ANY_ENTRY, FAR_FEWER, GUARDS, HELD, LEFT_OUT, Guard

SNAPSHOTS_NOT_KEPT = declare("etcd/snapshots-not-kept", "Without S3, all snapshots go with the etcd nodes.")

Holds = Mapping[str, Sequence[str]]

REMOVES = "removes a protection"
VCENTER, HOSTED, DEFAULTS = "vcenter", "hosted", "defaults"  # held beside the keys of the file
UNSENT = "unsent"
PLACES = (UNSENT, "machineSelectorConfig")  # how the payload was fitted to the cluster
# The keys that give what `live.hardening` sees, besides `config` and the overrides.
_HARDENING_KEYS = {
    **dict.fromkeys(("profile", "protect-kernel-defaults"), "hardened"),
    "defaultPodSecurityAdmissionConfigurationTemplateName": "pod_security",
    "audit-policy-file": "audit_policy",
    "caBundle": "registries.ca_certs",
    "manifests": "manifests",
}
_LONGEST_HELD = 4000  # an object's annotations share 256 KiB


def holds_of(spec: Spec) -> dict[str, list[str]]:
    """For the mark: what the file gave, where Rancher's objects do not tell."""
    holds = {}
    for key, held in HELD.items():
        entries = held(spec) if BY_KEY[key].eks or not spec.distribution.hosted else ()
        texts = sorted({"on" if entry is True else str(entry) for entry in entries if entry})
        holds[key] = texts if len("".join(texts)) <= _LONGEST_HELD else sorted(map(short_digest, texts))
    return {key: texts for key, texts in holds.items() if texts}


def find_losses(
    spec: Spec, clusters: tuple[Document, Document], holds: Holds, cloud_configs: Sequence[tuple[str, str]]
) -> dict[str, str]:
    """By key of the file, what would go. The pairs are before and after."""
    wanted, gone = holds_of(spec), set()
    losses: dict[str, str] = {}
    # As in an export: the VMs keep their cloud-config, whatever the keys say.
    is_pinned = all("cloudConfig" in split_overrides(pool.machine_overrides)[1] for pool in spec.pools)
    in_pins = {key for key in GUARDS if BY_KEY[key].provisioned == EVERY_VM}
    in_pins |= set(() if VARIABLE in variables_of(clusters[0].get("spec")) else NODE_SETTINGS)
    for key, guard in GUARDS.items():
        by_mark = (guard.also_held or not guard.stored) and not (is_pinned and key in in_pins)
        sides = [(holds.get(key, ()), wanted.get(key, ()))] if by_mark else []
        if guard.stored and (not guard.once_given or key in holds or key in wanted):
            sides.insert(0, (guard.stored(clusters[0]), guard.stored(clusters[1])))
        if guard.stored is live.hardening:
            sides = [(_hardening_by_overrides(*sides[0], holds, losses), sides[0][1])]
        shown = len(sides)
        if guard.in_cloud_config:
            sides += [(_found(guard, old), _found(guard, new)) for old, new in cloud_configs]
        lost = next((side for side in sides if _is_lost(spec, key, guard, *side)), None)
        if guard.within in gone:
            gone.add(key)
        elif lost:
            gone.add(key)
            entries = _described(guard, *lost) if lost in sides[:shown] else ""
            losses[key] = guard.what + (f" ({entries})" if entries else "")
    return losses


def _hardening_by_overrides(old: Sequence[str], new: Sequence[str], holds: Holds, losses: dict[str, str]) -> list[str]:
    """What a key gave is for that key's guard. One argument may leave `config` as an edit, but none of these."""
    for name in set(old) - set(new):
        for key in ("config", "role_config"):
            if any(held.rpartition(".")[2] == name for held in holds.get(key, ())):
                losses.setdefault(key, f"the argument {name}")
                old = [other for other in old if other != name]
    return [name for name in old if _HARDENING_KEYS.get(name) not in holds]


def _found(guard: Guard, cloud_config: str) -> list[str]:
    return list({"".join(entry.split()) for entry in re.findall(guard.in_cloud_config, cloud_config)})


def _is_lost(spec: Spec, key: str, guard: Guard, old: Sequence[str], new: Sequence[str]) -> bool:
    if not set(old) - set(new):
        return False
    if guard.when == ANY_ENTRY:
        return True
    if guard.when == LEFT_OUT:
        return not new and key not in spec.named
    if guard.when == FAR_FEWER:
        before, after = int(old[0]), int(new[0] if new else 0)
        return is_far_fewer(before, after) or (after < before and key not in spec.named)
    return not new or len(old) - len(new) > (0 if key in spec.emptied else 1)


def is_far_fewer(before: int, after: int) -> bool:
    """More than a third less, which a slip of the finger is likelier to cause than a decision. One less never is."""
    return before - after > max(1, before / 3)


def _described(guard: Guard, old: Sequence[str], new: Sequence[str]) -> str:
    if guard.when == FAR_FEWER:
        return f"{old[0]} are kept now, and {''.join(new)} would be"
    return listed(sorted(set(old) - set(new) - {"on", "True"}))


def unkept_findings(spec: Spec, s3_comes_later: bool = False) -> Iterator[Finding]:
    """For a run that no etcd node outlasts."""
    overridden = rke_config(spec.rancher_overrides, "etcd", "s3")
    in_s3 = (spec.etcd.s3.bucket or overridden) and not s3_comes_later
    if spec.etcd.snapshots and not in_s3 and spec.distribution.provisioned:
        message = (
            "Until etcd.s3 is in use, snapshots lie only on the etcd nodes, and this run replaces or removes them all. "
            "No snapshot from before it will be left, not even the one that it takes first."
        )
        folder = f"/var/lib/rancher/{spec.distribution}/server/db/snapshots"
        fix = f"Set etcd.s3 first, or copy {folder} from an etcd node."
        yield SNAPSHOTS_NOT_KEPT.warning(spec.name, message, fix)
