"""Looks up content libraries and their items. Only vCenter's REST API shows them, in a session of its own.

Not by requests: this takes the connection, the proxy and the retries of the SOAP session.
"""

from __future__ import annotations

import base64
import contextlib
import functools
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from http.client import HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote

from ..._core.findings import INFO
from ..._core.text import shorten
from ..._core.unknown import Unknown
from ..retries import retried
from ..session import TimeLimit, VcenterLogin, https_connection, tls_context
from .facts import UNRESOLVED, Lookup
from .pool_request import LIBRARY, LIBRARY_ITEM, Name, PoolRequest
from .resolver import similar

_SESSION, _LIBRARIES, _ITEMS = "cis/session", "content/library", "content/library/item"
_MAX_ANSWER = 4 * 2**20
# The API gives ids alone, so each name to propose costs a request.
_NAMES_READ = 20
_PATTERN = Unknown("A content library or its item is named by a pattern or a path.", severity=INFO)

Lookups = tuple["Lookup | Unknown", ...]


def look_up(login: VcenterLogin, limit: TimeLimit, requests: Sequence[PoolRequest]) -> dict[PoolRequest, Lookups]:
    """The library and the item of each request. Call it only with a login that vCenter has just accepted."""
    if not requests:
        return {}
    try:
        with _connect(login, limit) as api:
            return {request: _look_up(api, request.name(LIBRARY), request.name(LIBRARY_ITEM)) for request in requests}
    except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError) as error:
        reason = f"The content library could not be read: {shorten(str(error), 200)}."
        return dict.fromkeys(requests, (Unknown(reason, "Check its name and its item in vCenter."),))


class _Api:
    def __init__(self, connection: HTTPSConnection, limit: TimeLimit) -> None:
        self._connection, self._limit = connection, limit
        self._answers: dict[tuple[str, str, str], Any] = {}
        self.headers: dict[str, str] = {}

    def call(self, method: str, path: str, body: str = "") -> Any:
        if (method, path, body) not in self._answers:
            send = functools.partial(self._send, method, path, body)  # only reads, and the session's start and end
            self._answers[method, path, body] = retried(lambda: self._limit.call(send))
        return self._answers[method, path, body]

    def _send(self, method: str, path: str, body: str) -> Any:
        headers = {"Content-Type": "application/json", "Accept": "application/json", **self.headers}
        try:
            self._connection.request(method, f"/rest/com/vmware/{path}", body or None, headers)
            response = self._connection.getresponse()
            data = response.read(_MAX_ANSWER)
        except (OSError, HTTPException):
            self._connection.close()  # the next request opens it again
            raise
        if response.status != 200:
            raise HTTPException(f"vCenter answered {response.status} {response.reason}")
        return json.loads(data).get("value") if data.strip() else None

    def find(self, path: str, **spec: str) -> list[str]:
        return list(self.call("POST", f"{path}?~action=find", json.dumps({"spec": spec})) or ())

    def get(self, path: str, identifier: str) -> Any:
        return self.call("GET", f"{path}/id:{quote(identifier, safe='')}")


@contextlib.contextmanager
def _connect(login: VcenterLogin, limit: TimeLimit) -> Iterator[_Api]:
    connection = https_connection(login, tls_context(login), limit.seconds)
    with contextlib.closing(connection):
        api = _Api(connection, limit)
        basic = base64.b64encode(f"{login.username}:{login.password}".encode()).decode()
        api.headers = {"Authorization": f"Basic {basic}", "vmware-use-header-authn": "true"}
        api.headers = {"vmware-api-session-id": api.call("POST", _SESSION)}
        try:
            yield api
        finally:
            with contextlib.suppress(OSError, HTTPException, ValueError):
                api.call("DELETE", _SESSION)


def _look_up(api: _Api, library: Name, item: Name) -> Lookups:
    if not (library.text and item.text) or set(library.text + item.text) & set("*?/"):
        return (_PATTERN,)
    libraries = api.find(_LIBRARIES, name=library.text)
    if not libraries:
        every = api.call("GET", _LIBRARIES) or []
        if library.text not in every:  # the driver also takes its id
            return _missing(api, Lookup(library), _LIBRARIES, every), UNRESOLVED
        libraries = [library.text]
    # Libraries may share a name, as long as only one has the item.
    found, lookup = Lookup(library, matches=(library.text,)), Lookup(item, library.text)
    items = [each for one in libraries for each in api.find(_ITEMS, library_id=one, name=item.text)]
    if not items:
        return found, _missing(api, lookup, _ITEMS, api.find(_ITEMS, library_id=libraries[0]))
    kind = api.get(_ITEMS, items[0]).get("type") or "ovf"
    if len(items) == 1 and kind.lower() != "ovf":
        return found, replace(lookup, instead=f"{kind} item")
    return found, replace(lookup, matches=tuple(items))


def _missing(api: _Api, miss: Lookup, path: str, identifiers: list[str]) -> Lookup:
    names = {name.lower(): name for name in (api.get(path, each)["name"] for each in identifiers[:_NAMES_READ])}
    near = tuple(names[name] for name in similar(miss.name.text.lower(), list(names)))
    return replace(miss, near=near, others=() if near else tuple(sorted(names.values())))
