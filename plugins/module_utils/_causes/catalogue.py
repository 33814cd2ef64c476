"""All causes. Ansible ships only files that are imported by name, so each area is listed here."""

from __future__ import annotations

from .areas import (
    aws,
    cidr,
    cloud_config,
    cni,
    cni_plugins,
    dns,
    etcd,
    etcd_members,
    firewall,
    node,
    node_join,
    node_services,
    proxy,
    rancher_agents,
    rancher_provisioning,
    rancher_server,
    runtime,
    runtime_images,
    ssh,
    time,
    tls,
    tls_handshakes,
    vsphere,
    vsphere_cloud_provider,
)

_AREAS = (
    aws,
    cidr,
    cloud_config,
    cni,
    cni_plugins,
    dns,
    etcd,
    etcd_members,
    firewall,
    node,
    node_join,
    node_services,
    proxy,
    rancher_agents,
    rancher_provisioning,
    rancher_server,
    runtime,
    runtime_images,
    ssh,
    time,
    tls,
    tls_handshakes,
    vsphere,
    vsphere_cloud_provider,
)

CAUSES = tuple(cause for area in _AREAS for cause in area.CAUSES)
