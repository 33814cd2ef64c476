"""Clusters as other tools make them, and what two clusters' objects say once the chance is taken out."""

import base64
import copy
import json

from plugins.module_utils._core.compare import differences
from tests.support.checkout import ROOT
from tests.support.site import passed

KUBE = "/apis/{}/namespaces/fleet-default/{}"
# Each as it was published, and as a real Rancher stored it for the real Terraform provider.
_FOLDERS = {"": "tests/data/real-clusters", "terraform/": "tests/data/recordings/v2.15.0/terraform"}
DEFINITIONS = {
    prefix + path.stem: json.loads(path.read_text())
    for prefix, folder in _FOLDERS.items()
    for path in sorted((ROOT / folder).glob("*.json"))
}
REGISTRY_PASSWORD = "registry-Pa55word"


def post(rancher, path, body):
    status, reply = rancher.call("POST", path, body)
    assert status == 201, reply
    rancher.settle()
    return reply


def build(rancher, definition, name="prod"):
    """With a release that this Rancher offers, and the credential and the Secrets that the definition names."""
    login = {"vcenter": "vcenter.example.com", "username": "tf", "password": "tf-Pa55word"}
    credential = post(rancher, "/v3/cloudcredentials", {"name": name, "vmwarevspherecredentialConfig": login})["id"]
    text = json.dumps(definition).replace("cattle-global-data:cc-example", credential).replace('"nc-', f'"nc-{name}-')
    definition = json.loads(text)
    spec, distribution = definition["spec"], "k3s" if "k3s" in definition["spec"]["kubernetesVersion"] else "rke2"
    spec["kubernetesVersion"] = rancher.call("GET", f"/v1-{distribution}-release/releases")[1]["data"][0]["version"]
    data = {"username": b"puller", "password": REGISTRY_PASSWORD.encode()}
    for config in (spec["rkeConfig"].get("registries") or {}).get("configs", {}).values():
        if (secret := config.get("authConfigSecretName")) and not rancher.get("secrets", secret):
            encoded = {key: base64.b64encode(value).decode() for key, value in data.items()}
            body = {"metadata": {"name": secret}, "type": "kubernetes.io/basic-auth", "data": encoded}
            post(rancher, "/api/v1/namespaces/fleet-default/secrets", body)
    for config in definition["machine_configs"]:
        post(rancher, KUBE.format(config["apiVersion"], "vmwarevsphereconfigs"), config)
    head = {"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster"}
    metadata = {**definition.get("metadata", {}), "name": name}
    post(rancher, KUBE.format(head["apiVersion"], "clusters"), {**head, "metadata": metadata, "spec": spec})


def exported(site, name="prod"):
    result = passed(site.call("cluster_info", name=name, as_file=True, reveal=True))
    return result["cluster_file"], "\n".join(result["notes"])


def override_values(file):
    """The path of each. A list of values counts as one, and an item's name as none."""

    def leaves(value, path):
        if isinstance(value, dict):
            return [leaf for key, item in value.items() for leaf in leaves(item, f"{path}.{key}")]
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            return [leaf for item in value for leaf in leaves({k: item[k] for k in item if k != "name"}, path)]
        return [path]

    of_pools = [leaf for pool in file["pools"] for leaf in leaves(pool.get("machine_overrides", {}), pool["name"])]
    return [*leaves(file.get("rancher_overrides", {}), ""), *of_pools]


def as_nodes_get_it(rancher, name):
    """Worked out as Rancher's planner does, and apart from the export's own reckoning."""
    spec = copy.deepcopy(rancher.get("clusters", name)["spec"])
    config, credential = spec["rkeConfig"], spec.pop("cloudCredentialSecretName", None)
    shared, entries = config.pop("machineGlobalConfig", None) or {}, config.pop("machineSelectorConfig", None) or []
    for pool in config.get("machinePools", ()):
        roles = {"etcd": "etcdRole", "control-plane": "controlPlaneRole", "worker": "workerRole"}
        labels = {f"rke.cattle.io/{role}-role": "true" for role, field in roles.items() if pool.get(field)}
        labels["rke.cattle.io/rke-machine-pool-name"] = pool["name"]
        arguments = dict(shared)
        for entry in entries:
            if ((entry.get("machineLabelSelector") or {}).get("matchLabels") or {}).items() <= labels.items():
                arguments |= entry.get("config") or {}
        pool["machineGlobalConfig"] = {
            key: value for key, value in arguments.items() if isinstance(value, (str, bool, list))
        }
        driver = rancher.get("vmwarevsphereconfigs", pool.pop("machineConfigRef")["name"])
        pool["driver"] = {key: value for key, value in driver.items() if key != "metadata"}
        pool.setdefault("cloudCredentialSecretName", credential)
    for registry in ((config.get("registries") or {}).get("configs") or {}).values():
        if secret := registry.pop("authConfigSecretName", None):
            registry["login"] = rancher.get("secrets", secret)["data"]
    return spec


def lacking_in(copy_, original):
    """By path, each value of the original that the copy lacks or has otherwise."""
    return {
        ".".join(path[1:] if path[0] == "rkeConfig" else path): old
        for path, old, new in differences(original, copy_)
        if old is not None
    }
