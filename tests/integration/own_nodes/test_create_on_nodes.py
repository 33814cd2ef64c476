"""The playbook `create`, over SSH, on nodes with real systemd whose only way out is Squid."""

import json
import re
from urllib.parse import quote

import pytest

from tests.lab.nodes import plan, watch
from tests.lab.nodes.__main__ import furnish
from tests.support import molecule
from tests.support.site import PLACEMENT

ALL_ROLES = ["etcd", "controlplane", "worker"]


def create(site, env, folder, cluster, inventory=None):
    variables = {"rancher_cluster": cluster, "rancher_site": site.settings, "rancher_probe_timeout": 2}
    path = folder / "cluster.json"
    path.write_text(json.dumps(variables))
    hosts = ("-i", inventory) if inventory else ()
    return site.playbook("drover.rancher.create", *hosts, "-e", f"@{path}", env=env, probes=True)


def secrets(rancher):
    tokens = [item["token"] for item in rancher.objects("v3/clusterregistrationtokens")]
    assert tokens
    passwords = [plan.PROXY_PASSWORD, quote(plan.PROXY_PASSWORD, safe=""), "qu0ted"]  # the last, however it is escaped
    return [*tokens, rancher.token.partition(":")[2], *passwords]


def leaks(lines, secrets):
    return [line for line in lines if any(secret in line for secret in secrets)]


def test_three_hosts_become_a_cluster_and_no_secret_shows(node_site, rancher, tmp_path):
    variables = furnish(node_site)
    # The call that carries the token lasts long enough for the sampler to see it for sure.
    rancher.faults.stall(0.5, path="/v3/connect/agent", times=None)
    with node_site.connected(rancher) as logins, watch.command_lines(node_site) as seen:
        printed = molecule.run("own_nodes", tmp_path, logins | variables, node_site.command())

    assert any(line.startswith("curl") and "/v3/connect/agent" in line for line in seen)
    assert any("ansible-playbook" in line for line in seen)
    assert leaks(seen, secrets(rancher)) == []
    assert leaks(printed.splitlines(), secrets(rancher)) == []
    for node in node_site.nodes.values():
        assert leaks(node.out("journalctl -o cat").splitlines(), secrets(rancher)) == []
        assert re.search(rf" {node.address} TCP_\w+/200 .* GET {plan.APT_URL}", node_site.proxy_log.read_text())

    machines = rancher.objects("machines")
    assert sorted(machine["status"]["nodeRef"]["name"] for machine in machines) == ["cp-1", "work-1", "work-2"]
    assert len([request for request in rancher.requests if request.path == "/v3/connect/agent"]) == 3
    assert "rancher.lab.test" not in node_site.proxy_log.read_text()


def drop_vxlan(site):
    site.boot("one", "two")[1].drop("udp", 8472)


def drop_weave(site):
    for node in site.boot("one", "two"):
        node.drop("tcp", 6783)
        node.drop("udp", 6783, 6784)


def narrow_one_link(site):
    one, _, three = site.boot("one", "two", "three")
    three.limit_mtu(1400, source=one)


OLD_KUBERNETES = "v1.28.15-rancher1-1"
WEAVE = {"distribution": "rke1", "network": {"cni": "weave"}}
FAULTS = [
    (drop_vxlan, {}, "firewall/port-blocked", ["to two (172.16.1.12) on UDP 8472", "VXLAN"]),
    (drop_weave, WEAVE, "firewall/port-blocked", ["TCP 6783", "UDP 6783", "6784", "Weave"]),
    (narrow_one_link, {}, "cni/path-mtu", ["one (172.16.1.11)", "three (172.16.1.13)", "1400"]),
]


@pytest.mark.parametrize(("fault", "settings", "finding", "words"), FAULTS, ids=[row[0].__name__ for row in FAULTS])
def test_a_broken_network_stops_the_run_before_registration(
    node_site, rancher_211, tmp_path, fault, settings, finding, words
):
    fault(node_site)
    if settings is WEAVE:  # it ends with Kubernetes 1.29, which only an older Rancher offers
        rancher_211.settings.update({"k8s-version": OLD_KUBERNETES, "k8s-versions-current": OLD_KUBERNETES})
    cluster = {"name": "prod", "pools": [{"name": "all", "roles": ALL_ROLES, "group": "nodes"}], **settings}
    with node_site.connected(rancher_211) as env:
        run = create(node_site, env, tmp_path, cluster, node_site.inventory())

    assert run.code != 0, run.output
    errors = re.findall(r"^ERROR (\S+).*\n(.*)", run.output, re.MULTILINE)
    assert {name for name, _ in errors} == {finding}, run.output
    assert [word for word in words if not any(word in message for _, message in errors)] == [], run.output
    assert [request.path for request in rancher_211.writes() if "dryRun" not in request.query] == []
    for node in node_site.nodes.values():
        assert node.out("ls /etc/rancher/agent; pgrep -l drover-listener; true") == ""


def test_a_template_becomes_a_node_at_its_static_address(node_site, vcsim, hypervisor, rancher, tmp_path):
    pool = {"name": "all", "roles": ALL_ROLES, "vms": [{"name": "db-1", "address": "172.16.2.11/21"}]}
    cluster = {"name": "prod", "vsphere": PLACEMENT, "pools": [pool]}
    with node_site.connected(rancher, vcsim) as env, watch.command_lines(node_site) as seen:
        run = create(node_site, env, tmp_path, cluster)
        assert run.changed
        node = hypervisor.node("db-1")
        assert (node.address, node.out("hostname")) == ("172.16.2.11", "db-1")
        assert node.out("ip route show default").startswith(f"default via {plan.GATEWAY} ")
        assert node.out("cloud-init status; systemctl is-active rancher-system-agent") == "status: done\nactive"
        assert node.run(["bash", "-lc", f"curl -sS https://{node_site.registry.name}/v2/"]).stdout == "{}"
        assert vcsim.extra_config("db-1")["guestinfo.userdata"] == "---"
        assert [machine["status"]["nodeRef"]["name"] for machine in rancher.objects("machines")] == ["db-1"]

        node.reboot()
        again = create(node_site, env, tmp_path, cluster)
        assert again.changed == 0, again.output
    assert hypervisor.boots == ["db-1"]
    assert leaks([*seen, *run.output.splitlines()], [*secrets(rancher), vcsim.password]) == []
