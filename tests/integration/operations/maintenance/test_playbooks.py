"""Waves, and the playbooks that maintain a fleet, as ansible-playbook runs them."""

import json
import re

import pytest

from tests.support.ansible import playbook
from tests.support.operations import NEW, OLD
from tests.support.site import PLACEMENT

LOGIN = {"VMWARE_HOST": "vcenter.example.com", "VMWARE_USER": "svc-rancher", "VMWARE_PASSWORD": "vcenter-Pa55word"}
SITE = {"vsphere": PLACEMENT, "pools": [{"name": "all", "roles": ["etcd", "controlplane", "worker"], "count": 1}]}


@pytest.fixture
def run(rancher, tmp_path):
    def run(name, waves, *arguments, program="ansible-playbook", hosts=None, **variables):
        """`waves` ends with the clusters that are in none."""
        groups = {f"rancher_wave_{9 + index}": {"hosts": dict.fromkeys(wave)} for index, wave in enumerate(waves[:-1])}
        shared = {
            "rancher_cluster": {"name": "{{ inventory_hostname }}"},
            "rancher_site": SITE | {"kubernetes_version": "{{ version }}"},
        }
        members = {host: {} for wave in reversed(waves) for host in wave} | (hosts or {})
        groups["rancher_clusters"] = {"hosts": members, "vars": shared | {"version": OLD}}
        (tmp_path / "hosts.json").write_text(json.dumps(groups))
        given = ("-i", "hosts.json", "-e", json.dumps({"rancher_poll_interval": 0.05, **variables}), *arguments)
        return playbook(f"drover.rancher.{name}", *given, env=rancher.env | LOGIN, cwd=tmp_path, program=program)

    return run


def written(rancher, mark):
    """The clusters that writes have named, in order."""
    texts = (request.path + request.raw.decode() for request in rancher.writes(mark))
    return list(dict.fromkeys(name for text in texts for name in re.findall(r"\bc\d\d\b", text)))


def test_a_canary_that_fails_leaves_the_other_29_unwritten(run, rancher):
    others = [f"c{number:02}" for number in range(1, 30)]
    rancher.fail_machines("Error creating machine: vm 'ubuntu-24.04' not found", name="c00")
    done = run("create", [["c00"], others[:4], others[4:]], rancher_wait=False)
    assert done.code == 2, done.output
    assert written(rancher, 0) == ["c00"]
    assert f"c00 failed, so the later waves were not touched: {', '.join(others)}\n" in done.output


def test_waves_go_in_order_and_each_playbook_finds_its_clusters(run, rancher, program, tmp_path):
    waves = [["c01"], ["c02"], ["c03"]]

    def all_earlier_are_ready(request):
        ready.append({item["metadata"]["name"] for item in rancher.objects("clusters") if item["status"].get("ready")})

    ready = []
    rancher.faults.before(all_earlier_are_ready, method="POST", path="/clusters", times=None)
    assert run("create", waves, program=program).changed == 3
    assert ready == [set(), {"c01"}, {"c01", "c02"}]

    hosts = {"c02": {"version": NEW}, "c03": {"version": "{{ nowhere }}"}}
    report = {"rancher_fail_on": "drift", "rancher_report_path": "fleet.json"}
    done = run("status", waves, program=program, hosts=hosts, **report)
    rows = {each["name"]: each for each in json.loads((tmp_path / "fleet.json").read_text())["clusters"]}
    assert [(rows[name]["state"], rows[name]["drift"]) for name in sorted(rows)] == [
        ("ready", word) for word in ("none", "drifted", "unknown")
    ]
    assert done.code == 2
    assert re.search(r"^c02 +ready .* 1/1 .* kubernetes_version$", done.output, re.MULTILINE), done.output

    mark = rancher.mark()
    rancher.fail_operation("rotateEncryptionKeys", "unable to rotate")
    done = run("rotate", waves, "--limit", "c02,c03", program=program, rancher_rotate="encryption_keys")
    assert "c02 failed, so the later waves were not touched: c03\n" in done.output, done.output
    assert written(rancher, mark) == ["c02"]


def test_snapshot_restore_and_replace_node(run, rancher):
    fleet = [["c01", "c02"]]
    assert run("create", fleet, rancher_site=SITE | {"pools": [SITE["pools"][0] | {"count": 3}]}).changed == 2
    assert run("snapshot", fleet).output.count("has the new snapshot") == 2
    mark, done = rancher.mark(), run("restore", fleet, rancher_snapshot="latest", rancher_confirm="c02")
    assert (done.count("failed"), written(rancher, mark)) == (1, ["c02"]), done.output
    assert "ERROR etcd/restore-needs-consent at c01" in done.output
    assert "The limit leaves out c02" in run("snapshot", fleet, "--limit", "c01", rancher_name="c02").output
    assert "Set rancher_node to" in run("replace_node", fleet, rancher_name="c01", rancher_node="").output
    node = rancher.objects("machines")[0]["metadata"]["name"]
    assert (
        f"{node} is gone from {node[:3]}" in run("replace_node", fleet, rancher_name=node[:3], rancher_node=node).output
    )
