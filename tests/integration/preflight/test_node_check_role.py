"""The node_check role over SSH, on real nodes."""

import base64
import json
import re
from urllib.parse import quote

import pytest
import yaml

from tests.lab.nodes import plan

HOLDER = """
import socket, time
open("/proc/self/comm", "w").write("{name}")
tcp = socket.create_server(("0.0.0.0", {tcp}))
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("0.0.0.0", {udp}))
open("/run/holding", "w").close()
udp.recv(1)
open("/run/disturbed", "w").close()
"""
CONNECTION = {
    "kubeConfig": f"clusters:\n- cluster:\n    server: {plan.RANCHER_URL}\nusers:\n- user:\n    token: agent-token-1\n",
    "secretName": "custom-0123456789ab-machine-plan",
}


@pytest.fixture
def site(node_site):
    return node_site


def cluster(name, **settings):
    return {"name": name, "pools": [{"name": "all", "roles": "etcd controlplane worker", "group": name}], **settings}


def check(site, clusters, *args, env=None, **options):
    """`clusters` is a list of a cluster file and its nodes. Gives the run, and each host's result."""
    inventory = {
        file["name"]: {"hosts": {node.name: node.variables for node in nodes}, "vars": {"rancher_cluster": file}}
        for file, nodes in clusters
    }
    inventory["all"] = {"vars": {"rancher_site": site.settings, "rancher_probe_timeout": 2}}
    show = {
        "ansible.builtin.debug": {"msg": "RESULT {{ [inventory_hostname, node_check_result] | to_json | b64encode }}"}
    }
    role = {"block": [{"ansible.builtin.import_role": {"name": "drover.rancher.node_check"}}], "always": [show]}
    (site.folder / "hosts.json").write_text(json.dumps(inventory))
    (site.folder / "play.yml").write_text(
        yaml.safe_dump([{"hosts": "all", "gather_facts": False, "become": True, "tasks": [role]}])
    )
    run = site.playbook(
        site.folder / "play.yml", "-i", site.folder / "hosts.json", *args, env=env, probes=True, **options
    )
    results = dict(json.loads(base64.b64decode(text)) for text in re.findall(r'"RESULT ([\w+/=]+)"', run.output))
    assert results, run.output
    assert run.count("changed") == 0
    assert "[WARNING]" not in run.output
    for _file, nodes in clusters:
        assert [
            node.name for node in nodes if node.is_on and "drover-listener" in node.out("cat /proc/[0-9]*/comm; true")
        ] == []
    return run, results


def by_id(result):
    found = {finding["id"]: finding for finding in result["findings"]}
    assert len(found) == len(result["findings"]), result["findings"]
    return found


def hold(node, name, tcp, udp):
    node.write("/run/holder.py", HOLDER.format(name=name, tcp=tcp, udp=udp))
    node.run("systemd-run python3 /run/holder.py && until test -e /run/holding; do sleep 0.05; done")


def test_fresh_nodes_pass_in_check_mode_by_the_clusters_proxy_hosts_and_cas(site, rancher):
    a, b, c = site.boot("a", "b", "c")
    c.run("ufw allow 22/tcp && ufw --force enable")
    address = site.dns.names.pop("rancher.lab.test")
    with site.connected(rancher) as env:
        file = cluster("prod", hosts={"rancher.lab.test": address})
        run, results = check(site, [(file, [a, b, c])], "--check", "-f", "2", "-vvv", env=env)
    assert run.code == 0, run.output
    (finding,) = results["a"]["findings"]
    assert (finding["id"], finding["severity"]) == ("firewall/not-checked", "warning")
    assert "into c, where ufw runs" in finding["message"]
    passed = set(results["a"]["checks"]["passed"])
    assert {
        "rancher/unreachable-from-node",
        "runtime/registry-unreachable",
        "tls/untrusted-on-node",
        "time/node-clock-skew",
    } <= passed
    assert results["b"]["address"] == b.address
    assert all(node.address in site.proxy_log.read_text() for node in (a, b, c))
    assert plan.PROXY_PASSWORD not in run.output
    assert quote(plan.PROXY_PASSWORD, safe="") not in run.output


def test_a_broken_cluster_stops_whole_and_its_neighbour_in_the_play_goes_on(site, rancher):
    a, b, c, gone, x, y = site.boot("a", "b", "c", "gone", "x", "y")
    for node in (a, b, c):
        node.drop("tcp", 6783)
        node.drop("udp", 6784)
    c.drop("esp")
    b.limit_mtu(1400, source=a)
    b.write("/etc/machine-id", a.read("/etc/machine-id"))
    x.write("/etc/machine-id", a.read("/etc/machine-id"))  # in another cluster, which does no harm
    c.run("hostname a")
    c.write("/var/lib/rancher/k3s/server/db/state.db", "")
    hold(c, "nginx", tcp=6443, udp=5000)
    site.dns.names["*.corp.test"] = "172.16.0.99"
    b.run("rm /etc/resolv.conf")
    b.write("/etc/resolv.conf", f"nameserver {plan.DNS}\nsearch corp.test\n")
    # Nodes share this machine's clock, so only what Python reads there is moved.
    b.write("/usr/lib/python3/dist-packages/skew.pth", "import time; time.time = lambda now=time.time: now() - 600\n")
    site.remove(gone)
    weave = {"cni": "weave", "encryption": True, "weave_password": "a-long-enough-password", "mtu": 1500}
    broken = cluster("old", distribution="rke1", network=weave)
    with site.connected(rancher) as env:
        run, results = check(site, [(broken, [gone, a, b, c]), (cluster("new"), [x, y])], "-f", "3", "-T", "2", env=env)
    assert {name for name, result in results.items() if result.get("failed")} == {"a", "b", "c"}
    assert results["y"]["findings"] == []
    assert results["x"]["findings"] == []
    found = by_id(results["a"])
    messages = {name: finding["message"] for name, finding in found.items() if finding["severity"] == "error"}
    assert messages.pop("firewall/port-blocked") == (
        f"Nothing gets from a ({a.address}) to b ({b.address}) on UDP 6784 for Weave's pod traffic (fast datapath); "
        "TCP 6783 for Weave's control connections. That holds for every path that was tried."
    )
    assert "ESP (IP protocol 50) for Weave's encrypted pod traffic. That holds for every path into c" in messages.pop(
        "firewall/protocol-blocked"
    )
    assert f"from a ({a.address}) to b ({b.address}) is 1400, and network.mtu is 1500" in messages.pop("cni/path-mtu")
    assert "TCP 6443 (nginx has it" in messages.pop("node/busy-port")
    assert "earlier k3s cluster" in messages.pop("node/leftovers")
    assert "corp.test has a wildcard record, 172.16.0.99" in messages.pop("dns/wildcard-search")
    assert "9 minutes ahead of b's" in messages.pop("time/node-clock-skew")
    wheres = {name: found[name]["where"] for name in messages}
    assert wheres == {
        "node/duplicate-machine-id": "a, b",
        "node/duplicate-hostname": "a, c",
        "node/unreachable": "gone",
    }
    assert run.output.count("ERROR firewall/port-blocked at a -> b\n  Nothing gets") == 1


def test_a_running_node_is_left_alone_under_a_limit_on_the_oldest_ansible(site, rancher, oldest):
    old, new, other = site.boot("old", "new", "other")
    old.write("/var/lib/rancher/agent/rancher2_connection_info.json", json.dumps(CONNECTION))
    old.write("/var/lib/rancher/rke2/server/db/etcd/name", "old")
    hold(old, "rke2", tcp=9345, udp=8472)
    old.drop("tcp", 9345)
    members = json.dumps({"node_check_members": ["custom-0123456789ab"]})
    with site.connected(rancher) as env:
        arguments = ("--limit", "old,new", "-e", members, "-vvv")
        run, results = check(site, [(cluster("prod"), [other, old, new])], *arguments, env=env, program=oldest)
    found = by_id(results["new"])
    assert {name: finding["severity"] for name, finding in found.items()} == {
        "firewall/port-blocked": "error",
        "firewall/not-checked": "info",
        "node/not-checked": "info",
    }
    assert f"from new ({new.address}) to old ({old.address}) on TCP 9345" in found["firewall/port-blocked"]["message"]
    assert "Not tried: UDP 8472" in found["firewall/not-checked"]["message"]
    assert "This run leaves out other" in found["node/not-checked"]["message"]
    assert {"cni/path-mtu", "node/leftovers", "node/busy-port"} <= set(results["new"]["checks"]["passed"])
    assert old.run("test -e /run/disturbed", check=False).returncode == 1
    assert "agent-token-1" not in run.output
    assert plan.PROXY_PASSWORD not in run.output
    assert quote(plan.PROXY_PASSWORD, safe="") not in run.output
