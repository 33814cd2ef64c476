"""Reads chosen properties of many objects, a page at a time. Reading an attribute of an object costs a request."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from .retries import retried
from .session import Session

with contextlib.suppress(ImportError):  # connect() reports it
    from pyVmomi import vim, vmodl

Row = tuple[Any, dict[str, Any]]
_NAMES_PER_PAGE = 1000
_OBJECTS_PER_REQUEST = 100
_READ_AHEAD = 2  # requests


def below(session: Session, root: Any, paths: Mapping[str, Sequence[str]]) -> list[Row]:
    """Every object of the named kinds, such as "VirtualMachine", under `root`. Meant for small properties."""
    return _listed(session, root, list(paths), paths, strict=True)


def everything(session: Session, paths: Mapping[str, Sequence[str]]) -> list[Row]:
    """Every object of the inventory, with the properties named for its kinds, as far as they may be read."""
    return _listed(session, session.content.rootFolder, (), paths, strict=False)


def _listed(
    session: Session, root: Any, kinds: Sequence[str], paths: Mapping[str, Sequence[str]], strict: bool
) -> list[Row]:
    collector = vmodl.query.PropertyCollector
    types = [getattr(vim, kind) for kind in kinds]
    with session.doing("list the inventory"):
        # The view ends with the session.
        view = session.content.viewManager.CreateContainerView(root, types, True)
        members = collector.TraversalSpec(type=vim.view.ContainerView, path="view", skip=False)
        spec = collector.FilterSpec(
            objectSet=[collector.ObjectSpec(obj=view, skip=True, selectSet=[members])],
            propSet=[collector.PropertySpec(type=getattr(vim, kind), pathSet=list(paths[kind])) for kind in paths],
        )
        return _rows(session, spec, _NAMES_PER_PAGE, strict)


def of(session: Session, objects: Sequence[Any], paths: Sequence[str]) -> Iterator[Row]:
    """These objects, all of one kind, a batch in memory at a time. One that has vanished is left out."""
    for start in range(0, len(objects), _OBJECTS_PER_REQUEST):
        with session.doing(f"read {', '.join(paths)}"):
            rows = _batch(session, objects[start : start + _OBJECTS_PER_REQUEST], paths)
        yield from rows


def of_many(session: Session, objects: Sequence[Any], paths: Sequence[str]) -> Iterator[Row]:
    """Like `of`, reading a few batches ahead. Not for a probe: a thread that hangs keeps the process from exiting."""
    with ThreadPoolExecutor(_READ_AHEAD) as pool:
        coming: deque[Future[list[Row]]] = deque()
        for start in range(0, len(objects), _OBJECTS_PER_REQUEST):
            coming.append(pool.submit(list, of(session, objects[start : start + _OBJECTS_PER_REQUEST], paths)))
            if len(coming) > _READ_AHEAD:
                yield from coming.popleft().result()
        while coming:
            yield from coming.popleft().result()


def _batch(session: Session, objects: Sequence[Any], paths: Sequence[str]) -> list[Row]:
    collector = vmodl.query.PropertyCollector
    while objects:
        spec = collector.FilterSpec(
            objectSet=[collector.ObjectSpec(obj=item) for item in objects],
            propSet=[collector.PropertySpec(type=type(objects[0]), pathSet=list(paths))],
        )
        try:
            return _rows(session, spec, _OBJECTS_PER_REQUEST)
        except vmodl.fault.ManagedObjectNotFound as fault:
            remaining = [item for item in objects if item._moId != getattr(fault.obj, "_moId", None)]
            if len(remaining) == len(objects):
                raise
            objects = remaining
    return []


def _rows(session: Session, spec: Any, size: int, strict: bool = True) -> list[Row]:
    """A retry starts from the first page: vCenter does not send one twice."""
    return retried(lambda: list(_pages(session, spec, size, strict)))


def _pages(session: Session, spec: Any, size: int, strict: bool) -> Iterator[Row]:
    # These come with a reply that succeeds, and the property would otherwise look like an empty one.
    fatal = (vmodl.fault.SecurityError, vmodl.fault.SystemError) if strict else vim.fault.NotAuthenticated
    collector = session.content.propertyCollector
    page = collector.RetrievePropertiesEx([spec], vmodl.query.PropertyCollector.RetrieveOptions(maxObjects=size))
    while page:
        for item in page.objects:
            faults = [missing.fault for missing in item.missingSet]
            if any(isinstance(each, vmodl.fault.ManagedObjectNotFound) and each.obj == item.obj for each in faults):
                continue
            for fault in faults:
                if isinstance(fault, fatal):
                    raise fault
            yield item.obj, {found.name: found.val for found in item.propSet}
        page = collector.ContinueRetrievePropertiesEx(page.token) if page.token else None
