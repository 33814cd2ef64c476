"""Rancher as a run sees it that looks at many clusters and writes nothing: each collection is read once."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..._core.documents import Document, dig
from ..._core.errors import DroverError
from ..._rancher.client import Client
from ..._rancher.marks import OWNER_LABEL
from ..._rancher.server import ManagedClusters, Server
from ..._rancher.stores import KubeStore, NormanStore


class RememberingClient(Client):
    """Also a failure is remembered, so a Rancher that is away costs one timeout."""

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self._answers: dict[str, Document | DroverError] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(self, path: str, query: Mapping[str, str] | None = None) -> Document:
        key = f"{path}?{query}"
        with self._locks[key]:
            if key not in self._answers:
                try:
                    self._answers[key] = super().get(path, query)
                except DroverError as error:
                    self._answers[key] = error
        if isinstance(answer := self._answers[key], DroverError):
            raise answer
        return answer


class _ListedKube(KubeStore):
    @cached_property
    def _by_name(self) -> dict[str, Document]:
        # The other Secrets there are large, and hold the nodes' plans.
        return {self.name(item): item for item in self._selected(OWNER_LABEL * (self.plural == "secrets"), 500)}

    def get(self, key: str) -> Document | None:
        return self._by_name.get(key)

    def find(self, label: str = "", value: str = "", page_size: int = 500) -> list[Document]:
        found = self._by_name.values()
        return [item for item in found if not label or dig(item["metadata"], "labels", label) == value]


class _ListedNorman(NormanStore):
    @cached_property
    def _by_id(self) -> dict[str, Document]:
        return {item["id"]: item for item in super().find()}

    def get(self, key: str) -> Document | None:
        return self._by_id.get(key)

    def find(self, **filters: str) -> list[Document]:
        return [item for item in self._by_id.values() if all(item.get(key) == filters[key] for key in filters)]


class _ListedClusters(_ListedNorman, ManagedClusters):
    pass


class ListedServer(Server):
    kube_store, norman_store, cluster_store = _ListedKube, _ListedNorman, _ListedClusters
