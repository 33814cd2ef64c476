"""Loads the cluster file for a module or a filter: secrets first, so that no error can show one."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from .._core.documents import dig, overlay, plain, without_nulls
from .._core.errors import InputError, Refused, refuse_on_error
from .._core.masking import DISTINCTIVE_LENGTH, Masker, password_in_url, secrets_in
from .._core.write_back import refuse_masks
from . import applicability
from .consistency import NO_NAME
from .model import Guest, Pool, Spec
from .parse import parse
from .readers.manifests import secrets_in_manifest
from .user_files import read_file, read_manifest

CA_OPTIONS = ("ca_path", "vcenter_ca_path")
_SECRET_VARIABLES = ("DROVER_PROXY_PASSWORD", "DROVER_REGISTRY_PASSWORD")

Holder = TypeVar("Holder", Guest, Pool)


def load_cluster(
    cluster: Any, site: Any, masker: Masker, *, whole: bool = True, folders: Sequence[str] = (), to_read: bool = False
) -> Spec:
    """The Spec, with the text of each file that it names. Raises Refused.

    A file that is only `to_read` a cluster by may be a masked export.
    """
    masker.add(*(os.environ.get(name) for name in _SECRET_VARIABLES))
    for layer in (cluster, site):
        with contextlib.suppress(InputError):  # too large: the parser refuses it without quoting any of it
            bounded = plain(layer)
            masker.add(*secrets_in(bounded), *_typed_proxy_passwords(bounded))
    spec = parse(cluster, site, os.environ, whole=whole)
    masker.add(*(url.password for url in spec.proxy.urls))
    texts: dict[str, str] = {}

    def with_text(holder: Holder, where: str) -> Holder:
        if not holder.cloud_config_file:
            return holder
        key = f"{where}.cloud_config_file"
        texts[key] = read_file(holder.cloud_config_file, key, folders)
        return replace(holder, cloud_config=texts[key])

    unread = [read_manifest(file.name, folders) for file in spec.manifest_files if file.name]
    pools = tuple(with_text(pool, f"pools[{index}]") for index, pool in enumerate(spec.pools))
    spec = replace(spec, guest=with_text(spec.guest, "guest"), pools=pools, manifests=(*spec.manifests, *unread))
    masker.add(*(secret for text in spec.manifests for secret in secrets_in_manifest(text) if _is_distinctive(secret)))
    if unread:
        refuse_on_error(applicability.manifest_problems(spec))
    if not to_read:
        variables = {variable: os.environ.get(variable) for variable in _SECRET_VARIABLES}
        files = {**texts, "manifest_files": unread}
        for values in (overlay(plain(site or {}), plain(cluster or {})), {**variables, **files}):
            refuse_masks(values)
    return spec


def _is_distinctive(secret: str) -> bool:
    """A Secret also holds such values as "admin", and no message quotes a manifest."""
    return len(secret) >= DISTINCTIVE_LENGTH


def load_identity(cluster: Any, site: Any, masker: Masker) -> Spec:
    """The name, the workspace and the hosting, so that a mistake elsewhere does not block removing the cluster."""

    def needed(layer: Any) -> Any:
        if not isinstance(layer, Mapping):
            return layer
        guest = {key: dig(layer, "guest", key) for key in ("flavor", "server", "base_url")}
        workspace = {"workspace": dig(layer, "rancher", "workspace")}
        return without_nulls({"name": layer.get("name"), "guest": guest, "rancher": workspace})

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


def _typed_proxy_passwords(layer: Any) -> Iterator[str | None]:
    proxy = dig(layer, "proxy")
    typed = proxy.values() if isinstance(proxy, Mapping) else [proxy]
    return (password_in_url(value[:4096]) for value in typed if isinstance(value, str))
