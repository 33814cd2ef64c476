"""What the stand-in does after it has answered."""

import pytest

from tests.integration.lab.builders import (
    CLUSTERS,
    CONFIGS,
    change,
    cluster_body,
    config_body,
    ok,
    pool,
    rke1,
    rke2,
    status,
)
from tests.lab.rancher.kube.kinds import BY_PLURAL


def machines(rancher):
    return [machine["metadata"]["name"] for machine in rancher.objects("machines")]


def events(rancher, since=0):
    return [event for event, name in rancher.history[since:]]


@pytest.fixture
def active(rancher):
    rke2(rancher, pools=[pool(quantity=3)])
    assert rancher.settle()
    return rancher


def test_a_cluster_becomes_active_and_its_spec_is_rewritten(each_rancher):
    rancher = each_rancher
    made = rke2(rancher, pools=[pool(paused=False, drainBeforeDeleteTimeout="5m"), pool("spare", quantity=0)])
    assert "status" not in made
    assert rancher.settle()
    cluster = rancher.get("clusters", "prod")
    first, second = cluster["spec"]["rkeConfig"]["machinePools"]
    assert ("paused" in first, first["drainBeforeDeleteTimeout"], second["quantity"]) == (False, "5m0s", 0)
    assert "cloudConfig" in first["dynamicSchemaSpec"]
    assert cluster["spec"]["rkeConfig"]["upgradeStrategy"]["workerDrainOptions"]["enabled"] is False
    assert ok(rancher, "GET", f"/v3/clusters/{cluster['status']['clusterName']}")["state"] == "active"
    (token,) = ok(rancher, "GET", f"/v3/clusterregistrationtokens?clusterId={cluster['status']['clusterName']}")["data"]
    assert f"--token {token['token']} --ca-checksum" in token["nodeCommand"]


def test_old_conditions_linger_after_a_write_and_ready_never_goes_back(active):
    before = machines(active)
    ok(active, "PATCH", f"{CLUSTERS}/prod", {"spec": {"kubernetesVersion": "v1.35.1+rke2r1"}})
    seen = []
    while active.step():
        cluster = active.get("clusters", "prod")
        assert cluster["status"]["ready"]
        assert cluster["status"]["observedGeneration"] == cluster["metadata"]["generation"]
        seen.append(status(active, "Updated")["status"])
    assert (seen[0], "Unknown" in seen, seen[-1]) == ("True", True, "True")
    assert machines(active) == before
    assert {m["status"]["nodeInfo"]["kubeletVersion"] for m in active.objects("machines")} == {"v1.35.1+rke2r1"}


def test_editing_a_config_rolls_its_pool_one_machine_at_a_time(active):
    before = machines(active)
    ok(active, "PATCH", f"{CONFIGS}/nc", {"cloudConfig": "#cloud-config\n"})
    assert active.settle()
    assert events(active, 3) == ["created", "removed"] * 3
    assert not set(before) & set(machines(active))


def test_the_same_content_under_another_name_and_new_labels_replace_nothing(active):
    before = machines(active)
    ok(active, "POST", CONFIGS, config_body("copy", tag=[]))
    change(active, machinePools=[pool(config="copy", quantity=3, labels={"zone": "a"})])
    assert active.settle()
    assert machines(active) == before
    assert {machine["metadata"]["labels"]["zone"] for machine in active.objects("machines")} == {"a"}


def test_scaling_down_takes_the_oldest(active):
    before = machines(active)
    change(active, machinePools=[pool(quantity=1)])
    assert active.settle()
    assert machines(active) == before[2:]


def test_renaming_the_etcd_pool_loses_the_cluster(active):
    change(active, machinePools=[pool("renamed", quantity=3)])
    active.settle()
    assert "Restoration from etcd snapshot is required" in status(active, "Updated")["message"]


def test_a_config_cannot_be_shared(active):
    ok(active, "POST", CLUSTERS, cluster_body("second"))
    active.settle()
    (problem,) = (c for c in active.get("clusters", "second")["status"]["conditions"] if c["status"] == "False")
    assert "already owned by cluster prod" in problem["message"]


def test_nothing_proceeds_without_a_worker(rancher):
    rke2(rancher, pools=[pool(workerRole=False)])
    assert rancher.settle()
    assert "at least one control plane, etcd, and worker" in status(rancher, "Ready")["message"]


def test_a_failed_machine_is_made_again_for_ever(each_rancher):
    rancher, failed = each_rancher, set()
    rancher.fail_machines("no space left")
    rke2(rancher)
    for _ in range(3):
        assert not rancher.settle()
        (infra,) = rancher.objects("vmwarevspheremachines")
        assert infra["status"]["failureMessage"] == "no space left"
        assert ("failureMessage" in rancher.objects("machines")[0]["status"]) == (rancher.release.capi == "v1beta1")
        failed.add(infra["metadata"]["name"])
    assert len(failed) == 3
    rancher.heal_machines()
    assert rancher.settle()
    assert status(rancher, "Ready")["status"] == "True"


def test_a_roll_that_stalls_keeps_the_old_machines(active):
    active.stall_machines("waiting for probes: calico")
    ok(active, "PATCH", f"{CONFIGS}/nc", {"cpuCount": "8"})
    assert active.settle()
    assert events(active, 3) == ["created"]
    assert status(active, "Updated")["message"].endswith("waiting for probes: calico")


def test_each_generation_takes_one_snapshot_of_each_member(active):
    for generation, total in ((1, 3), (1, 3), (2, 6)):
        change(active, etcdSnapshotCreate={"generation": generation})
        assert active.settle()
        assert len(active.objects("etcdsnapshots")) == total
    assert active.get("rkecontrolplanes", "prod")["status"]["etcdSnapshotCreatePhase"] == "Finished"


@pytest.mark.parametrize("through_v3", [False, True])
def test_deletion_takes_time_and_leaves_only_the_credential(active, through_v3):
    twin = f"/v3/clusters/{active.get('v3/clusters', 'prod')['id']}"
    ok(active, "DELETE", twin if through_v3 else f"{CLUSTERS}/prod")
    active.step_until(lambda: status(active, "Removed"))
    assert active.settle()
    assert {kind for kind in BY_PLURAL if active.objects(kind)} == {"secrets"}
    assert (active.call("GET", twin)[0], active.guests) == (404, {})


def test_rke1_becomes_active_scales_and_backs_up(rancher_211):
    rancher = rancher_211
    made = rke1(rancher, quantity=2)
    cluster = f"/v3/clusters/{made['clusterId']}"
    assert rancher.settle()
    assert ok(rancher, "GET", cluster)["state"] == "active"
    ok(rancher, "PUT", f"/v3/nodetemplates/{made['nodeTemplateId']}", {"vmwarevsphereConfig": {"cfgparam": ["a=b"]}})
    ok(rancher, "PUT", f"/v3/nodepools/{made['id']}", {"quantity": 3})
    ok(rancher, "POST", f"{cluster}?action=backupEtcd")
    rancher.step_until(lambda: ok(rancher, "GET", cluster)["state"] == "updating")
    assert rancher.settle()
    assert {name: guest.extra_config for name, guest in rancher.guests.items()} == {
        "old-1": {},
        "old-2": {},
        "old-3": {"a": "b"},
    }
    assert {found["state"] for kind in ("nodes", "etcdbackups") for found in rancher.objects(f"v3/{kind}")} == {
        "active"
    }


def test_rke_refuses_weave_from_1_30(rancher_211):
    rke1(rancher_211, network={"plugin": "weave"})
    rancher_211.settle()
    cluster = rancher_211.get("v3/clusters", "old")
    assert (cluster["transitioning"], "weave" in cluster["transitioningMessage"]) == ("error", True)


def test_a_new_cluster_has_no_namespace_for_a_moment(rancher_211):
    rancher_211.pace = "manual"
    body = {"clusterId": ok(rancher_211, "POST", "/v3/clusters", {"name": "new"})["id"]}
    assert "namespaces" in rancher_211.call("POST", "/v3/clusterregistrationtokens", body)[1]["message"]
    rancher_211.settle()
    assert rancher_211.call("POST", "/v3/clusterregistrationtokens", body)[0] == 201


def test_the_twin_is_active_before_anything_exists(rancher):
    rke2(rancher)
    twin = rancher.step_until(lambda: rancher.get("v3/clusters", "prod"))
    assert (twin["state"], machines(rancher)) == ("active", [])
