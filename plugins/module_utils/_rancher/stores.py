"""Collections of objects on Rancher's two APIs, behind one interface."""

from __future__ import annotations

import contextlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import parse_qsl, quote, urlsplit

from .._core.documents import Document, dig
from .client import Client
from .errors import Conflict, Forbidden, NotFound, RancherError
from .marks import Mark, read_mark

_MAX_PAGES = 1000
_STATUS_RACES = 5


class Store(ABC):
    client: Client
    label: str
    hidden_fields: ClassVar[tuple[str, ...]] = ()  # accepted, but never returned
    replaced_maps: ClassVar[tuple[str, ...] | None] = None  # see compare.converge

    @abstractmethod
    def metadata(self, document: Document) -> Document:
        """The part of an object that holds its name, labels and annotations."""

    @abstractmethod
    def path(self, key: str = "") -> str: ...

    @abstractmethod
    def create(self, document: Document) -> Document: ...

    @abstractmethod
    def update(self, live: Document, document: Document) -> Document: ...

    @abstractmethod
    def delete(self, document: Document) -> None: ...

    def get(self, key: str) -> Document | None:
        try:
            return self.client.get(self.path(key))
        except (NotFound, Forbidden):  # a standard user gets 403 for an object that does not exist
            return None

    def twins(self, document: Document) -> list[Document]:
        """Other objects of its name and owner, where the API allows that."""
        return []

    def name(self, document: Document) -> str:
        return str(self.metadata(document).get("name") or "")

    def mark(self, document: Document | None) -> Mark | None:
        return read_mark(self.metadata(document).get("annotations"), self.name(document)) if document else None

    def our_fields(self, document: Document) -> Document:
        mark = self.mark(document)
        return mark.fields if mark else {}

    def owned_by(self, owner: str, document: Document | None) -> bool:
        mark = self.mark(document)
        return mark is not None and mark.owner == owner

    def is_leaving(self, document: Document) -> bool:
        metadata = self.metadata(document)
        return bool(metadata.get("deletionTimestamp") or metadata.get("removed") or metadata.get("state") == "removing")


def pages(client: Client, path: str, query: dict[str, str], key: str) -> Iterator[Document]:
    for _page in range(_MAX_PAGES):
        reply = client.get(path, query)
        if key not in reply:
            raise RancherError(f"The answer to GET {path} is not a list of objects.")
        yield from reply[key] or ()
        token, link = dig(reply, "metadata", "continue") or reply.get("continue"), dig(reply, "pagination", "next")
        if not (token or link):
            return
        # Only the link's query is used: behind a load balancer it may name another host.
        query = {**query, **({"continue": token} if token else dict(parse_qsl(urlsplit(link).query)))}
    raise RancherError(f"GET {path} did not end after {_MAX_PAGES} pages.")


def put(client: Client, path: str, body: Document, query: dict[str, str] | None = None) -> Document:
    try:
        return client.call("PUT", path, body, query)
    except NotFound as error:  # another run has removed it since we read it
        raise Conflict(str(error), error.status) from None


@dataclass
class NormanStore(Store):
    """Objects under /v3. Their key is a generated id, and their names need not be unique."""

    client: Client
    plural: str
    label: str
    hidden_fields = ("password", "secretKey")
    replaced_maps: ClassVar[tuple[str, ...]] = (
        *("labels", "annotations", "nodeLabels", "nodeAnnotations", "nodeSelector", "options", "extraArgs"),
        *("engineEnv", "engineOpt", "engineLabel", "logOpt", "storageOpt", "virtualCenter"),
    )

    def metadata(self, document: Document) -> Document:
        return document

    def path(self, key: str = "") -> str:
        return f"/v3/{self.plural}" + (f"/{quote(key, safe=':')}" if key else "")

    def find(self, **filters: str) -> list[Document]:
        """Oldest first. Filters are applied here too, because Rancher ignores one that it does not know."""
        found = pages(self.client, self.path(), filters, "data")
        matches = (item for item in found if all(item.get(key) == value for key, value in filters.items()))
        return sorted(matches, key=lambda item: (item.get("created") or "", item["id"]))

    def staying(self, **filters: str) -> list[Document]:
        return [item for item in self.find(**filters) if not self.is_leaving(item)]

    def everything(self) -> list[Document]:
        """In pages as large as Rancher allows."""
        return list(pages(self.client, self.path(), {"limit": "-1"}, "data"))

    def create(self, document: Document) -> Document:
        try:
            return self.client.call("POST", self.path(), document)
        except (NotFound, Forbidden) as error:
            # A new cluster's namespace, where its pools live, and its creator's rights there come a moment after it.
            if re.search(f'namespaces? "{re.escape(str(document.get("clusterId")))}"', str(error)):
                raise Conflict(str(error), error.status) from None
            raise

    def twins(self, document: Document) -> list[Document]:
        mark = self.mark(document)
        if mark is None:
            return []
        namesakes = self.staying(**{key: document[key] for key in ("name", "clusterId") if document.get(key)})
        return [item for item in namesakes if item["id"] != document["id"] and self.owned_by(mark.owner, item)]

    def update(self, live: Document, document: Document) -> Document:
        # The whole object: a partial one resets fields that it leaves out.
        body = {key: value for key, value in document.items() if key not in ("links", "actions")}
        return put(self.client, self.path(document["id"]), body)

    def delete(self, document: Document) -> None:
        with contextlib.suppress(NotFound):
            self.client.call("DELETE", self.path(document["id"]))


def _intent(document: Document) -> Document:
    """All of an object but its status and the bookkeeping that a change of status moves."""
    moving = ("resourceVersion", "managedFields")
    metadata = {key: value for key, value in document["metadata"].items() if key not in moving}
    return {**document, "metadata": metadata, "status": None}


@dataclass
class KubeStore(Store):
    """Objects on the Kubernetes API, in the namespace of one workspace. Their key is their name."""

    client: Client
    api_version: str
    plural: str
    label: str
    namespace: str

    def metadata(self, document: Document) -> Document:
        metadata: Document = document.setdefault("metadata", {})
        return metadata

    def path(self, key: str = "") -> str:
        root = "apis" if "/" in self.api_version else "api"
        collection = f"/{root}/{self.api_version}/namespaces/{self.namespace}/{self.plural}"
        return collection + (f"/{quote(key, safe='')}" if key else "")

    def find(self, label: str = "", value: str = "", page_size: int = 500) -> list[Document]:
        """A `page_size` of 0 asks for all at once."""
        found = self._selected(label and f"{label}={value}", page_size)
        return [item for item in found if not label or dig(item, "metadata", "labels", label) == value]

    def _selected(self, selector: str, page_size: int) -> list[Document]:
        """Perhaps more than the selector asks for."""
        query = {"labelSelector": selector} if selector else {}
        try:
            return list(pages(self.client, self.path(), {**query, "limit": str(page_size)}, "items"))
        except Forbidden:
            return self._visible()
        except NotFound:
            return []

    def by_name(self, label: str = "", value: str = "") -> dict[str, Document]:
        return {self.name(item): item for item in self.find(label, value)}

    def each(self, names: Iterable[str]) -> dict[str, Document]:
        """Those of these names that this token can read."""
        return {name: item for name in names if name and (item := self.get(name))}

    def is_part_of(self, owner: str, document: Document) -> bool:
        """Ours by its mark, and not since taken over by another cluster."""
        holders = dig(document, "metadata", "ownerReferences", default=[])
        return self.owned_by(owner, document) and all(holder.get("name") == owner for holder in holders)

    def _visible(self) -> list[Document]:
        """A standard user may not list, but Rancher's own API shows them the objects that they may get."""
        group = self.api_version.rpartition("/")[0]
        path = f"/v1/{group}.{self.plural}" if group else f"/v1/{self.plural}"
        try:
            return list(pages(self.client, f"{path}/{self.namespace}", {}, "data"))
        except (Forbidden, NotFound):
            return []

    def is_hidden(self, key: str) -> bool:
        """Whether this token may not even learn if the object exists."""
        try:
            self.client.get(self.path(key))
        except (NotFound, Forbidden) as error:
            return isinstance(error, Forbidden)
        return False

    def create(self, document: Document) -> Document:
        return self.client.call("POST", self.path(), document, {"fieldValidation": "Strict"})

    def update(self, live: Document, document: Document) -> Document:
        """A busy cluster's status changes all the time. A conflict with that alone is no reason to plan again."""
        path, query = self.path(self.name(document)), {"fieldValidation": "Strict"}
        for _attempt in range(_STATUS_RACES):
            try:
                return put(self.client, path, document, query)
            except Conflict:
                fresh = self.get(self.name(document))
                if fresh is None or _intent(fresh) != _intent(live):
                    raise
                version = fresh["metadata"]["resourceVersion"]
                document = {**document, "metadata": {**document["metadata"], "resourceVersion": version}}
        return put(self.client, path, document, query)

    def delete(self, document: Document) -> None:
        try:
            self.client.call("DELETE", self.path(self.name(document)))
        except (NotFound, Forbidden):
            if self.get(self.name(document)) is not None:
                raise
