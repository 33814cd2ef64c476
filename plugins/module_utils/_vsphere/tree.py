"""The whole inventory as names and parents, read in one listing."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from . import properties
from .errors import VsphereError
from .session import Session

_FOLDERS = ("vmFolder", "hostFolder", "datastoreFolder", "networkFolder")
_PATHS = {
    "ManagedEntity": ("name", "parent"),
    "Datacenter": ("name", "parent", *_FOLDERS),
    "VirtualApp": ("name", "parent", "parentFolder"),
}


@dataclass(eq=False)
class Entity:
    ref: Any
    kind: str
    name: str  # as the API spells it, with %2f for a slash
    parent: Entity | None = field(default=None, repr=False)
    children: list[Entity] = field(default_factory=list, repr=False)
    folders: dict[str, Entity] = field(default_factory=dict, repr=False)  # of a datacenter, by property

    @property
    def path(self) -> str:
        return posixpath.join(self.parent.path, self.name) if self.parent else "/"

    def above(self, *kinds: str) -> Entity | None:
        """The nearest ancestor of one of these kinds."""
        entity = self.parent
        while entity and entity.kind not in kinds:
            entity = entity.parent
        return entity


class EntityTree:
    """Holds what the account can see, which is all that the driver can find."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._links: dict[tuple[str, str], dict[Entity, list[Entity]]] = {}
        top = session.content.rootFolder
        rows = [(ref, found) for ref, found in properties.everything(session, _PATHS) if "name" in found and ref != top]
        if not rows:
            raise VsphereError("It lists no object at all to this account.")
        self.root = Entity(top, "Folder", "")
        self._entities = {ref._moId: Entity(ref, ref._wsdlName, found["name"]) for ref, found in rows}
        self._entities[top._moId] = self.root
        for ref, found in rows:
            entity = self._entities[ref._moId]
            entity.folders = {key: folder for key in _FOLDERS for folder in self.entities([found.get(key)])}
            for parent in self.entities([found.get("parent"), found.get("parentFolder")]):
                entity.parent = parent
                parent.children.append(entity)
        # A VM in a vApp has no parent.
        for app in self.of_kind("VirtualApp"):
            for vm in self.linked(app, "vm"):
                if not vm.parent:
                    vm.parent = app
                    app.children.append(vm)

    def entities(self, refs: Sequence[Any]) -> list[Entity]:
        return [self._entities[ref._moId] for ref in refs if ref is not None and ref._moId in self._entities]

    def of_kind(self, *kinds: str) -> list[Entity]:
        return [entity for entity in self._entities.values() if entity.kind in kinds]

    def linked(self, entity: Entity, link: str) -> list[Entity]:
        """What a property of the entity refers to. It is read when first needed, for all of that kind."""
        if (entity.kind, link) not in self._links:
            rows = properties.everything(self._session, {entity.kind: (link,)})
            self._links[entity.kind, link] = {
                owner: self.entities(found.get(link, ())) for ref, found in rows for owner in self.entities([ref])
            }
        return self._links[entity.kind, link].get(entity, [])
