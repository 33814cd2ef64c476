"""file -> cluster -> export -> the same Spec, over every key that leaves a trace in Rancher."""

import copy
import random
from dataclasses import replace

import pytest

from plugins.module_utils._cloud_config.own.config import for_pool, own_settings
from plugins.module_utils._spec.model import Spec
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._spec.readers.manifests import joined
from tests.support.foreign import exported, post
from tests.support.site import cluster_file
from tests.unit.spec.files import CA, KEY
from tests.unit.spec.test_docs import keys

pytestmark = pytest.mark.usefixtures("quick_digests")

NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}}
CHART = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: vip}\nspec: {chart: kube-vip} # ours\n"
POLICY = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata"}]}
PROXY = {"proxy.http": "http://proxy.example.com:8080", "network.node_cidrs": ["172.16.0.0/21"]}
S3 = {"etcd.s3.bucket": "snapshots", "etcd.s3.region": "eu", "etcd.s3.folder": "prod"}
PROVIDER = {"vsphere.cloud_provider.username": "csi@vsphere.local", "vsphere.cloud_provider.password": "csi-Pa55word"}
# Each row is left out, or gives one of its choices. Those of RKE2_ONLY come after the others.
ROWS = [
    [{"kubernetes_version": "v1.34"}],
    [{"labels": {"env": "prod", "blank": ""}}, {"annotations": {"field.cattle.io/description": "Ours", "a/b": "c"}}],
    [{"members": [{"user": "admin", "roles": ["nodes-view"]}, {"group": "ldap_group://cn=ops", "roles": ["owner"]}]}],
    [
        PROXY,
        {**PROXY, "proxy.https": "http://tls.example.com:3128", "proxy.no_proxy": ["corp.example", "10.9.0.0/16"]},
        {**PROXY, "proxy.username": "svc", "proxy.password": "p@ss: {{ word", "rancher.via_proxy": True},
    ],
    [{"ca_certs": [CA]}],
    [{"hosts": {"git.example.com": "172.16.3.3"}}],
    [{"rancher.credential": "theirs"}],
    [{"rancher.auth_endpoint.enabled": True}, {"rancher.auth_endpoint": {"fqdn": "k8s.example.com", "ca_certs": [CA]}}],
    [{"rancher.agent_env": {"STRICT_VERIFY": True, "SITE": "north"}}],
    [{"rancher.agent_tolerations": ["gpu:NoSchedule", "tier=db", {"operator": "Exists"}]}],
    [{"network.pod_cidr": "10.100.0.0/16", "network.service_cidr": "10.101.0.0/16"}],
    [{"network.cluster_domain": "prod.internal"}],
    [{"network.encryption": True}],
    [{"network.mtu": 1400}, {"network.mtu": 1500}],
    [{"network.interface": "ens192"}],
    [{"network.project_isolation": True}],
    [{"guest.ssh_authorized_keys": [KEY]}, {"guest.ssh_authorized_keys": [KEY], "guest.ssh_user": "ops"}],
    [{"guest.ntp": ["time.example.com"]}],
    [{"guest.boot_report": False}],
    [
        {"guest.cloud_config": {"packages": ["nfs-common"], "runcmd": ["enrol"], "bootcmd": ["early"]}},
        {"guest.cloud_config": "users: [default, {name: audit}]\nwrite_files: [{path: /etc/motd, content: hi}]\n"},
    ],
    [{"vsphere.datastore": None, "vsphere.datastore_cluster": "pod"}, {"vsphere.host": "esx1"}],
    [{"vsphere.content_library": "images"}],
    [{"registries.default": "registry.example.com"}],
    [
        {"registries.mirrors": {"docker.io": ["https://mirror.example.com"]}},
        {"registries.mirrors": {"*": "mirror.example.com"}, "registries.rewrites": {"*": {"(.*)": "hub/$1"}}},
    ],
    [{"registries.auth": {"registry.example.com": {"username": "puller", "password": "registry-Pa55word"}}}],
    [{"registries.ca_certs": {"registry.example.com:5000": [CA]}}],
    [
        {"etcd.snapshots": False},
        {"etcd.schedule": "0 3 * * *", "etcd.retention": 9},
        {**S3, "etcd.s3.access_key": "AKIAEXAMPLE", "etcd.s3.secret_key": "s3-Pa55word", "etcd.s3.ca_certs": [CA]},
        {**S3, "etcd.s3.credential": "bucket", "etcd.s3.endpoint": "s3.example.com", "etcd.s3.validate_certs": False},
    ],
    *(
        [
            {f"upgrade.{tier}": {"concurrency": "20%", "drain": False}},
            {f"upgrade.{tier}": {"drain_timeout": 0, "drain_force": True, "drain_grace_period": 30}},
        ]
        for tier in ("control_plane", "workers")
    ),
    [{"config": {"tls-san": ["api.example.com"], "kubelet-arg": {"max-pods": 250}, "disable-kube-proxy": False}}],
    [{"role_config": {"etcd": {"etcd-arg": ["quota-backend-bytes=1"]}, "worker": {"selinux": True}}}],
    [{"role_config.controlplane": {"kube-apiserver-arg": ["audit-log-maxage=30"]}}],
    [{"chart_values": {"vip": {"replicas": 0, "tls": [], "auth": {"token": "chart-Pa55word"}}}}],
    [{"manifests": [NAMESPACE, CHART]}, {"manifests": CHART}],
    [{"hardened": True}, {"pod_security": "rancher-privileged"}],
    [{"rancher_overrides": {"spec": {"defaultClusterRoleForProjectMembers": "user"}}}],
    [{"pools.1": {"cpus": 8, "memory_mb": 16384, "disk_gb": 100}}, {"pools.1": {"disk_mb": 20000}}],
    [{"pools.1": {"labels": {"tier": "db"}, "taints": ["tier=db:NoSchedule"], "drain": False, "revision": "b"}}],
    [
        {
            "pools.0": {
                "taints": ["CriticalAddonsOnly=true:NoExecute"],
                "vsphere": {"folder": "servers", "network": ["a", "b"]},
            }
        }
    ],
    [{"pools.1": {"tags": ["urn:b", "urn:a"], "machine_overrides": {"sshUser": "rancher"}}}],
    [
        {"pools.0": {"vapp": {"properties": {"dns": "${dns:net}", "blank": ""}}}},
        {"pools.0": {"vapp": {"ip_allocation": "fixed", "ip_protocol": "IPv4", "transport": "iso"}}},
    ],
    [{"pools.1": {"cloud_config": {"timezone": "Etc/UTC", "runcmd": ["mount-data"]}}}],
    [{"pools.1": {"config": {"kubelet-arg": ["max-pods=30"]}}}],
    [{"pools.1": {"health_check": {"unhealthy_after": 600, "startup_timeout": 3600, "max_unhealthy": "40%"}}}],
    [{"pools.1": {"min": 0, "max": 9}}, {"pools.1": {"min": 1, "max": 9, "autoscaler": "rancher"}}],
]
RKE2_ONLY = [
    [{"network.cni": "calico"}, {"network.cni": "cilium"}],
    [{"audit_policy": POLICY}],
    [
        {**PROVIDER, "vsphere.cloud_provider.storage_policy": "gold"},
        {**PROVIDER, "vsphere.cloud_provider.validate_certs": False, "vsphere.cloud_provider.datastore_url": "ds:///a"},
    ],
]
# Those of other distributions and of own nodes; files, whose text arrives under another key; and what is only checked.
NO_TRACE = """eks. pools[].instance_type pools[].spot pools[].subnets network.weave_password vsphere.iso_url
    guest.flavor guest.server guest.base_url pools[].group pools[].vms pools[].extra_disks_gb pools[].gateway
    pools[].dns network.gateway network.dns guest.cloud_config_file pools[].cloud_config_file manifest_files
    rancher.server_no_proxy guest.proxy_login etcd.snapshot_ members[].role"""
SEEDS = range(14)


def drawn(seed):
    """The first seeds go through the choices of every row, and the others pick some rows."""
    pick, is_k3s = random.Random(seed), seed % 5 == 4
    file = cluster_file(distribution="k3s" if is_k3s else "rke2", rancher={"workspace": workspace_of(seed)})
    for row in [*ROWS, *(() if is_k3s else RKE2_ONLY)]:
        choice = row[seed % len(row)] if seed < 5 else pick.choice([*row, {}, {}])
        for path, value in copy.deepcopy(choice).items():
            *sections, last = path.split(".")
            holder = file
            for section in sections:
                holder = holder.setdefault(section, {})
            if sections == ["pools"]:
                holder[int(last)].update(value)
            else:
                holder[last] = value
    return file


def workspace_of(seed):
    return "team-a" if seed % 4 == 3 else None


def comparable(spec, version, credentials):
    """As nodes get it. What only differs in how it was typed is made one."""
    pools = tuple(replace(pool, cloud_config=own_settings(for_pool(spec, pool).guest)) for pool in spec.pools)
    s3 = replace(spec.etcd.s3, credential=credentials.get(spec.etcd.s3.credential, spec.etcd.s3.credential))
    return vars(
        replace(
            spec,
            kubernetes_version=version,
            pools=pools,
            guest=replace(spec.guest, cloud_config={}),
            vsphere=spec.vsphere.cloud_provider,
            manifests=joined(list(spec.manifests)),
            members=set(spec.members),
            proxy=(spec.proxy.urls, set(spec.proxy.no_proxy)),
            rancher=replace(spec.rancher, credential=credentials.get(spec.rancher.credential, spec.rancher.credential)),
            etcd=replace(spec.etcd, s3=s3),
            named=None,
            emptied=None,
        )
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_export_of_our_cluster_is_its_file(site, seed):
    site.rancher.world.store.workspace = workspace_of(seed) or "fleet-default"
    login = {"vcenter": "vcenter.example.com", "username": "ui", "password": "ui-Pa55word"}
    theirs = {"theirs": {"vmwarevspherecredentialConfig": login}, "bucket": {"s3credentialConfig": {"accessKey": "a"}}}
    ids = {
        name: post(site.rancher, "/v3/cloudcredentials", {"name": name, **body})["id"] for name, body in theirs.items()
    }
    file = drawn(seed)
    version = site.create(file)["kubernetes_version"]
    site.assert_unchanged(file)

    back = exported(site)[0]
    before, after = (comparable(parse(each), version, ids) for each in (file, back))
    assert {key: (before[key], after[key]) for key in before if before[key] != after[key]} == {}
    assert [step for step in site.create(back, check=True)["plan"] if step["fields"] or step["nodes"]] == []


def test_the_seeds_name_every_key():
    named = {
        "pools[]." + key.partition("].")[2] if key.startswith("pools[") else key
        for seed in SEEDS
        for key in parse(drawn(seed)).named
    }
    named = {key.replace("[0]", "[]").replace("[1]", "[]").replace("registry.example.com", "*") for key in named}
    paths = [path for path, default in keys(Spec)]
    assert [path for path in paths if path not in named and not path.startswith(tuple(NO_TRACE.split()))] == []
