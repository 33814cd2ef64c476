"""What the /v3 types have in common. Each type overrides what it does differently."""

import time
from typing import NamedTuple

from tests.lab.rancher.documents import timestamp
from tests.lab.rancher.kube import validation
from tests.lab.rancher.messages import ApiError, already_exists, forbidden, not_found
from tests.lab.rancher.v3 import builder
from tests.lab.rancher.v3.schemas import DYNAMIC, SCHEMAS

ACTIVE = {"state": "active", "transitioning": "no", "transitioningMessage": ""}
BY_NORMAN = {"cattle.io/creator": "norman"}


class Call(NamedTuple):
    world: object
    request: object
    user: object
    token: dict


def mark_removed(world, record):
    if "removed" not in record:
        with world.editing(record):
            record.update(removed=timestamp(), removedTS=int(time.time()) * 1000)


class Collection:
    type = None
    methods = ("GET", "POST", "PUT", "DELETE")
    filters = ()
    finalizer = None  # the controller that must let go before a deleted object disappears
    rke1_only = False

    def __init__(self, call):
        self.call, self.world, self.user = call, call.world, call.user

    @classmethod
    def stored(cls, world):
        return world.records[cls.type]

    @classmethod
    def seed(cls, world, name):
        return world.add_record(cls.type, name, "user-other", {"name": name, **ACTIVE})["uuid"]

    @property
    def resource(self):
        return f"{self.type.lower()}s.management.cattle.io"

    @property
    def replacing(self):
        return self.call.request.query.get("_replace") == "true"

    def may_see(self, record):
        cluster = self.world.records["cluster"].get(record.get("clusterId"))
        return self.world.may_use(self.user, (cluster or record)["uuid"])

    def visible(self):
        return [record for record in self.stored(self.world).values() if self.may_see(record)]

    def find(self, record_id):
        record = self.stored(self.world).get(record_id)
        namespace, _, name = record_id.rpartition(":")
        if not self.user.admin and not (record and self.may_see(record)):
            raise forbidden(self.user, "get", self.resource, namespace, name)
        if not record:
            raise not_found(self.resource, name)
        return record

    def actions(self, record):
        """Name: a function of the record that gives the reply."""
        return {}

    def show(self, record):
        link = f"{self.call.request.origin}/v3/{self.type}s/{record['id']}"
        shown = builder.show(record, self.type) | {"type": self.type, "baseType": self.type}
        shown["links"] = dict.fromkeys(("self", "update", "remove"), link)
        if actions := self.actions(record):
            shown["actions"] = {name: f"{link}?action={name}" for name in actions}
        if "removed" in record:
            waiting = f"waiting on {record.get('_finalizer', self.finalizer)}"
            message = "; ".join(filter(None, [record["transitioningMessage"], waiting]))
            shown.update(state="removing", transitioningMessage=message)
            shown["transitioning"] = "error" if record["transitioning"] == "error" else "yes"
        return shown

    def show_new(self, record):
        return self.show(record)

    def read(self, creating):
        data = builder.read(self.call.request.document(), self.type, creating)
        if problems := list(validation.marks(data)):
            raise validation.invalid(self.resource, data.get("name", ""), problems)
        return data

    def add(self, record_id, data):
        if record_id in self.stored(self.world):
            raise already_exists(self.resource, record_id.rpartition(":")[2])
        marks = {"annotations": data.get("annotations", {}), "labels": data.get("labels", {}) | BY_NORMAN}
        return self.world.add_record(self.type, record_id, self.user.id, data | marks)

    def add_to_cluster(self, prefix, data):
        cluster = self.world.records["cluster"].get(data["clusterId"])
        if not self.world.may_use(self.user, cluster and cluster["uuid"]):
            raise forbidden(self.user, "create", self.resource, data["clusterId"])
        # A controller makes the cluster's namespace, so a request that comes too soon finds none.
        if not cluster or not (cluster.get("_has_namespace") or cluster["id"] == "local"):
            raise not_found("namespaces", data["clusterId"])
        name = data.get("name") or self.world.generated(prefix)
        return self.add(f"{cluster['id']}:{name}", data | ACTIVE | {"name": name, "namespaceId": None})

    def update(self, record, data):
        with self.world.editing(record):
            if self.replacing:
                for name, field in SCHEMAS[self.type].items():
                    kept = name in ("labels", "annotations") or "^" in field.marks or field.type in DYNAMIC
                    if not kept:
                        record.pop(name, None)
            builder.merge(record, data, self.type)
        return record

    def delete(self, record):
        """Gives the record while it lingers, else None."""
        if not self.finalizer or record["uuid"] in self.world.store.inert:
            return self.world.remove_record(self.type, record)
        mark_removed(self.world, record)
        return record

    def act(self):
        """An action on the whole collection."""
        raise invalid_action(self.call.request)


def invalid_action(request):
    return ApiError(422, "InvalidAction", f"Invalid action: {request.query['action']}")


def require_config(data):
    if not any(name.endswith("Config") for name in data):
        raise ApiError(422, "MissingRequired", "a Config field must be set")
