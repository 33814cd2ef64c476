"""Finds /v3 objects by name or id. Names need not be unique there, so several matches are an error."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.documents import Document
from .._core.errors import InputError
from .._core.text import closest
from .server import Server


def at_most_one(candidates: Sequence[Document], asked: str, kind: str) -> Document | None:
    matches = [item for item in candidates if asked in (item["id"], item.get("name"))]
    if len(matches) > 1:
        ids = ", ".join(item["id"] for item in matches[:5])
        raise InputError(f"More than one {kind} is named {asked}: {ids}. Rename or delete all but one, or give the id.")
    return matches[0] if matches else None


def the_one(candidates: Sequence[Document], asked: str, kind: str) -> Document:
    match = at_most_one(candidates, asked, kind)
    if match is None:
        meant = closest(asked, [item.get("name") or "" for item in candidates])
        raise InputError(f"This token sees no {kind} named {asked}." + (f" Did you mean {meant}?" if meant else ""))
    return match


def cluster_named(server: Server, name: str) -> Document:
    """The /v3 cluster, which every kind of cluster has."""
    cluster = server.managed_cluster(name.strip()) or server.managed_clusters.get(name.strip() or "-")
    return cluster or the_one(server.managed_clusters.find(), name.strip(), "cluster")
