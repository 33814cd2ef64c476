"""Proxy settings that are malformed, or come too late."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from ...._core.findings import Finding, declare
from ..shell import script
from ..tree import CloudConfig, YamlNode, error_if, without_login
from .files import entries

BAD_ADDRESS = declare("proxy/bad-address", "A proxy URL is malformed, or has `https://` for a plain proxy.")
HTTPS_MISSING = declare("proxy/https-missing", "RancherOS has `http_proxy` but no `https_proxy`.")
NO_PROXY_MISSING = declare("proxy/no-proxy-missing", "RancherOS has a proxy but no `no_proxy`.")
NO_PROXY_SPELLING = declare("proxy/no-proxy-spelling", "NO_PROXY has an entry that clients do not match.")
TOO_LATE = declare("proxy/too-late", "The proxy is set where package installation or `runcmd` does not see it.")

_VARIABLE = re.compile(r"""\b(https?|no)_proxy=("[^"\n]*"|'[^'\n]*'|[^\s"';]*(?:(?<=,) +[^\s"';]+)*)""", re.IGNORECASE)
_PACKAGE_SETTINGS = ("/etc/apt/", "/etc/yum", "/etc/dnf/", "/etc/sysconfig/proxy", "/etc/zypp/")
_DOWNLOADERS = ("curl", "wget")


def _settings(doc: CloudConfig) -> Iterator[tuple[YamlNode, str, str]]:
    """Each proxy setting, as a key or as NAME=value in a file or a command: its node, http, https or no, its value."""
    for node in doc.root.walk():
        name = re.fullmatch(r"(https?|no)_proxy", node.key.lower())
        if name or node.path == "apt.proxy":
            yield node, name[1] if name else "http", node.string.strip()
        for match in _VARIABLE.finditer(node.string):
            yield node, match[1].lower(), match[2].strip("\"'")


def bad_addresses(doc: CloudConfig) -> Iterator[Finding]:
    for node, name, value in _settings(doc):
        if name == "no" or not value or value[0] in "$\\`" or re.search(r"[<\[{]|\$\(", value):
            continue
        fault = _address_fault(value, needs_scheme=node.path.startswith("apt."))
        if fault:
            certain = node.path.startswith(("apt.", "rancher.network.")) and "https://" not in fault
            message = f"The proxy address in {node.path} {fault}."
            fix = "Write http://host:port, and percent-encode the user name and password."
            yield BAD_ADDRESS(error_if(certain), node.where, message, fix)
    network = doc.root.get("rancher", "network")
    if doc.rancheros and network.get("http_proxy").string and not network.get("https_proxy"):
        message = "Only http_proxy is set, but images are pulled over HTTPS, which then goes direct."
        yield HTTPS_MISSING.warning(network.get("http_proxy").where, message, "Set https_proxy to it too.")


def _address_fault(value: str, *, needs_scheme: bool) -> str | None:
    if value.upper() in ("DIRECT", "FALSE"):
        return None
    if "://" not in value and needs_scheme:
        return "has no http:// in front, which apt needs"
    try:
        url = urlsplit(value if "://" in value else f"http://{value}")
        port = url.port
    except ValueError:
        return "has no valid port, or a password with an unescaped / ? or #"
    if not url.hostname or " " in value or url.scheme not in ("http", "https", "socks5", "socks5h"):
        return "is not a URL"
    if url.scheme == "https" and port in (80, 3128, 8080):
        return "starts with https://, which asks for TLS to the proxy itself; on this port proxies speak plain HTTP"
    return None


def bad_exceptions(doc: CloudConfig) -> Iterator[Finding]:
    for node, name, value in _settings(doc):
        if name != "no" or value == "*" or re.search(r"[${`]", value):
            continue
        for entry in without_login(value).split(",")[:1000]:
            fault = _exception_fault(entry.strip())
            if fault:
                message = f"The NO_PROXY entry {doc.show(entry)} {fault[0]}."
                yield NO_PROXY_SPELLING.warning(node.where, message, fault[1])
    network = doc.root.get("rancher", "network")
    if doc.rancheros and network.get("https_proxy").string and not network.get("no_proxy"):
        message = "A proxy is set without no_proxy, so calls to localhost, Rancher and other nodes go through it too."
        fix = "Set no_proxy to localhost,127.0.0.1, Rancher's name and the node network."
        yield NO_PROXY_MISSING.warning(network.where, message, fix)


def _exception_fault(entry: str) -> tuple[str, str] | None:
    if re.search(r"[;\s|]", entry):
        return "holds several names, but only commas separate them", "Use commas, without spaces."
    if "://" in entry or "@" in entry:
        return "is a URL and matches nothing", "Write only the host name."
    if re.fullmatch(r"[\d.]+\.(\*[.*]*|x[.x]*)?|[\d.]+-[\d.]+", entry):
        return "is a wildcard or a range of addresses and matches nothing", "Use CIDR form, as in 10.0.0.0/8."
    if "*" in entry:
        return "has a wildcard, which curl, wget and Python do not understand", "Write the bare domain: example.com."
    if "/" in entry and not cidr(entry):
        return "is not a CIDR range and matches nothing", "Write the prefix length, as in 10.0.0.0/8."
    if re.search(r"""['"]""", entry):
        return "has a quote in it and matches nothing", "Remove the quotes."
    return None


def cidr(text: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    """The network, if the text gives it with a prefix length and not with a netmask."""
    try:
        return ipaddress.ip_network(text, strict=False) if text.partition("/")[2].isdigit() else None
    except ValueError:
        return None


def set_too_late(doc: CloudConfig) -> Iterator[Finding]:
    root = doc.root
    statements = script(doc, "runcmd").statements
    first = next((node for node, name, value in _settings(doc) if name != "no" and value), None)
    late = next((item for item in root.get("runcmd").walk() if re.search(r"Acquire::https?::Proxy", item.text)), first)
    installs = root.get("packages").listed or root.get("package_update").is_true or root.get("package_upgrade").is_true
    if late and installs and not _packages_have_proxy(doc):
        message = f"The proxy in {late.path} does not reach package installation, which runs before runcmd and does "
        message += "not read /etc/environment or profile files."
        fix = "Set apt.http_proxy and apt.https_proxy, or write the package manager's own setting with write_files."
        yield TOO_LATE.warning(late.where, message, fix)
    login_files = [entry for entry in entries(doc) if _is_login_proxy(entry)]
    for statement in statements if login_files else ():
        if statement.program in (".", "source") or "proxy" in " ".join(statement.words).lower():
            break
        if statement.program in _DOWNLOADERS and "-x" not in statement.words:
            path = doc.show(login_files[0].get("path"))
            message = f"runcmd does not read {path}, so {statement.program} goes direct."
            fix = "Start runcmd with export http_proxy=... https_proxy=... no_proxy=..."
            yield TOO_LATE.warning(statement.node.where, message, fix)
            break


def _is_login_proxy(entry: YamlNode) -> bool:
    is_login_file = entry.get("path").string.startswith(("/etc/environment", "/etc/profile"))
    return is_login_file and bool(_VARIABLE.search(entry.get("content").string))


def _packages_have_proxy(doc: CloudConfig) -> bool:
    root = doc.root
    sections = [node for key, node in root.entries.items() if key.startswith(("apt", "yum", "zypper", "bootcmd"))]
    sections += [
        entry
        for entry in entries(doc)
        if entry.get("path").string.startswith(_PACKAGE_SETTINGS) and not entry.get("defer").is_true
    ]
    return any("proxy" in f"{node.key} {node.text}".lower() for section in sections for node in section.walk())
