"""The node role over SSH on lab nodes, judged by the real systemd, firewalls, chrony, curl and Docker."""

import json
import re

import yaml

from plugins.module_utils._cloud_config.render.cloud_config import render
from plugins.module_utils._spec.model import Endpoints
from tests.lab.nodes import plan
from tests.support.guest import spec_of

POOLS = [
    {"name": "cp", "roles": ["etcd", "controlplane"], "group": "cp"},
    {"name": "work", "roles": ["worker"], "group": "work"},
]
PORTS = (2380, 6443, 7777, 9345, 10250)
LISTEN = f"import signal, socket; held = [socket.create_server(('', port)) for port in {PORTS}]; signal.pause()"
DIAL = f"""import socket, sys
def answers(port):
    with socket.socket() as client:
        client.settimeout(0.5)
        return client.connect_ex((sys.argv[1], port)) == 0
print([port for port in {PORTS} if answers(port)])"""
# Stands in for RKE2, of which only its unit matters here: it is ready a second after its start.
AGENT = """[Service]
Type=notify
NotifyAccess=all
EnvironmentFile=-/etc/default/rke2-agent
ExecStart=/bin/sh -ec 'test ! -e /broken; date +%%s.%%N >> /log; sleep 1; date +%%s.%%N >> /log; \\
  systemd-notify --ready; exec sleep infinity'
"""


def files(node):
    listing = node.run("find /etc /var/lib/drover-node /usr/local/share -type f -exec md5sum {} +", check=False)
    return {path: digest for digest, path in map(str.split, listing.stdout.splitlines())}


def differing(before, node):
    return {path for path, _digest in before.items() ^ files(node).items()}


def run_role(site, folder, inventory, *args, **variables):
    path = folder / "play.yml"
    play = {"hosts": "all", "gather_facts": False, "become": True, "vars": variables, "roles": ["drover.rancher.node"]}
    path.write_text(yaml.safe_dump([play]))
    return site.playbook(path, "-i", inventory, *args)


def reached(caller, node):
    return json.loads(caller.run(["/usr/bin/python3", "-c", DIAL, node.address]).stdout)


def test_two_firewalls_from_preview_to_undo(node_site, tmp_path):
    server, worker = nodes = node_site.boot("server", "worker")
    # SSH is open only in the running firewalld, so a plain reload would lock us out.
    worker.run("firewall-offline-cmd --remove-service=ssh && systemctl enable --now firewalld")
    worker.run("firewall-cmd --add-service=ssh && systemctl start NetworkManager")
    for node in nodes:
        node.run(["systemd-run", "python3", "-c", LISTEN])
        node.run("sysctl net.ipv4.ip_forward=0; echo '/swapfile none swap sw 0 0' >> /etc/fstab")
    cluster = {"name": "lab", "pools": POOLS, "guest": {"ntp": [plan.GATEWAY]}}
    variables = {
        "rancher_cluster": cluster,
        "rancher_site": node_site.settings,
        "node_firewall": "{{ 'ufw' if inventory_hostname == 'server' else 'auto' }}",
        "node_firewall_rules": [{"protocol": name} for name in ("ipip", "esp", "icmp")],
        "node_peers": ["fd00::7"],
    }
    inventory = node_site.inventory(variables, cp=[server], work=[worker])
    before = [files(node) for node in nodes]
    preview = run_role(node_site, tmp_path, inventory, "--check", "--diff")
    assert preview.changed == 6
    assert list(map(differing, before, nodes)) == [set(), set()]
    real = run_role(node_site, tmp_path, inventory, "--diff")
    assert real.changed == 6
    assert sorted(re.findall(r"^\+.*", preview.output, re.M)) == sorted(re.findall(r"^\+.*", real.output, re.M))

    assert (reached(worker, server), reached(node_site, server)) == ([6443, 9345, 10250], [6443])
    assert (reached(server, worker), reached(node_site, worker)) == ([10250], [])
    for node in nodes:
        node.run(f". /etc/profile.d/zz-drover-proxy.sh; curl -sS https://{node_site.registry.name}/v2/")
        assert [line.split(",")[2] for line in node.out("chronyc -c sources").splitlines()] == [plan.GATEWAY]
        assert node.out("sysctl -n net.ipv4.ip_forward") == "1"
        assert node.run("findmnt --fstab -t swap", check=False).stdout == ""

    # What the files say is what runs, and a run in which the pools' groups are empty forgets no peer.
    server.run("ufw reload")
    worker.run("firewall-cmd --reload && firewall-cmd --add-service=ssh")
    own_pool = {"node_hosts": [], "node_pool": "{{ 'cp' if inventory_hostname == 'server' else 'work' }}"}
    assert run_role(node_site, tmp_path, node_site.inventory(variables | own_pool, ungrouped=nodes)).changed == 0
    assert run_role(node_site, tmp_path, inventory, node_peers_absent=["server", "worker"]).changed == 2
    assert (reached(worker, server), reached(server, worker)) == ([6443], [])

    assert run_role(node_site, tmp_path, inventory, node_state="absent").changed == 6
    assert reached(node_site, server) == list(PORTS)
    by_ufw_itself = {"/etc/ufw/user.rules", "/etc/ufw/user6.rules"}
    assert list(map(differing, before, nodes)) == [by_ufw_itself, set()]
    assert "drover" not in server.out("iptables -S; ip6tables -S; ls -l /etc/ssl/certs")


def test_restarts_take_turns_stop_at_a_failure_and_are_not_forgotten(node_site, tmp_path):
    first, second, third = nodes = node_site.boot("n1", "n2", "n3")
    for node in nodes:
        node.write("/etc/systemd/system/rke2-agent.service", AGENT)
        node.write("/etc/systemd/system/rke2-server.service", "[Service]\nExecStart=/bin/touch /server-started\n")
        node.run("systemctl daemon-reload && systemctl start --no-block rke2-agent")
    inventory = node_site.inventory({"node_proxy_http": "svc:sesame@proxy.test:8080", "node_restart_settle": 0})

    def starts():
        return [len(node.read("/log").split()) // 2 for node in nodes]

    run = run_role(node_site, tmp_path, inventory)
    assert run.output.count("Restart these when the node can be spared: rke2-agent.service.") == 3
    assert starts() == [1, 1, 1]

    second.write("/broken", "")
    run = run_role(node_site, tmp_path, inventory, "-v", node_restart_services=True)
    assert "These did not restart: rke2-agent.service." in run.output
    assert "Not restarted, because a service on n2 did not come back" in run.output
    assert "sesame" not in run.output
    assert starts() == [2, 1, 1]

    # New settings for all: the first node, though healthy and first in line, must wait for the one that is down.
    second.run("rm /broken")
    run = run_role(node_site, tmp_path, inventory, node_restart_services=True, node_proxy_no_proxy="a.test")
    assert run.code == 0, run.output
    assert starts() == [3, 2, 2]
    moments = [float(moment) for node in (second, first, third) for moment in node.read("/log").split()[-2:]]
    assert moments == sorted(moments)
    for node in nodes:
        assert "a.test" in node.out("cat /proc/$(systemctl show -P MainPID rke2-agent)/environ")
        node.run("test ! -e /server-started && test ! -e /run/drover-restarts.json")


def test_an_rke1_node_from_our_cloud_config_gets_docker_and_keeps_the_rest(node_site, tmp_path):
    cluster = {"name": "old", "distribution": "rke1", "kubernetes_version": "v1.30"}
    site = {**node_site.settings, "guest": {**node_site.settings["guest"], "ntp": [plan.GATEWAY]}}
    node = node_site.boot_from_seed("vm", render(spec_of(cluster, site), Endpoints(), login=True))
    with (node_site.folder / "known_hosts").open("a") as known:
        known.write(f"{node.address} {node.host_key()}")
    node.write("/etc/docker/daemon.json", '{"storage-driver": "vfs"}')  # an overlay cannot lie on the node's own
    inventory = node_site.inventory({"rancher_cluster": cluster, "rancher_site": site})
    booted = files(node)
    run = run_role(node_site, tmp_path, inventory, "-e", "ansible_user=ubuntu")
    assert run.code == 0, run.output
    assert "Restart these" not in run.output
    rewritten = differing(booted, node) & booted.keys()
    assert {path for path in rewritten if not re.search("/(group|gshadow)-?$|/environment$|proxy", path)} == set()
    as_a_user = "grep -rIs qu0ted /etc /run /var/lib /var/log /root; env; systemctl show docker containerd"
    assert "qu0ted" not in node.out(["su", "-l", "ubuntu", "-c", as_a_user])
    assert "qu0ted" in node.out("cat /proc/$(systemctl show -P MainPID docker)/environ")
    assert plan.PROXY_NAME in node.out("runuser -u ubuntu -- docker info --format {{.HTTPSProxy}}")

    changed = run_role(node_site, tmp_path, inventory, "-e", "ansible_user=ubuntu", node_proxy_no_proxy="a.test")
    assert changed.changed == 2
    assert "a.test" in node.out("docker info --format {{.NoProxy}}")
