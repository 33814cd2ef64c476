"""Builds clusters in the stand-in through its API, with no help from the collection."""

from tests.lab.rancher.documents import condition

CLUSTERS = "/apis/provisioning.cattle.io/v1/namespaces/fleet-default/clusters"
CONFIGS = "/apis/rke-machine-config.cattle.io/v1/namespaces/fleet-default/vmwarevsphereconfigs"
ALL_ROLES = {"etcdRole": True, "controlPlaneRole": True, "workerRole": True}
PLACE = {
    "creationType": "template",
    "cloneFrom": "ubuntu-24.04",
    "datacenter": "/DC0",
    "datastore": "LocalDS_0",
    "pool": "/DC0/host/DC0_C0/Resources",
    "folder": "/DC0/vm/kubernetes",
}


def ok(rancher, method, target, body=None, token=None):
    status, reply = rancher.call(method, target, body, token)
    assert status < 300, reply
    return reply


def credential(rancher, vcsim=None, token=None, **changes):
    login = {"vcenter": "vcenter.invalid", "username": "u", "password": "p"}
    if vcsim:
        login = {"vcenter": vcsim.host, "vcenterPort": vcsim.port, "username": vcsim.username}
        login["password"] = vcsim.password
    body = {"name": "vc", "vmwarevspherecredentialConfig": login | changes}
    return ok(rancher, "POST", "/v3/cloudcredentials", body, token)["id"]


def config_body(name, **fields):
    identity = {"apiVersion": "rke-machine-config.cattle.io/v1", "kind": "VmwarevsphereConfig"}
    return {**identity, "metadata": {"name": name}, **PLACE, **fields}


def pool(name="all", config="nc", **fields):
    return {"name": name, "machineConfigRef": {"kind": "VmwarevsphereConfig", "name": config}, **ALL_ROLES, **fields}


def cluster_body(name="prod", pools=None, **spec):
    spec = {"kubernetesVersion": "v1.34.2+rke2r1", "rkeConfig": {"machinePools": pools or [pool()]}, **spec}
    return {"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "metadata": {"name": name}, "spec": spec}


def rke2(rancher, credential_id=None, pools=None, token=None, **config):
    rancher.pace = "manual"
    credential_id = credential_id or credential(rancher, token=token)
    ok(rancher, "POST", CONFIGS, config_body("nc", **config), token)
    return ok(rancher, "POST", CLUSTERS, cluster_body(pools=pools, cloudCredentialSecretName=credential_id), token)


def change(rancher, **rke_config):
    return ok(rancher, "PATCH", f"{CLUSTERS}/prod", {"spec": {"rkeConfig": rke_config}})


def status(rancher, kind):
    return condition(rancher.get("clusters", "prod").get("status", {}), kind)


def rke1(rancher, credential_id=None, quantity=1, network=None, **config):
    """Gives the pool."""
    rancher.pace = "manual"
    template = {"cloudCredentialId": credential_id or credential(rancher), "vmwarevsphereConfig": PLACE | config}
    cluster = {"name": "old", "rancherKubernetesEngineConfig": {"network": network}}
    body = {
        "nodeTemplateId": ok(rancher, "POST", "/v3/nodetemplates", template)["id"],
        "clusterId": ok(rancher, "POST", "/v3/clusters", cluster)["id"],
        "hostnamePrefix": "old-",
        "quantity": quantity,
    }
    rancher.settle()
    return ok(rancher, "POST", "/v3/nodepools", body | dict.fromkeys(("etcd", "controlPlane", "worker"), True))
