"""Our defaults apply at creation only. Afterwards a field that the file never named is left as Rancher has it."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.compare import Path
from ..._core.documents import Document, dig
from ..._rancher.clusters import rke_config
from ..._spec.costs import COSTS
from ..._spec.model import Spec
from .protections import DEFAULTS, Holds


def _is_overridden(spec: Spec, path: Path) -> bool:
    return path[-1] in dig(spec.rancher_overrides, *path[:-1], default={})


def _paths(fields: str) -> list[Path]:
    return [tuple(field.split(".")) for field in fields.split()]


def overridden_defaults(spec: Spec) -> dict[str, list[str]]:
    """For the mark, so that the default comes back once the override goes."""
    fields = [".".join(path) for cost in COSTS for path in _paths(cost.defaults) if _is_overridden(spec, path)]
    return {DEFAULTS: fields} if fields else {}


def unnamed_fields(spec: Spec, cluster: Document, holds: Holds) -> Iterator[Path]:
    """Of the cluster object: those that the file names neither now nor did in the last run."""
    # Whoever says how snapshots are kept wants them taken.
    named = spec.named | ({"etcd.snapshots"} if any(key.startswith("etcd.") for key in spec.named) else set())
    never_set_up = rke_config(cluster, "etcd") == {"disableSnapshots": True}
    for cost in COSTS:
        # Whoever asks for a drain gets its grace period, since Rancher's own is none.
        is_given = any(key in holds or key in named for key in (cost.key, cost.key.removesuffix("_grace_period")))
        if not (is_given or (never_set_up and cost.key.startswith("etcd."))):
            for path in _paths(cost.defaults):
                if not _is_overridden(spec, path) and ".".join(path) not in holds.get(DEFAULTS, ()):
                    yield path


def names_drain(spec: Spec, pool: str, holds: Holds) -> bool:
    index = [each.name for each in spec.pools].index(pool)
    overridden = rke_config(spec.rancher_overrides, "machinePools", default=[])
    return (
        f"pools[{index}].drain" in spec.named
        or pool in holds.get("pools[].drain", ())
        or any(dig(item, "name") == pool and "drainBeforeDelete" in item for item in overridden)
    )
