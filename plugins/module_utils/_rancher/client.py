"""HTTP to Rancher: one kept-alive connection, retries where they are safe, and errors that name their cause."""

from __future__ import annotations

import os
import re
import time
import warnings
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from .._core.documents import Document
from .._core.errors import InputError, MissingLibrary
from .._core.text import shorten
from .._spec import values
from .errors import Conflict, Forbidden, InUse, NotFound, RancherError, Unavailable

try:
    import requests
except ImportError:
    HAS_REQUESTS = False
else:
    HAS_REQUESTS = True

_PAUSES = (0.3, 1.0, 3.0)
_LONGEST_PAUSE = 30.0
_BUSY = (429, 502, 503, 504)


def server_url(typed: str | None) -> str:
    """The server's root, also from the API endpoint or a page of the UI as people copy them."""
    if not (typed or "").strip():
        raise InputError("Rancher's address is not set. Set rancher_url, or RANCHER_URL in the environment.")
    try:
        parts = urlsplit(values.url(typed if "://" in str(typed) else f"https://{values.text(typed)}"))
    except InputError as error:
        raise InputError(f"Rancher's address cannot be used. {error}") from None
    path = re.sub(r"/(v3|v1|dashboard)(/.*)?$", "", parts.path)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


class Client:
    def __init__(
        self, url: str | None, token: str | None, ca_path: str | None = None, verify: bool = True, timeout: float = 30
    ) -> None:
        if not HAS_REQUESTS:
            raise MissingLibrary("requests")
        self.url = server_url(url)
        self._token = re.sub(r"^bearer\s+", "", (token or "").strip(), flags=re.IGNORECASE)
        if not self._token:
            raise InputError("No Rancher token is set. Set rancher_token, or RANCHER_TOKEN in the environment.")
        if not re.fullmatch(r"[!-9;-~]+:[!-~]+", self._token):
            raise InputError("The Rancher token must be the whole bearer token: its name, a colon and its secret.")
        if verify and ca_path and not os.path.exists(ca_path):
            raise InputError(f"The CA file {ca_path} for Rancher does not exist.")
        if not verify:
            warnings.filterwarnings("ignore", message="Unverified HTTPS request")
        self._verify = (ca_path or True) if verify else False
        self._timeout = timeout
        self._session = requests.Session()
        self._session.headers.update({"Accept": "application/json", "User-Agent": "drover.rancher"})

    def get(self, path: str, query: Mapping[str, str] | None = None) -> Document:
        return self.call("GET", path, query=query)

    def call(
        self, method: str, path: str, body: Document | None = None, query: Mapping[str, str] | None = None
    ) -> Document:
        """A write is sent again only if Rancher said that it did not land; its caller must read before it retries."""
        for pause in _PAUSES:
            try:
                response = self._send(method, path, body, query)
            except Unavailable as error:
                if method != "GET" or error.status == 408:
                    raise
            else:
                if response.status_code not in (_BUSY if method == "GET" else (429,)):
                    return _read(response, f"{method} {path}")
                asked = response.headers.get("Retry-After", "")
                pause = min(float(asked), _LONGEST_PAUSE) if asked.isdigit() else pause
            time.sleep(pause)
        return _read(self._send(method, path, body, query), f"{method} {path}")

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        # Given as `auth`, or an entry in ~/.netrc would overwrite the header.
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _send(
        self, method: str, path: str, body: Document | None, query: Mapping[str, str] | None
    ) -> requests.Response:
        try:
            return self._session.request(
                method,
                self.url + path,
                params=query,
                json=body,
                auth=self._authorize,
                verify=self._verify,
                timeout=self._timeout,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise self._explain(error, f"{method} {path}") from None

    def _explain(self, error: requests.RequestException, call: str) -> RancherError:
        cause = _root_cause(error)
        if isinstance(error, requests.exceptions.SSLError) and "EOF" not in cause:
            fix = "Give the CA that signed it in RANCHER_CA_PATH, and use a name that the certificate holds."
            return RancherError(f"The TLS certificate of Rancher at {self.url} was not accepted: {cause}. {fix}")
        if isinstance(error, requests.exceptions.ProxyError):
            fix = "If Rancher is to be reached directly, add its name to the controller's NO_PROXY."
            return Unavailable(f"The controller's proxy did not connect to {self.url}: {cause}. {fix}")
        if isinstance(error, requests.Timeout) or "timed out" in cause:
            return Unavailable(f"Rancher at {self.url} did not answer {call} within {self._timeout:g} s.", 408)
        return Unavailable(f"The connection to Rancher at {self.url} failed during {call}: {cause}.")


def _root_cause(error: BaseException) -> str:
    while error.__context__ is not None:
        error = error.__context__
    return shorten(str(error) or type(error).__name__, 200)


def _read(response: requests.Response, call: str) -> Document:
    status = response.status_code
    if 300 <= status < 400:
        target = response.headers.get("Location", "").partition("?")[0]
        fix = "The token is never sent on; set Rancher's address to the server itself."
        raise RancherError(f"{call} was redirected to {shorten(target)}. {fix}", status)
    if status < 300 and not response.content:
        return {}
    try:
        body = response.json()
    except ValueError:
        body = None
    if status < 300 and isinstance(body, dict):
        return body
    raise _refusal(status, body, response.text, call)


def _refusal(status: int, body: Any, text: str, call: str) -> RancherError:
    if not isinstance(body, dict):
        words = shorten(" ".join(re.sub(r"<[^>]*>", " ", text[:4000]).split()), 160)
        if status == 404 and "<" not in text:
            return NotFound(f"Rancher has no {call}.", status)
        # A proxy's 403 or 404 page says nothing about the object, so it must not pass for "absent".
        message = f"{call} got HTTP {status} with a page that is not Rancher's API, perhaps from a proxy: {words}"
        return (Unavailable if status in _BUSY else RancherError)(message, status)
    reason = str(body.get("reason") or body.get("code") or "")
    detail = shorten(" ".join(str(part) for part in (reason, body.get("fieldName"), body.get("message")) if part), 600)
    if status == 401 and "admission webhook" not in detail:
        fix = "It is wrong, expired, deleted or scoped to one cluster; make an API key with no scope."
        return RancherError(f"Rancher refused the token (HTTP 401). {fix}", status)
    kinds: dict[int, type[RancherError]] = {403: Forbidden, 404: NotFound, 409: Conflict}
    kind = Unavailable if status in _BUSY else Conflict if reason == "NotUnique" else kinds.get(status, RancherError)
    if call.startswith("DELETE") and status in (405, 422):
        kind = InUse
    return kind(f"Rancher refused {call} (HTTP {status}): {detail}", status)
