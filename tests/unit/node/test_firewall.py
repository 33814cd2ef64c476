"""The firewall on file trees, and who counts as a peer. Real packets are in test_live.py."""

from xml.etree import ElementTree

import pytest

from plugins.module_utils._core.errors import InputError
from plugins.module_utils._node import needs as node_needs
from plugins.plugin_utils._node_peers import own_pool, peers
from tests.support.ansible import module
from tests.support.guest import spec_of
from tests.support.trees import plant, settings, snapshot

POOLS = [
    {"name": "cp", "roles": ["etcd", "controlplane"], "group": "cp"},
    {"name": "work", "roles": ["worker"], "group": "work"},
]
PEERS = [
    {"name": "cp1", "roles": ["etcd", "controlplane"], "addresses": ["10.0.0.1"]},
    {"name": "w1", "roles": ["worker"], "addresses": ["10.0.0.2", "fd00::2"]},
]
FIREWALLD = {"/usr/bin/firewall-cmd": "", "/usr/lib/systemd/system/firewalld.service": "[Install]\nWantedBy=a.target\n"}
UFW = {
    "/usr/sbin/ufw": "",
    "/etc/ufw/ufw.conf": "ENABLED=yes\n",
    "/etc/ufw/before.rules": "*filter\nCOMMIT\n",
    "/etc/ufw/before6.rules": "*filter\nCOMMIT",
}


def firewall(root, **options):
    result = module("node_firewall", root=str(root), **options)
    assert not result.get("failed"), result
    return result


def options_for(pool, **cluster):
    spec = spec_of({"pools": POOLS, **cluster})
    needs = node_needs.needs(spec, node_needs.pool_of(spec, "host", [pool]))
    return {"rules": needs["rules"], "cluster_cidrs": needs["cluster_cidrs"], "peers": PEERS}


def test_each_role_gets_its_own_ports_from_those_who_call_them(tmp_path):
    server, worker = (set(firewall(tmp_path, **options_for(pool))["openings"]) for pool in ("cp", "work"))
    assert {line for line in server if " 2380 " in line} == {"tcp 2380 from 10.0.0.1"}
    assert {"tcp 6443 from anywhere", "tcp 9345 from 10.0.0.2", "all from 10.42.0.0/16"} <= server
    assert {line.split()[1] for line in worker} == {"from", "10250", "8472", "9099", "30000-32767", "80", "443"}
    narrowed = firewall(tmp_path, **options_for("cp"), public_sources=["10.0.0.0/8"])["openings"]
    assert [line for line in narrowed if " 6443 " in line] == ["tcp 6443 from 10.0.0.0/8", "tcp 6443 from fd00::2"]


@pytest.mark.parametrize("family", ["rhel", "suse"])
def test_firewalld_is_left_off_unless_named_and_then_keeps_ssh(tmp_path, family):
    sshd = {"/etc/ssh/sshd_config": "#Port 22\nListenAddress [::]:2022\n", "/etc/ssh/sshd_config.d/a.conf": "port=2222"}
    root = plant(tmp_path, {**FIREWALLD, **sshd}, family)
    before, options = snapshot(root), options_for("work", distribution="rke1", network={"cni": "calico"})
    assert firewall(root, **options, firewall="firewalld", check=True)["changed"]
    assert snapshot(root) == before
    assert firewall(root, **options)["firewalls"] == []
    assert not (root / "etc/firewalld").exists()

    firewall(root, **options, firewall="firewalld", ssh_ports=[22022])
    assert (root / "etc/systemd/system/a.target.wants/firewalld.service").is_symlink()
    assert not firewall(root, **options)["changed"]
    rules = ElementTree.parse(root / "etc/firewalld/policies/drover-in.xml").findall("rule")
    to_all = {rule.find("port").get("port") for rule in rules if rule.find("source") is None}
    assert to_all == {"2022", "2222", "22022", "30000-32767", "80", "443"}
    ipip = [rule.find("source").get("address") for rule in rules if rule.find("protocol[@value='4']") is not None]
    assert ipip == ["10.0.0.1", "10.0.0.2", "fd00::2"]
    firewall(root, state="absent")
    assert snapshot(root) == before


def test_ufw_gets_each_family_in_its_file_and_loses_it_again(tmp_path):
    before = snapshot(plant(tmp_path, UFW))
    firewall(tmp_path, **options_for("work"))
    assert "-A drover-input -s 10.0.0.1/32 -p udp -m udp --dport 8472 -j ACCEPT" in settings(
        tmp_path / "etc/ufw/before.rules"
    )
    six = (tmp_path / "etc/ufw/before6.rules").read_text()
    assert "-s fd00::2/128 -p udp" in six
    assert "10.0.0.1" not in six
    assert "--dport 22 " not in six
    firewall(tmp_path, state="absent")
    assert snapshot(tmp_path) == before


def test_only_peers_absent_shrinks_the_list(tmp_path):
    options = options_for("cp")
    full = firewall(plant(tmp_path, UFW), **options)
    for fewer in ([], PEERS[:1], [{**PEERS[0], "roles": ["etcd"]}], [{"name": "w1", "roles": [], "addresses": ["w1"]}]):
        again = firewall(tmp_path, **{**options, "peers": fewer})
        assert (again["changed"], again["openings"]) == (False, full["openings"])
    assert not firewall(tmp_path, **options, peers_absent=["10.0.0.2"])["changed"], "the address is in use again"
    assert firewall(tmp_path, peers_absent=["FD00::2"])["peers"] == ["10.0.0.1", "10.0.0.2"]
    assert firewall(tmp_path, **options, peers_absent=["w1"])["peers"] == ["10.0.0.1"]
    assert "10.0.0.2" not in (tmp_path / "etc/ufw/before.rules").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": [{"ports": "80,443"}]}, "rules[0]: '80,443' is not a port"),
        ({"rules": [{"ports": "9-1"}]}, "is not a port"),
        ({"rules": [{"protocol": "udp"}]}, "is not a port"),
        ({"rules": [{"protocol": "esp", "ports": 1}]}, "esp has no ports"),
        ({"peers": [{"addresses": ["10.0.0.256"]}]}, "peers[0]"),
        ({"cluster_cidrs": ["10.42.0.0/16 -j DROP"]}, "cluster_cidrs[0]"),
        ({"peers": [{"addresses": [f"10.1.{n // 200}.{n % 200 + 1}" for n in range(2001)]}]}, "more than 2000"),
        ({"firewall": "firewalld"}, "but ufw is on"),
    ],
)
def test_bad_input_changes_nothing(tmp_path, options, message):
    before = snapshot(plant(tmp_path, {**UFW, **FIREWALLD}))
    assert message in module("node_firewall", root=str(tmp_path), **options)["msg"]
    assert snapshot(tmp_path) == before


def test_peers_are_this_clusters_hosts_whether_or_not_the_run_reached_them():
    vms = {"name": "db", "roles": ["worker"], "vms": [{"name": "db-1", "address": "10.0.0.9/24"}]}
    spec = spec_of({"name": "prod", "pools": [*POOLS, vms], "network": {"interface": "ens224"}})
    nics = [("10.0.0.1", "ens192", True), ("10.1.0.1", "ens224", False), ("10.2.0.1", "storage", False)]
    found = [dict(zip(("address", "interface", "default"), nic)) for nic in nics]
    hostvars = {
        "cp1": {"__node_report": {"cluster": "prod", "roles": ["etcd"], "addresses": found}},
        "limited": {"ansible_host": "10.0.0.3"},
        "later": {"node_pool": "work"},
        "other": {"__node_report": {"cluster": "test"}},
        "other-later": {"node_pool": "work", "rancher_cluster": {"name": "test"}},
        "stranger": {},
    }
    variables = {"inventory_hostname": "cp1", "hostvars": hostvars, "groups": {"cp": ["cp1"], "work": ["limited"]}}
    listed = peers(spec, variables.get, set(hostvars) - {"limited"})
    assert {peer["name"]: (peer["roles"], peer["addresses"]) for peer in listed} == {
        "db-1": (["worker"], ["10.0.0.9"]),
        "cp1": (["etcd"], ["10.0.0.1", "10.1.0.1"]),
        "limited": (["worker"], ["10.0.0.3"]),
        "later": (["worker"], ["later"]),
    }


@pytest.mark.parametrize(("groups", "named", "message"), [(["cp", "work"], "", "in the pools"), ([], "x", "cp, work")])
def test_a_host_has_one_known_pool(groups, named, message):
    with pytest.raises(InputError, match=message):
        own_pool(spec_of({"pools": POOLS}), {"inventory_hostname": "a", "group_names": groups}.get, named)
