"""The mistakes of the forum reports that started this project, written as cluster files."""

import pytest
import yaml

from plugins.module_utils._cloud_config.render.cloud_config import render
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._spec.parse import parse
from tests.support.checkout import ROOT
from tests.support.site import cluster_file, ids
from tests.unit.spec.files import KEY, cluster_payload

STOPPED = {
    "1-server-no-proxy": "proxy/server-misses-nodes",
    "2-own-docker-user": "rancher/docker-user",
    "3-dashed-key": "cloud-config/misspelt-key",
    "5-weave-under-options": "cni/weave-misplaced",
}


def report(name):
    return yaml.safe_load((ROOT / f"tests/data/founding/{name}.yml").read_text())["rancher_cluster"]


@pytest.mark.parametrize("name", STOPPED)
def test_create_stops_before_any_write(site_211, name):
    assert set(site_211.refused(report(name), defer_hosted=True)) == {STOPPED[name]}


def test_report_1_goes_ahead_once_mended_or_skipped(site_211):
    file = report("1-server-no-proxy")
    assert site_211.create(file, skip=["proxy/server-misses-nodes"], check=True)["plan"]
    file["rancher"]["server_no_proxy"] += ",172.16.0.0/21"
    result = site_211.create(file, check=True)
    assert ids(result) + ids(result, "warning") == []


def test_report_2_cannot_lose_its_header():
    text = render(parse(report("2-no-header")), Endpoints(), login=True)
    assert text.startswith("#cloud-config\n")
    assert yaml.safe_load(text)["ssh_authorized_keys"] == [KEY]


def test_report_5_cannot_be_nested_wrongly_with_the_files_own_keys():
    network = {"cni": "weave", "encryption": True, "weave_password": "long-and-random"}
    payload = cluster_payload(parse({**report("5-weave-under-options"), "rancher_overrides": None, "network": network}))
    expected = {"plugin": "weave", "weaveNetworkProvider": {"password": "long-and-random"}}
    assert payload["rancherKubernetesEngineConfig"]["network"] == expected


def test_create_judges_the_file_again_with_vcenters_address(site):
    file = cluster_file(rancher={"server_no_proxy": "10.0.0.0/8,.svc,.cluster.local"})
    assert ids(site.create(file, check=True), "warning") == ["proxy/server-misses-vcenter"]
