"""A cluster for hosts that register themselves. No host is needed: the installer's one request makes a machine."""

import contextlib
import uuid

import pytest
import requests

from plugins.module_utils._rancher.node_labels import identity_labels
from tests.contract.api import PATIENCE, RKE
from tests.contract.target import Cluster
from tests.support.hosts import own_file
from tests.support.site import PROXIED


@pytest.fixture
def custom(target, distribution):
    """Gives the cluster, and the parameters that make it."""
    cluster = Cluster(target, target.name(f"own-{distribution}"), distribution)
    file = own_file(distribution, name=cluster.name, **PROXIED)
    yield cluster, {"cluster": file, "wait": False, "timeout": PATIENCE, "poll_interval": target.api.pause}
    cluster.destroy()
    target.api.until(lambda: not target.objects("/v3/clusters", cluster.name))  # its twin goes a moment later
    assert target.leftovers(cluster.name) == []


def registration(target, cluster):
    target.api.until(lambda: target.api.listed(f"/v3/clusters?name={cluster.name}"))
    return target.run("registration_info", name=cluster.name, reveal=True, poll_interval=target.api.pause)


def test_a_custom_cluster_needs_no_credential_and_offers_a_command(target, custom, distribution):
    cluster, params = custom
    target.changes_once("cluster", **params)
    command = registration(target, cluster)["registration"]["node_command"]
    assert target.objects("/v3/cloudcredentials", cluster.name) == []
    if distribution == "rke1":
        assert cluster.stored()[RKE]
        assert "rancher-agent:" in command.partition(" --server ")[0].split()[-1]
    else:
        assert not cluster.stored()["spec"]["rkeConfig"].get("machinePools")
        assert "/system-agent-install.sh" in command
    assert target.run("cluster", **params)["writes"] == []


@pytest.mark.only("rke2")
def test_a_machine_keeps_what_its_host_sent_and_goes_when_named(target, custom):
    cluster, params = custom
    target.run("cluster", **params)
    labels = {"zone": "b", **identity_labels("w1", "work", "")}
    headers = {
        "Authorization": f"Bearer {registration(target, cluster)['registration']['token']}",
        "X-Cattle-Id": uuid.uuid4().hex,
        "X-Cattle-Role-Worker": "true",
        "X-Cattle-Labels": ",".join(f"{key}={value}" for key, value in labels.items()),
        "X-Cattle-Taints": "gpu=:NoSchedule",
    }
    # The answer waits for Cluster API's controllers, which a bare server may lack.
    with contextlib.suppress(requests.Timeout):
        requests.get(
            f"{target.api.url}/v3/connect/agent", headers=headers, verify=target.api.ca_path or True, timeout=20
        )

    params["cluster"]["pools"][1].update(labels={"zone": "b"}, taints=["gpu:NoSchedule"])
    params["inventory"] = {"groups": {"workers": ["w1"]}}
    target.api.until(lambda: target.run("cluster", check=True, **params)["own_nodes"]["members"])
    found = {finding["id"] for finding in target.run("cluster", stage="plan", **params)["findings"]}
    assert not found & {"rancher/new-nodes-only", "node/not-in-inventory"}
    removal = target.changes_once("cluster", **params, delete=[f"{cluster.name}/w1"])
    assert [step["effect"] for step in removal["plan"] if step["kind"] == "node"] == ["deletes 1"]
