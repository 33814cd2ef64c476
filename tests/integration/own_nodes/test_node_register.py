"""The role node_register over SSH, on nodes with real systemd and curl."""

import json
import shlex
from urllib.parse import quote

import yaml

from tests.lab.nodes import plan
from tests.lab.nodes.watch import command_lines
from tests.support.hosts import own_file
from tests.support.site import passed

PASSWORDS = (plan.PROXY_PASSWORD, quote(plan.PROXY_PASSWORD, safe=""))
# Holds on for a moment, so that the sampler is sure to see each call's arguments.
SLOW_CURL = '#!/bin/sh\nsleep 0.1\nexec /usr/bin/curl "$@"\n'
REFUSED_CURL = """#!/bin/sh
case "$*" in *healthz*) set -- -sS http://127.0.0.1:1 ;; esac
exec /usr/bin/curl "$@"
"""
RECORDING_DOCKER = """#!/bin/sh
echo "$*" >>/run/docker.arguments
case "$*" in
--config*) cat "$2/config.json" >/run/docker.login ;;
run*) env >/run/docker.environment ;;
ps*) [ -f /run/docker.environment ] && echo "c0ffee rancher/rancher-agent:v2 eager_bell c-x" ;;
logs*) echo 'time="12:00" level=error msg="Failed to connect to proxy" error="websocket: bad handshake"' >&2 ;;
esac
exit 0
"""


def run_role(node_site, env, inventory, *options, **variables):
    play = {"hosts": "all", "become": True, "gather_facts": False, "roles": ["drover.rancher.node_register"]}
    path, given = node_site.folder / "register.yml", node_site.folder / "variables.json"
    path.write_text(yaml.safe_dump([play]))
    given.write_text(json.dumps({"rancher_poll_interval": 0.2, "rancher_timeout": 120, **variables}))
    return node_site.playbook(path, "-i", inventory, "-e", f"@{given}", *options, env=env)


def token_of(rancher):
    return rancher.objects("v3/clusterregistrationtokens")[-1]["token"]


def test_hosts_join_through_the_proxy_and_the_token_shows_nowhere(node_site, site):
    rancher = site.rancher
    server, worker = node_site.boot("s1", "w1", nics=2)
    server.write("/usr/local/bin/curl", SLOW_CURL, 0o755)
    file = own_file(rancher={"via_proxy": True})
    file["pools"][1].update(labels={"zone": "b"}, taints=["gpu:NoSchedule"])
    inventory = node_site.inventory(servers=[server], workers=[worker])
    given = {"rancher_cluster": file, "rancher_site": node_site.settings}
    second_nic = {"node_register_interface": "{{ 'ens224' if inventory_hostname == 'w1' else '' }}"}
    with node_site.connected(rancher) as env:
        passed(site.call("cluster", cluster=file, site=node_site.settings, wait=False))
        with command_lines(node_site) as seen:
            # One at a time: a host that waited for the cluster at once would wait for ever.
            run = run_role(node_site, env, inventory, "-vvv", "--diff", "--forks=1", **given, **second_nic)
        assert run.changed == 2
        assert any("/v3/connect/agent" in line for line in seen)
        journal = server.out("journalctl --no-pager")
        for secret in (token_of(rancher), rancher.token.partition(":")[2], *PASSWORDS):
            assert [text for text in (run.output, journal, *seen) if secret in text] == []
        assert (
            server.run(
                ["grep", "-rlF", token_of(rancher), "/tmp", "/etc", "/var/lib/rancher", "/home"], check=False
            ).stdout
            == ""
        )

        machines = {machine["status"]["nodeRef"]["name"]: machine for machine in rancher.objects("machines")}
        assert machines["s1"]["metadata"]["labels"]["rke.cattle.io/etcd-role"] == "true"
        assert machines["w1"]["metadata"]["labels"]["zone"] == "b"
        assert json.loads(machines["w1"]["metadata"]["annotations"]["rke.cattle.io/taints"]) == [
            {"key": "gpu", "effect": "NoSchedule"}
        ]
        assert machines["w1"]["status"]["addresses"][0]["address"].startswith("172.17.")
        assert "CONNECT rancher.lab.test:443" in node_site.proxy_log.read_text()
        assert PASSWORDS[1] in worker.read("/etc/systemd/system/rancher-system-agent.env")

        agent = server.out("systemctl show --property=MainPID rancher-system-agent")
        run = run_role(node_site, env, inventory, **given, rancher_delete=["prod/w1"])
        assert (run.changed, rancher.history) == (1, [("drained", "w1"), ("left", "w1")])
        assert server.out("systemctl show --property=MainPID rancher-system-agent") == agent


def test_each_way_to_fail_ends_in_time_with_its_cause(node_site, site):
    rancher, file = site.rancher, {"name": "prod"}
    foreign, stuck, silent = node_site.boot("foreign", "stuck", "silent")
    connection = {"kubeConfig": "server: https://old.example.com\ntoken: its-own-credential"}
    foreign.run("mkdir -p /var/lib/rancher/agent")
    foreign.write("/var/lib/rancher/agent/rancher2_connection_info.json", json.dumps(connection))
    stuck.write("/usr/local/bin/curl", REFUSED_CURL, 0o755)
    rancher.faults.answer(502, "bad gateway", times=None, where=lambda request: request.path.endswith("-machine-plan"))
    with node_site.connected(rancher) as env:
        passed(site.call("cluster", cluster=own_file(), wait=False))
        limit = "{{ 3 if inventory_hostname == 'stuck' else 60 }}"
        run = run_role(
            node_site,
            env,
            node_site.inventory(),
            rancher_cluster=file,
            node_register_install_timeout=limit,
            rancher_timeout=10,
        )
    said = " ".join(run.output.split())
    assert run.count("failed") == 3
    assert "ERROR node/other-cluster at prod/foreign" in said
    assert "has Rancher's agent for old.example.com" in said
    assert "its-own-credential" not in said
    assert "ERROR node/agent-failed at prod/stuck Rancher's installer did not end within 3 s: curl: (7)" in said
    assert stuck.run("pgrep -f '^(sh -s|sleep 5)'", check=False).stdout == ""
    assert "ERROR node/join-timeout at prod/silent" in said
    assert "The agent's last errors: level=error msg=\"error while connecting to Kubernetes cluster: curl: (22)" in said
    assert silent.out("systemctl is-active rancher-system-agent") == "active"


def test_an_installer_from_a_server_that_cannot_prove_itself_is_not_run(node_site, site):
    (node,) = node_site.boot("a")
    node.write("/root/.curlrc", "insecure\n")
    with open(site.rancher.wrong_ca_path) as wrong, node_site.connected(site.rancher) as env:
        site.rancher.settings["cacerts"] = wrong.read().strip()
        passed(site.call("cluster", cluster=own_file(), wait=False))
        run = run_role(node_site, env, node_site.inventory(), rancher_cluster={"name": "prod"})
    assert "ERROR tls/installer-untrusted at prod/a" in run.output
    assert [request for request in site.rancher.requests if "install" in request.path] == []


def test_rke1_gives_docker_its_secrets_through_the_environment(node_site, site_211):
    (node,) = node_site.boot("a")
    node.write("/usr/local/bin/docker", RECORDING_DOCKER, 0o755)
    login = {node_site.registry.name: {"username": "pull", "password": "registry-Secret-1"}}
    file = own_file("rke1", registries={"auth": login})
    file["pools"][1]["taints"] = ["gpu=yes:NoExecute"]
    with node_site.connected(site_211.rancher) as env:
        passed(site_211.call("cluster", cluster=file, site=node_site.settings, wait=False))
        given = {"rancher_cluster": file, "rancher_site": node_site.settings, "node_register_install_timeout": 3}
        run = run_role(node_site, env, node_site.inventory(workers=[node]), "-vvv", **given)
    token, calls = token_of(site_211.rancher), node.read("/run/docker.arguments")
    (started,) = [shlex.split(line) for line in calls.splitlines() if line.startswith("run ")]
    agent = " ".join(started[started.index(f"{node_site.registry.name}/rancher/rancher-agent:v2.11.16") :])
    for part in (
        f"--server {plan.RANCHER_URL} --ca-checksum ",
        " --worker ",
        "--taints gpu=yes:NoExecute",
        f"--address {node.address}",
    ):
        assert part in agent
    assert {"--env=CATTLE_TOKEN", "--env=HTTPS_PROXY", "--net=host"} <= set(started)
    assert f"CATTLE_TOKEN={token}\n" in node.read("/run/docker.environment")
    assert list(json.loads(node.read("/run/docker.login"))["auths"]) == [node_site.registry.name]
    assert [secret for secret in (token, "registry-Secret-1", *PASSWORDS) if secret in calls + run.output] == []
    assert "Gave up waiting for the agent to call Rancher" in run.output
    assert "websocket: bad handshake" in run.output
