"""Certificates, the host name, and cloud-init modules that are switched off by another setting."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator

from ...._core.findings import Finding
from ..report import error, warning
from ..tree import Document, Node
from .files import entries

_BEGIN, _END = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
_TRUST_STORES = {
    "/usr/local/share/ca-certificates/": "update-ca-certificates",
    "/etc/pki/trust/anchors/": "update-ca-certificates",
    "/etc/pki/ca-trust/source/anchors/": "update-ca-trust",
}
_AS_BLOCK = "Paste the whole PEM text, line by line and evenly indented, in a block that starts with |."


def bad_certificates(doc: Document) -> Iterator[Finding]:
    trusted = [] if doc.rancheros else doc.root.option("ca_certs").get("trusted").listed
    contents = [entry.get("content") for entry in entries(doc) if entry.get("content").string.startswith(_BEGIN)]
    for node in (*trusted, *contents):
        if node.kind != "text":
            continue
        if re.search(f"{_BEGIN} +\\w|\\w +[\\w+/]{{64}} ", node.text) or f"{_BEGIN}\\n" in node.text:
            message = f"The certificate in {node.path} has lost its line breaks, so it is not valid PEM."
            yield error("tls/bad-certificate", node.line, message, _AS_BLOCK)
        elif not _is_pem(node.text):
            message = f"{node.path} is not a whole PEM certificate: it is cut short, a path, a key or a placeholder."
            yield warning("tls/bad-certificate", node.line, message, _AS_BLOCK)
    if not doc.rancheros:
        yield from _unused_certificates(doc)


def _is_pem(text: str) -> bool:
    """Whether each block is base64 of one DER sequence of the length that it announces."""
    blocks = text.split(_BEGIN)[1:]
    for block in blocks:
        body, end, _rest = block.partition(f"\n{_END}")
        try:
            der = base64.b64decode("".join(body.split()), validate=True)
        except ValueError:
            return False
        if not end or len(der) < 4 or der[0] != 0x30:
            return False
        start = 2 + der[1] % 0x80
        if start + int.from_bytes(der[2:start], "big") != len(der):
            return False
    return bool(blocks)


def _unused_certificates(doc: Document) -> Iterator[Finding]:
    refreshed = doc.root.option("ca_certs") or any("update-ca-" in node.text for node in doc.root.walk())
    for entry in entries(doc):
        path = entry.get("path")
        command = next((command for store, command in _TRUST_STORES.items() if path.string.startswith(store)), None)
        if path.string.startswith("/usr/local/share/ca-certificates/") and not path.string.endswith(".crt"):
            message = f"update-ca-certificates reads only .crt files, so {doc.show(path)} is never trusted."
            yield warning("tls/certificate-unused", path.line, message, "End the name in .crt.")
        elif command and not refreshed:
            message = f"Nothing rebuilds the trust store, so {doc.show(path)} is not trusted."
            yield warning("tls/certificate-unused", path.line, message, f"Start runcmd with {command}.")


def bad_hostname(doc: Document) -> Iterator[Finding]:
    node = doc.root.get("hostname")
    if node.string and not re.search(r"[${]", node.string) and not re.fullmatch(r"[A-Za-z0-9.-]{1,253}", node.string):
        message = f"The hostname {doc.show(node)} is not a valid DNS name, which Kubernetes needs for a node."
        yield warning("cloud-config/hostname", node.line, message, "Use only letters, digits, dashes and dots.")
    if node and not doc.rancheros and doc.root.get("preserve_hostname").is_true:
        message = "preserve_hostname: true makes cloud-init ignore hostname."
        yield warning("cloud-config/no-effect", node.line, message, "Set preserve_hostname: false.")


def ineffective_settings(doc: Document) -> Iterator[Finding]:
    root = doc.root
    if root.get("resolv_conf") and not root.get("manage_resolv_conf").is_true:
        message = "resolv_conf is ignored without manage_resolv_conf: true, and always on Debian and Ubuntu."
        fix = "Add manage_resolv_conf: true, or set the name servers in the network config."
        yield warning("cloud-config/no-effect", root.get("resolv_conf").line, message, fix)
    if root.get("ca_certs") and root.get("ca-certs"):
        message = "ca-certs is ignored because ca_certs is there too."
        yield error("cloud-config/no-effect", root.get("ca-certs").line, message, "Merge both under ca_certs.")
    for stage, module, key in (
        ("cloud_final_modules", "scripts_user", "runcmd"),
        ("cloud_config_modules", "runcmd", "runcmd"),
        ("cloud_init_modules", "write_files", "write_files"),
        ("cloud_init_modules", "users_groups", "users"),
    ):
        names = {
            node.text.replace("-", "_")
            for name, modules in root.entries.items()
            if name.endswith("_modules")
            for node in modules.walk()
        }
        if root.get(stage) and module not in names and (root.get(key) or doc.merged_by_rancher):
            message = f"{stage} replaces the image's own list and leaves out {module}, so {key} is not applied."
            yield warning("cloud-config/no-effect", root.get(stage).line, message, f"Remove {stage}, or add {module}.")


def bad_repositories(doc: Document) -> Iterator[Finding]:
    for source in doc.root.get("apt", "sources").entries.values():
        key = source.get("key")
        if re.search(r"KEY BLOCK----- +\S", key.string):
            message = f"The key in {key.path} has lost its line breaks, so apt cannot import it."
            yield error("cloud-config/joined-lines", key.line, message, "Paste it in a block that starts with |.")
    for repository in doc.root.get("yum_repos").entries.values():
        names = {name.lower() for name in repository.entries}
        if repository.kind == "map" and not {"baseurl", "metalink", "mirrorlist"} & names:
            message = f"{repository.path} has no baseurl, metalink or mirrorlist, so cloud-init skips it."
            yield error("cloud-config/missing-key", repository.line, message, "Add baseurl.")


def bad_values(doc: Document) -> Iterator[Finding]:
    root = doc.root
    for package in root.get("packages").listed:
        if re.search(r"[\w,] \w|\w,\w", package.string) and not re.search(r"^@|[<>=]", package.string):
            message = f"{package.path} names several packages in one string, which is looked up as one name."
            yield warning("cloud-config/bad-value", package.line, message, "Give each package a list item of its own.")
    zone = root.get("timezone")
    if zone.string and re.search(r"^[a-z]+(/|$)| |^(UTC|GMT)[+-]\d*[1-9]", zone.string) and "{" not in zone.string:
        message = f"The timezone {doc.show(zone)} is not spelt like a name in /usr/share/zoneinfo."
        yield warning("cloud-config/bad-value", zone.line, message, "Write a name such as UTC or America/New_York.")
    delay = root.get("power_state", "delay")
    if delay.string and not re.fullmatch(r"now|\s*\+?\d+\s*", delay.string):
        message = "power_state.delay is neither now nor a number of minutes, so nothing happens."
        yield error("cloud-config/bad-value", delay.line, message, "Write now, or a number such as 5.")
    for mount in root.get("mounts").items:
        if _has_split_options(mount.items):
            message = f"The commas of the options in {mount.path} split them into separate fields."
            yield warning("cloud-config/mount", mount.line, message, "Quote the options: 'defaults,nofail'.")


def _has_split_options(fields: list[Node]) -> bool:
    return any(field.string and not field.string.isdigit() for field in fields[4:])
