"""Loads the cluster file for a module or a filter: secrets first, so that no error can show one."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._core.documents import MAX_TEXT, dig, overlay, plain, without_nulls
from .._core.errors import InputError, Refused
from .._core.findings import declare
from .._core.masking import Masker, password_in_url, secrets_in
from .._core.text import decode, unix_lines
from .._core.write_back import refuse_masks
from .consistency import NO_NAME
from .model import Spec
from .parse import parse
from .readers.values import is_blank, trimmed

UNREADABLE_FILE = declare("spec/unreadable-file", "`guest.cloud_config_file` cannot be read, or is empty.")

CA_OPTIONS = ("ca_path", "vcenter_ca_path")
_SECRET_VARIABLES = ("DROVER_PROXY_PASSWORD", "DROVER_REGISTRY_PASSWORD")


def load_cluster(
    cluster: Any, site: Any, masker: Masker, *, whole: bool = True, folders: Sequence[str] = (), to_read: bool = False
) -> Spec:
    """The Spec, with the text of `guest.cloud_config_file` as `guest.cloud_config`. Raises Refused.

    A file that is only `to_read` a cluster by may be a masked export.
    """
    masker.add(*(os.environ.get(name) for name in _SECRET_VARIABLES))
    for layer in (cluster, site):
        with contextlib.suppress(InputError):  # too large: the parser refuses it without quoting any of it
            bounded = plain(layer)
            masker.add(*secrets_in(bounded), *_typed_proxy_passwords(bounded))
    spec = parse(cluster, site, os.environ, whole=whole)
    masker.add(*(url.password for url in spec.proxy.urls))
    name = spec.guest.cloud_config_file
    text = _read_cloud_config(find_file(name, folders)) if name else ""
    if not to_read:
        variables = {variable: os.environ.get(variable) for variable in _SECRET_VARIABLES}
        refuse_masks({**overlay(plain(site or {}), plain(cluster or {})), **variables, "guest.cloud_config_file": text})
    return replace(spec, guest=replace(spec.guest, cloud_config=text)) if name else spec


def load_identity(cluster: Any, site: Any, masker: Masker) -> Spec:
    """The name and the hosting alone, so that a mistake elsewhere in the file does not block removing the cluster."""

    def needed(layer: Any) -> Any:
        if not isinstance(layer, Mapping):
            return layer
        guest = {key: dig(layer, "guest", key) for key in ("flavor", "server", "base_url")}
        return without_nulls({"name": layer.get("name"), "guest": guest})

    spec = load_cluster(needed(cluster), needed(site), masker, whole=False)
    if not spec.name:
        raise Refused([NO_NAME])
    return spec


def if_described(spec: Spec | None) -> Spec | None:
    """None for a file that has only a name: its defaults say nothing of a cluster that someone else made."""
    return spec if spec and replace(spec, name="") != parse({}, whole=False) else None


def hosting(spec: Spec, name: str) -> dict[str, Any]:
    """What the cloud_config_server role needs to know."""
    guest = spec.guest
    return {"name": name, "host": guest.server, "base_url": guest.base_url, "allow": list(spec.network.node_cidrs)}


def with_file_inlined(layer: Any, folders: Sequence[str]) -> Any:
    """The cluster file or site with its cloud_config_file read here, for a module that may run elsewhere."""
    name = dig(layer, "guest", "cloud_config_file")
    if not isinstance(name, str) or is_blank(name) or "\0" in name or dig(layer, "guest", "cloud_config"):
        return layer  # for the parser to judge
    text = _read_cloud_config(find_file(trimmed(name), folders))
    return {**layer, "guest": {**layer["guest"], "cloud_config": text, "cloud_config_file": None}}


def search_folders(variable: Callable[[str], Any]) -> list[str]:
    """Where the user's files may be on the controller: beside the playbook, then beside the inventory."""
    return [str(folder) for folder in map(variable, ("playbook_dir", "inventory_dir")) if folder]


def find_file(name: str, folders: Sequence[str]) -> str:
    """A relative name is looked for in the working directory, then in `folders`."""
    candidates = [os.path.abspath(os.path.join(folder, os.path.expanduser(name))) for folder in ("", *folders)]
    return next(filter(os.path.exists, candidates), candidates[0])


def _typed_proxy_passwords(layer: Any) -> Iterator[str | None]:
    proxy = dig(layer, "proxy")
    typed = proxy.values() if isinstance(proxy, Mapping) else [proxy]
    return (password_in_url(value[:4096]) for value in typed if isinstance(value, str))


def _read_cloud_config(path: str) -> str:
    try:
        if Path(path).is_fifo():  # opening it would wait for ever
            raise InputError(f"{path} is a pipe, which cannot be read again for each task.")
        with open(path, "rb") as file:
            data = file.read(MAX_TEXT + 1)
        if len(data) > MAX_TEXT:
            raise InputError(f"{path} is larger than {MAX_TEXT // 2**20} MiB.")
        text = unix_lines(decode(data, path))
        if is_blank(text):
            raise InputError(f"{path} is empty. To do without a cloud-config of your own, remove the key.")
        return text
    except (OSError, InputError) as error:
        message = f"{path} cannot be read: {error.strerror}." if isinstance(error, OSError) else str(error)
        fix = "Name a readable text file on the controller."
        raise Refused([UNREADABLE_FILE.error("guest.cloud_config_file", message, fix)]) from None
