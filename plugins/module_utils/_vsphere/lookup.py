"""Finds VMs by name. vSphere allows twins, so anything but exactly one match is a finding."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._core.findings import Finding, declare
from .._core.text import closest, shorten
from . import properties
from .errors import NotFound
from .session import Session

VM_MISSING = declare("vsphere/vm-missing", "No such VM; a near name is suggested.")
VM_AMBIGUOUS = declare("vsphere/vm-ambiguous", "Several VMs fit; their folders and ids are listed.")
VM_DOUBLED = declare("vsphere/vm-doubled", "Two entries mean one VM.")

_ESCAPE = re.compile(r"%(25|2f|5c)", re.IGNORECASE)
# Each suggestion compares a name with the whole inventory.
_SUGGESTIONS = 20
_LISTED = 5
_CONTAINERS = {
    "Folder": ("name", "parent"),
    "Datacenter": ("name", "parent"),
    "VirtualApp": ("name", "parentFolder", "parentVApp"),  # its parent is a resource pool
}


@dataclass(frozen=True)
class Selector:
    name: str
    folder: str = ""
    uuid: str = ""
    moid: str = ""

    @classmethod
    def from_params(cls, entry: Mapping[str, Any]) -> Selector:
        typed = (entry.get(key) for key in ("name", "folder", "uuid", "moid"))
        return cls(*("" if value is None else str(value).strip() for value in typed))


@dataclass(frozen=True)
class _Details:
    moid: str
    folder: str
    uuids: frozenset[str]

    def fits(self, selector: Selector) -> bool:
        return (
            selector.moid in ("", self.moid)
            and (not selector.uuid or selector.uuid.lower() in self.uuids)
            and (not selector.folder or self._is_in(_comparable(selector.folder)))
        )

    def _is_in(self, typed: str) -> bool:
        path = "/" + typed.strip("/")
        return self.folder == path or (not typed.startswith("/") and self.folder.endswith(path))


def display_name(name: str) -> str:
    """The API spells %, / and \\ in names as escapes."""
    return _comparable(_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), name))


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


class VmFinder:
    """The VMs of a vCenter or of one datacenter. Folders are read only when a question needs them."""

    def __init__(self, session: Session, datacenter: str | None = None) -> None:
        self._session = session
        self._scope = f"the datacenter {datacenter}" if datacenter else "vCenter"
        root = self._datacenter(datacenter) if datacenter else session.content.rootFolder
        self._moids: dict[str, list[str]] = defaultdict(list)
        for vm, found in properties.below(session, root, {"VirtualMachine": ["name"]}):
            self._moids[display_name(found.get("name", ""))].append(vm._moId)

    def named(self, name: str) -> list[str]:
        """The ids of all VMs with this name."""
        return self._moids.get(_comparable(name), [])

    def resolve(self, selectors: Sequence[Selector]) -> tuple[dict[str, int], list[Finding]]:
        """For each VM's id the index of its selector, and a finding for each selector that has no VM of its own."""
        unclear = {each for each in selectors if each != Selector(each.name) or len(self.named(each.name)) > 1}
        details = self._details({moid for each in unclear for moid in self.named(each.name)})
        indexes: dict[str, int] = {}
        findings: list[Finding] = []
        for index, selector in enumerate(selectors):
            where, moids = f"vms[{index}]", self.named(selector.name)
            twins = [details[moid] for moid in moids if moid in details]
            if selector in unclear:
                moids = [twin.moid for twin in twins if twin.fits(selector)]
            if len(moids) > 1:
                message = f"The name {selector.name!r} is ambiguous: {len(moids)} VMs have it, {_places(twins)}."
                findings.append(VM_AMBIGUOUS.error(where, message, "Add folder, uuid or moid."))
            elif not moids:
                findings.append(self._missing(selector, where, twins, suggest=len(findings) < _SUGGESTIONS))
            elif moids[0] in indexes:
                message = f"The VM {selector.name!r} is listed twice, first as vms[{indexes[moids[0]]}]."
                findings.append(VM_DOUBLED.error(where, message, "Merge the entries."))
            else:
                indexes[moids[0]] = index
        return indexes, findings

    def _missing(self, selector: Selector, where: str, twins: list[_Details], suggest: bool) -> Finding:
        message = f"No VM named {shorten(selector.name)!r} was found in {self._scope}"
        fix = "Check the name, and that the account can see the VM."
        if twins:
            message += " with that folder, uuid or moid"
            fix = f"The name exists {_places(twins)}."
        elif suggest and (near := closest(selector.name, self._moids)):
            fix = f"Did you mean {near!r}?"
        return VM_MISSING.error(where, f"{message}.", fix)

    def _details(self, moids: set[str]) -> dict[str, _Details]:
        vms = [self._session.vm(moid) for moid in sorted(moids)]
        uuids = ("config.uuid", "config.instanceUuid")
        return {
            vm._moId: _Details(
                vm._moId,
                self._path(_container(found)),
                frozenset(found.get(path, "").lower() for path in uuids),
            )
            for vm, found in properties.of(self._session, vms, ["parent", "parentVApp", *uuids])
        }

    @cached_property
    def _containers(self) -> dict[Any, dict[str, Any]]:
        root = self._session.content.rootFolder
        rows = properties.below(self._session, root, _CONTAINERS)
        return {container: found for container, found in rows if container != root}

    def _path(self, container: Any) -> str:
        path = ""
        while found := self._containers.get(container):
            path, container = f"/{display_name(found['name'])}{path}", _container(found)
        return path

    def _datacenter(self, typed: str) -> Any:
        paths = {self._path(each): each for each in self._containers if each._wsdlName == "Datacenter"}
        wanted = "/" + _comparable(typed).strip("/")
        matches = [wanted] if wanted in paths else [path for path in paths if path.endswith(wanted)]
        if len(matches) != 1:
            problem = "is ambiguous" if matches else "was not found"
            choices = ", ".join(sorted(matches or paths)) or "none"
            raise NotFound(f"The datacenter {typed!r} {problem}. The account can see: {shorten(choices, 300)}.")
        return paths[matches[0]]


def _container(found: Mapping[str, Any]) -> Any:
    return found.get("parentVApp") or found.get("parentFolder") or found.get("parent")


def _places(twins: list[_Details]) -> str:
    places = [f"in {twin.folder} (moid {twin.moid})" for twin in twins]
    return " and ".join(places[:_LISTED]) + (" and elsewhere" if len(places) > _LISTED else "")
