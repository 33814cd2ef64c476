"""What people type gives the same Spec as the clean spelling."""

import json

import jinja2
import pytest
import yaml

from plugins.module_utils._spec.distributions import RKE2
from plugins.module_utils._spec.parse import parse
from tests.support.checkout import ROOT
from tests.unit.spec.files import (
    CA,
    EXTRAS,
    HERE,
    KEY,
    MINIMAL,
    PROXIED,
    file_findings,
    file_with,
    mistakes_in,
    spec_with,
)

PROXY = "http://proxy.example.com:8080"
SPELLINGS = [
    ("name", "prod", [" prod ", "prod\r\n", "\ufeffprod", "prod\xa0", "\u200b prod"]),
    ("distribution", "k3s", ["K3s", " K3S\r"]),
    ("kubernetes_version", "v1.30", ["1.30", "V1.30", " v1.30.x"]),
    ("kubernetes_version", "v1.33.4+rke2r1", ["1.33.4+RKE2R1"]),
    ("pools.0.count", 3, ["3", " 3 ", 3.0, "+3", "03"]),
    ("pools.0.memory_mb", 8192, ["8192", "8192\r"]),
    ("pools.0.drain", False, ["false", "No", "OFF", 0]),
    (
        "pools.0.roles",
        ["etcd", "controlplane"],
        [
            ["control-plane", "etcd"],
            ["ETCD", "Control_Plane", "etcd"],
            ["etcd", "control plane"],
            ["etcd, controlPlane"],
            "etcd, control-plane",
            "etcd\r\ncontrol plane\r\n",
        ],
    ),
    ("pools.1.roles", ["worker"], ["worker", " Worker "]),
    ("pools.1.labels", {"a": "1", "b": "true", "c": ""}, [{"c": " ", "b": True, " a ": " 1"}]),
    (
        "pools.1.taints",
        ["a=b:NoSchedule", "c:NoExecute"],
        [["c:noexecute", " a = b : no-schedule"], [{"key": "c", "effect": "NoExecute"}, "a=b:NoSchedule"]],
    ),
    ("pools.1.revision", "7", [7]),
    ("proxy.http", PROXY, ["proxy.example.com:8080", f"{PROXY}/", " HTTP://Proxy.Example.COM:8080/\r\n"]),
    ("proxy.http", "http://proxy.example.com:80", ["proxy.example.com", "http://proxy.example.com./"]),
    ("proxy.http", "http://a%5Cb:p%40s%2Fs@proxy:3128", ["a\\b:p@s/s@proxy:3128/"]),
    ("proxy.https", None, [PROXY, "", " "]),
    ("proxy", {"http": PROXY}, [PROXY, {" http ": PROXY, "no_proxy": None}]),
    (
        "proxy.no_proxy",
        ["example.com", "10.96.0.0/16", "db.corp"],
        [
            "example.com,10.96.0.0/16,db.corp",
            " example.com , 10.96.0.0/16 ,, db.corp, ",
            "example.com 10.96.0.0/16\r\ndb.corp\r\n",
            "*.example.com;10.96.*;DB.corp",
            '".example.com|10.96.|db.corp:5432"',
            ["\u201cexample.com\u201d", None, "10.96.3.4/255.255.0.0, https://db.corp/", "EXAMPLE.COM."],
        ],
    ),
    ("proxy.no_proxy", ["fd00::1", "10.1.2.3"], ["[FD00:0::1]:443,10.1.2.3/32"]),
    ("rancher.server_no_proxy", ["a", "*.B"], ["a,*.B", "a,\r\n *.B\r\n"]),
    ("hosts", {"a.example": "10.0.0.1", "b": "fd00::1"}, [{"B": "[FD00::1]", " A.example. ": "10.0.0.1\r"}]),
    (
        "network.node_cidrs",
        ["172.16.0.0/21", "10.1.0.0/24"],
        ["172.16.0.0/21, 10.1.0.0/24", "172.16.3.9 / 21  10.1.0.0/255.255.255.0"],
    ),
    ("network.dns", ["10.0.0.2", "10.0.0.3"], ["10.0.0.2 10.0.0.3", "10.0.0.2;10.0.0.3;"]),
    ("network.cni", "canal", [None, "Canal"]),
    ("network.encryption", True, ["true", "Yes", " on", 1]),
    ("network.mtu", 9000, ["9000"]),
    ("guest.flavor", "cloud-init", ["cloudinit", "Cloud_Init"]),
    ("guest.ssh_authorized_keys", [KEY], [KEY, f"# mine\r\n{KEY.replace(' ', '  ')} \r\n", [KEY, KEY]]),
    ("guest.cloud_config", "#cloud-config\na: 1\n", ["\ufeff#cloud-config\r\na: 1\r\n"]),
    ("guest.base_url", "http://files/drover", ["HTTP://files/drover/"]),
    ("ca_certs", [CA], [CA, CA.replace("\n", "\r\n  "), CA.replace("\n", " "), CA.replace("\n", "\\n"), CA + CA]),
    ("vsphere.network", ["VM Network"], [" VM Network "]),
    ("registries.default", "registry.example.com:5000", ["https://Registry.example.com:5000/"]),
    ("registries.mirrors", {"*": ["https://m.example"]}, [{"*": "m.example"}]),
    (
        "etcd",
        {"schedule": "0 3 * * mon-fri", "retention": 9},
        [{"snapshot_schedule": "0  3 * * MON-FRI", "snapshot_retention": "9"}],
    ),
]


@pytest.mark.parametrize(("path", "clean", "typed"), SPELLINGS, ids=[row[0] for row in SPELLINGS])
def test_each_spelling_gives_the_same_spec(path, clean, typed):
    for spelling in typed:
        assert spec_with(PROXIED, {path: spelling}) == spec_with(PROXIED, {path: clean}), spelling


def test_a_whole_file_with_every_value_as_padded_text():
    def padded(value, key=""):
        if key in ("password", "secret_key", "machine_overrides"):  # taken as they are
            return value
        if isinstance(value, dict):
            return {f"{name} ": padded(item, name) for name, item in value.items()}
        return [padded(item) for item in value] if isinstance(value, list) else f" {value}\r\n"

    assert parse(padded(file_with(EXTRAS))) == spec_with(EXTRAS)


def test_the_reported_no_proxy_lists_as_text_and_as_list():
    meant = {
        "np-missing-svc": "localhost 127.0.0.1 0.0.0.0 10.0.0.0/8",
        "np-cidr-does-not-cover-names": "172.31.0.0/16 127.0.0.1 localhost",
        "np-missing-service-range": "127.0.0.1 example.com",
        "np-address-prefix": "localhost 127.0.0.1 10.96.0.0/16",
        "np-star-wildcard": "example.com localhost 127.0.0.1",
        "np-semicolons": "localhost 127.0.0.1 registry.example.com",
    }
    for case in json.loads((HERE / "no-proxy.json").read_text()):
        text = case["input"]["no_proxy"]
        for typed in (text, [text], text.split(",")):
            assert spec_with(PROXIED, {"proxy.no_proxy": typed}).proxy.no_proxy == tuple(meant[case["id"]].split())


def test_defaults():
    spec = parse(MINIMAL)
    network, pool = spec.network, spec.pools[0]
    assert (spec.distribution, network.cni, spec.guest.flavor, spec.proxy.urls) == (RKE2, "canal", "cloud-init", ())
    assert (network.pod_cidr, network.service_cidr) == ("10.42.0.0/16", "10.43.0.0/16")
    assert (pool.cpus, pool.memory_mb, pool.disk_gb, pool.drain) == (2, 4096, 40, True)
    assert spec_with({"distribution": "k3s"}).network.cni == "flannel"


def test_the_full_example_parses_as_it_stands():
    spec = parse(yaml.safe_load((HERE / "full_example.yml").read_text())["rancher_cluster"])
    # Its server_no_proxy lacks .svc, and its proxy login a password.
    assert [finding.id for finding in file_findings(spec)] == ["proxy/server-misses-services", "proxy/no-password"]
    assert (spec.kubernetes_version, spec.pools[1].revision, spec.network.mtu) == ("v1.33", "2026-12", 1500)
    assert spec.proxy.https.url == "http://svc-k8s@proxy.example.com:8080"


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.yml")), ids=lambda path: path.name)
def test_an_example_has_no_error_or_warning(path):
    example = yaml.safe_load(jinja2.Template(path.read_text()).render())
    assert [found for found in file_findings(parse(example["rancher_cluster"])) if found.severity != "info"] == []


def test_a_password_stays_as_typed_and_is_escaped_once():
    spec = spec_with(PROXIED, {"proxy.username": "CORP\\me", "proxy.password": " p@%41/'\u00e4 \n"})
    assert spec.proxy.http.url == "http://CORP%5Cme:%20p%40%2541%2F%27%C3%A4%20@proxy.example.com:8080"
    assert "%2541" not in repr(spec)


def test_logins_from_the_environment_fill_what_the_file_lacks():
    environ = {
        "DROVER_PROXY_USERNAME": "env\r\n",
        "DROVER_PROXY_PASSWORD": "p@ss\n",
        "DROVER_REGISTRY_USERNAME": "pull",
        "DROVER_REGISTRY_PASSWORD": "word\n",
    }
    spec = parse(file_with(PROXIED, {"registries.default": "r.example/k8s"}), None, environ)
    assert spec.proxy.https.url == "http://env:p%40ss@proxy.example.com:8080"
    assert [(host, login.username, login.password) for host, login in spec.registries.auth.items()] == [
        ("r.example", "pull", "word")
    ]
    own = parse(file_with(PROXIED, {"proxy.http": "me:mine@proxy:1"}), None, environ)
    assert own.proxy.http.url == "http://me:mine@proxy:1"
    assert parse(MINIMAL, None, environ) == parse(MINIMAL)
    (mistake,) = mistakes_in(MINIMAL, None, {"DROVER_PROXY_PASSWORD": "not utf-8 \udcff"})
    assert mistake.where == "DROVER_PROXY_PASSWORD"


def test_the_site_lies_beneath_the_cluster():
    site = {"hosts": {"a": "10.0.0.1", "b": "10.0.0.2"}, "guest": {"ntp": ["a", "b"]}, "proxy": PROXY}
    spec = parse(file_with({"hosts": {"b": None, "c": "10.0.0.3"}, "guest.ntp": ["c"], "proxy": None}), site)
    assert (spec.hosts, spec.guest.ntp, spec.proxy.urls) == ({"a": "10.0.0.1", "c": "10.0.0.3"}, ("c",), ())


@pytest.mark.parametrize("order", [1, -1])
def test_a_bare_proxy_address_merges_with_the_other_layer(order):
    beneath, above = [PROXY, {"no_proxy": ["corp"]}][::order]
    merged = parse(file_with(PROXIED, {"proxy": above}), {"proxy": beneath})
    assert merged == spec_with(PROXIED, {"proxy.no_proxy": ["corp"]})


def test_choosing_an_alternative_drops_the_inherited_one():
    site = {"vsphere": {"datastore_cluster": "Pod", "iso_url": "http://a/b.iso"}, "guest": {"cloud_config": {"a": 1}}}
    cluster = file_with({"guest.cloud_config_file": "own.yml", "pools.1.vsphere.datastore_cluster": "Fast"})
    spec = parse(cluster, site)
    assert spec == parse(cluster)
    assert [(pool.vsphere.datastore, pool.vsphere.datastore_cluster) for pool in spec.pools] == [
        ("DS0", ""),
        ("", "Fast"),
    ]
    assert site["guest"] == {"cloud_config": {"a": 1}}
