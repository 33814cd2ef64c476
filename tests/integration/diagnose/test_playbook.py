"""The playbook `diagnose` on live clusters, as its users see it."""

import json

from tests.support.ansible import playbook
from tests.support.site import cluster_file
from tests.support.stuck import build
from tests.support.vcenter_front import Front, serving

DIAGNOSE = "drover.rancher.diagnose"


def test_a_name_alone_gives_a_readable_list_and_a_bundle_on_the_oldest_ansible(site, tmp_path, oldest):
    site.rancher.fail_machines("Error with pre-create check: \"folder '{{ 6 * 7 }}' not found\"")
    build(site)
    options = {"program": oldest, "cwd": tmp_path}
    stats = {"ANSIBLE_SHOW_CUSTOM_STATS": "true"}
    given = json.dumps({"rancher_name": "prod", "rancher_bundle_path": "prod.json", "rancher_log": None})
    live = playbook(DIAGNOSE, "-vvv", "-e", given, env=site.rancher.env | stats, **options)
    again = playbook(DIAGNOSE, "-e", "rancher_bundle=prod.json", env=stats, **options)
    assert (live.changed, again.changed) == (1, 0)
    assert site.rancher.token.partition(":")[2] not in live.output
    for run in (live, again):
        assert "\nERROR vsphere/not-found at prod-cp-" in run.output
        assert "folder '{{ 6 * 7 }}' not found.\n  Fix: " in run.output
        assert "\n  Confirm: govc " in run.output
        passed_on = run.output.partition("CUSTOM STATS")[2]
        assert all(text in passed_on for text in ("rancher_findings", "rancher_report_prod", "folder '{{ 6 * 7 }}'"))


def test_each_cluster_of_a_fleet_is_diagnosed_and_a_wrong_password_is_tried_once(site, vcsim, tmp_path):
    pools = [{"name": "all", "roles": ["etcd", "controlplane", "worker"], "count": 1}]
    for name in ("prod", "test"):
        build(site, cluster_file(name=name, pools=pools))
    hosts = {"absent": {}, "a": {"rancher_cluster": cluster_file(pools=pools)}, "test": {}}
    (tmp_path / "fleet.json").write_text(json.dumps({"rancher_clusters": {"hosts": hosts}}))
    with serving(Front(vcsim)) as front:
        login = vcsim.env | {"VMWARE_PORT": str(front.server_address[1]), "VMWARE_PASSWORD": "not-the-Password"}
        env = site.rancher.env | login | {"ANSIBLE_SHOW_CUSTOM_STATS": "true"}
        run = playbook(DIAGNOSE, "-i", "fleet.json", "-e", "rancher_bundle_path=out", env=env, cwd=tmp_path)
    assert (run.count("failed"), len(front.requests("Login"))) == (1, 1), run.output
    assert "This token sees no cluster named absent" in run.output
    assert all(f"{name} has 1 of 1 nodes ready." in run.output for name in ("prod", "test"))
    assert sorted(path.name for path in (tmp_path / "out").glob("*.json")) == [
        "prod-diagnosis.json",
        "test-diagnosis.json",
    ]
    passed_on = json.loads(run.output.partition("RUN: ")[2])
    assert {name: report["failed"] for name, report in passed_on.items()} == {
        "rancher_report_absent": True,
        "rancher_report_prod": False,
        "rancher_report_test": False,
    }
