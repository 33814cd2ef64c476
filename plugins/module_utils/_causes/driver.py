"""Errors of the vSphere driver that Rancher retries for ever, and that no retry can heal."""

from __future__ import annotations

import re

from .._core.findings import ERROR, Finding
from .._core.text import shorten

_CAUSES = (
    (
        r"incorrect user name or password|Login failure",
        "vsphere/login-refused",
        "vCenter refused the login of Rancher's cloud credential.",
        "Correct VMWARE_USER and VMWARE_PASSWORD and run again soon: Rancher keeps trying, which can lock the account.",
    ),
    (
        r"(?:datacenter|datastore(?: cluster)?|folder|network|resource pool|host|vm) '[^']{1,300}' not found",
        "vsphere/not-found",
        "Rancher cannot make the VM: {match}.",
        "Correct that name under vsphere, or create the object in vCenter, and run again.",
    ),
    (
        r"'[^']{1,300}' resolves to multiple [a-z ]{1,30}|default [a-z ]{1,30} resolves to multiple instances",
        "vsphere/ambiguous",
        "Rancher cannot make the VM: {match}.",
        "Give that object's full path under vsphere, change the pool's revision, and run again.",
    ),
    (
        r"Permission to perform this operation was denied",
        "vsphere/no-privilege",
        "vCenter denied an operation that making a VM needs.",
        "Grant the account the privileges that Rancher's vSphere driver needs, and run again.",
    ),
)


def lasting_cause(where: str, error: str) -> Finding | None:
    for pattern, finding_id, message, fix in _CAUSES:
        match = re.search(pattern, error)
        if match:
            return Finding(finding_id, ERROR, where, message.format(match=match[0]), fix, shorten(error, 1000))
    return None
