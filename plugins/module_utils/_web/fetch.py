"""Fetches one URL, within limits on size and time. Errors name the server but never the path, query or login."""

from __future__ import annotations

import contextlib
import socket
import ssl
import warnings
from collections.abc import Iterator
from http.client import responses
from typing import Any
from urllib.parse import urlsplit

from .._core.errors import DroverError, MissingLibrary
from .._core.parallel import within
from .._spec.readers.values import authority
from . import sessions

with contextlib.suppress(ImportError):  # fetch() reports it
    import requests

_MAX_REDIRECTS = 5
_CHUNK = 16 * 1024
_FIX_URL = "Write it as http://host/path or https://host/path."
_FIX_NETWORK = "Check the name, the port and the firewall, and whether a proxy is needed."
_FIX_TRUST = "Give the certificate of the server's CA as ca_path, and use a name that the server's certificate lists."


class FetchError(DroverError):
    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


def fetch(
    url: str,
    *,
    max_bytes: int,
    timeout: float = 30,
    ca_path: str | None = None,
    validate_certs: bool = True,
    use_environment: bool = False,
) -> bytes:
    """The body of a 200 answer. `timeout` covers everything, from the name look-up to the last byte.

    Proxy variables and ~/.netrc count only with `use_environment`.
    """
    if not sessions.HAS_REQUESTS:
        raise MissingLibrary("requests")
    url = url.strip()
    server = _server_of(url)
    ca_path = ca_path or (sessions.bundle_in_environment() if use_environment else None)
    try:
        trust = sessions.context_for(ca_path, validate_certs)
    except FileNotFoundError:
        raise FetchError(f"The CA file {ca_path} does not exist.", _FIX_TRUST) from None
    except OSError:
        raise FetchError(f"The CA file {ca_path} holds no PEM certificate that can be read.", _FIX_TRUST) from None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unverified HTTPS request")
        try:
            return within(timeout, lambda: _download(url, server, max_bytes, timeout, trust, use_environment))
        except TimeoutError:
            raise _timed_out(server, timeout) from None


def _server_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        message = "The URL has a malformed host or port, or a password that is not percent-encoded."
        raise FetchError(message, _FIX_URL) from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise FetchError("The URL is not an http or https URL.", _FIX_URL)
    if "@" in parts.path + parts.query + parts.fragment:  # what looks like the host may be half of a login
        return "The server"
    return f"{parts.scheme}://{authority(parts.hostname, port)}"


def _download(url: str, server: str, limit: int, timeout: float, trust: ssl.SSLContext, use_environment: bool) -> bytes:
    with sessions.open_session(trust) as session:
        session.trust_env = use_environment
        session.max_redirects = _MAX_REDIRECTS
        session.headers["Accept-Encoding"] = "identity"
        session.hooks["response"].append(_drop_redirect_body)
        try:
            with session.get(url, stream=True, timeout=timeout) as response:
                return _body(response, server, limit)
        except (OSError, ValueError) as error:  # all of the library's own errors are among these
            raise _explain(error, server, timeout) from None


def _body(response: requests.Response, server: str, limit: int) -> bytes:
    if response.status_code != 200:
        status = f"{response.status_code} {responses.get(response.status_code, '')}".strip()
        fix = "Check the path, and that the server lets this machine read the file."
        raise FetchError(f"{server} answered HTTP {status}.", fix)
    body = bytearray()
    for chunk in response.iter_content(_CHUNK):
        body += chunk
        if len(body) > limit:
            fix = "Check that the URL names the right file."
            raise FetchError(f"{server} sent more than the limit of {limit} bytes.", fix)
    return bytes(body)


def _drop_redirect_body(response: Any, **_options: Any) -> None:
    if response.is_redirect:  # requests would read it into memory, whatever its size
        response.close()


def _explain(error: Exception, server: str, timeout: float) -> FetchError:
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return FetchError(
                f"{server} has a TLS certificate that is not trusted: {cause.verify_message}.", _FIX_TRUST
            )
        if isinstance(cause, ssl.SSLError):
            reason = cause.reason or "the handshake was cut off"
            return FetchError(f"{server} could not be reached over TLS: {reason}.", _FIX_TRUST)
        if isinstance(cause, (socket.timeout, requests.Timeout)):
            return _timed_out(server, timeout)
    if isinstance(error, requests.TooManyRedirects):
        return FetchError(f"{server} redirects more than {_MAX_REDIRECTS} times.", "Check the URL.")
    if isinstance(error, ValueError):
        return FetchError(f"{server}: the URL, or one that it redirects to, is malformed.", _FIX_URL)
    route = " through the proxy" if isinstance(error, requests.exceptions.ProxyError) else ""
    if any(isinstance(cause, socket.gaierror) for cause in causes):
        return FetchError(f"{server} cannot be reached{route}: the name does not resolve.", _FIX_NETWORK)
    told = (cause.strerror for cause in causes if isinstance(cause, OSError) and cause.errno)
    why = next(told, None) or "the answer was refused, cut off or not HTTP"
    return FetchError(f"{server} cannot be read{route}: {why}.", _FIX_NETWORK)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _timed_out(server: str, timeout: float) -> FetchError:
    fix = "Check the server and the firewall, or allow more time."
    return FetchError(f"{server} timed out: no complete answer within {timeout:g} seconds.", fix)
