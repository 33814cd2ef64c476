"""Fetches one URL, within limits on size and time. Errors name the server but never the path, query or login."""

from __future__ import annotations

import socket
import ssl
import warnings
from collections.abc import Iterator
from http.client import responses
from typing import Any
from urllib.parse import urlsplit

from .._core.errors import DroverError, MissingLibrary
from .._core.parallel import gather
from . import sessions

try:
    import requests
except ImportError:
    HAS_REQUESTS = False
else:
    HAS_REQUESTS = True

_MAX_REDIRECTS = 5
_CHUNK = 16 * 1024


class FetchError(DroverError):
    """The URL could not be fetched. `fix` says what to try."""

    fix = "Check the URL."


class BadUrl(FetchError):
    fix = "Write it as http://host/path or https://host/path."


class Unreachable(FetchError):
    fix = "Check the name, the port and the firewall, and whether a proxy is needed."


class TimedOut(FetchError):
    fix = "Check the server and the firewall, or allow more time."


class Untrusted(FetchError):
    fix = "Give the certificate of the server's CA as ca_path, and use a name that the server's certificate lists."


class TooLarge(FetchError):
    fix = "Check that the URL names the right file."


class BadStatus(FetchError):
    fix = "Check the path, and that the server lets this machine read the file."

    def __init__(self, server: str, status: int) -> None:
        super().__init__(f"{server} answered HTTP {status} {responses.get(status, '')}".strip() + ".")
        self.status = status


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
    if not HAS_REQUESTS:
        raise MissingLibrary("requests")
    url = url.strip()
    server = _server_of(url)
    ca_path = ca_path or (sessions.bundle_in_environment() if use_environment else None)
    try:
        trust = sessions.context_for(ca_path, validate_certs)
    except FileNotFoundError:
        raise Untrusted(f"The CA file {ca_path} does not exist.") from None
    except OSError:
        raise Untrusted(f"The CA file {ca_path} holds no PEM certificate that can be read.") from None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unverified HTTPS request")
        # The timeout of requests is per read: it bounds neither a name look-up nor a server that trickles.
        (outcome,) = gather([lambda: _download(url, server, max_bytes, timeout, trust, use_environment)], timeout)
    if isinstance(outcome, Exception):
        raise _timed_out(server, timeout) if isinstance(outcome, TimeoutError) else outcome
    return outcome


def _server_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise BadUrl("The URL has a malformed host or port, or a password that is not percent-encoded.") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise BadUrl("The URL is not an http or https URL.")
    if "@" in parts.path + parts.query + parts.fragment:  # what looks like the host may be half of a login
        return "The server"
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}" + (f":{port}" if port else "")


def _download(url: str, server: str, limit: int, timeout: float, trust: ssl.SSLContext, use_environment: bool) -> bytes:
    with sessions.open_session(trust) as session:
        session.trust_env = use_environment
        session.max_redirects = _MAX_REDIRECTS
        session.headers["Accept-Encoding"] = "identity"
        session.hooks["response"].append(_drop_redirect_body)
        try:
            with session.get(url, stream=True, timeout=timeout) as response:
                if response.status_code != 200:
                    raise BadStatus(server, response.status_code)
                body = bytearray()
                for chunk in response.iter_content(_CHUNK):
                    body += chunk
                    if len(body) > limit:
                        raise TooLarge(f"{server} sent more than the limit of {limit} bytes.")
                return bytes(body)
        except (OSError, ValueError) as error:  # all of the library's own errors are among these
            raise _explain(error, server, timeout) from None


def _drop_redirect_body(response: Any, **_options: Any) -> None:
    if response.is_redirect:  # requests would read it into memory, whatever its size
        response.close()


def _explain(error: Exception, server: str, timeout: float) -> FetchError:
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Untrusted(f"{server} has a TLS certificate that is not trusted: {cause.verify_message}.")
        if isinstance(cause, ssl.SSLError):
            return Untrusted(f"{server} could not be reached over TLS: {cause.reason or 'the handshake was cut off'}.")
        if isinstance(cause, (socket.timeout, requests.Timeout)):
            return _timed_out(server, timeout)
    if isinstance(error, requests.TooManyRedirects):
        return FetchError(f"{server} redirects more than {_MAX_REDIRECTS} times.")
    if isinstance(error, ValueError):
        return BadUrl(f"{server}: the URL, or one that it redirects to, is malformed.")
    route = " through the proxy" if isinstance(error, requests.exceptions.ProxyError) else ""
    if any(isinstance(cause, socket.gaierror) for cause in causes):
        return Unreachable(f"{server} cannot be reached{route}: the name does not resolve.")
    reason = next((cause.strerror for cause in causes if isinstance(cause, OSError) and cause.errno), None)
    return Unreachable(f"{server} cannot be read{route}: {reason or 'the answer was refused, cut off or not HTTP'}.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _timed_out(server: str, timeout: float) -> TimedOut:
    return TimedOut(f"{server} timed out: no complete answer within {timeout:g} seconds.")
