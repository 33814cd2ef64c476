"""The user's own cloud-config as data, the same whether it was given as text or as a mapping."""

from __future__ import annotations

import base64
import datetime
from dataclasses import replace
from typing import Any

from ..._core.documents import Document
from ..._core.errors import InputError
from ..._core.text import unix_lines
from ..._spec.model import Guest, Pool, Spec
from ..lint.load import load_document
from .normalise import normalised

_GZIP = ("gz", "gzip")


def own_settings(guest: Guest) -> Document:
    """JSON-like data, changed no further than that takes: its digest must outlive this release. Raises InputError."""
    given = guest.cloud_config
    return dict(_as_json(load_document(unix_lines(given)) if isinstance(given, str) else given))


def for_pool(spec: Spec, pool: Pool) -> Spec:
    """The file as this pool's VMs see it: their cloud-config follows the cluster's, and wins where both set a value."""
    if not pool.cloud_config:
        return spec
    guest = replace(spec.guest, cloud_config=pool.cloud_config, cloud_config_file=pool.cloud_config_file)
    if spec.guest.cloud_config:
        shared, own = (normalised(own_settings(each), guest.flavor) for each in (spec.guest, guest))
        guest = replace(guest, cloud_config=_followed(shared, own))
    return replace(spec, guest=guest, pools=tuple(replace(each, cloud_config={}) for each in spec.pools))


def _followed(shared: Any, own: Any, key: str = "") -> Any:
    if isinstance(shared, dict) and isinstance(own, dict):
        return {**shared, **{name: _followed(shared.get(name), value, name) for name, value in own.items()}}
    if isinstance(shared, list) and isinstance(own, list):
        return [*shared, *(item for item in own if key in ("bootcmd", "runcmd") or item not in shared)]
    return shared if own is None and shared is not None else own


def own_files(own: Document) -> list[Document]:
    """The items of write_files, as far as they are well-formed."""
    listed = own.get("write_files")
    return [file for file in listed if isinstance(file, dict)] if isinstance(listed, list) else []


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        if isinstance(value.get("content"), bytes):
            encoding = "gz+b64" if str(value.get("encoding")).lower() in _GZIP else "b64"
            value = {**value, "content": base64.b64encode(value["content"]).decode(), "encoding": encoding}
        settings = {str(_as_json(key)): _as_json(item) for key, item in value.items()}
        return dict(sorted(settings.items()))
    if isinstance(value, (list, tuple)):
        return [_as_json(item) for item in value]
    if isinstance(value, datetime.date):
        return str(value)
    if isinstance(value, (bytes, set)):
        raise InputError("The cloud-config uses !!set, or !!binary outside the content of a file.")
    if isinstance(value, str) and any("\ud800" <= character <= "\udfff" for character in value):
        raise InputError("The cloud-config holds half of a Unicode surrogate pair, which is not text.")
    return value
