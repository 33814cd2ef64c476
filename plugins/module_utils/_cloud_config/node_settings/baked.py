"""Reads a cloud-config that holds the settings itself, as those of the pools from before the loader do."""

from __future__ import annotations

import contextlib
from typing import Any

from ..._core.documents import Document, filled, overlay
from ..._node.proxy.files import MARKERS
from ..dump import FOOTER
from .loader import has_loader, without_keys

with contextlib.suppress(ImportError):  # rendering reports it, before anything here is called
    import yaml

# Where our settings are, besides whole commands, files and keys.
_OUR_FIELDS = {
    "ntp": {"enabled": None, "servers": None},
    "ca_certs": {"trusted": None},
    "ca-certs": {"trusted": None},
}
_OUR_COMMANDS = ("export HTTP", "unset http_proxy", "[ ! -f /etc/profile.d/zz-drover")


def is_baked(text: str) -> bool:
    return FOOTER in text and not has_loader(text)


def same_but_for_settings(stored: str, rendered: str, own: Document) -> bool:
    """`own` is the user's cloud-config, which may use the fields that hold our settings."""
    try:
        old, new = yaml.safe_load(stored), yaml.safe_load(rendered)
    except yaml.YAMLError:
        return False
    return is_baked(stored) and _contains(old, own) and _without_settings(old) == _without_settings(new)


def _without_settings(settings: Document) -> Document:
    rest = overlay(without_keys(settings), {key: fields for key, fields in _OUR_FIELDS.items() if key in settings})
    for key in ("bootcmd", "runcmd"):
        rest[key] = [command for command in settings.get(key) or () if not _is_our_command(command)]
    rest["write_files"] = [file for file in settings.get("write_files") or () if not _is_our_file(file)]
    for repository in (rest.get("yum_repos") or {}).values():
        if repository.get("proxy") == "_none_":
            del repository["proxy"]
    return dict(filled(rest))


def _is_our_command(command: Any) -> bool:
    text = str(command)
    return text.startswith(_OUR_COMMANDS) or (text.startswith("(\n") and text.endswith(") || true\n"))


def _is_our_file(file: Document) -> bool:
    return MARKERS.name in str(file.get("content")) or "drover-proxy-login" in str(file.get("path"))


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(_contains(whole.get(key), value) for key, value in part.items())
    if isinstance(whole, list) and isinstance(part, list):
        return all(any(_contains(item, wanted) for item in whole) for wanted in part)
    return bool(whole == part)
