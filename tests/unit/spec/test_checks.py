import pytest

from plugins.module_utils._checks.cluster_file import file_findings
from plugins.module_utils._checks.versions import choose, satisfies, version_findings
from plugins.module_utils._core.errors import Refused
from tests.unit.spec.files import PROVIDER, PROXIED, S3, spec_with

RKE1, K3S = {"distribution": "rke1"}, {"distribution": "k3s"}
WEAVE = {**RKE1, "network": {"cni": "weave", "encryption": True, "weave_password": "long-and-random"}}
HOSTS = {"hosts": {"a": "172.16.0.1"}}
RKE, CONFIG = "rancher_overrides.rancherKubernetesEngineConfig", "rancher_overrides.spec.rkeConfig"
BAD = "error spec/bad-override"
READABLE = "info vsphere/readable-password"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, ""),
        (K3S, ""),
        (WEAVE, ""),
        ({"pools.1.roles": "etcd", "pools.1.count": 2}, "error spec/missing-role"),
        ({"pools.1.count": 0}, "warning spec/empty-role"),
        ({"pools.0.count": 2}, "warning etcd/even-count"),
        ({"pools": [{"name": "a", "roles": "etcd controlplane worker", "group": "a"}]}, "error spec/unsupported-pool"),
        ({**RKE1, "name": "n" * 56}, ""),
        ({**RKE1, "name": "n" * 57}, "error node/name-too-long"),
        ({"network.cni": "weave"}, "error cni/unsupported"),
        ({**K3S, "network.cni": "canal"}, "error cni/unsupported"),
        ({**RKE1, "network.cni": "cilium"}, "error cni/unsupported"),
        ({"network": {"cni": "flannel", "encryption": True}}, "error cni/no-encryption"),
        ({**RKE1, "network.encryption": True}, "error cni/no-encryption"),
        ({**WEAVE, "network.weave_password": None}, "error cni/weave-password"),
        ({**WEAVE, "network.weave_password": 'a"b'}, "error cni/weave-password"),
        ({**WEAVE, "network.encryption": False}, "error cni/weave-password"),
        ({**WEAVE, "network.interface": "eth1"}, "warning cni/ignored-setting"),
        ({"network": {"cni": "cilium", "interface": "eth1"}}, "warning cni/ignored-setting"),
        ({**RKE1, "network": {"cni": "flannel", "mtu": 9000}}, "warning cni/ignored-setting"),
        ({"network.node_cidrs": "10.42.8.0/24"}, "error cidr/overlap"),
        ({"network.service_cidr": "10.42.0.0/20"}, "error cidr/overlap"),
        ({"hosts": {"a": "10.42.0.9"}}, "error cidr/overlap"),
        ({**PROXIED, "proxy.http": "10.43.9.9:3128"}, "warning cidr/overlap"),
        ({"network.pod_cidr": "10.42.0.0/21"}, ""),
        ({"network.pod_cidr": "10.42.0.0/22"}, "error cidr/too-small"),
        ({"network": {"pod_cidr": "10.42.0.0/22", "cni": "calico"}}, "warning cidr/too-small"),
        ({"network.pod_cidr": "fd00::/56"}, "error cidr/family"),
        ({"network": {"pod_cidr": "fd00::/56", "service_cidr": "fd01::/112"}}, ""),
        ({**RKE1, "network": {"pod_cidr": "fd00::/56", "service_cidr": "fd01::/112"}}, "error cidr/family"),
        ({"pools.0.machine_overrides": {"tags": "urn:a", "cpuCount": 8}}, ""),
        ({"pools.0.machine_overrides": {"cpucount": 8, "os": True}}, f"{BAD}, {BAD}"),
        ({"pools.0.machine_overrides": {"cloudinit": "http://a"}}, BAD),
        ({"pools.0.machine_overrides": {"creationType": "legacy", "os": "linux"}}, BAD),
        ({"pools.0.machine_overrides": {"engineEnv": {}}}, BAD),
        ({**RKE1, "pools.0.machine_overrides": {"engineEnv": {}, "vmwarevsphereConfig": {"tag": []}}}, ""),
        ({"rancher_overrides.spec.kubernetesVersion": "v1"}, BAD),
        ({"rancher_overrides.rkeConfig": {}}, BAD),
        ({"rancher_overrides.spec": None}, BAD),
        ({f"{CONFIG}.machinePools": [{"name": "work", "paused": True}]}, ""),
        ({f"{CONFIG}.machinePools": [{"name": "work", "quantity": 9}, {"name": "other"}]}, f"{BAD}, {BAD}"),
        ({f"{CONFIG}.machineGlobalConfig": {"disable": ["a"], "profile": "cis", "cni": None, "v": 2}}, BAD),
        ({f"{CONFIG}.additionalManifest": {"kind": "Secret"}}, BAD),
        ({**RKE1, f"{RKE}.kubernetesVersion": "v1"}, BAD),
        ({**RKE1, f"{RKE}.addons": ["a"]}, BAD),
        ({**RKE1, **HOSTS, f"{RKE}.dns.provider": "kube-dns"}, "warning dns/hosts-ignored"),
        ({**HOSTS, f"{CONFIG}.chartValues.rke2-coredns.servers": [{}]}, "warning dns/hosts-ignored"),
        (PROVIDER, READABLE),
        ({**PROVIDER, **K3S}, "error vsphere/no-cloud-provider"),
        (
            {**PROVIDER, "vsphere.cloud_provider.validate_certs": None},
            f"warning tls/cloud-provider-certificate, {READABLE}",
        ),
        ({**PROVIDER, "vsphere.cloud_provider.username": "csi"}, f"warning vsphere/user-without-domain, {READABLE}"),
        ({**PROVIDER, "vsphere.cloud_provider.username": "CORP\\csi"}, READABLE),
        ({**PROXIED, "proxy.http": "me:word@proxy:1"}, "info proxy/readable-password"),
        ({**RKE1, "etcd.schedule": "0 3 * * 1"}, "error etcd/schedule"),
        ({**RKE1, **S3, "etcd.s3.validate_certs": False}, "warning tls/ignored-setting"),
        ({**RKE1, "registries.mirrors": {"quay.io": "m"}}, "warning runtime/mirror-ignored"),
        ({"registries.default": "r.example/k8s"}, "warning runtime/registry-path"),
        ({**K3S, "registries.mirrors": {"quay.io/a": "m"}}, "warning runtime/registry-path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_findings_of_the_file_alone(change, expected):
    assert ", ".join(f"{found.severity} {found.id}" for found in file_findings(spec_with(change))) == expected


OFFERED = ["v1.33.10+rke2r1", "v1.33.9+rke2r2", "v1.33.9+rke2r1", "v1.34.0-rc1+rke2r1", "v1.30.14+rke2r1"]


@pytest.mark.parametrize(
    ("asked", "default", "chosen"),
    [
        ("", "v1.30.14+rke2r1", "v1.30.14+rke2r1"),
        ("", "", "v1.33.10+rke2r1"),
        ("v1.33", "v1.33.9+rke2r1", "v1.33.10+rke2r1"),
        ("v1.33.9", "", "v1.33.9+rke2r2"),
        ("v1.33.9+rke2r1", "", "v1.33.9+rke2r1"),
    ],
)
def test_choosing_a_version(asked, default, chosen):
    assert choose(asked, OFFERED, default, "rke2") == chosen
    assert satisfies(chosen, asked)


@pytest.mark.parametrize("asked", ["v1.3", "v1.33.1", "v1.34", "v1.33.9+k3s1"])
def test_a_version_that_is_not_offered(asked):
    with pytest.raises(Refused, match=r"Use one of v1.30.14\+rke2r1, v1.33.10\+rke2r1, or"):
        choose(asked, OFFERED, "", "rke2")


@pytest.mark.parametrize(
    ("change", "running", "target", "expected"),
    [
        ({}, "", "v1.33.1+rke2r1", []),
        ({}, "v1", "v1.33.1+rke2r1", []),
        ({}, "v1.32.9+rke2r1", "v1.33.1+rke2r1", []),
        ({}, "v1.33.10+rke2r1", "v1.33.9+rke2r2", ["rancher/downgrade"]),
        ({}, "v1.31.1+rke2r1", "v1.33.1+rke2r1", ["rancher/skipped-minor"]),
        ({**WEAVE, **PROVIDER}, "", "v1.29.9-rancher1-1", []),
        ({**WEAVE, **PROVIDER}, "", "v1.30.1-rancher1-1", ["cni/weave-removed", "vsphere/no-cloud-provider"]),
    ],
)
def test_what_a_version_forbids(change, running, target, expected):
    assert [finding.id for finding in version_findings(spec_with(change), running, target)] == expected
