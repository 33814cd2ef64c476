"""The files that a cluster's machineSelectorFiles give one machine."""

import base64
import hashlib
import re
import time

from tests.lab.rancher.documents import dig
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import annotation, name_of, namespace_of

AUTHORIZED = "rke.cattle.io/object-authorized-for-clusters"


class UnrenderableError(Exception):
    """The planner stops at it, and gives no node a plan."""


def render(world, plane, machine):
    for entry in plane["spec"].get("machineSelectorFiles") or ():
        if _selects(entry.get("machineLabelSelector") or {}, machine["metadata"]["labels"]):
            for source in entry.get("fileSources") or ():
                yield from _of_secret(world, plane, source["secret"]) if dig(source, "secret", "name") else ()


def _selects(selector, labels):
    def holds(key, operator, values=()):
        is_in = labels.get(key) in values if operator in ("In", "NotIn") else key in labels
        return is_in == (operator in ("In", "Exists"))

    expressions = selector.get("matchExpressions") or ()
    return selector.get("matchLabels", {}).items() <= labels.items() and all(holds(**item) for item in expressions)


def _of_secret(world, plane, source):
    name, key = source["name"], f"{namespace_of(plane)}/{source['name']}"
    secret = world.store.get(kinds.SECRET, name, namespace_of(plane))
    if secret is None:
        raise UnrenderableError(f'error retrieving secret {key} while rendering files: secrets "{name}" not found')
    if name_of(plane) not in (annotation(secret, AUTHORIZED) or "").split(","):
        cluster = f"{namespace_of(plane)}/{name_of(plane)}"
        raise UnrenderableError(f"error rendering files: cluster {cluster} was not authorized to access secret {key}")
    for item in source.get("items") or ():
        content = secret["data"].get(item["key"], "")
        if item.get("hash") not in (
            None,
            base64.b64encode(hashlib.sha256(base64.b64decode(content)).digest()).decode(),
        ):
            raise UnrenderableError(f"secret {name} does not contain the expected content")
        file = {"path": item["path"], "content": content, "dynamic": item.get("dynamic")}
        file["permissions"] = item.get("permissions") or source.get("defaultPermissions")
        yield {key: value for key, value in file.items() if value}


def played_annotations(files, error=None):
    """A played node runs nothing. It says what a real one does after running the collection's settings script."""
    for file in files:
        if found := re.search(r"^digest=(\w+)$", base64.b64decode(file.get("content", "")).decode(), re.MULTILINE):
            return {"drover.rancher/settings": f"{found[1]} {int(time.time())} {error}" if error else found[1]}
    return {}
