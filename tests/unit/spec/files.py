"""Cluster files for the tests of the parser and the payloads."""

import copy
from pathlib import Path

import pytest

from plugins.module_utils._cluster.payloads.cluster import References, machine_pool, provisioned_cluster
from plugins.module_utils._core.errors import Refused
from plugins.module_utils._preflight.catalogue import rules_for
from plugins.module_utils._rancher.logins import Vcenter
from plugins.module_utils._rke1.payloads import docker_engine, node_template, rke1_cluster
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._rule_engine.rule import Facts
from plugins.module_utils._spec.distributions import RKE1
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._vsphere.driver import driver_fields, with_driver_overrides
from tests.support.checkout import ROOT

HERE = Path(__file__).parent
CA = (ROOT / "tests/data/render/ca.crt").read_text()
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOwlelsKZII21WjFAUp2beZfySaSIESPqp7Y4Hk5/MXd admin@example.com"
SECRET = "Tr0ub4dor-and-3"
ENDPOINTS = Endpoints("rancher.example.com", "vcenter.example.com")
VCENTER = Vcenter("vcenter.example.com", 443, "svc", "vcenter-password")
VERSIONS = {"rke2": "v1.33.4+rke2r1", "k3s": "v1.33.4+k3s1", "rke1": "v1.28.15-rancher1-1"}

MINIMAL = {
    "name": "prod",
    "vsphere": {"datacenter": "DC0", "datastore": "DS0", "template": "ubuntu"},
    "pools": [
        {"name": "cp", "roles": ["etcd", "controlplane"], "count": 3},
        {"name": "work", "roles": ["worker"], "count": 2},
    ],
}
PROXIED = {"proxy.http": "http://proxy.example.com:8080", "network.node_cidrs": ["172.16.0.0/21"]}
PROVIDER = {"vsphere.cloud_provider": {"username": "csi@vsphere.local", "password": SECRET, "validate_certs": False}}
S3 = {"etcd.s3": {"bucket": "etcd", "access_key": "AKIA", "secret_key": SECRET}}
EXTRAS = {
    **PROXIED,
    **PROVIDER,
    **S3,
    "proxy.username": "svc",
    "proxy.password": SECRET,
    "proxy.no_proxy": ["corp.example"],
    "ca_certs": [CA],
    "hosts": {"rancher.example.com": "172.16.1.245", "vcenter.example.com": "172.16.1.5"},
    "network.pod_cidr": "10.52.0.0/16",
    "network.service_cidr": "10.53.0.0/16",
    "network.cluster_domain": "prod.local",
    "network.interface": "ens224",
    "guest.ssh_authorized_keys": [KEY],
    "guest.ntp": ["ntp.example.com"],
    "vsphere.folder": "k8s",
    "vsphere.resource_pool": "/DC0/host/C0/Resources",
    "vsphere.network": ["VM Network", "Storage"],
    "vsphere.cloud_provider.storage_policy": "gold",
    "vsphere.cloud_provider.datastore_url": "ds:///vmfs/volumes/1/",
    "registries": {
        "default": "registry.example.com",
        "mirrors": {"docker.io": ["https://mirror.example.com"]},
        "auth": {"registry.example.com": {"username": "pull", "password": SECRET}},
    },
    "etcd.s3.region": "eu",
    "etcd.s3.folder": "prod",
    "etcd.s3.ca_certs": [CA],
    "etcd.s3.validate_certs": False,
    "pools.1.labels": {"zone": "a", "example.com/spare": ""},
    "pools.1.taints": ["dedicated=db:NoSchedule", "spot:NoExecute"],
    "pools.1.revision": "2026-12",
    "pools.1.machine_overrides": {"tags": ["urn:tag"]},
}


def file_with(*changes):
    """The minimal file with values set at dotted paths; a number in a path is an index."""
    document = copy.deepcopy(MINIMAL)
    for path, value in (item for change in changes for item in change.items()):
        *parents, last = (int(step) if step.isdigit() else step for step in path.split("."))
        target = document
        for step in parents:
            target = target[step] if isinstance(step, int) else target.setdefault(step, {})
        target[last] = copy.deepcopy(value)
    return document


def spec_with(*changes):
    return parse(file_with(*changes))


def file_findings(spec, *endpoints, **facts):
    return judge(rules_for(spec, file_only=True), Facts(spec, *endpoints, **facts), Skip()).findings


def mistakes_in(cluster, site=None, environ=None):
    with pytest.raises(Refused) as refusal:
        parse(cluster, site, environ)
    return refusal.value.findings


def cluster_payload(spec):
    version = VERSIONS[spec.distribution.name]
    if spec.distribution == RKE1:
        return rke1_cluster(spec, version, ENDPOINTS, VCENTER, False)
    secrets = dict.fromkeys(spec.registries.auth, "prod-registry")
    references = References(version, ENDPOINTS, VCENTER, "cattle-global-data:cc-a", "cattle-global-data:cc-b", secrets)
    pools = [machine_pool(pool, f"nc-{pool.name}", pool.count) for pool in spec.pools]
    return provisioned_cluster(spec, references, pools)


def machine_payload(spec, pool):
    if spec.distribution == RKE1:
        engine = docker_engine(spec, ENDPOINTS)
        return node_template(f"prod-{pool.name}", pool, "cattle-global-data:cc-a", "#cloud-config\n", engine)
    return with_driver_overrides(driver_fields(pool, "#cloud-config\n"), pool.machine_overrides)
