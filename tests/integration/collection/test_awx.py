"""examples/awx and examples/fleet: applied by the real awx.awx modules, and run through the real ansible-runner."""

import json
import os
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.lab.awx import api
from tests.lab.awx.jobs import Launcher, injected, passed_on, survey_defaults
from tests.support import environments
from tests.support.ansible import playbook
from tests.support.checkout import ROOT, ansible_environment

PROJECT = ROOT / "examples"
FLEET = PROJECT / "fleet" / "hosts.yml"
PROXY_PASSWORD, REGISTRY_PASSWORD = "p@ss {{ 7*7 }} $word", "Registry-Pa55word"


def exported(inventory):
    command = ["ansible-inventory", "-i", inventory, "--list", "--export"]
    done = subprocess.run(command, env=ansible_environment(), stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return json.loads(done.stdout)


def names(rancher):
    return sorted(
        cluster["metadata"]["name"] for cluster in rancher.objects("clusters") if "rkeConfig" in cluster["spec"]
    )


@pytest.fixture
def lab_site(proxy, registry):
    return {"proxy_url": proxy.url, "site_registry": registry.name, "site_ca_certs": [registry.ca]}


@pytest.fixture
def awx():
    with api.start() as (store, login):
        path = {"ANSIBLE_COLLECTIONS_PATH": os.fspath(environments.other_collections())}
        run = playbook(PROJECT / "awx" / "configure.yml", env=login | path)
        assert run.code == 0, run.output
        yield store


def steps_of(awx, workflow):
    nodes = awx.find("workflow_job_template_nodes", workflow_job_template=workflow["id"])
    assert not any(node.get("always_nodes") or node.get("failure_nodes") for node in nodes)
    (node,) = (node for node in nodes if not any(node["id"] in other.get("success_nodes", ()) for other in nodes))
    while node:
        yield awx.get(node["unified_job_template"])
        (node,) = map(awx.get, node["success_nodes"]) if node.get("success_nodes") else [None]


def test_from_a_blank_awx_through_preview_and_approval_to_a_rerun(awx, rancher, vcsim, lab_site, tmp_path):
    assert all((PROJECT / template["playbook"]).is_file() for template in awx.find("job_templates"))
    assert PROJECT / awx.named("inventory_sources", "Cluster files")["source_path"] == FLEET
    blank = injected(awx.named("credential_types", "Rancher API"), {"url": "u", "token": "t"}, tmp_path, tmp_path)
    assert (blank["RANCHER_CA_PATH"], blank["RANCHER_VALIDATE_CERTS"]) == ("", "true")

    workflow = awx.named("workflow_job_templates", "Rancher change")
    preview, approval, create = steps_of(awx, workflow)
    assert (preview["job_type"], approval["type"], create["job_type"]) == ("check", "workflow_approval_template", "run")
    inventory = exported(FLEET)
    inventory["all"]["vars"] = lab_site
    secrets = {
        "Rancher": {"url": rancher.url, "token": rancher.token, "ca": Path(rancher.ca_path).read_text()},
        "Rancher vCenter": {
            "host": f"{vcsim.host}:{vcsim.port}",
            "username": vcsim.username,
            "password": vcsim.password,
        },
        "Rancher node proxy": {"username": "svc", "password": PROXY_PASSWORD},
        "Rancher node registry": {"username": "pull", "password": REGISTRY_PASSWORD},
    }
    launcher, seen = Launcher(awx, PROJECT, inventory, secrets), []

    def launch(template, limit, slices=1, **variables):
        seen.extend(launcher.launch(template, {"rancher_poll_interval": 1, **variables}, limit, slices))
        return seen[-slices:]

    # All as text, blanks included.
    answers = survey_defaults(workflow) | {"rancher_skip": "dns, time", "rancher_wait": "", "rancher_timeout": ""}
    previews = launch(preview, "edge-1,edge-2,team-1", slices=2, **answers)
    assert all(job.successful for job in previews), previews[0].output
    assert rancher.writes() == []
    approved = passed_on(previews)
    assert {name for name in approved if "digest" in name} == {
        f"rancher_plan_digest_{name}" for name in ("edge_1", "edge_2", "team_1")
    }

    # While the approval waits, one file is edited and one cluster comes into reach.
    inventory["_meta"]["hostvars"]["edge-2"] = {"rancher_cluster": {"name": "edge-2", "distribution": "rke2"}}
    jobs = launch(create, "edge-1,edge-2,team-1,team-2", rancher_offline=True, **approved | answers)
    reports = {report["name"]: report for report in passed_on(jobs).values()}
    errors = {name: [f["id"] for f in r["findings"] if f["severity"] == "error"] for name, r in reports.items()}
    assert errors == {
        "edge-1": [],
        "team-1": [],
        "edge-2": ["rancher/plan-changed"],
        "team-2": ["rancher/not-previewed"],
    }
    assert [name for name, report in sorted(reports.items()) if not report["failed"]] == names(rancher)
    assert names(rancher) == ["edge-1", "team-1"]
    built = rancher.get("clusters", "team-1")
    assert reports["team-1"]["id"] == built["status"]["clusterName"]
    assert reports["team-1"]["plan"] == approved["rancher_report_team_1"]["plan"]
    assert f"svc:{quote(PROXY_PASSWORD, safe='')}@" in json.dumps(built["spec"]["agentEnvVars"])
    assert built["spec"]["rkeConfig"]["registries"]["configs"][lab_site["site_registry"]]["authConfigSecretName"]

    mark = rancher.mark()
    (rerun,) = launch(awx.named("job_templates", "Rancher create"), "team-1", rancher_offline=True)
    assert (rerun.successful, rerun.recap["changed"], rancher.writes(since=mark)) == (True, {}, []), rerun.output

    def answered(name, **answers):
        template = awx.named("job_templates", f"Rancher {name}")
        (job,) = launch(template, "team-1", **survey_defaults(template) | answers)
        assert job.successful, job.output
        return job

    assert "1 cluster" in answered("status").output
    snapshot = answered("snapshot").output.partition("has the new snapshot ")[2].split()[0].rstrip(".")
    answered("restore", rancher_snapshot=snapshot, rancher_confirm="team-1")
    answered("rotate", rancher_rotate="certificates")
    asked = rancher.get("clusters", "team-1")["spec"]["rkeConfig"]
    assert (asked["etcdSnapshotRestore"]["name"], asked["rotateCertificates"]["generation"]) == (snapshot, 1)
    assert answered("replace node", rancher_node="gone", rancher_confirm="team-1").recap["changed"] == {}

    (destroy,) = launch(awx.named("job_templates", "Rancher destroy"), "team-1", rancher_confirm="edge-1, team-1")
    assert (destroy.successful, names(rancher)) == (True, ["edge-1"]), destroy.output

    hidden = (rancher.token.partition(":")[2], vcsim.password, "p@ss", "p%40ss", REGISTRY_PASSWORD)
    assert [secret for secret in hidden for job in seen if secret in job.events] == []


def test_a_slice_without_a_cluster_has_nothing_to_do(tmp_path):
    (tmp_path / "hosts.yml").write_text("rancher_clusters:\n")
    plays = [{"import_playbook": str(PROJECT / "awx" / path.name)} for path in ROOT.glob("playbooks/*.yml")]
    (tmp_path / "all.yml").write_text(json.dumps(plays))
    run = playbook(tmp_path / "all.yml", "-i", tmp_path / "hosts.yml")
    assert (run.code, "TASK" in run.output) == (0, False), run.output
