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
class Node:
    ref: Any
    kind: str
    name: str  # as the API spells it, with %2f for a slash
    parent: Node | None = field(default=None, repr=False)
    children: list[Node] = field(default_factory=list, repr=False)
    folders: dict[str, Node] = field(default_factory=dict, repr=False)  # of a datacenter, by property

    @property
    def path(self) -> str:
        return posixpath.join(self.parent.path, self.name) if self.parent else "/"

    def above(self, *kinds: str) -> Node | None:
        """The nearest ancestor of one of these kinds."""
        node = self.parent
        while node and node.kind not in kinds:
            node = node.parent
        return node


class Tree:
    """Holds what the account can see, which is all that the driver can find."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._links: dict[tuple[str, str], dict[Node, list[Node]]] = {}
        top = session.content.rootFolder
        rows = [(ref, found) for ref, found in properties.everything(session, _PATHS) if "name" in found and ref != top]
        if not rows:
            raise VsphereError("It lists no object at all to this account.")
        self.root = Node(top, "Folder", "")
        self._nodes = {ref._moId: Node(ref, ref._wsdlName, found["name"]) for ref, found in rows}
        self._nodes[top._moId] = self.root
        for ref, found in rows:
            node = self._nodes[ref._moId]
            node.folders = {key: folder for key in _FOLDERS for folder in self.nodes([found.get(key)])}
            for parent in self.nodes([found.get("parent"), found.get("parentFolder")]):
                node.parent = parent
                parent.children.append(node)
        # A VM in a vApp has no parent.
        for app in self.of_kind("VirtualApp"):
            for vm in self.linked(app, "vm"):
                if not vm.parent:
                    vm.parent = app
                    app.children.append(vm)

    def nodes(self, refs: Sequence[Any]) -> list[Node]:
        return [self._nodes[ref._moId] for ref in refs if ref is not None and ref._moId in self._nodes]

    def of_kind(self, *kinds: str) -> list[Node]:
        return [node for node in self._nodes.values() if node.kind in kinds]

    def linked(self, node: Node, link: str) -> list[Node]:
        """What a property of the node refers to. It is read when first needed, for all nodes of that kind."""
        if (node.kind, link) not in self._links:
            rows = properties.everything(self._session, {node.kind: (link,)})
            self._links[node.kind, link] = {
                owner: self.nodes(found.get(link, ())) for ref, found in rows for owner in self.nodes([ref])
            }
        return self._links[node.kind, link].get(node, [])
