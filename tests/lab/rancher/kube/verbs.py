"""Kubernetes' verbs, with authorisation and admission. Both /apis and /v1 end here."""

import base64
import json

from tests.lab.rancher.documents import clone, dig, merge_patch
from tests.lab.rancher.kube import pod_security, schemas, validation, webhook
from tests.lab.rancher.kube.kinds import CLUSTER, CONFIG, GLOBAL_DATA, NAMESPACES, SECRET, WORKSPACE
from tests.lab.rancher.kube.store import generated_name, is_deleting, name_of, namespace_of, uid_of
from tests.lab.rancher.messages import ApiError, already_exists, forbidden, not_found

WRITABLE_METADATA = ("name", "generateName", "labels", "annotations", "finalizers", "ownerReferences")
OPEN_TO_USERS = ((CLUSTER, WORKSPACE), (CONFIG, WORKSPACE), (SECRET, WORKSPACE), (SECRET, GLOBAL_DATA))


def page(objects, limit, token):
    """One page in key order, and the token for the next."""

    def key(obj):
        return [namespace_of(obj), name_of(obj)]

    try:
        after = json.loads(base64.urlsafe_b64decode(token)) if token else []
        size = int(limit or 0)
    except ValueError as error:
        raise ApiError(400, "BadRequest", "continue key is not valid") from error
    rest = sorted((obj for obj in objects if key(obj) > after), key=key)
    if not 0 < size < len(rest):
        return rest, None
    return rest[:size], base64.urlsafe_b64encode(json.dumps(key(rest[size - 1])).encode()).decode()


class Verbs:
    def __init__(self, call, kind, namespace, dry_run=False, strict=False):
        self.world, self.user, self.store = call.world, call.user, call.world.store
        self.kind, self.namespace, self.dry_run, self.strict = kind, namespace, dry_run, strict

    def show(self, obj):
        return {"apiVersion": self.kind.api_version(self.world.release), "kind": self.kind.name, **obj}

    def visible(self):
        return [
            obj
            for obj in self.store.all(self.kind)
            if self.namespace in ("", namespace_of(obj)) and self.world.may_use(self.user, uid_of(obj))
        ]

    def get(self, name, verb="get"):
        # A user's rights name single objects, so one that is missing is forbidden, not unknown.
        obj = self.store.get(self.kind, name, self.namespace)
        if not self.world.may_use(self.user, obj and uid_of(obj)):
            raise forbidden(self.user, verb, self.kind.resource, self.namespace, name)
        if not obj:
            raise not_found(self.kind.resource, name)
        return obj

    def create(self, body):
        if not self.user.admin and (self.kind, self.namespace) not in OPEN_TO_USERS:
            raise forbidden(self.user, "create", self.kind.resource, self.namespace)
        if self.namespace not in (*NAMESPACES, self.store.workspace):
            raise not_found("namespaces", self.namespace)
        metadata = body["metadata"] = body.get("metadata") or {}
        if not metadata.get("name") and metadata.get("generateName"):
            metadata["name"] = generated_name(metadata["generateName"])
        new = self._admit(body, None)
        if metadata.get("resourceVersion"):
            raise ApiError(500, "InternalError", "resourceVersion should not be set on objects to be created")
        if self.store.get(self.kind, name_of(new), self.namespace):
            raise already_exists(self.kind.resource, name_of(new))
        return new if self.dry_run else self.store.add(self.kind, new)

    def replace(self, name, body):
        old = self.get(name, "update")
        if not dig(body, "metadata", "resourceVersion") and self.kind != SECRET:
            problem = "metadata.resourceVersion: Invalid value: 0x0: must be specified for an update"
            raise validation.invalid(self.kind.resource, name, [problem])
        return self._update(old, body)

    def patch(self, name, patch):
        old = self.get(name, "patch")
        return self._update(old, merge_patch(clone(self.show(old)), patch))

    def delete(self, name, options):
        """Gives the object while finalizers keep it, else None."""
        obj = self.get(name, "delete")
        self._check_current(obj, options.get("preconditions") or {})
        if not self.dry_run:
            self.store.delete(self.kind, obj)
        return obj if obj["metadata"].get("finalizers") else None

    def _check_current(self, stored, claimed):
        if any(claimed.get(key) not in (None, "", stored["metadata"][key]) for key in ("uid", "resourceVersion")):
            raise ApiError(
                409,
                "Conflict",
                f'Operation cannot be fulfilled on {self.kind.resource} "{name_of(stored)}": the object has been '
                "modified; please apply your changes to the latest version and try again",
            )

    def _update(self, old, body):
        if dig(body, "metadata", "name") != name_of(old):
            raise ApiError(400, "BadRequest", "the name of the object does not match the name on the URL")
        self._check_current(old, body["metadata"])
        new = self._admit(body, old)
        new["metadata"] |= {key: value for key, value in old["metadata"].items() if key not in WRITABLE_METADATA}
        if "status" in old:
            new["status"] = old["status"]
        if self.dry_run:
            return new
        with self.store.editing(old):
            old.clear()
            old.update(new)
        if is_deleting(old):
            self.store.delete(self.kind, old)
        return old

    def _admit(self, body, old):
        sent = body["metadata"]
        self._check_identity(body)
        problems = []
        if self.kind.name in schemas.SCHEMAS:
            new = schemas.prune(body, self.kind.name, "", problems)
            self._check_strictly(body)
        else:
            new = {"spec": body.get("spec", {})}
        new["metadata"] = {key: sent[key] for key in WRITABLE_METADATA if sent.get(key)} | {"namespace": self.namespace}
        if not problems:
            problems += self._check_values(new, old)
        if problems:
            raise validation.invalid(f"{self.kind.name}.{self.kind.group}".rstrip("."), sent.get("name", ""), problems)
        if not self.dry_run:
            webhook.mutate(self.user, self.kind, new, old)
        if self.kind == CLUSTER and not self.dry_run:
            pod_security.mutate(self.world, new)
        if self.kind == CLUSTER:
            webhook.validate(self.world, self.user, new, old)
        return new

    def _check_strictly(self, body):
        fields = {key: value for key, value in body.items() if key not in ("apiVersion", "kind", "metadata", "status")}
        if self.strict and (unknown := list(schemas.unknown(fields, self.kind.name))):
            listed = ", ".join(f'unknown field "{path}"' for path in unknown)
            head = f'{self.kind.name} in version "v1" cannot be handled as a {self.kind.name}'
            raise ApiError(400, "BadRequest", f"{head}: strict decoding error: {listed}")

    def _check_identity(self, body):
        wanted = self.show({})
        for key in wanted:
            if body.get(key) != wanted[key] and (body.get(key) or self.kind != SECRET):
                raise ApiError(400, "BadRequest", f"the {key} in the data does not match the expected {wanted[key]}")
        if body["metadata"].get("namespace") not in (None, "", self.namespace):
            raise ApiError(400, "BadRequest", "the namespace of the provided object does not match the request")

    def _check_values(self, new, old):
        yield from validation.metadata(new["metadata"])
        if self.kind == SECRET:
            new.setdefault("type", "Opaque")
            for key, text in new.pop("stringData", {}).items():
                new.setdefault("data", {})[key] = base64.b64encode(text.encode()).decode()
            yield from validation.secret(new, old)
        if self.kind == CLUSTER and not self.world.release.has_rke1:
            yield from validation.cluster(new)
