"""The stand-in hands a node our settings as a real Rancher did during a year of changes."""

import json

import pytest

from tests.integration.cluster.test_node_settings import EDITS, SETTINGS, edited
from tests.lab.rancher import plans, standin
from tests.lab.rancher.releases import RELEASES
from tests.support.checkout import ROOT
from tests.support.site import Site, cluster_file

LOGIN = {"vcenter_host": "vcenter.example.com", "vcenter_username": "svc", "vcenter_password": "vcenter-Pa55word"}


def workers_plan(rancher):
    (plane,) = rancher.objects("rkecontrolplanes")
    machine = next(item for item in rancher.objects("machines") if plans.WORKER in item["metadata"]["labels"])
    plan = plans.render(rancher.world, plane, machine, "172.16.1.11", {})
    env = dict(entry.split("=", 1) for entry in plan["instructions"][0]["env"])
    return [file for file in plan["files"] if "drover" in file["path"]], env


@pytest.mark.parametrize("release", RELEASES)
def test_the_files_and_the_restarts_are_those_that_rancher_planned(release):
    real = json.loads((ROOT / f"tests/data/recordings/{RELEASES[release].version}/node-settings.json").read_text())
    assert {change["new_restart_stamp"] for change in real["changes"]} == {False}  # so Rancher drains no node
    with standin.start(release, pace="request") as rancher:
        site, file = Site(rancher, LOGIN), cluster_file(**SETTINGS)
        site.create(file)
        files, env = workers_plan(rancher)
        assert [{key: item[key] for key in item if key != "content"} for item in files] == real["files"]
        assert [name for name in env if "PROXY" in name.upper() or "DROVER" in name] == real["variables"]
        for key, value, *_ in (EDITS[0], EDITS[-1]):
            file = edited(file, key, value)
            site.create(file)
            (old_files, old_env), (files, env) = (files, env), workers_plan(rancher)
            changed = [item["path"] for item in files if item not in old_files]
            restamped = env["RESTART_STAMP"] != old_env["RESTART_STAMP"]
            assert {"changed_files": changed, "new_restart_stamp": restamped} in real["changes"]
