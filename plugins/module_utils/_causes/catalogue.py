"""All causes. Ansible ships only files that are imported by name, so each area is listed here."""

from __future__ import annotations

from .areas import (
    cidr,
    cni,
    cni_plugins,
    etcd,
    etcd_members,
    firewall,
    node,
    node_join,
    runtime,
    runtime_images,
    vsphere,
)

_AREAS = (cidr, cni, cni_plugins, etcd, etcd_members, firewall, node, node_join, runtime, runtime_images, vsphere)

CAUSES = tuple(cause for area in _AREAS for cause in area.CAUSES)
