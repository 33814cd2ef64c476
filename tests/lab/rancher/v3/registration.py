"""Cluster registration tokens, and the commands that carry them."""

import hashlib

from tests.lab.rancher.documents import dig, random_name
from tests.lab.rancher.v3.collection import ACTIVE, Collection

DOCKER = (
    "sudo docker run -d --privileged --restart=unless-stopped --net=host -v /etc/kubernetes:/etc/kubernetes "
    "-v /var/run:/var/run"
)


def add_default(world, cluster_id):
    fields = {"name": "default-token", "clusterId": cluster_id, "labels": {}, "annotations": {}, **ACTIVE}
    world.add_record(RegistrationTokens.type, f"{cluster_id}:default-token", None, fields)


class RegistrationTokens(Collection):
    type = "clusterRegistrationToken"
    filters = ("clusterId",)

    def create(self, data):
        return self.add_to_cluster("crt-", data | {"token": random_name(54)})

    def show(self, record):
        shown = {"token": ""} | super().show(record)
        ready = record.get("_filled") and self.world.setting("server-url")
        return shown | {name: text if ready else "" for name, text in self._commands(shown).items()}

    def _commands(self, record):
        world, token = self.world, record["token"]
        url = world.setting("server-url")
        cluster = world.records["cluster"].get(record.get("clusterId"), {})
        manifest = f"{url}/v3/import/{token}_{record.get('clusterId')}.yaml"
        ca = world.setting("cacerts")
        checksum = " --ca-checksum " + hashlib.sha256(f"{ca}\n".encode()).hexdigest() if ca else ""
        # Values are pasted between double quotes, with no escaping.
        variables = [f'{v["name"]}="{v["value"]}"' for v in cluster.get("agentEnvVars") or [] if v.get("value")]
        if "_provisioning" in cluster:
            env = " ".join(variables)
            tail = f"--server {url} --label 'cattle.io/os=linux' --token {token}{checksum}"
            node = f"{env} curl -fL {url}/system-agent-install.sh | sudo {env} sh -s - {tail}"
        else:
            env = "".join(' -e "' + variable.replace('="', "=", 1) for variable in variables)
            registries = dig(cluster, "rancherKubernetesEngineConfig", "privateRegistries", default=[])
            source = f"{registries[0]['url']}/" if registries else ""
            agent = f"{source}rancher/rancher-agent:{world.setting('server-version')}"
            node = f"{DOCKER}{env} {agent} --server {url} --token {token}{checksum}"
        return {
            "manifestUrl": manifest,
            "command": f"kubectl apply -f {manifest}",
            "insecureCommand": f"curl --insecure -sfL {manifest} | kubectl apply -f -",
            "nodeCommand": node,
            "insecureNodeCommand": node.replace("curl -fL", "curl --insecure -fL")
            if "_provisioning" in cluster
            else "",
        }
