import pytest
import yaml

from plugins.module_utils._core.documents import MAX_DEPTH, MAX_TEXT, MAX_VALUES
from plugins.module_utils._core.errors import InputError, Refused
from plugins.module_utils._spec.model import MAX_POOLS, Endpoints
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._spec.readers import values
from plugins.module_utils._spec.readers.reading import MAX_MISTAKES
from tests.unit.spec.files import CA, MINIMAL, PROXIED, SECRET, file_with, mistakes_in, spec_with

ROS = {"distribution": "rke1", "guest": {"flavor": "rancheros", "server": "a", "base_url": "http://a"}}
ISO = {"vsphere.template": None, "vsphere.iso_url": "http://a/b.iso"}
PRIVATE_KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n-----END OPENSSH PRIVATE KEY-----"


def test_every_mistake_is_reported_at_once():
    found = mistakes_in(
        file_with(
            {
                "name": "My Cluster",
                "distrbution": "k3s",
                "proxy": {"http": "proxy:8080", "no_proxy": "a.example,*,b.*.example"},
                "network.cni": "canel",
                "vsphere.datacenter": None,
                "pools.0.count": "three",
                "pools.1.roles": ["worker", "master"],
                "pools.1.memory": 8192,
            }
        )
    )
    assert {(finding.id, finding.where) for finding in found} == {
        ("spec/invalid-value", "name"),
        ("spec/unknown-key", "distrbution"),
        ("spec/invalid-value", "proxy.no_proxy[1]"),
        ("spec/invalid-value", "proxy.no_proxy[2]"),
        ("spec/invalid-value", "network.cni"),
        ("spec/missing-key", "network.node_cidrs"),
        ("spec/missing-key", "vsphere.datacenter"),
        ("spec/invalid-value", "pools[0].count"),
        ("spec/invalid-value", "pools[1].roles[1]"),
        ("spec/unknown-key", "pools[1].memory"),
    }
    assert all(finding.severity == "error" and finding.message and finding.fix for finding in found)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("netwrok", "network"),
        ("kubernetesVersion", "kubernetes_version"),
        ("version", "kubernetes_version"),
        ("cni", "network.cni"),
        ("no_proxy", "proxy.no_proxy"),
        ("proxy.http_proxy", "http"),
        ("proxy.https_proxy", "https"),
        ("proxy.NO_PROXY", "no_proxy"),
        ("network.node_cidr", "node_cidrs"),
        ("network.hosts", "hosts at the top level"),
        ("network.ntp", "guest.ntp"),
        ("guest.ssh-authorized-keys", "ssh_authorized_keys"),
        ("vsphere.pools", "pools at the top level"),
        ("pools.0.cpu", "cpus"),
        ("pools.0.memory", "memory_mb"),
        ("pools.0.quantity", "count"),
        ("pools.0.datastore", "vsphere.datastore"),
    ],
)
def test_the_key_that_was_meant(typed, meant):
    (finding,) = mistakes_in(file_with({typed: 1}))
    assert (finding.id, finding.where) == ("spec/unknown-key", typed.replace(".0", "[0]"))
    assert finding.fix.startswith(f"Did you mean {meant}?")


@pytest.mark.parametrize(
    ("change", "where", "says"),
    [
        (yaml.safe_load("kubernetes_version: 1.30"), "kubernetes_version", "cannot tell 1.30 from 1.3"),
        (yaml.safe_load("pools.0.revision: 2026.10"), "pools[0].revision", "quotes"),
        (yaml.safe_load("vsphere.folder: no"), "vsphere.folder", "quotes"),
        ({"kubernetes_version": "latest"}, "kubernetes_version", "such as v1.33"),
        ({"name": None}, "name", "no name"),
        ({"name": "local"}, "name", "keeps for itself"),
        ({"network.cni": "celium"}, "network.cni", "Did you mean cilium?"),
        ({"network.mtu": 150}, "network.mtu", "from 1000 to 9216"),
        ({"network.pod_cidr": "10.42.0.0"}, "network.pod_cidr", "prefix length"),
        ({"network.service_cidr": "255.255.255.255/32"}, "network.service_cidr", "tenth address"),
        ({"network": ["a"]}, "network", "mapping"),
        ({"hosts": {"10.0.0.1": "10.0.0.1"}}, "hosts.10.0.0.1", "not a host name"),
        ({"hosts": {"a": "10.0.0.1", "A": "10.0.0.2"}}, "hosts.A", "twice"),
        ({"hosts": {" ": "10.0.0.1"}}, "hosts", "no name"),
        ({"proxy": "socks5://a:1080"}, "proxy.http", "Only http://"),
        ({"proxy": "http://a/proxy.pac"}, "proxy.http", "PAC"),
        ({"proxy": "http://a:99999"}, "proxy.http", "not a proxy address"),
        ({"proxy": "a:1"}, "network.node_cidrs", "With a proxy"),
        ({"rancher.via_proxy": True}, "proxy.http", "no proxy"),
        ({**PROXIED, "proxy.password": "x"}, "proxy.username", "no user name"),
        ({**PROXIED, "proxy": {"http": "me:old@a:1", "password": "new"}}, "proxy.password", "another password"),
        ({**PROXIED, "proxy.no_proxy": ["0.0.0.0/0"]}, "proxy.no_proxy[0]", "everything to some"),
        ({"ca_certs": "/etc/ca.pem"}, "ca_certs[0]", "not a file name"),
        ({"ca_certs": CA.replace("MII", "M?I")}, "ca_certs[0]", "damaged"),
        ({"ca_certs": CA + PRIVATE_KEY}, "ca_certs[0]", "private key"),
        ({"guest.ssh_authorized_keys": PRIVATE_KEY}, "guest.ssh_authorized_keys[0]", "private key"),
        ({"guest.ssh_authorized_keys": "~/.ssh/id.pub"}, "guest.ssh_authorized_keys[0]", "not an OpenSSH"),
        ({"guest": {"cloud_config": "a", "cloud_config_file": "b"}}, "guest.cloud_config_file", "Keep one"),
        ({"registries.default": "*"}, "registries.default", "not a host name"),
        ({"registries.auth": {"r": {"username": "a"}}}, "registries.auth.r.password", "no password"),
        ({"etcd.schedule": "daily"}, "etcd.schedule", "five fields"),
        ({"etcd.schedule": "0 24 * * *"}, "etcd.schedule", "hour cannot be '24'"),
        ({"etcd.schedule": "0 */0 * * *"}, "etcd.schedule", "hour"),
        ({"etcd.s3": {"bucket": "b", "access_key": "a"}}, "etcd.s3.secret_key", "no secret_key"),
        ({"vsphere.datastore_cluster": "Pod"}, "vsphere.datastore_cluster", "ignore the datastore"),
        (ISO, "vsphere.iso_url", "no cloud-init data"),
        (ROS, "vsphere.iso_url", "boots from its ISO"),
        ({**ROS, **ISO, "distribution": "rke2"}, "guest.flavor", "cannot run rke2"),
        ({**ROS, **ISO, "guest.server": None}, "guest.server", "web server"),
        ({**ROS, **ISO, "distribution": "rke"}, "distribution", "Did you mean rke"),
        ({**ROS, **ISO, "guest.flavor": "ranchros"}, "guest.flavor", "Did you mean rancheros?"),
        ({"pools": []}, "pools", "no pools"),
        ({"pools.0": None}, "pools[0]", "empty"),
        ({"pools.0": "cp"}, "pools[0]", "mapping"),
        ({"pools.1.name": "cp"}, "pools[1].name", "Two pools"),
        ({"pools.1.count": None}, "pools[1].count", "none of count"),
        ({"pools.1.count": True}, "pools[1].count", "whole number"),
        ({"pools.1.group": "metal"}, "pools[1].group", "both count and group"),
        ({"pools.1.count": None, "pools.1.group": "metal"}, "pools", "cannot share"),
        ({"pools.1.memory_mb": "8GB"}, "pools[1].memory_mb", "without a unit"),
        ({"pools.1.taints": "dedicated=db"}, "pools[1].taints[0]", "NoSchedule"),
        ({"pools.1.taints": ["a=1:NoSchedule", "a=2:NoSchedule"]}, "pools[1].taints", "same key and effect"),
        ({"pools.1.labels": {"a": "b c"}}, "pools[1].labels.a", "label's value"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_mistake_gives_one_finding(change, where, says):
    (finding,) = mistakes_in(file_with(change))
    assert finding.where == where
    assert says in str(finding)


@pytest.mark.parametrize("cluster", [None, "name: prod", [MINIMAL]])
def test_a_file_that_is_no_mapping(cluster):
    assert [finding.where for finding in mistakes_in(cluster, ["a"])] == ["rancher_site", "rancher_cluster"]


def test_a_part_of_a_file_will_do_for_a_filter():
    assert parse({"hosts": {"a": "10.0.0.1"}}, whole=False).hosts == {"a": "10.0.0.1"}


@pytest.mark.parametrize(
    "text",
    [
        f"proxy: {{http: 'a:1', username: me, password:{SECRET}}}",
        f"proxy: {{http: 'a:1', username: me, password: first,{SECRET}}}",
        f"proxy: {{http: 'http://me:{SECRET}@a:port'}}",
        f"proxy: {{'http://me:{SECRET}@a:1'}}",
        f"hosts: {{'me:{SECRET}@a': 10.0.0.1}}",
        f"network: {{encryption: {{password: {SECRET}}}, mtu: [{SECRET}]}}",
        f"network: {{gateway: 'http://me:{SECRET}{'x' * 80}@a'}}",
        f"registries: {{default: 'me:{SECRET}@r.example'}}",
    ],
)
def test_a_misplaced_password_is_not_quoted(text):
    assert SECRET[:8] not in str(mistakes_in({**MINIMAL, **yaml.safe_load(text)}))


def test_a_bad_address_of_a_server_says_whose_it_is():
    assert Endpoints.from_urls(" HTTPS://Rancher.example:8443/v3 ", "") == Endpoints("rancher.example", "")
    with pytest.raises(InputError, match="address of vCenter"):
        Endpoints.from_urls(None, "https://")


def _nested(depth):
    return {"a": _nested(depth - 1)} if depth else {}


def _exploding():
    """What nine lines of YAML aliases stand for: a billion values."""
    value = ["x"]
    for _level in range(9):
        value = [value] * 10
    return value


def _looped():
    value = {}
    value["a"] = value
    return value


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: _nested(MAX_DEPTH), f"{MAX_DEPTH} levels"),
        (_looped, f"{MAX_DEPTH} levels"),
        (_exploding, f"{MAX_VALUES} values"),
        (lambda: "x" * MAX_TEXT, "2 MiB"),
        (lambda: 16**5000, "300 digits"),
    ],
)
def test_an_oversized_file_is_refused_before_it_is_read(make, limit):
    (finding,) = mistakes_in({**MINIMAL, "name": "Wrong", "rancher_overrides": {"a": make()}})
    assert finding.id == "spec/too-large"
    assert limit in finding.message


def test_limits_of_lists_and_lines():
    def pools(count):
        return {"pools": [{"name": f"p{index}", "roles": "worker", "count": 1} for index in range(count)]}

    assert len(spec_with(pools(MAX_POOLS)).pools) == MAX_POOLS
    names = [f"h{index}" for index in range(values.MAX_ENTRIES + 1)]
    for change in (
        pools(MAX_POOLS + 1),
        {"hosts": dict.fromkeys(names, "10.0.0.1")},
        {"proxy.no_proxy": "a," * 500_000},
        {"proxy.no_proxy": ["a|" * 500_000]},
        {"proxy.no_proxy": [",".join(names[:600]), ",".join(names[600:])]},
        {"guest.ntp": "\u00e4" * 1_000_000},
        {"pools.0.roles": "etcd " * 400_000},
    ):
        (finding,) = mistakes_in(file_with(change))
        assert "the limit is" in finding.message


def test_a_flood_of_mistakes_is_cut_short():
    with pytest.raises(Refused, match=f"{MAX_MISTAKES - 10} more errors"):
        parse({f"key{index}": 1 for index in range(20_000)})
