"""Rancher's vSphere driver, vCenter, and the cloud provider."""

from __future__ import annotations

from ..cause import Cause, Link, Nature, sure

CAUSES = (
    Cause(
        "vsphere/login-refused",
        Link.VCENTER,
        [sure("incorrect user name or password|login failure|invalidlogin")],
        "vCenter refused the login of Rancher's cloud credential: the password is wrong or expired, or the account "
        "locked.",
        "Correct VMWARE_USER and VMWARE_PASSWORD and run again soon: Rancher keeps trying, which can lock the account.",
        "govc about",
        'Error with pre-create check: "ServerFaultCode: Cannot complete login due to an incorrect user name or '
        'password."',
        "https://github.com/rancher/os/issues/2840",
        Nature.LASTING,
    ),
    Cause(
        "vsphere/not-found",
        Link.VCENTER,
        [sure("not found & <object>")],
        "Rancher cannot make the VM: <object>.",
        "Correct that name under vsphere, or create the object in vCenter, and run again.",
        "govc find /",
        "Error with pre-create check: \"folder '/DC0/vm/k8s' not found\"",
        "https://github.com/vmware/govmomi/blob/main/find/error.go",
        Nature.LASTING,
        reads={
            "object": r"((?:datacenter|datastore(?: cluster)?|folder|network|resource pool|host|vm) "
            r"'[^']{1,300}' not found)"
        },
    ),
    Cause(
        "vsphere/ambiguous",
        Link.VCENTER,
        [sure("resolves to multiple & <object>")],
        "Rancher cannot tell where to make the VM: <object>.",
        "Give that object's full path under vsphere, change the pool's revision, and run again.",
        "govc find /",
        "Error with pre-create check: \"path 'VM Network' resolves to multiple networks\"",
        "https://github.com/vmware/govmomi/blob/main/find/error.go",
        Nature.LASTING,
        reads={"object": r"((?:'[^']{1,300}'|default [a-z ]{1,30}) resolves to multiple [a-z ]{1,30})"},
    ),
    Cause(
        "vsphere/no-privilege",
        Link.VCENTER,
        [sure("permission to perform this operation was denied|nopermission")],
        "vCenter denied an operation that making a VM needs.",
        "Grant the account the privileges that Rancher's vSphere driver needs, and run again.",
        "govc permissions.ls /",
        "ServerFaultCode: Permission to perform this operation was denied.",
        "https://github.com/rancher/rancher/issues/14866",
        Nature.LASTING,
    ),
)
