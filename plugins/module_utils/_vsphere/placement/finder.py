"""Finds objects as govmomi's finder does for Rancher's driver.

A name without a slash is searched for at any depth below its kind's folder. Anything else is a path, walked part by
part from the top or from that folder. Each part is a glob.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..tree import Entity, EntityTree
from . import globs
from .pool_request import DATACENTER, DATASTORE, DATASTORE_CLUSTER, FOLDER, HOST, NETWORK, RESOURCE_POOL, TEMPLATE

COMPUTE = ("ComputeResource", "ClusterComputeResource")
SWITCHES = ("DistributedVirtualSwitch", "VmwareDistributedVirtualSwitch")
_NETWORKS = ("Network", "OpaqueNetwork", "DistributedVirtualPortgroup")
_LEAVES = (*_NETWORKS, "Datastore", "VirtualMachine")


@dataclass(frozen=True)
class Search:
    kinds: tuple[str, ...]
    start: str = ""  # the datacenter's folder in which a relative name starts
    enters: tuple[str, ...] = ()  # besides folders and datacenters
    links: tuple[tuple[tuple[str, ...], str], ...] = ()  # further ways from a container to such an object


SEARCHES = {
    DATACENTER: Search(("Datacenter",)),
    FOLDER: Search(("Folder", "StoragePod"), enters=(*COMPUTE, "HostSystem", "VirtualApp", "StoragePod")),
    HOST: Search(("HostSystem",), "hostFolder", COMPUTE),
    RESOURCE_POOL: Search(("ResourcePool",), "hostFolder", (*COMPUTE, "VirtualApp", "ResourcePool")),
    DATASTORE: Search(("Datastore",), "datastoreFolder", ("StoragePod",), ((("HostSystem",), "datastore"),)),
    DATASTORE_CLUSTER: Search(("StoragePod",), "datastoreFolder"),
    NETWORK: Search(
        (*_NETWORKS, *SWITCHES), "networkFolder", (), (((*COMPUTE, "HostSystem"), "network"), (SWITCHES, "portgroup"))
    ),
    TEMPLATE: Search(("VirtualMachine",), "vmFolder", ("VirtualApp",), ((("HostSystem",), "vm"),)),
}


class _DeadEnd(Exception):
    """The path leads through an object that has no contents, at which the driver gives up."""


class Finder:
    """For one datacenter; without one, it finds datacenters."""

    def __init__(self, tree: EntityTree, datacenter: Entity | None = None) -> None:
        self.tree, self.datacenter = tree, datacenter
        self._found: dict[tuple[str, str], list[Entity]] = {}

    def find(self, kind: str, text: str) -> list[Entity]:
        if (kind, text) not in self._found:
            try:
                self._found[kind, text] = self._find(kind, text)
            except (globs.BadPattern, _DeadEnd):
                self._found[kind, text] = []
        return self._found[kind, text]

    def _find(self, kind: str, text: str) -> list[Entity]:
        search = SEARCHES[kind]
        clean = re.sub("^//", "/", posixpath.normpath(text))
        parts = [part for part in clean.split("/") if part not in ("", ".")]
        start: Entity | None = self.tree.root
        if self.datacenter and (clean == "." or clean[0] not in "/."):
            start = self.datacenter.folders.get(search.start) if search.start else self.datacenter
        if not text or not start or parts[:1] == [".."]:
            return []
        if "/" not in text:
            reached = list(self._search(search, start, parts[0])) if parts else []
        elif parts[-1:] == ["..."]:
            reached = [each for top in self._walk(search, start, parts[:-1]) for each in self._search(search, top, "*")]
        else:
            reached = [each for end in self._walk(search, start, parts) for each in _meant_by(kind, end)]
        found = [entity for entity in reached if entity.kind in search.kinds]
        if kind == NETWORK and not found and ":" in text:
            return [entity for entity in self.tree.of_kind(*search.kinds) if text == reference(entity)]
        return found

    def _search(self, search: Search, entity: Entity, pattern: str) -> Iterator[Entity]:
        if entity.kind in search.kinds and globs.matches(pattern, entity.name.rpartition("/")[2]):
            yield entity
        if entity.kind in ("Folder", *search.enters) or (entity.kind == "Datacenter" and self.datacenter):
            for child in entity.children:
                yield from self._search(search, child, pattern)

    def _walk(self, search: Search, entity: Entity, parts: Sequence[str]) -> Iterator[Entity]:
        if not parts:
            yield entity
            return
        if entity.kind in _LEAVES:
            raise _DeadEnd
        linked = [
            each for kinds, link in search.links if entity.kind in kinds for each in self.tree.linked(entity, link)
        ]
        rest, here = "/" + "/".join(parts), entity.path
        for child in [*entity.children, *linked]:
            if globs.matches(parts[0], child.name.rpartition("/")[2]):
                yield from self._walk(search, child, parts[1:])
            elif f"{here}/{child.name}".endswith(rest):  # meant for names with a slash; it also forgives brackets
                yield child


def _meant_by(kind: str, end: Entity) -> list[Entity]:
    """The path of a cluster also stands for its hosts, and for its top resource pool."""
    opens = {HOST: COMPUTE, RESOURCE_POOL: (*COMPUTE, "VirtualApp")}
    return end.children if end.kind in opens.get(kind, ()) else [end]


def reference(entity: Entity) -> str:
    """The one spelling that tells NSX port groups of the same name apart."""
    return f"{entity.kind}:{entity.ref._moId}"
