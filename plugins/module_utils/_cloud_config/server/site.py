"""What the cloud-config server publishes: the user's request, and the record kept on the server."""

from __future__ import annotations

import contextlib
import hashlib
import hmac
import ipaddress
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from ..._core.errors import InputError
from ..._core.text import shorten

MAX_DOCUMENTS = 1000
MAX_DOCUMENT_BYTES = 1024 * 1024
MAX_NETWORKS = 1000
MAX_TEXT_BYTES = 255
PLACEHOLDER = "not-published-yet"
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffd]")
_HOST = re.compile(r"[A-Za-z0-9_.:-]+")

# Of cloud_config_publish. Its action plugin and its module both read it.
ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    # No suboptions: Ansible's complaints about them quote the value.
    "documents": {"type": "list", "elements": "raw", "required": True, "no_log": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "base_url": {"type": "str"},
    "allow": {"type": "list", "elements": "str", "default": []},
    "controller_networks": {"type": "list", "elements": "str", "default": []},
    "controller_address": {"type": "str"},
    "trusted_proxies": {"type": "list", "elements": "str", "default": []},
    "listen": {"type": "list", "elements": "str", "default": []},
    "port": {"type": "int"},
    "path_prefix": {"type": "str"},
    "tls_cert": {"type": "path"},
    "tls_key": {"type": "path", "no_log": False},
    "dir": {"type": "path"},
    "service": {"type": "str", "choices": ["auto", "systemd", "process"], "default": "auto"},
    "user": {"type": "str"},
    "fetch_back": {"type": "bool", "default": True},
    "ca_path": {"type": "path"},
    "validate_certs": {"type": "bool", "default": True},
}


@dataclass(frozen=True)
class DocumentRoute:
    """Where one document is served, and to whom."""

    base_url: str
    port: int
    listen: list[str]
    prefix: str
    allow: list[str]
    trusted_proxies: list[str] = field(default_factory=list)
    controller_address: str = ""
    tls_cert: str = ""


@dataclass(frozen=True)
class NginxSite:
    """Everything that one nginx instance serves. `certificates` gives the stored PEM file of each TLS port."""

    secret: str
    service: str
    user: str = ""
    routes: dict[str, DocumentRoute] = field(default_factory=dict)
    certificates: dict[str, str] = field(default_factory=dict)

    def digest(self, purpose: str, text: str) -> str:
        return hmac.new(self.secret.encode(), f"{purpose}\n{text}".encode(), hashlib.sha256).hexdigest()[:32]

    def token(self, name: str) -> str:
        return self.digest("url", name)

    def file(self, name: str) -> str:
        # Unguessable too: nginx's user may open a document, but not list the folder.
        return self.digest("file", name)

    @property
    def ports(self) -> set[int]:
        return {route.port for route in self.routes.values()}

    def sockets(self) -> list[tuple[str, int]]:
        """The addresses and ports to bind. A wildcard stands in for the other addresses of its family."""
        wanted = {(address, route.port) for route in self.routes.values() for address in route.listen}
        return sorted((a, port) for a, port in wanted if a == wildcard(a) or (wildcard(a), port) not in wanted)

    def without(self, names: Iterable[str]) -> NginxSite:
        gone = set(names)
        routes = {name: route for name, route in self.routes.items() if name not in gone}
        ports = {str(route.port) for route in routes.values()}
        return replace(self, routes=routes, certificates={p: f for p, f in self.certificates.items() if p in ports})

    def publishing(self, names: Iterable[str], route: DocumentRoute, pem: str, controller: str | None) -> NginxSite:
        """The site with `names` on `route`. With `controller` None, each keeps the controller that it has."""
        routes = {}
        for name in names:
            kept = self.routes[name].controller_address if name in self.routes else ""
            address = kept if controller is None else controller
            routes[name] = replace(route, controller_address="" if covers(route.allow, address) else address)
        rest = self.without(routes)
        for name, other in rest.routes.items():
            _refuse_clash(route, other, name)
        certificate = {str(route.port): self.digest("tls", pem) + ".pem"} if route.tls_cert else {}
        return replace(rest, routes=rest.routes | routes, certificates=rest.certificates | certificate)


def _refuse_clash(route: DocumentRoute, other: DocumentRoute, name: str) -> None:
    if route.port != other.port:
        return
    if bool(route.tls_cert) != bool(other.tls_cert):
        how = "with" if other.tls_cert else "without"
        raise InputError(f"Port {route.port} already serves the document {name!r} {how} TLS. Use another port.")
    if route.tls_cert != other.tls_cert and urlsplit(route.base_url).hostname != urlsplit(other.base_url).hostname:
        raise InputError(
            f"Port {route.port} already serves the document {name!r} at {other.base_url} with the certificate "
            f"{other.tls_cert}, and a port has one certificate. Use that file for both names, or another port."
        )


def wildcard(address: str) -> str:
    return "::" if ":" in address else "0.0.0.0"


def covers(networks: Iterable[str], address: str) -> bool:
    return bool(address) and any(ipaddress.ip_address(address) in ipaddress.ip_network(n) for n in networks)


def plain_text(text: str, what: str) -> str:
    if _CONTROL.search(text) or len(text.encode()) > MAX_TEXT_BYTES:
        raise InputError(f"{what} must be one line of UTF-8 text, at most {MAX_TEXT_BYTES} bytes long.")
    return text


def parse_address(text: str, option: str) -> str:
    try:
        return str(ipaddress.ip_address(text.strip().strip("[]").partition("%")[0]))
    except ValueError:
        raise InputError(f"{option}: {shorten(text)!r} is not an IP address.") from None


def parse_networks(entries: Iterable[str] | None, option: str) -> list[str]:
    networks = set()
    for entry in filter(None, (str(entry).strip() for entry in entries or ())):
        try:
            networks.add(str(ipaddress.ip_network(entry.replace("%", "?"), strict=False)))
        except ValueError:
            raise InputError(f"{option}: {shorten(entry)!r} is not a network such as 172.16.0.0/21.") from None
    if len(networks) > MAX_NETWORKS:
        raise InputError(f"{option} has more than {MAX_NETWORKS} networks.")
    return sorted(networks)


def parse_documents(entries: list[Any], with_content: bool) -> dict[str, str]:
    """Content by name. No message quotes an entry, which may hold a password in any position."""
    if len(entries) > MAX_DOCUMENTS:
        raise InputError(f"documents has more than {MAX_DOCUMENTS} entries.")
    documents: dict[str, str] = {}
    for index, entry in enumerate(entries):
        where = f"documents[{index}]"
        if not isinstance(entry, Mapping) or set(entry) - {"name", "content"}:
            raise InputError(f"{where} must be a mapping with the keys name and content, and no others.")
        name, content = entry.get("name"), entry.get("content")
        if isinstance(name, int) and not isinstance(name, bool):
            name = str(name)
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"{where}.name is required, and must be text.")
        name = plain_text(name.strip(), f"{where}.name")
        if name in documents:
            raise InputError(f"{where}.name: {name!r} is listed twice.")
        documents[name] = _content(content, f"{where}.content") if with_content else ""
    return documents


def _content(content: object, where: str) -> str:
    if not isinstance(content, str) or not content.strip():
        raise InputError(f"{where} is required, and must be text: the document as the nodes will read it.")
    try:
        size = len(content.encode())
    except UnicodeEncodeError:
        raise InputError(f"{where} is not valid UTF-8. Save it as UTF-8.") from None
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{where} has {size} bytes; the limit is {MAX_DOCUMENT_BYTES}.")
    return content


def _prefix(path: str, option: str) -> str:
    """A path as nginx matches it: decoded, with single slashes."""
    segments = [segment for segment in plain_text(unquote(path), option).split("/") if segment]
    if {".", ".."} & set(segments):
        raise InputError(f"{option} must not contain . or .. as a part of its path.")
    return "".join(f"/{segment}" for segment in segments)


def _default_listen(host: str, allow: list[str]) -> list[str]:
    if host == "localhost":
        return ["127.0.0.1"]
    with contextlib.suppress(ValueError):  # a name
        if ipaddress.ip_address(host).is_loopback:
            return [parse_address(host, "base_url")]
    return ["0.0.0.0", "::"] if any(":" in text for text in (host, *allow)) else ["0.0.0.0"]


def parse_route(params: Mapping[str, Any]) -> DocumentRoute:
    typed = plain_text((params.get("base_url") or "").strip(), "base_url")
    example = "such as http://files.example.com:8080/drover"
    try:
        url = urlsplit(typed)
        host, url_port = url.hostname or "", url.port
    except ValueError:
        raise InputError(f"base_url has a malformed host or port. Give a URL {example}.") from None
    if url.scheme not in ("http", "https") or not _HOST.fullmatch(host) or url_port == 0:
        raise InputError(f"base_url (guest.base_url in the cluster file) must be an http or https URL {example}.")
    if "@" in url.netloc or "?" in typed or "#" in typed:
        raise InputError(f"base_url cannot have a login, a query or a fragment. Give a URL {example}.")
    secure, port, cert = url.scheme == "https", params.get("port"), params.get("tls_cert") or ""
    if bool(cert) != bool(params.get("tls_key")):
        raise InputError("tls_cert and tls_key go together. Set both, or neither.")
    if port is None and secure != bool(cert):
        raise InputError(
            "base_url is https, so tls_cert and tls_key are needed; or set port, if a reverse proxy ends TLS."
            if secure
            else "tls_cert is set, but base_url is http. Make it https."
        )
    if port is None:
        port = url_port or (443 if secure else 80)
    if not 0 < port < 65536:
        raise InputError(f"port must be from 1 to 65535, not {port}.")
    nodes = parse_networks(params.get("allow"), "allow")
    if not nodes:
        raise InputError("allow (network.node_cidrs in the cluster file) is empty, so no node could fetch anything.")
    allow = sorted({*nodes, *parse_networks(params.get("controller_networks"), "controller_networks")})
    public, own = _prefix(url.path, "base_url"), params.get("path_prefix")
    listen = sorted({parse_address(address, "listen") for address in params.get("listen") or ()})
    return DocumentRoute(
        base_url=f"{url.scheme}://{url.netloc.lower()}{quote(public)}",
        port=port,
        listen=listen or _default_listen(host, allow),
        prefix=_prefix(own, "path_prefix") if own else public,
        allow=allow,
        trusted_proxies=parse_networks(params.get("trusted_proxies"), "trusted_proxies"),
        tls_cert=cert,
    )
