"""Gets a cloud-config from where the user keeps it, and lints it."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping
from typing import Any

from .._core.errors import InputError, Refused, refuse_on_error
from .._core.findings import declare
from .._core.runner import Result, Task
from .._web.fetch import FetchError, fetch
from .lint.load import MAX_SIZE
from .lint.run import lint_bytes

UNREADABLE = declare("cloud-config/unreadable", "The path or the URL of a cloud-config cannot be read.")


def lint_cloud_config(task: Task) -> Result:
    params = task.params
    findings = lint_bytes(_source(params), params["flavor"], merged_by_rancher=params["merged_by_rancher"])
    return {"changed": False, "findings": [finding.as_dict() for finding in refuse_on_error(findings)]}


def _source(params: Mapping[str, Any]) -> bytes:
    given = [name for name in ("content", "path", "url") if params[name] is not None]
    if len(given) != 1:
        raise InputError("Give exactly one of content, path and url.", findings=[])
    if given == ["content"]:
        return str(params["content"]).encode(errors="surrogatepass")
    return _read(params["path"]) if given == ["path"] else _download(params)


def _read(path: str) -> bytes:
    fix = "Give the path of a readable file on the host that runs this task."
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
            raise _unreadable("path", f"{path} is not a regular file.", fix)
        with open(path, "rb") as file:
            return file.read(MAX_SIZE + 1)
    except OSError as error:
        raise _unreadable("path", f"{path} cannot be read: {error.strerror}.", fix) from None


def _download(params: Mapping[str, Any]) -> bytes:
    if params["timeout"] <= 0:
        raise InputError("timeout must be at least 1 second.", findings=[])
    try:
        return fetch(
            params["url"],
            max_bytes=MAX_SIZE,
            timeout=params["timeout"],
            ca_path=params["ca_path"],
            validate_certs=params["validate_certs"],
            use_environment=params["use_proxy"],
        )
    except FetchError as error:
        raise _unreadable("url", str(error), error.fix) from None


def _unreadable(where: str, message: str, fix: str) -> Refused:
    return Refused([UNREADABLE.error(where, message, fix)])
