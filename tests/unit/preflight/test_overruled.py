"""Overrides against the keys of the same file."""

import pytest

from tests.unit.spec.files import ENDPOINTS, EXTRAS, PROXIED, S3, cluster_payload, file_findings, spec_with

RKE, CONFIG = "rancher_overrides.rancherKubernetesEngineConfig", "rancher_overrides.spec.rkeConfig"
MACHINE, RKE1 = "pools.1.machine_overrides", {"distribution": "rke1"}
EKS = {"distribution": "eks", "vsphere": None, "eks.region": "eu-west-1", "pools": [{"name": "work", "count": 1}]}
NO_PROXY = {**PROXIED, "proxy.no_proxy": ["a.example"]}


def variable(name, value):
    return {"rancher_overrides.spec.agentEnvVars": [{"name": name, "value": value}]}


def found(change, rule="spec/key-overruled"):
    return [finding for finding in file_findings(spec_with(change), ENDPOINTS) if finding.id == rule]


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("etcd.retention", {"etcd.retention": 9, f"{CONFIG}.etcd.snapshotRetention": 5}),
        ("etcd.retention", {"etcd.retention": 5, f"{CONFIG}.etcd.snapshotRetention": None}),
        ("etcd.retention", {**RKE1, "etcd.retention": 9, f"{RKE}.services.etcd.backupConfig.retention": 5}),
        ("etcd.s3.validate_certs", {**S3, "etcd.s3.validate_certs": True, f"{CONFIG}.etcd.s3.skipSSLVerify": True}),
        ("network.cni", {"network.cni": "canal", f"{CONFIG}.machineGlobalConfig.cni": "multus,calico"}),
        (
            "network.cluster_domain",
            {"network.cluster_domain": "cluster.local", f"{CONFIG}.machineGlobalConfig.cluster-domain": "a.local"},
        ),
        (
            "network.encryption",
            {"network.encryption": False, f"{CONFIG}.chartValues.rke2-canal.flannel.backend": "wireguard"},
        ),
        ("proxy.http", {**PROXIED, **variable("HTTP_PROXY", "http://old.example.com:8080")}),
        ("proxy.http", {**PROXIED, **RKE1, f"{MACHINE}.engineEnv.HTTP_PROXY": "http://old.example.com:8080"}),
        ("proxy.no_proxy", {**NO_PROXY, **variable("NO_PROXY", "172.16.0.0/21")}),
        ("proxy.no_proxy", {**NO_PROXY, **variable("NO_PROXY", "172.16.0.0/21,a.example,b.example")}),
        ("network.node_cidrs", {**PROXIED, **variable("NO_PROXY", "172.16.0.0/24")}),
        ("pools[1].cpus", {"pools.1.cpus": 2, f"{MACHINE}.cpuCount": "8"}),
        ("pools[1].disk_gb", {**RKE1, "pools.1.disk_gb": 80, f"{MACHINE}.vmwarevsphereConfig.diskSize": "20000"}),
        ("pools[1].revision", {"pools.1.revision": "b", f"{MACHINE}.cfgparam": ["guestinfo.drover.revision=a"]}),
        (
            "pools[1].labels",
            {"pools.1.labels.a": "b", f"{CONFIG}.machinePools": [{"name": "work", "labels": {"a": "c"}}]},
        ),
        ("vsphere.template", {f"{MACHINE}.cloneFrom": "other"}),
        ("eks.public_access", {**EKS, "eks.public_access": True, "rancher_overrides.eksConfig.publicAccess": False}),
        ("pools[0].disk_gb", {**EKS, "pools.0.disk_gb": 50, "pools.0.machine_overrides.diskSize": 80}),
    ],
)
def test_an_override_that_overrules_a_key_is_refused(key, change):
    (finding,) = found(change)
    assert finding.severity == "error"
    assert finding.message.startswith(f"This and {key} set")


@pytest.mark.parametrize(
    "change",
    [
        {f"{CONFIG}.etcd.snapshotRetention": 9, f"{MACHINE}.cpuCount": "8"},
        {"network.cni": "calico", f"{CONFIG}.machineGlobalConfig.cni": ["multus", "calico"]},
        {"network.mtu": 1400, f"{CONFIG}.chartValues.rke2-canal.flannel.mtu": "1400"},
        {"pools.1.disk_gb": 20, f"{MACHINE}.diskSize": "20000", f"{MACHINE}.cloneFrom": "/DC0/vm/ubuntu"},
        {"pools.1.labels.a": "b", f"{CONFIG}.machinePools": [{"name": "work", "labels": {"c": "true"}}]},
        {**PROXIED, **variable("HTTP_PROXY", "http://proxy.example.com:8080/")},
        {**NO_PROXY, **variable("NO_PROXY", ".a.example, 172.16.0.0/21")},
    ],
)
def test_an_override_may_replace_a_default_or_agree(change):
    assert found(change) == []


@pytest.mark.parametrize("distribution", ["rke2", "k3s", "rke1"])
def test_our_own_payload_agrees_with_its_keys(distribution):
    file = {**EXTRAS, "distribution": distribution, "etcd.s3": None, "registries": None}
    file = {key: value for key, value in file.items() if not key.startswith("etcd.s3.")}
    payload = cluster_payload(spec_with(file))
    payload = payload.get("spec") or payload
    settings = payload.get("rkeConfig") or payload["rancherKubernetesEngineConfig"]
    settings = {key: value for key, value in settings.items() if key not in ("machinePools", "kubernetesVersion")}
    assert found({**file, RKE if distribution == "rke1" else CONFIG: settings}) == []


@pytest.mark.parametrize(
    "windows", [{f"{MACHINE}.os": "windows"}, {f"{CONFIG}.machinePools": [{"name": "work", "machineOS": "windows"}]}]
)
def test_a_windows_pool_needs_a_cloud_config_of_its_own(windows):
    assert [finding.severity for finding in found(windows, "spec/windows-pool")] == ["error"]
    assert found({**windows, f"{MACHINE}.cloudConfig": "#cloud-config\n"}, "spec/windows-pool") == []
