"""What kind of system a tree holds."""

from __future__ import annotations

import re

from .files.tree import Tree

DEBIAN, RHEL, SUSE = "debian", "rhel", "suse"
_FAMILY_OF_ID = {
    **dict.fromkeys(("debian", "ubuntu"), DEBIAN),
    **dict.fromkeys(("rhel", "fedora", "centos", "rocky", "almalinux", "ol", "amzn"), RHEL),
    **dict.fromkeys(("suse", "opensuse", "sles", "sled", "sles_sap", "sle", "sl"), SUSE),
}
_SIGNS = {
    DEBIAN: ("/etc/apt", "/etc/debian_version"),
    RHEL: ("/etc/dnf", "/etc/yum.conf", "/etc/redhat-release"),
    SUSE: ("/etc/zypp", "/etc/sysconfig/proxy"),
}
_UNIT_FOLDERS = ("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")


def os_release(tree: Tree) -> str:
    return tree.peek("/etc/os-release") or tree.peek("/usr/lib/os-release")


def families(tree: Tree) -> list[str]:
    """The one that os-release names by ID or ID_LIKE; failing that, each whose own files are there."""
    fields = dict(re.findall(r"^[ \t\ufeff]*(ID|ID_LIKE)=(.*)", os_release(tree), re.MULTILINE))
    for name in re.findall(r"[\w.-]+", f"{fields.get('ID', '')} {fields.get('ID_LIKE', '')}".lower()):
        if family := _FAMILY_OF_ID.get(name.partition("-")[0]):
            return [family]
    return [family for family, signs in _SIGNS.items() if any(map(tree.exists, signs))]


def unit_file(tree: Tree, unit: str) -> str | None:
    return next(filter(tree.is_file, (f"{folder}/systemd/system/{unit}" for folder in _UNIT_FOLDERS)), None)


def has_service(tree: Tree, name: str) -> bool:
    return unit_file(tree, f"{name}.service") is not None


def runs_systemd(tree: Tree) -> bool:
    return tree.is_live and tree.exists("/run/systemd/system")
