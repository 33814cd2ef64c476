"""/v3 clusters: RKE1's and EKS's own, and the twin of each provisioning cluster."""

import base64
import re

from tests.lab.rancher import auth
from tests.lab.rancher.documents import dig, random_name
from tests.lab.rancher.messages import ApiError, Reply
from tests.lab.rancher.v3 import eks
from tests.lab.rancher.v3.collection import ACTIVE, Collection

RKE = "rancherKubernetesEngineConfig"
ETCD_ARGUMENTS = {"election-timeout": "5000", "heartbeat-interval": "500"}
HIDDEN_PASSWORDS = {
    "weavePasswordSecret": ("network", "weaveNetworkProvider"),
    "vsphereSecret": ("cloudProvider", "vsphereCloudProvider", "global"),
}
KUBECONFIG = """apiVersion: v1
kind: Config
clusters:
- name: "{name}"
  cluster:
    server: "{server}"
    certificate-authority-data: "{ca}"

users:
- name: "{name}"
  user:
    {login}


contexts:
- name: "{name}"
  context:
    user: "{name}"
    cluster: "{name}"

current-context: "{name}"
"""


def add_local(world):
    fields = {"name": "local", "internal": True, "driver": "imported", "labels": {}, "annotations": {}, **ACTIVE}
    world.store.inert.add(world.add_record("cluster", "local", None, fields)["uuid"])


def minor(version):
    found = re.match(r"v?1\.(\d+)", version or "")
    return int(found[1]) if found else 0


class Clusters(Collection):
    type = "cluster"
    filters = ("description", "driver", "internal")
    finalizer = "cluster-agent-controller-cleanup"

    def read(self, creating):
        data = super().read(creating)
        if not data.get("name"):
            raise ApiError(422, "MissingRequired", field_name="Cluster name")
        if not self.world.release.has_rke1:
            data.pop(RKE, None)
        return data

    def create(self, data):
        if eks.EKS in data:
            eks.validate(self, data[eks.EKS])
        self._check_name(data["name"])
        state = {"state": "initializing", "transitioning": "yes", "transitioningMessage": "", "conditions": None}
        if RKE in data:
            config = data[RKE]
            config["kubernetesVersion"] = self._version(config.get("kubernetesVersion"))
            etcd = config.setdefault("services", {}).setdefault("etcd", {})
            etcd["extraArgs"] = ETCD_ARGUMENTS | etcd.get("extraArgs", {})
            if not etcd.get("snapshot"):
                etcd.setdefault("backupConfig", {})
            self._complete(config, {})
            statuses = {"Pending": "True", "Provisioned": "Unknown", "Waiting": "Unknown"}
            state.update(state="provisioning", conditions=[{"type": k, "status": v} for k, v in statuses.items()])
        record = self.add(self.world.generated("c-"), data | state | {"internal": False, "nodeCount": 0})
        self._note_secrets(record)
        return record

    def update(self, record, data):
        if eks.EKS in data:
            eks.validate(self, data[eks.EKS], record.get(eks.EKS, {}))
        if data["name"] != record["name"]:
            self._check_name(data["name"])
        if "agentEnvVars" in data:
            data["agentEnvVars"] = data["agentEnvVars"] or []
        if RKE in data:
            config = data[RKE]
            if config.get("kubernetesVersion"):
                config["kubernetesVersion"] = self._version(config["kubernetesVersion"])
            # The request passes through a Go struct, which resets these two if they were left out.
            config.setdefault("sshAgentAuth", False)
            config.setdefault("ignoreDockerVersion", None)
            if dig(config, "services", "etcd", "backupConfig") is not None:
                config["services"]["etcd"]["backupConfig"].setdefault("s3BackupConfig", None)
            # And it omits what is empty, so only _replace removes the last registry, the add-ons or the provider.
            for holder, key in (
                (config, "privateRegistries"),
                (config, "addons"),
                (config.get("cloudProvider"), "name"),
            ):
                if holder and not holder.get(key):
                    holder.pop(key, None)
            self._complete(config, record.get(RKE, {}))
            if self.replacing:
                config.setdefault("services", {}).setdefault("etcd", {}).setdefault("extraArgs", dict(ETCD_ARGUMENTS))
            for path in HIDDEN_PASSWORDS.values():
                if dig(config, *path, "password") == "":
                    del dig(config, *path)["password"]
        super().update(record, data)
        self._note_secrets(record)
        return record

    def _check_name(self, name):
        if any(other["name"].lower() == name.lower() and "removed" not in other for other in self.visible()):
            raise ApiError(422, "NotUnique", field_name="Cluster name")

    def _version(self, wanted):
        if not wanted or "-rancher" in wanted:
            return wanted or self.world.setting("k8s-version")
        problem = f"Requested kubernetesVersion {wanted} is not"
        if not re.fullmatch(r"\d+\.\d+\.(\d+|x)", wanted):
            raise ApiError(422, "InvalidFormat", f"{problem} of valid semver [major.minor.patch] format")
        start = f"v{wanted[:-1]}" if wanted.endswith("x") else f"v{wanted}-"
        for version in self.world.setting("k8s-versions-current").split(","):
            if version.startswith(start):
                return version
        raise ApiError(500, "ServerError", f"{problem} supported currently")

    @staticmethod
    def _complete(config, old):
        if minor(config.get("kubernetesVersion") or old.get("kubernetesVersion")) >= 24:
            config["enableCriDockerd"] = True
        if "upgradeStrategy" in config:
            config["upgradeStrategy"].setdefault("nodeDrainInput", {})
        else:
            config["upgradeStrategy"] = dict(old.get("upgradeStrategy", {}))

    @staticmethod
    def _note_secrets(record):
        holders = {name: [dig(record, RKE, *path)] for name, path in HIDDEN_PASSWORDS.items()}
        vcenters = dig(record, RKE, "cloudProvider", "vsphereCloudProvider", "virtualCenter", default={})
        holders["virtualCenterSecret"] = vcenters.values()
        holders["privateRegistrySecret"] = dig(record, RKE, "privateRegistries", default=[])
        for name, candidates in holders.items():
            if any(dig(holder, "password") for holder in candidates):
                secrets = record.setdefault("clusterSecrets", {"type": "/v3/schemas/clusterSecrets"})
                secrets.setdefault(name, "cluster-secret-" + random_name())

    def delete(self, record):
        if record["id"] == "local":
            raise ApiError(400, "BadRequest", "cannot delete the local cluster")
        return super().delete(record)

    def actions(self, record):
        return {"generateKubeconfig": self._kubeconfig} | ({"backupEtcd": self._back_up} if RKE in record else {})

    def _kubeconfig(self, record):
        world, user = self.world, self.user
        login = "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: rancher, args: [token]}"
        if world.setting("kubeconfig-generate-token") == "true":
            ttl = int(world.setting("kubeconfig-default-token-ttl-minutes")) * auth.MINUTE
            scope = record["id"] if dig(record, "localClusterAuthEndpoint", "enabled") else None
            token = auth.mint(world, user, ttl, f"kubeconfig-{user.id}", "kubeconfig", "Kubeconfig token", scope)
            login = f'token: "{auth.bearer(token)}"'
        config = KUBECONFIG.format(
            name=record["name"],
            server=f"{world.setting('server-url') or self.call.request.origin}/k8s/clusters/{record['id']}",
            ca=base64.b64encode(world.setting("cacerts").encode()).decode(),
            login=login,
        )
        return Reply(
            200, {"type": "generateKubeConfigOutput", "baseType": "generateKubeConfigOutput", "config": config}
        )

    def _back_up(self, record):
        backups = EtcdBackups(self.call)
        backup = backups.add_to_cluster(f"{record['id']}-ml-", {"clusterId": record["id"], "manual": True})
        backup.update(state="activating", transitioning="yes")
        # The reply is the Kubernetes object, not its /v3 form.
        identity = {"kind": "EtcdBackup", "apiVersion": "management.cattle.io/v3"}
        metadata = {"name": backup["name"], "namespace": record["id"], "uid": backup["uuid"]}
        return Reply(200, identity | {"metadata": metadata, "spec": {"clusterId": record["id"], "manual": True}})


class EtcdBackups(Collection):
    type = "etcdBackup"
    methods = ("GET", "DELETE")
    filters = ("clusterId", "manual")
    rke1_only = True
