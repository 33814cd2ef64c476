"""Export: the file of one live cluster, or an inventory of all. It writes nothing to Rancher."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._core.documents import Document
from .._core.errors import InputError, Refused, refuse_on_error
from .._core.findings import declare
from .._core.masking import secrets_in
from .._core.runner import Result, Task
from .._node.files.tree import Tree
from .._node.files.write import FileChange, apply
from .._rancher.connection import RANCHER_OPTIONS, connect
from .._rancher.lookup import cluster_named
from .._rancher.server import Server
from .cluster_info import export_of, find_cluster
from .export.cluster_file import Export
from .export.vault import without_secrets
from .export.yaml_text import as_yaml

FILE_DIFFERS = declare("rancher/export-exists", "An export would overwrite a file that has other content.")

EXPORT_OPTIONS: dict[str, Any] = {
    **RANCHER_OPTIONS,
    "name": {"type": "str"},
    "names": {"type": "list", "elements": "str", "default": []},
    "path": {"type": "path", "required": True},
    "overwrite": {"type": "bool", "default": False},
}
_GROUP = "rancher_clusters"
# A version in the site would upgrade the whole fleet with one edit.
_NEVER_SHARED = ("name", "kubernetes_version", "pools", "rancher_overrides")


class _File(NamedTuple):
    path: str
    variables: Document
    mode: int = 0o644


def export(task: Task) -> Result:
    server, name, path = connect(task), (task.params["name"] or "").strip(), os.path.abspath(task.params["path"])
    skipped: dict[str, str] = {}
    if name:
        exports = {name: _export(task, server, name)}
        files = list(_of_one(path if path.endswith((".yml", ".yaml")) else f"{path}/{name}.yml", name, exports[name]))
    else:
        exports = {}
        names = task.params["names"] or {item["name"] for item in server.managed_clusters.find()} - {"local"}
        for cluster in sorted(names):
            try:
                exports[cluster] = _export(task, server, cluster)
            except (InputError, Refused) as error:
                skipped[cluster] = str(error)
        if not exports:
            raise InputError(" ".join(["This token sees no cluster that a file could describe.", *skipped.values()]))
        files = list(_inventory(path, exports))
    changed = _write(task, files)
    notes = {cluster: [f"Not exported. {why}"] for cluster, why in skipped.items()}
    notes |= {cluster: each.notes for cluster, each in exports.items()}
    lines = [f"{'Would write' if task.check_mode else 'Wrote'} {file}" for file in changed]
    secret = [file.path for file in files if file.mode == 0o600]
    lines += [f"Before you commit, run: ansible-vault encrypt {' '.join(secret)}"] if set(secret) & set(changed) else []
    lines += (f"{cluster}: {note}" for cluster in sorted(notes) for note in notes[cluster])
    return {
        "changed": bool(changed),
        "clusters": sorted(exports),
        "skipped_clusters": sorted(skipped),
        "files": [file.path for file in files],
        "secret_files": secret,
        "notes": notes,
        "summary": "\n".join(lines),
    }


def _export(task: Task, server: Server, name: str) -> Export:
    server = server.at(name)
    live = find_cluster(server, name) or cluster_named(server, name)
    task.masker.add(*secrets_in(live))
    return export_of(server, live)


def _of_one(path: str, name: str, export: Export) -> Iterator[_File]:
    stem = os.path.splitext(path)[0]
    yield from _parted("rancher_cluster", export.file, name, path, f"{stem}.secrets.yml")
    if export.groups:
        yield _File(f"{stem}.hosts.yml", _groups([export]))


def _inventory(folder: str, exports: dict[str, Export]) -> Iterator[_File]:
    yield _File(f"{folder}/hosts.yml", {_GROUP: {"hosts": dict.fromkeys(exports)}, **_groups(list(exports.values()))})
    files = [each.file for each in exports.values()]
    site = (
        _common([{key: file[key] for key in file if key not in _NEVER_SHARED} for file in files]) if files[1:] else {}
    )
    if site:
        shared = f"{folder}/group_vars/{_GROUP}"
        yield from _parted("rancher_site", site, "site", f"{shared}/site.yml", f"{shared}/secrets.yml")
    for name, each in exports.items():
        own = f"{folder}/host_vars/{name}"
        yield from _parted(
            "rancher_cluster", _beyond(site, each.file), name, f"{own}/cluster.yml", f"{own}/secrets.yml"
        )


def _parted(variable: str, file: Document, owner: str, path: str, secrets_path: str) -> Iterator[_File]:
    shown, secrets = without_secrets(file, owner)
    yield _File(path, {variable: shown})
    if secrets:
        yield _File(secrets_path, secrets, 0o600)


def _groups(exports: Sequence[Export]) -> Document:
    return {
        group: {"hosts": {host: {"ansible_host": address} if address else None for host, address in hosts.items()}}
        for each in exports
        for group, hosts in each.groups.items()
    }


def _common(files: Sequence[Document]) -> Document:
    common = {}
    for key, first in files[0].items():
        values: list[Any] = [file.get(key) for file in files]
        if all(repr(value) == repr(first) for value in values):  # for Python, 1 equals true
            common[key] = first
        elif all(isinstance(value, dict) for value in values) and (inner := _common(values)):
            common[key] = inner
    return common


def _beyond(site: Document, file: Document) -> Document:
    own = {key: value for key, value in file.items() if key not in site or repr(value) != repr(site[key])}
    return {key: _beyond(site[key], value) if key in site else value for key, value in own.items()}


def _write(task: Task, files: Sequence[_File]) -> list[str]:
    """All of them or none."""
    tree = Tree("/")
    changes = [FileChange(tree.read(file.path), as_yaml(file.variables), file.mode) for file in files]
    changes = [change for change in changes if change.file.text != change.text]
    fix = "Export to another path and compare; or set rancher_overwrite: true."
    taken = (change.file.path for change in changes if change.file.text is not None and not task.params["overwrite"])
    refuse_on_error(FILE_DIFFERS.error(path, "It has other content, or is encrypted.", fix) for path in taken)
    if not task.check_mode:
        apply(changes)
    return [change.file.path for change in changes]
