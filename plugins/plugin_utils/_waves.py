"""The order in which a fleet is changed: the groups rancher_wave_1, rancher_wave_2 and so on, and then the rest."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ..module_utils._core.errors import InputError

CLUSTERS = "rancher_clusters"
MOST_WAVES = 5  # playbooks/waves has a file for each


def waves(groups: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """The clusters' hosts. One that is in several waves takes the last."""
    named = [name for name in groups if name.startswith("rancher_wave_")]
    if wrong := [name for name in named if not re.fullmatch(r"rancher_wave_[0-9]{1,9}", name)]:
        raise InputError(f"The group {wrong[0]} has no number, so it has no place among the waves. Rename it.")
    if len(named) > MOST_WAVES:
        raise InputError(f"The inventory has {len(named)} groups rancher_wave_N, and the limit is {MOST_WAVES}.")
    named.sort(key=lambda name: int(name.rpartition("_")[2]))
    place = {host: index for index, name in enumerate(named) for host in groups[name]}
    hosts = groups.get(CLUSTERS, ())
    for name in named:
        if groups[name] and not set(groups[name]) & set(hosts):
            raise InputError(f"No host of the group {name} is in {CLUSTERS}, so that wave would try nothing.")
    return [[host for host in hosts if place.get(host, len(named)) == index] for index in range(len(named) + 1)]


def later_than(host: str, groups: Mapping[str, Sequence[str]]) -> list[str]:
    order = waves(groups)
    own = next((index for index, wave in enumerate(order) if host in wave), len(order))
    return [other for wave in order[own + 1 :] for other in wave]
