"""The controller's half of publishing: fetch each URL back as a node would, and let the controller in."""

from __future__ import annotations

import contextlib
import http.client
import os
import socket
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Optional
from urllib.parse import urlsplit

from ..._core.errors import DroverError, InputError
from ..._core.runner import Result
from ..._core.text import decode
from ..._web.tls import unverified, verifying
from .nginx_config import CLIENT_HEADER, FORWARDED_HEADER
from .site import MAX_DOCUMENT_BYTES, parse_address, parse_documents

_TIMEOUT_SECONDS = 10
# Runs the module on the server, with the controller's address once that is known.
Publish = Callable[[Optional[str]], Result]


@dataclass(frozen=True)
class Reply:
    """`client` is the controller's address as our nginx sees it, and empty when something else answered."""

    status: int
    body: bytes
    client: str = ""
    forwarded_for: str = ""


def _shown(url: str) -> str:
    return url.rpartition("/")[0] + "/..."


def tls_context(ca_path: str | None, validate_certs: bool) -> ssl.SSLContext:
    if not validate_certs:
        return unverified()
    context = verifying()
    if ca_path:
        try:
            with open(os.path.expanduser(ca_path), "rb") as file:
                lines = decode(file.read(), ca_path).splitlines()
            context.load_verify_locations(cadata="".join(f"{line.strip()}\n" for line in lines if line.isascii()))
        except (OSError, ValueError) as error:
            raise InputError(f"ca_path: {ca_path} is not a PEM file that the controller can read: {error}") from None
    return context


def fetch(url: str, context: ssl.SSLContext | None) -> Reply:
    """One direct request: a node fetches before it knows any proxy. A redirect would carry the secret path away."""
    # Not with requests, which this module does not require of the controller.
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=_TIMEOUT_SECONDS)
    if parts.scheme == "https":
        connection = http.client.HTTPSConnection(parts.netloc, timeout=_TIMEOUT_SECONDS, context=context)
    try:
        with contextlib.closing(connection):
            connection.request("GET", parts.path)
            response = connection.getresponse()
            seen = (response.getheader(header, "") for header in (CLIENT_HEADER, FORWARDED_HEADER))
            return Reply(response.status, response.read(MAX_DOCUMENT_BYTES + 1), *seen)
    except ssl.SSLCertVerificationError as error:
        cause = f"its certificate is not trusted ({error.verify_message}). Check its names, and set ca_path to its CA"
    except ssl.SSLError as error:
        cause = f"TLS failed ({error.reason}). Check that this port speaks https"
    except (socket.gaierror, UnicodeError):
        cause = f"{parts.hostname} does not resolve. Nodes fetch before they have hosts entries: use DNS or an address"
    except ConnectionRefusedError:
        cause = "the connection was refused. Check that base_url names the server, and the server's firewall"
    except socket.timeout:
        cause = f"no answer in {_TIMEOUT_SECONDS} seconds. Open the port in the firewalls on the way; no proxy is used"
    except OSError as error:
        cause = f"{error.strerror or error}. Check base_url, and the firewalls on the way"
    except http.client.HTTPException as error:
        cause = f"the answer is not HTTP ({type(error).__name__}). Check the port in base_url"
    # pylint: disable-next=used-before-assignment
    raise DroverError(f"The controller cannot fetch {_shown(url)}: {cause}.")


def _fault(reply: Reply, content: bytes) -> str | None:
    if reply.status == 200 and reply.body == content:
        return None
    if reply.status == 200:
        return (
            f"the answer differs from the document ({len(reply.body)} bytes, against {len(content)}). "
            "A cache, a reverse proxy or another server answers at base_url"
        )
    if not reply.client:
        return (
            f"HTTP {reply.status}, and not from the document's location. Check that base_url leads to the server; "
            "behind a reverse proxy, check port and path_prefix. Redirects are not followed"
        )
    if reply.status == 403:
        return (
            f"HTTP 403 for the controller, which the server sees as {reply.client}. Add its network to "
            "controller_networks; if it is there, nginx cannot read its files: check dir and SELinux"
        )
    return f"HTTP {reply.status} from nginx. See logs/error.log in the server's dir"


def _refuse_blind_proxy(reply: Reply, params: Mapping[str, Any]) -> None:
    """To let a reverse proxy's address in would be to let in everyone who can reach the proxy."""
    if reply.forwarded_for and reply.client not in reply.forwarded_for.replace(",", " ").split():
        raise DroverError(
            f"Requests reach nginx through a reverse proxy at {reply.client}, so it cannot tell nodes from "
            "strangers. Add that address to trusted_proxies."
        )
    if params["trusted_proxies"] and not reply.forwarded_for:
        raise DroverError(
            "trusted_proxies is set, but requests come without X-Forwarded-For, so nginx cannot tell nodes from "
            "strangers. Have the reverse proxy set that header."
        )


def publish_and_fetch(params: Mapping[str, Any], publish: Publish, check_mode: bool) -> Result:
    wanted = params["fetch_back"] and params["state"] == "present"
    result = publish(None)
    # A preview that changes the server says nothing about what the server would then answer.
    if not wanted or not result.get("urls") or (check_mode and result["changed"]):
        return result
    try:
        secure = params["base_url"].strip().lower().startswith("https")
        context = tls_context(params["ca_path"], params["validate_certs"]) if secure else None
        result = _admit(params, publish, result, context)
        if not result.get("failed") and not (check_mode and result["changed"]):
            for name, content in parse_documents(params["documents"], with_content=True).items():
                url = result["urls"][name]
                if fault := _fault(fetch(url, context), content.encode()):
                    raise DroverError(f"The controller fetched the document {name!r} from {_shown(url)}: {fault}.")
    except DroverError as error:
        result.pop("urls", None)
        result.update(failed=True, msg=str(error))
    return result


def _admit(params: Mapping[str, Any], publish: Publish, first: Result, context: ssl.SSLContext | None) -> Result:
    """Publish again if the server sees the controller at an address that it does not let in."""
    replies = {name: fetch(url, context) for name, url in first["urls"].items()}
    address = None
    for name, reply in replies.items():
        if reply.client:
            _refuse_blind_proxy(reply, params)
            admitted = first["controller_addresses"][name]
            if reply.client != admitted and (admitted or reply.status == 403):
                address = parse_address(reply.client, "The server's answer")
    if address is None or params["controller_networks"] or params["controller_address"]:
        return first
    second = publish(address)
    if "diff" in first and "diff" in second:
        for name, shown in second["diff"]["after"].items():
            shown["content"] = first["diff"]["after"][name]["content"]
        second["diff"]["before"] = first["diff"]["before"]
    return first | second | {"changed": first["changed"] or second.get("changed", False)}
