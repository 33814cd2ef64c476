"""Resolves a pool's names with the driver's defaults, and proposes spellings for those that fail."""

from __future__ import annotations

import difflib
import posixpath
import re
from dataclasses import dataclass, field, replace

from ..._core.findings import INFO
from ..._core.unknown import Unknown
from ..lookup import display_name
from ..tree import Entity, EntityTree
from . import globs
from .facts import UNRESOLVED, Lookup
from .finder import COMPUTE, SEARCHES, SWITCHES, Finder, reference
from .pool_request import (
    DATACENTER,
    DATASTORE,
    DATASTORE_CLUSTER,
    FOLDER,
    HOST,
    LIBRARY,
    LIBRARY_ITEM,
    NETWORK,
    RESOURCE_POOL,
    TEMPLATE,
    Name,
    PoolRequest,
)

_DEFAULTS = {DATACENTER: "*", RESOURCE_POOL: "*/Resources", DATASTORE_CLUSTER: "*", NETWORK: "VM Network"}
_CONFUSED = {DATASTORE: DATASTORE_CLUSTER, DATASTORE_CLUSTER: DATASTORE}
# The version of the API that we speak does not show these.
_NSX_ID = re.compile(r"/infra/segments/.+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BY_NSX_ID = Unknown("A network is named by its NSX id, which cannot be looked up from here.", severity=INFO)
_FOLDER_NAME = re.compile(r"(?!\.+$)[^*?[\\%]{1,80}")
_LISTED = 3
# Each proposal compares a name with the whole inventory.
_PROPOSALS = 30


@dataclass
class Resolved:
    request: PoolRequest
    lookups: dict[Name, Lookup | Unknown] = field(default_factory=dict)
    entities: dict[Name, Entity] = field(default_factory=dict)  # for the names that lead to one object

    def entity(self, *kinds: str) -> Entity | None:
        return next((entity for name, entity in self.entities.items() if name.kind in kinds), None)


class NameResolver:
    def __init__(self, tree: EntityTree) -> None:
        self._tree = tree
        self._finders: dict[Entity | None, Finder] = {}
        self._misses: dict[tuple[Entity | None, str, str], Lookup] = {}

    def resolve(self, request: PoolRequest) -> Resolved:
        """All but a content library, which is not in the inventory."""
        resolved = Resolved(request)
        for name in request.names:
            if name.kind not in (LIBRARY, LIBRARY_ITEM):
                resolved.lookups[name] = self._lookup(resolved, name)
        return resolved

    def _lookup(self, resolved: Resolved, name: Name) -> Lookup | Unknown:
        datacenter, request = resolved.entity(DATACENTER), resolved.request
        finder = self._finders.setdefault(datacenter, Finder(self._tree, datacenter))
        if name.kind != DATACENTER and not datacenter:
            return UNRESOLVED
        if name.kind == RESOURCE_POOL and not name.text and "hostsystem" in request.sets:
            host = resolved.entity(HOST)
            if not host or not host.parent:
                return UNRESOLVED
            entities = [entity for entity in host.parent.children if entity.kind == "ResourcePool"]
        elif name.kind == FOLDER and datacenter:
            entities = finder.find(FOLDER, _folder_path(datacenter, request.name(DATACENTER).text, name.text))
        else:
            entities = finder.find(name.kind, name.text or _DEFAULTS.get(name.kind, ""))
        scope = datacenter.path if datacenter else ""
        if len(entities) > 1:
            return Lookup(name, scope, _spellings(finder, name.kind, entities))
        if entities and entities[0].kind not in SWITCHES:
            resolved.entities[name] = entities[0]
            return Lookup(name, scope, (entities[0].path,))
        if name.kind == NETWORK and _NSX_ID.fullmatch(name.text):
            return _BY_NSX_ID
        key = (datacenter, name.kind, name.text)
        if key not in self._misses and len(self._misses) < _PROPOSALS:
            instead = "distributed switch" if entities else ""
            self._misses[key] = _proposals(finder, Lookup(name, scope, instead=instead))
        miss = replace(self._misses.get(key, Lookup(name, scope)), name=name)
        if name.kind == FOLDER and datacenter and (parent := _parent_for(datacenter, miss)):
            resolved.entities[name] = parent
            return replace(miss, matches=(parent.path,), to_make=f"{datacenter.path}/vm/{name.text}")
        return miss


def _parent_for(datacenter: Entity, miss: Lookup) -> Entity | None:
    """The nearest folder above a missing one. None for a pattern, or a name that is taken in another letter case."""
    parts, folder = miss.name.text.split("/"), datacenter.folders.get("vmFolder")
    if not all(_FOLDER_NAME.fullmatch(part) for part in parts):
        return None
    for part in parts:
        namesakes = [child for child in (folder.children if folder else ()) if child.name.lower() == part.lower()]
        if not namesakes:
            return folder
        folder = next((child for child in namesakes if (child.name, child.kind) == (part, "Folder")), None)
    return None


def _folder_path(datacenter: Entity, typed_datacenter: str, folder: str) -> str:
    """The driver takes a folder for a full path only if it starts with the datacenter as that was typed."""
    if folder.startswith(posixpath.normpath(posixpath.join(typed_datacenter, "vm"))):
        return folder
    return posixpath.join(datacenter.path, "vm", folder.strip("/"))


def _proposals(finder: Finder, miss: Lookup) -> Lookup:
    kind, text = miss.name.kind, miss.name.text or _DEFAULTS.get(miss.name.kind, "")
    if kind in _CONFUSED and miss.name.text and len(finder.find(_CONFUSED[kind], text)) == 1:
        return replace(miss, instead=_CONFUSED[kind])
    every = [entity for entity in finder.tree.of_kind(*SEARCHES[kind].kinds) if entity.kind not in SWITCHES]
    local = [entity for entity in every if entity.above("Datacenter") is finder.datacenter]
    if kind == FOLDER:
        local = [entity for entity in local if entity.path.startswith(f"{miss.scope}/vm/")]
    # Only a template can be used from another datacenter.
    near = _near(text, local) or (_near(text, every) if kind == TEMPLATE else [])
    if near or kind == TEMPLATE:
        return replace(miss, near=_spellings(finder, kind, near)[:_LISTED])
    return replace(miss, others=_spellings(finder, kind, local)[:_LISTED])


def _near(text: str, entities: list[Entity]) -> list[Entity]:
    """Those of this very name, else those of a similar one; the most similar path first."""
    by_name: dict[str, list[Entity]] = {}
    for entity in entities:
        by_name.setdefault(display_name(entity.name).lower(), []).append(entity)
        # Every cluster's top pool is named Resources, and people name it by its cluster.
        if entity.kind == "ResourcePool" and entity.parent and entity.parent.kind in COMPUTE:
            by_name.setdefault(display_name(entity.parent.name).lower(), []).append(entity)
    whole = display_name(text[:300]).lower()
    last = whole.rstrip("/").rpartition("/")[2]
    names = [name for name in (whole, last) if name in by_name][:1] or similar(last, list(by_name))
    found = list(dict.fromkeys(entity for name in names for entity in by_name[name]))[:100]
    if last == whole:
        return found
    return sorted(found, key=lambda entity: -difflib.SequenceMatcher(None, whole, entity.path.lower()).ratio())


def similar(text: str, names: list[str]) -> list[str]:
    """Misspellings, else names that only say more, as ubuntu-24.04 does for ubuntu."""
    close = difflib.get_close_matches(text[:100], names, _LISTED, cutoff=0.7)
    return close or sorted((name for name in names if len(text) > 2 and text in name), key=len)[:_LISTED]


def _spellings(finder: Finder, kind: str, entities: list[Entity]) -> tuple[str, ...]:
    """Only the first few are ever shown, so only those are tried out."""
    tried = [_spelling(finder, kind, entity) for entity in entities[:_LISTED]]
    return (*tried, *(entity.path for entity in entities[_LISTED:]))


def _spelling(finder: Finder, kind: str, entity: Entity) -> str:
    if kind == FOLDER and finder.datacenter:
        return entity.path.removeprefix(f"{finder.datacenter.path}/vm/")
    short = [] if kind == RESOURCE_POOL else [entity.name]
    spellings = (*short, entity.path, globs.escaped(entity.path), reference(entity))
    return next((text for text in spellings if finder.find(kind, text) == [entity]), entity.path)
