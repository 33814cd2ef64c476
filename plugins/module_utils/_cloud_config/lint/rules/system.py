"""Certificates, the host name, and cloud-init modules that are switched off by another setting."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ..envelope import from_base64
from ..tree import CloudConfig
from .files import entries
from .keys import MISSING_KEY
from .syntax import JOINED_LINES
from .values import BAD_VALUE

NO_EFFECT = declare("cloud-config/no-effect", "Another setting switches this one off.")
BAD_HOSTNAME = declare("cloud-config/hostname", "The hostname is not a valid DNS name.")
BAD_MOUNT = declare("cloud-config/mount", "A mount has the wrong fields.")
BAD_CERTIFICATE = declare("tls/bad-certificate", "A certificate is not whole PEM.")
CERTIFICATE_UNUSED = declare("tls/certificate-unused", "A CA file never reaches the trust store.")

_BEGIN, _END = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
_TRUST_STORES = {
    "/usr/local/share/ca-certificates/": "update-ca-certificates",
    "/etc/pki/trust/anchors/": "update-ca-certificates",
    "/etc/pki/ca-trust/source/anchors/": "update-ca-trust",
}
_AS_BLOCK = "Paste the whole PEM text, line by line and evenly indented, in a block that starts with |."


def bad_certificates(doc: CloudConfig) -> Iterator[Finding]:
    trusted = [] if doc.rancheros else doc.root.option("ca_certs").get("trusted").listed
    contents = [entry.get("content") for entry in entries(doc) if entry.get("content").string.startswith(_BEGIN)]
    for node in (*trusted, *contents):
        if node.kind != "text":
            continue
        if re.search(f"{_BEGIN} +\\w|\\w +[\\w+/]{{64}} ", node.text) or f"{_BEGIN}\\n" in node.text:
            message = f"The certificate in {node.path} has lost its line breaks, so it is not valid PEM."
            yield BAD_CERTIFICATE.error(node.where, message, _AS_BLOCK)
        elif not _is_pem(node.text):
            message = f"{node.path} is not a whole PEM certificate: it is cut short, a path, a key or a placeholder."
            yield BAD_CERTIFICATE.warning(node.where, message, _AS_BLOCK)
    if not doc.rancheros:
        yield from _unused_certificates(doc)


def _is_pem(text: str) -> bool:
    """Whether each block is base64 of one DER sequence of the length that it announces."""
    # By hand, because the lint runs on hosts that have PyYAML but not cryptography.
    blocks = text.split(_BEGIN)[1:]
    for block in blocks:
        body, end, _rest = block.partition(f"\n{_END}")
        der = from_base64("".join(body.split())) or b""
        if not end or len(der) < 4 or der[0] != 0x30:
            return False
        start = 2 + der[1] % 0x80
        if start + int.from_bytes(der[2:start], "big") != len(der):
            return False
    return bool(blocks)


def _unused_certificates(doc: CloudConfig) -> Iterator[Finding]:
    refreshed = doc.root.option("ca_certs") or any("update-ca-" in node.text for node in doc.root.walk())
    for entry in entries(doc):
        path = entry.get("path")
        command = next((command for store, command in _TRUST_STORES.items() if path.string.startswith(store)), None)
        if path.string.startswith("/usr/local/share/ca-certificates/") and not path.string.endswith(".crt"):
            message = f"update-ca-certificates reads only .crt files, so {doc.show(path)} is never trusted."
            yield CERTIFICATE_UNUSED.warning(path.where, message, "End the name in .crt.")
        elif command and not refreshed:
            message = f"Nothing rebuilds the trust store, so {doc.show(path)} is not trusted."
            yield CERTIFICATE_UNUSED.warning(path.where, message, f"Start runcmd with {command}.")


def bad_hostname(doc: CloudConfig) -> Iterator[Finding]:
    node = doc.root.get("hostname")
    if node.string and not re.search(r"[${]", node.string) and not re.fullmatch(r"[A-Za-z0-9.-]{1,253}", node.string):
        message = f"The hostname {doc.show(node)} is not a valid DNS name, which Kubernetes needs for a node."
        yield BAD_HOSTNAME.warning(node.where, message, "Use only letters, digits, dashes and dots.")
    if node and not doc.rancheros and doc.root.get("preserve_hostname").is_true:
        message = "preserve_hostname: true makes cloud-init ignore hostname."
        yield NO_EFFECT.warning(node.where, message, "Set preserve_hostname: false.")


def ineffective_settings(doc: CloudConfig) -> Iterator[Finding]:
    root = doc.root
    if root.get("resolv_conf") and not root.get("manage_resolv_conf").is_true:
        message = "resolv_conf is ignored without manage_resolv_conf: true, and always on Debian and Ubuntu."
        fix = "Add manage_resolv_conf: true, or set the name servers in the network config."
        yield NO_EFFECT.warning(root.get("resolv_conf").where, message, fix)
    if root.get("ca_certs") and root.get("ca-certs"):
        message = "ca-certs is ignored because ca_certs is there too."
        yield NO_EFFECT.error(root.get("ca-certs").where, message, "Merge both under ca_certs.")
    lists = [modules for name, modules in root.entries.items() if name.endswith("_modules")]
    names = {node.text.replace("-", "_") for modules in lists for node in modules.walk()}
    for stage, module, key in (
        ("cloud_final_modules", "scripts_user", "runcmd"),
        ("cloud_config_modules", "runcmd", "runcmd"),
        ("cloud_init_modules", "write_files", "write_files"),
        ("cloud_init_modules", "users_groups", "users"),
    ):
        if root.get(stage) and module not in names and (root.get(key) or doc.merged_by_rancher):
            message = f"{stage} replaces the image's own list and leaves out {module}, so {key} is not applied."
            yield NO_EFFECT.warning(root.get(stage).where, message, f"Remove {stage}, or add {module}.")


def bad_repositories(doc: CloudConfig) -> Iterator[Finding]:
    for source in doc.root.get("apt", "sources").entries.values():
        key = source.get("key")
        if re.search(r"KEY BLOCK----- +\S", key.string):
            message = f"The key in {key.path} has lost its line breaks, so apt cannot import it."
            yield JOINED_LINES.error(key.where, message, "Paste it in a block that starts with |.")
    for repository in doc.root.get("yum_repos").entries.values():
        names = {name.lower() for name in repository.entries}
        if repository.kind == "map" and not {"baseurl", "metalink", "mirrorlist"} & names:
            message = f"{repository.path} has no baseurl, metalink or mirrorlist, so cloud-init skips it."
            yield MISSING_KEY.error(repository.where, message, "Add baseurl.")


def bad_values(doc: CloudConfig) -> Iterator[Finding]:
    root = doc.root
    for package in root.get("packages").listed:
        if re.search(r"[\w,] \w|\w,\w", package.string) and not re.search(r"^@|[<>=]", package.string):
            message = f"{package.path} names several packages in one string, which is looked up as one name."
            yield BAD_VALUE.warning(package.where, message, "Give each package a list item of its own.")
    zone = root.get("timezone")
    if zone.string and re.search(r"^[a-z]+(/|$)| |^(UTC|GMT)[+-]\d*[1-9]", zone.string) and "{" not in zone.string:
        message = f"The timezone {doc.show(zone)} is not spelt like a name in /usr/share/zoneinfo."
        yield BAD_VALUE.warning(zone.where, message, "Write a name such as UTC or America/New_York.")
    delay = root.get("power_state", "delay")
    if delay.string and not re.fullmatch(r"now|\s*\+?\d+\s*", delay.string):
        message = "power_state.delay is neither now nor a number of minutes, so nothing happens."
        yield BAD_VALUE.error(delay.where, message, "Write now, or a number such as 5.")
    for mount in root.get("mounts").items:
        if any(field.string and not field.string.isdigit() for field in mount.items[4:]):
            message = f"The commas of the options in {mount.path} split them into separate fields."
            yield BAD_MOUNT.warning(mount.where, message, "Quote the options: 'defaults,nofail'.")
