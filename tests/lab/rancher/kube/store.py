"""Kubernetes' storage: revisions, generations and finalizers. apiVersion and kind are added on the way out."""

import collections
import contextlib
import uuid

from tests.lab.rancher.documents import clone, dig, random_name, snapshot, timestamp
from tests.lab.rancher.kube.kinds import SECRET, WORKSPACE


def name_of(obj):
    return obj["metadata"]["name"]


def namespace_of(obj):
    return obj["metadata"]["namespace"]


def uid_of(obj):
    return obj["metadata"]["uid"]


def label(obj, key):
    return dig(obj, "metadata", "labels", key)


def annotation(obj, key):
    return dig(obj, "metadata", "annotations", key)


def is_deleting(obj):
    return "deletionTimestamp" in obj["metadata"]


def generated_name(prefix):
    return prefix[:58] + random_name()


def owned_by(release, kind, owner):
    identity = {"apiVersion": kind.api_version(release), "kind": kind.name, "name": name_of(owner)}
    return [{**identity, "uid": uid_of(owner), "controller": True, "blockOwnerDeletion": True}]


def _content(obj):
    return {key: value for key, value in obj.items() if key not in ("metadata", "status")}


class Store:
    def __init__(self):
        self.revision = 1000
        self.workspace = WORKSPACE  # the one Fleet workspace whose clusters the controllers look after
        self.inert = set()  # uids that controllers pass over
        self._objects = collections.defaultdict(dict)

    def touch(self):
        self.revision += 1
        return str(self.revision)

    def get(self, kind, name, namespace=None):
        return self._objects[kind].get((namespace or self.workspace, name))

    def all(self, kind):
        """Oldest first."""
        return list(self._objects[kind].values())

    def live(self, kind):
        return [obj for obj in self._objects[kind].values() if uid_of(obj) not in self.inert]

    def beside(self, obj, kind, key, value):
        """The objects in another's namespace that have a label."""
        return [o for o in self.live(kind) if label(o, key) == value and namespace_of(o) == namespace_of(obj)]

    def add(self, kind, obj):
        obj = clone(obj)
        metadata = obj["metadata"]
        metadata.setdefault("namespace", self.workspace)
        metadata.update(uid=str(uuid.uuid4()), creationTimestamp=timestamp(), resourceVersion=self.touch())
        if kind != SECRET:
            metadata["generation"] = 1
        self._objects[kind][namespace_of(obj), name_of(obj)] = obj
        return obj

    @contextlib.contextmanager
    def editing(self, obj):
        """Change a stored object in place. A write that changes nothing leaves no trace."""
        before = snapshot(obj)
        yield obj
        if obj != before:
            obj["metadata"]["resourceVersion"] = self.touch()
            if "generation" in before["metadata"] and _content(obj) != _content(before):
                obj["metadata"]["generation"] = before["metadata"]["generation"] + 1

    def delete(self, kind, obj):
        if not obj["metadata"].get("finalizers"):
            self.remove(kind, obj)
        elif not is_deleting(obj):
            with self.editing(obj):
                obj["metadata"].update(deletionTimestamp=timestamp(), deletionGracePeriodSeconds=0)

    def release(self, kind, obj, finalizers):
        """Take finalizers off an object that is being deleted; it goes with its last one."""
        with self.editing(obj):
            obj["metadata"]["finalizers"] = [f for f in obj["metadata"]["finalizers"] if f not in finalizers]
        self.delete(kind, obj)

    def remove(self, kind, obj):
        del self._objects[kind][namespace_of(obj), name_of(obj)]
        self.touch()
