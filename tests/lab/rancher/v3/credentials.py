"""Cloud credentials: a view of Secrets in cattle-global-data."""

import base64
import datetime

from tests.lab.rancher.documents import dig
from tests.lab.rancher.kube.kinds import CLUSTER, CREATOR, GLOBAL_DATA, SECRET
from tests.lab.rancher.kube.store import name_of, namespace_of, uid_of
from tests.lab.rancher.kube.webhook import pools
from tests.lab.rancher.messages import ApiError, forbidden, not_found
from tests.lab.rancher.v3 import builder
from tests.lab.rancher.v3.collection import BY_NORMAN, Collection, require_config
from tests.lab.rancher.v3.schemas import CREDENTIAL_CONFIGS

NAME = "field.cattle.io/name"
DESCRIPTION = "field.cattle.io/description"
VSPHERE = "vmwarevspherecredentialConfig"


def configs(secret):
    found = {}
    for key, value in secret.get("data", {}).items():
        config, _, field = key.partition("-")
        if config in CREDENTIAL_CONFIGS:
            found.setdefault(config, {})[field] = base64.b64decode(value).decode()
    return found


def _record(secret):
    metadata = secret["metadata"]
    annotations = dict(metadata.get("annotations", {}))
    created = datetime.datetime.strptime(metadata["creationTimestamp"], "%Y-%m-%dT%H:%M:%S%z")
    described = {"description": annotations.pop(DESCRIPTION)} if DESCRIPTION in annotations else {}
    return {
        **described,
        "id": f"{GLOBAL_DATA}:{name_of(secret)}",
        "name": annotations.pop(NAME, name_of(secret)),
        "creatorId": annotations.pop(CREATOR, None),
        "annotations": annotations,
        "labels": dict(metadata.get("labels", {})),
        "uuid": uid_of(secret),
        "created": metadata["creationTimestamp"],
        "createdTS": int(created.timestamp()) * 1000,
        **configs(secret),
    }


def _fill(secret, record):
    annotations = record.get("annotations", {}) | {NAME: record.get("name"), CREATOR: record["creatorId"]}
    annotations[DESCRIPTION] = record.get("description")
    secret["metadata"]["annotations"] = {key: value for key, value in annotations.items() if value is not None}
    secret["metadata"]["labels"] = record.get("labels", {}) | BY_NORMAN
    secret["data"] = {
        f"{config}-{field}": base64.b64encode(value.encode()).decode()
        for config in CREDENTIAL_CONFIGS
        for field, value in record.get(config, {}).items()
    }
    return secret


def _add(world, record):
    metadata = {"name": world.generated("cc-"), "generateName": "cc-", "namespace": GLOBAL_DATA}
    while world.store.get(SECRET, metadata["name"], GLOBAL_DATA):
        metadata["name"] = world.generated("cc-")
    return _record(world.store.add(SECRET, _fill({"metadata": metadata, "type": "Opaque"}, record)))


class Credentials(Collection):
    type = "cloudCredential"
    resource = "secrets"

    @classmethod
    def stored(cls, world):
        secrets = (s for s in world.store.all(SECRET) if namespace_of(s) == GLOBAL_DATA and configs(s))
        return {record["id"]: record for record in map(_record, secrets)}

    @classmethod
    def seed(cls, world, name):
        return _add(world, {"name": name, "creatorId": "user-other", VSPHERE: {"username": name}})["uuid"]

    def _secret(self, record_id):
        namespace, _, name = record_id.rpartition(":")
        return self.world.store.get(SECRET, name, namespace) if namespace == GLOBAL_DATA else None

    def find(self, record_id):
        secret, name = self._secret(record_id), record_id.rpartition(":")[2]
        if not self.world.may_use(self.user, secret and uid_of(secret)):
            raise forbidden(self.user, "get", self.resource, GLOBAL_DATA, name)
        if not secret:
            raise not_found(self.resource, name)
        return _record(secret)

    def create(self, data):
        require_config(data)
        return _add(self.world, data | {"creatorId": self.user.id})

    def update(self, record, data):
        require_config(data)
        builder.merge(record, data, self.type)
        with self.world.store.editing(self._secret(record["id"])) as secret:
            _fill(secret, record)
        return _record(secret)

    def delete(self, record):
        for cluster in self.world.store.all(CLUSTER):
            users = [dig(cluster, "spec", default={}), *([] if self.world.release.has_rke1 else pools(cluster))]
            if any(user.get("cloudCredentialSecretName") == record["id"] for user in users):
                message = f"Cloud credential is currently referenced by provisioning cluster {name_of(cluster)}"
                raise ApiError(422, "InvalidAction", message)
        for template in self.world.live("nodeTemplate", cloudCredentialId=record["id"]):
            message = f"Cloud credential is currently referenced by node template {template['id'].partition(':')[2]}"
            raise ApiError(405, "MethodNotAllow", message)
        self.world.store.remove(SECRET, self._secret(record["id"]))
