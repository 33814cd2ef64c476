"""Whether each name leads Rancher's driver, or vsphere_vms, to exactly one object."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Problem, error, warning
from ...._core.text import shorten
from ...._core.wording import first_three
from ...._rule_engine.rule import Facts
from ...._vsphere.placement.facts import Lookup, PoolFacts
from ...._vsphere.placement.pool_request import DATASTORE, DATASTORE_CLUSTER, FOLDER, LIBRARY_ITEM, NETWORK
from .per_pool import pool_rule, require

_INSTEAD = {
    DATASTORE: "Name it under datastore_cluster instead.",
    DATASTORE_CLUSTER: "Name it under datastore instead.",
    NETWORK: "Name one of its port groups.",
    LIBRARY_ITEM: "The driver deploys only OVF items. Name one, or drop content_library for a plain template.",
}


@pool_rule("vsphere/not-found")
def not_found(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """A datacenter, resource pool, host, datastore, folder, network, template or library item would not be found.
    Running nodes are unharmed, but none can be added or replaced."""
    for lookup in pool.lookups:
        if isinstance(lookup, Lookup) and not lookup.matches:
            yield error(lookup.name.where, _absence(lookup, pool.request.maker), _fix(lookup))
    require(pool.lookups)


def _absence(lookup: Lookup, maker: str) -> str:
    kind, text = lookup.name.kind, shorten(lookup.name.text, 120)
    inside = f" in {shorten(lookup.scope, 60)}" if lookup.scope else ""
    if lookup.instead:
        return f"'{text}'{inside} is no {kind} that {maker} can use: its type is {shorten(lookup.instead, 40)}."
    if text:
        return f"{maker} would not find the {kind} '{text}'{inside}."
    default = ", 'VM Network'," if kind == NETWORK else ""
    return f"No {kind} is named, and {maker} would not find its default{default}{inside}."


def _fix(lookup: Lookup) -> str:
    kind = lookup.name.kind
    if lookup.instead:
        return _INSTEAD[kind]
    if lookup.near:
        return f"Did you mean {_choices(lookup.near, 'or')}?"
    fix = "Check the name and that the account can see it."
    return f"{fix} It sees, for example, {_choices(lookup.others[:3], 'and', 150)}." if lookup.others else fix


@pool_rule("vsphere/new-folder")
def new_folder(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The folder is missing and will be made, but one of a similar name exists."""
    for lookup in pool.found(FOLDER):
        if lookup.to_make and lookup.near:
            message = f"The folder {shorten(lookup.to_make, 160)} does not exist, and will be made."
            yield warning(lookup.name.where, message, f"Did you mean {_choices(lookup.near, 'or')}?")


@pool_rule("vsphere/ambiguous")
def ambiguous(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """A name fits several objects, or none is given and there are several to choose from. Both are refused."""
    for lookup in pool.lookups:
        if isinstance(lookup, Lookup) and len(lookup.matches) > 1:
            name, count, maker = lookup.name, len(lookup.matches), pool.request.maker
            message = f"No {name.kind} is named, and {maker} does not choose among the {count} that fit its default."
            if name.text:
                message = f"The {name.kind} '{shorten(name.text, 120)}' fits {count} objects, and {maker} needs one."
            fix = f"Write one of {_choices(lookup.matches, 'or')}."
            if name.kind == LIBRARY_ITEM or len(set(lookup.matches)) == 1:
                fix = "Rename one of them in vCenter."
            yield error(name.where, message, fix, shorten(", ".join(lookup.matches), 1000))
    require(pool.lookups)


def _choices(names: tuple[str, ...], word: str, room: int = 240) -> str:
    return first_three([f"'{name}'" for name in names], word, room)
