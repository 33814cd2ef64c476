"""The facts about Rancher's API that the client relies on, asked without the client.

With DROVER_CONTRACT_RECORD set to a folder, each test's exchanges are kept there, for the stand-in to be held to.
"""

import pytest

from tests.contract.api import CLUSTERS, CONFIGS, PLANES, RKE, SECRETS, condition

pytestmark = pytest.mark.usefixtures("recorded")
CREDENTIAL = "vmwarevspherecredentialConfig"
# Nothing here has a pool with nodes, so nobody dials it.
LOGIN = {"vcenter": "127.0.0.1", "vcenterPort": "8989", "username": "svc", "password": "not-a-secret"}


def config(name, **fields):
    head = {"apiVersion": "rke-machine-config.cattle.io/v1", "kind": "VmwarevsphereConfig"}
    return {**head, "metadata": {"name": name}, **fields}


def provisioned(target, name, **spec):
    version = target.api.listed("/v1-rke2-release/releases")[-1]["version"]
    target.api.log.pop()
    head = {"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": {"name": name}}
    return {**head, "spec": {"kubernetesVersion": version, "rkeConfig": {}, **spec}}


def test_v3_hides_passwords_drops_unknown_fields_and_allows_twins(target):
    api = target.api
    body = {"name": target.name("twin"), "colour": "red", CREDENTIAL: {**LOGIN, "username": " svc "}}
    first, second = (api.ok("POST", "/v3/cloudcredentials", body) for attempt in range(2))
    assert first["id"] != second["id"]
    stored = api.get(f"/v3/cloudcredentials/{first['id']}")
    assert stored[CREDENTIAL] == {"vcenter": "127.0.0.1", "vcenterPort": "8989", "username": "svc"}
    assert "colour" not in stored


def test_a_machine_config_gets_defaults_and_refuses_what_is_wrong(target):
    api, name = target.api, target.name("strict")
    status, answer = api.call("POST", f"{CONFIGS}?fieldValidation=Strict", config(name, cpus="4"))
    assert (status, 'unknown field "cpus"' in answer["message"]) == (400, True)
    assert api.call("POST", CONFIGS, config(name, cpuCount=4))[0] == 422
    stored = api.ok("POST", CONFIGS, config(name, cpus="4", cloudConfig="#cloud-config\n"))
    assert (stored["cpuCount"], stored["creationType"], stored["cloudConfig"]) == ("2", "legacy", "#cloud-config\n")
    assert api.call("POST", CONFIGS, config(name))[0] == 409
    stale = config(name, metadata={"name": name, "resourceVersion": "1"})
    assert api.call("PUT", f"{CONFIGS}/{name}", stale)[0] == 409


def test_a_controller_rewrites_a_new_cluster(target):
    api, name = target.api, target.name("rewritten")
    reference = {"kind": "VmwarevsphereConfig", "name": name}
    pool = {"name": "all", "etcdRole": True, "workerRole": False, "machineConfigRef": reference, "quantity": 1}
    rke_config = {"machinePools": [{**pool, "drainBeforeDeleteTimeout": "5m"}]}
    api.ok("POST", CLUSTERS, provisioned(target, name, rkeConfig=rke_config))
    stored = api.once(
        f"{CLUSTERS}/{name}", lambda found: "not found" in condition(found, "RKECluster").get("message", "")
    )
    (rewritten,) = stored["spec"]["rkeConfig"]["machinePools"]
    assert (rewritten["drainBeforeDeleteTimeout"], "workerRole" in rewritten) == ("5m0s", False)
    assert "cpuCount" in rewritten["dynamicSchemaSpec"]
    # A missing machine config shows in this condition alone.
    assert [condition(stored, "RKECluster")[key] for key in ("status", "reason")] == ["False", "Error"]
    assert f'{name}" not found' in condition(stored, "RKECluster")["message"]


def test_the_control_plane_gets_the_settings_and_a_snapshot_request(target):
    api, name = target.api, target.name("plane")
    settings = {"machineGlobalConfig": {"cni": "canal"}, "etcd": {"snapshotRetention": 3}}
    variables = [{"name": "NO_PROXY", "value": "localhost"}]
    api.ok("POST", CLUSTERS, provisioned(target, name, rkeConfig=settings, agentEnvVars=variables))
    api.once(f"{CLUSTERS}/{name}", lambda found: condition(found, "RKECluster").get("status") == "True")
    api.ok("PATCH", f"{CLUSTERS}/{name}", {"spec": {"rkeConfig": {"etcdSnapshotCreate": {"generation": 1}}}})
    plane = api.once(f"{PLANES}/{name}", lambda found: "etcdSnapshotCreate" in found["spec"])["spec"]
    assert {key: plane[key] for key in settings} == settings
    assert (plane["agentEnvVars"], plane["etcdSnapshotCreate"]) == (variables, {"generation": 1})


def test_the_webhook_refuses(target):
    api = target.api
    # Dry runs, as a server without its webhook would accept the name, and it is not one of ours.
    status, answer = api.call("POST", f"{CLUSTERS}?dryRun=All", provisioned(target, "c-abcde"))
    assert (status, "cluster name must be" in answer["message"]) == (422, True)
    spaced = provisioned(target, target.name("spaced"), agentEnvVars=[{"name": "NO_PROXY", "value": "a, b"}])
    assert api.call("POST", CLUSTERS, spaced)[0] == (201 if target.has_rke1 else 400)


def test_a_credential_in_use_cannot_be_deleted(target):
    api, name = target.api, target.name("in-use")
    credential = api.ok("POST", "/v3/cloudcredentials", {"name": name, CREDENTIAL: LOGIN})["id"]
    api.ok("POST", CLUSTERS, provisioned(target, name, cloudCredentialSecretName=credential))
    api.once(f"{CLUSTERS}/{name}", lambda found: condition(found, "RKECluster").get("status") == "True")
    assert api.call("DELETE", f"/v3/cloudcredentials/{credential}")[0] == 422


def test_what_a_standard_user_may_see(target, user):
    name = target.name("rights")
    assert (user.status(f"{CONFIGS}/{name}"), user.status(CONFIGS), user.status(CLUSTERS)) == (403, 403, 403)
    user.ok("POST", CONFIGS, config(name))
    user.once(f"{CONFIGS}/{name}")
    user.ok("POST", SECRETS, {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}})
    assert (user.status(f"{SECRETS}/{name}"), user.call("DELETE", f"{SECRETS}/{name}")[0]) == (403, 403)
    assert user.status("/apis/cluster.x-k8s.io") == 200
    # A kind of which they own nothing does not exist for them.
    assert user.call("GET", "/v1/cluster.x-k8s.io.machines/fleet-default") == (404, "")

    theirs = target.api.ok("POST", "/v3/cloudcredentials", {"name": name, CREDENTIAL: LOGIN})["id"]
    status, answer = user.call("POST", CLUSTERS, provisioned(target, name, cloudCredentialSecretName=theirs))
    # Not a refused token, though it has that status.
    assert (status, "admission webhook" in answer["message"]) == (401, True)


@pytest.mark.only("rke1")
def test_rke1_merges_updates_and_hides_passwords(target):
    api, name = target.api, target.name("merged")
    registry = {"url": "registry.example.com", "user": "pull", "password": "not-a-secret"}
    # Without keys, Rancher does not look for the bucket.
    backups = {"s3BackupConfig": {"bucketName": "snapshots", "endpoint": "127.0.0.1:8989"}}
    settings = {"addons": "# none", "privateRegistries": [registry], "services": {"etcd": {"backupConfig": backups}}}
    variables = [{"name": "NO_PROXY", "value": "localhost"}]
    created = api.ok("POST", "/v3/clusters", {"name": name, "agentEnvVars": variables, RKE: settings})
    assert "password" not in created[RKE]["privateRegistries"][0]
    assert api.call("POST", "/v3/clusters", {"name": name, RKE: {}})[1]["code"] == "NotUnique"
    tokens = f"/v3/clusterregistrationtokens?clusterId={created['id']}"
    api.until(lambda: any(token["name"] == "default-token" and token["nodeCommand"] for token in api.listed(tokens)))

    path = f"/v3/clusters/{created['id']}"
    api.once(path, lambda found: found.get("fleetWorkspaceName") and "waiting for" in found["transitioningMessage"])
    kept = api.ok("PUT", path, {"name": name, RKE: {"network": {"mtu": 1400}}})
    assert (len(kept["agentEnvVars"]), len(kept[RKE]["privateRegistries"])) == (1, 1)
    assert kept[RKE]["services"]["etcd"]["backupConfig"]["s3BackupConfig"]["bucketName"] == "snapshots"
    released = {"addons": "", "privateRegistries": [], "services": {"etcd": {"backupConfig": {"s3BackupConfig": None}}}}
    emptied = api.ok("PUT", path, {"name": name, "agentEnvVars": [], RKE: released})
    assert not emptied.get("agentEnvVars")
    assert emptied[RKE]["services"]["etcd"]["backupConfig"]["s3BackupConfig"] is None
    assert (len(emptied[RKE]["privateRegistries"]), emptied[RKE]["addons"]) == (1, "# none")
    whole = {"name": name, "fleetWorkspaceName": emptied["fleetWorkspaceName"], RKE: released}
    replaced = api.ok("PUT", f"{path}?_replace=true", whole)[RKE]
    assert not (replaced.get("privateRegistries") or replaced.get("addons"))


@pytest.mark.only("rke1")
def test_rke1_names_the_snapshot_that_it_starts(target):
    api = target.api
    cluster_id = api.ok("POST", "/v3/clusters", {"name": target.name("backup"), RKE: {}})["id"]
    api.until(lambda: api.listed(f"/v3/clusterregistrationtokens?clusterId={cluster_id}"))
    api.log.pop()
    started = api.ok("POST", f"/v3/clusters/{cluster_id}?action=backupEtcd", {})
    assert api.get(f"/v3/etcdbackups/{cluster_id}:{started['metadata']['name']}")["manual"]
