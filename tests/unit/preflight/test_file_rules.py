import pytest

from tests.support.vms import KEY
from tests.unit.spec.files import PROVIDER, PROXIED, S3, file_findings, spec_with

RKE1, K3S = {"distribution": "rke1"}, {"distribution": "k3s"}
WEAVE = {**RKE1, "network": {"cni": "weave", "encryption": True, "weave_password": "long-and-random"}}
HOSTS = {"hosts": {"a": "172.16.0.1"}}
RKE, CONFIG = "rancher_overrides.rancherKubernetesEngineConfig", "rancher_overrides.spec.rkeConfig"
BAD = "error spec/bad-override"
READABLE = "info vsphere/readable-password"
DROPPED, MISPLACED, SMALL, BRIDGE = (
    "rancher/field-dropped",
    "cni/weave-misplaced",
    "node/too-small",
    "cidr/docker-bridge",
)
RANCHEROS = {
    **RKE1,
    "guest": {"flavor": "rancheros", "server": "files1", "base_url": "http://172.16.1.10/drover"},
    "network.node_cidrs": "172.16.0.0/21",
    "vsphere.template": None,
    "vsphere.iso_url": "http://172.16.1.10/rancheros-vmware.iso",
}
TEST_SIZE = (("cpus", 2), ("memory_mb", 2048), ("disk_gb", 20))
IPV6 = {"network.pod_cidr": "fd00::/56", "network.service_cidr": "fd01::/112"}


def vms(*members, **pool):
    """One pool of VMs. A text is the address of the next."""
    members = [{"name": f"vm{n}", "address": vm} if isinstance(vm, str) else vm for n, vm in enumerate(members)]
    pools = [{"name": "all", "roles": "etcd controlplane worker", "vms": members, **pool}]
    sound = {"network.dns": "172.16.0.2", "guest.ssh_authorized_keys": [KEY], "vsphere.network": ["a", "b"]}
    return {"pools": pools, "network.node_cidrs": "172.16.0.0/21", **sound}


def bip(cidr):
    return {f"pools.{index}.machine_overrides": {"engineOpt": {"bip": cidr}} for index in (0, 1)}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, ""),
        (K3S, ""),
        (WEAVE, ""),
        ({"pools.1.roles": "etcd", "pools.1.count": 2}, "error spec/missing-role"),
        ({"pools.1.count": 0}, "warning spec/empty-role"),
        ({"pools.0.count": 2}, "warning etcd/even-count"),
        ({"pools": [{"name": "a", "roles": "etcd controlplane worker", "group": "a"}]}, ""),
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
        ({f"{CONFIG}.machineGlobalConfig": {"disable": ["a"], "profile": "cis", "cni": None, "debug": 2}}, BAD),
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
        # Ranges
        ({"network.dns": "10.42.0.2"}, "error cidr/overlap"),
        ({"pools.1.gateway": "10.42.0.1"}, "error cidr/overlap"),
        ({"registries.default": "10.42.3.3:5000"}, "error cidr/overlap"),
        ({**vms("10.42.0.5/24"), "network.node_cidrs": None}, "error cidr/overlap"),
        ({"network.pod_cidr": "172.17.0.0/16"}, ""),
        ({**RKE1, "network.pod_cidr": "172.17.0.0/16"}, f"error {BRIDGE}"),
        ({**RKE1, "network.service_cidr": "172.16.0.0/14"}, f"error {BRIDGE}"),
        ({**RKE1, "hosts": {"rancher": "172.17.3.4"}}, f"error {BRIDGE}"),
        ({**RKE1, "network.node_cidrs": "172.17.8.0/24"}, f"warning {BRIDGE}"),
        ({**RKE1, "network.node_cidrs": "172.18.8.0/24"}, ""),
        ({**RANCHEROS, "network.node_cidrs": "172.18.8.0/24"}, f"error {BRIDGE}"),
        ({**RANCHEROS, "network.node_cidrs": "172.16.0.0/12"}, f"warning {BRIDGE}, warning {BRIDGE}"),
        ({**RKE1, "network.pod_cidr": "172.17.0.0/16", **bip("192.168.99.1/24")}, ""),
        ({**RKE1, **bip("10.42.9.1/24")}, f"error {BRIDGE}"),
        ({**RANCHEROS, "network.pod_cidr": "172.17.0.0/16", "guest.cloud_config": "rancher: {docker: {bip: a}}"}, ""),
        ({"network.node_cidrs": "172.16.0.0/30"}, "warning cidr/too-small"),
        (
            {**vms("172.16.0.4/21", "172.16.0.5/21", "172.16.0.6/21"), "network.pod_cidr": "10.42.0.0/23"},
            "error cidr/too-small",
        ),
        (
            {
                "network.pod_cidr": "10.42.0.0/22",
                f"{CONFIG}.machineGlobalConfig.kube-controller-manager-arg": ["node-cidr-mask-size=26"],
            },
            "",
        ),
        (
            {**PROXIED, f"{CONFIG}.machineGlobalConfig.cluster-cidr": "10.42.0.0/16,fd00::/56"},
            "warning cidr/overridden",
        ),
        (
            {**PROXIED, **RKE1, f"{RKE}.services.kubeApi.serviceClusterIpRange": "10.9.0.0/16"},
            "warning cidr/overridden",
        ),
        ({f"{CONFIG}.machineGlobalConfig.cluster-cidr": "10.9.0.0/16"}, ""),
        # Static addresses
        (vms("172.16.2.11/21", gateway="172.16.0.1"), ""),
        (vms("172.16.2.11/21", "172.16.2.12/21"), "warning etcd/even-count"),
        (vms("172.16.2.11/21", "172.16.2.12/21", "172.16.2.11/24"), "error cidr/duplicate-address"),
        (vms("172.16.0.1/21", gateway="172.16.0.1"), "error cidr/duplicate-address"),
        ({**vms("172.16.2.11/21"), "hosts": {"vm0": "172.16.2.11"}}, ""),
        (vms("172.16.8.11/21"), "error cidr/outside-node-networks"),
        (vms({"name": "a", "nics": ["192.168.9.9/24", "172.16.2.11/21"]}, gateway="172.16.0.1"), ""),
        (vms({"name": "a", "nics": [{}, "192.168.9.9/24"]}, gateway="172.16.0.1"), ""),
        (vms("172.16.7.255/21"), "error cidr/bad-address"),
        (vms("172.16.2.255/21"), ""),
        (vms("172.16.2.11/24", gateway="172.16.0.1"), "error cidr/bad-gateway"),
        (
            vms({"name": "a", "nics": [{"address": "172.16.2.11/24", "gateway": "172.16.0.1"}]}),
            "error cidr/bad-gateway",
        ),
        # Pools
        (vms({"name": "a"}, {"name": "b"}, {"name": "A"}), "error node/bad-name"),
        (vms({"name": "db_1"}), "error node/bad-name"),
        (vms({"address": "172.16.2.11/21"}), "error node/bad-name"),
        (vms({"name": "a" * 40 + "." + "b" * 23}), "error node/name-too-long"),
        ({"name": "n" * 46}, ""),
        ({"name": "n" * 47}, "warning node/name-too-long"),
        *(
            ({"distribution": kind, **{f"pools.{n}.{key}": size for n in (0, 1) for key, size in TEST_SIZE}}, "")
            for kind in ("rke2", "k3s", "rke1")
        ),
        ({"pools.0.memory_mb": 1024}, f"error {SMALL}"),
        ({"pools.1.memory_mb": 1024}, f"warning {SMALL}"),
        ({**K3S, "pools.1.memory_mb": 1024}, ""),
        ({"pools.1.memory_mb": 512}, f"error {SMALL}"),
        ({"pools.0.memory_mb": 512, "pools.0.machine_overrides": {"memorySize": "8192"}}, "error spec/key-overruled"),
        ({"pools.0.machine_overrides": {"diskSize": "20000"}}, ""),
        ({"pools.0.cpus": 1}, f"warning {SMALL}"),
        ({"pools.1.disk_gb": 2}, f"warning {SMALL}"),
        ({**RANCHEROS, "pools.1.disk_gb": 2}, f"error {SMALL}"),
        ({**RKE1, "pools.1.labels": {"a.cattle.io/b": "c"}}, "error node/reserved-label"),
        ({**RKE1, "pools.1.labels": {"node-role.kubernetes.io/db": ""}}, ""),
        ({"pools.1.labels": {"node-role.kubernetes.io/db": ""}}, "error node/reserved-label"),
        ({"pools.1.labels": {"topology.kubernetes.io/zone": "a", "node.kubernetes.io/b": "", "cattle.io/c": ""}}, ""),
        # CNI and version
        ({**WEAVE, "kubernetes_version": "v1.29"}, ""),
        ({**WEAVE, "kubernetes_version": "v1.30"}, "error cni/weave-removed"),
        ({**RKE1, f"{RKE}.network.plugin": "weave", "kubernetes_version": "v1.31.1"}, "error cni/weave-removed"),
        ({**RKE1, **PROVIDER, "kubernetes_version": "v1.30"}, "error vsphere/no-cloud-provider"),
        ({"kubernetes_version": "v1.33.4+k3s1"}, "error rancher/other-distribution"),
        ({f"{CONFIG}.machineGlobalConfig.cni": "multus,canal"}, ""),
        ({f"{CONFIG}.machineGlobalConfig.cni": ["multus", "kanal"]}, "error cni/unsupported"),
        ({"network.mtu": 9000}, ""),
        ({"network.mtu": 9216}, "warning cni/mtu"),
        ({"network.mtu": 1100}, "warning cni/mtu"),
        ({**IPV6, "network.mtu": 1350}, ""),
        ({**IPV6, "network.mtu": 1350, "network.encryption": True}, "error cni/mtu"),
        # Overrides
        ({**RKE1, f"{RKE}.network": {"plugin": "weave", "weaveNetworkProvider": {"password": "a"}}}, ""),
        ({**RKE1, f"{RKE}.network.options.plugin": "weave"}, f"error {MISPLACED}"),
        ({**RKE1, f"{RKE}.network.options.weaveNetworkProvider.password": "a"}, f"error {MISPLACED}"),
        ({**RKE1, f"{RKE}.network.weave_network_provider.password": "a"}, f"error {MISPLACED}"),
        ({**RKE1, "rancher_overrides.network.plugin": "weave"}, f"error {MISPLACED}, error {DROPPED}"),
        ({**RKE1, "rancher_overrides.rancher_kubernetes_engine_config.addons": "a"}, f"error {DROPPED}"),
        ({**RKE1, f"{RKE}.services.kube-api.extraArgs": {"a": "b"}}, f"error {DROPPED}"),
        ({**RKE1, f"{RKE}.ingress": {"type": "/v3/schemas/ingressConfig", "invented": 1}}, f"error {DROPPED}"),
        ({**RKE1, "rancher_overrides": {"description": "a", "invented": 1}}, f"warning {DROPPED}"),
        ({f"{CONFIG}.chartValue": {}}, f"error {DROPPED}"),
        ({f"{CONFIG}.registries.mirrors.a.endpoints": []}, f"error {DROPPED}"),
        ({f"{CONFIG}.machinePools": [{"name": "work", "drain_before_delete": True}]}, f"error {DROPPED}"),
        ({f"{CONFIG}.tls-san": ["a"]}, f"error {DROPPED}"),
        ({"rancher_overrides.spec.machineGlobalConfig": {}}, f"error {DROPPED}"),
        ({"rancher_overrides.spec.ofNextYear": True}, f"warning {DROPPED}"),
        ({f"{CONFIG}.machineGlobalConfig.kubelet-args": ["a"]}, f"error {DROPPED}"),
        ({f"{CONFIG}.machineGlobalConfig.write-kubeconfig-mode": "0644"}, f"warning {DROPPED}"),
        (
            {**K3S, f"{CONFIG}.machineGlobalConfig": {"secrets-encryption": True, "profile": "cis"}},
            f"warning {DROPPED}",
        ),
        ({f"{CONFIG}.machineSelectorConfig": [{"config": {"protect_kernel_defaults": True}}]}, f"error {DROPPED}"),
        ({f"{CONFIG}.machineSelectorConfig": [{"config": {"kubelet-arg": {"max-pods": 250}}}]}, BAD),
        ({f"{CONFIG}.upgradeStrategy.workerConcurrency": 2}, BAD),
        ({f"{CONFIG}.chartValues.any": {"plugin": "weave", "replicas": 2}}, ""),
        # Proxy and image
        ({**PROXIED, "proxy.https": "https://proxy.example.com:8080"}, "warning proxy/tls-scheme"),
        ({**PROXIED, "proxy.http": "https://proxy.example.com:8443"}, ""),
        (RANCHEROS, ""),
        ({**RANCHEROS, "vsphere.iso_url": "http://a/ubuntu-24.04.iso"}, "warning cloud-config/wrong-flavor"),
        ({**RANCHEROS, "vsphere.iso_url": "http://ubuntu/os.iso"}, ""),
        ({"vsphere.template": "RancherOS-1.5.8"}, "warning cloud-config/wrong-flavor"),
        ({"pools.1.vsphere": {"template": "win2022-core"}}, "warning cloud-config/wrong-flavor"),
        ({"vsphere.template": "/DC0/vm/windows/ubuntu-rancher-oss"}, ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_findings_of_the_file_alone(change, expected):
    assert ", ".join(f"{found.severity} {found.id}" for found in file_findings(spec_with(change))) == expected


@pytest.mark.parametrize(
    ("distribution", "taints", "other_servers", "refused"),
    [
        ("rke2", "infra:NoSchedule", 0, True),
        ("rke2", "infra:NoSchedule", 1, False),
        ("rke2", "infra:PreferNoSchedule", 0, False),
        ("rke2", "node-role.kubernetes.io/control-plane:NoSchedule", 0, False),
        ("rke2", "node-role.kubernetes.io/control-plane:NoExecute", 0, True),
        ("rke2", "node-role.kubernetes.io/etcd:NoExecute", 0, False),
        ("k3s", "node-role.kubernetes.io/etcd:NoExecute", 0, True),
        ("k3s", "CriticalAddonsOnly=true:NoExecute", 0, False),
        ("rke1", "infra:NoSchedule", 0, False),
    ],
)
def test_some_control_plane_node_must_admit_the_first_pods(distribution, taints, other_servers, refused):
    pools = [
        {"name": "cp", "roles": ["etcd", "controlplane"], "count": 3, "taints": taints},
        {"name": "api", "roles": ["controlplane"], "count": other_servers},
        {"name": "work", "roles": ["worker"], "count": 2},
    ]
    findings = file_findings(spec_with({"distribution": distribution, "pools": pools}))
    assert [(item.id, item.where) for item in findings] == [("node/control-plane-tainted", "pools[0].taints")] * refused
