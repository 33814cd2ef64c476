"""What Rancher shows of its own installation: its Deployment, its node driver, a user's rights, and WebSockets."""

import base64
import hashlib
from dataclasses import dataclass, field

from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import uid_of
from tests.lab.rancher.messages import ApiError, Reply, forbidden

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455
DEPLOYMENT = ["apis", "apps", "v1", "namespaces", "cattle-system", "deployments", "rancher"]
SETTING, V3_CLUSTER, NODE_TEMPLATE = (f"management.cattle.io.{name}" for name in ("setting", "cluster", "nodetemplate"))
KUBE_TYPES = {f"{k.group}.{k.name.lower()}".lstrip("."): k for k in (kinds.CLUSTER, kinds.CONFIG, kinds.SECRET)}


@dataclass
class Installation:
    driver_active: bool = True
    container: dict = None  # fields of the container of a Helm install, such as `env`; None for a Docker install
    base_users: set = field(default_factory=set)  # the ids of users with the global role `user-base` alone


def serve(call, parts):
    """None for a request that is another API's."""
    request, installation = call.request, call.world.installation
    is_base = call.user.id in installation.base_users
    if request.method == "POST" and is_base and parts[1:2] != ["tokens"]:
        raise forbidden(call.user, "create", parts[-1])
    if request.method != "GET":
        return None
    if parts in (["v1", "subscribe"], ["v3", "subscribe"]):
        return _upgrade(call)
    if parts[:2] == ["v1", "schemas"] and len(parts) == 3:
        return _schema(call, parts[2], is_base)
    if parts == ["v3", "nodedrivers", "vmwarevsphere"]:
        if is_base:
            raise forbidden(call.user, "get", "nodedrivers.management.cattle.io", name=parts[2])
        active = installation.driver_active
        state = "active" if active else "inactive"
        return Reply(200, {"id": parts[2], "type": "nodeDriver", "builtin": True, "active": active, "state": state})
    if parts == DEPLOYMENT and call.user.admin and installation.container is not None:
        template = {"spec": {"containers": [{"name": "rancher", **installation.container}]}}
        metadata = {"name": "rancher", "namespace": "cattle-system"}
        return Reply(
            200, {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"template": template}}
        )
    return None


def _upgrade(call):
    headers = call.request.headers
    if headers.get("upgrade", "").lower() != "websocket" or "upgrade" not in headers.get("connection", "").lower():
        status, words = (400, "Bad Request\n") if call.world.release.has_rke1 else (426, "Upgrade Required\n")
        return Reply(status, words, {"Sec-Websocket-Version": "13"})
    proof = hashlib.sha1((headers.get("sec-websocket-key", "") + WEBSOCKET_GUID).encode(), usedforsecurity=False)
    accept = base64.b64encode(proof.digest()).decode()
    return Reply(101, None, {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept})


def _schema(call, name, is_base):
    """A user has a schema only for a kind to which they have some right."""
    world = call.world
    uids = {
        **{spelling: [uid_of(obj) for obj in world.store.all(kind)] for spelling, kind in KUBE_TYPES.items()},
        V3_CLUSTER: [record["uuid"] for record in world.records["cluster"].values()],
        **({NODE_TEMPLATE: []} if world.release.has_rke1 else {}),
    }
    if name == SETTING:
        return Reply(200, {"id": name, "type": "schema", "collectionMethods": ["GET"], "resourceMethods": ["GET"]})
    owns = call.user.admin or any(world.may_use(call.user, uid) for uid in uids.get(name, ()))
    if name not in uids or (is_base and not owns):
        raise ApiError(404, "NotFound", "no such schema")
    blocked = "blocked-" if name in (V3_CLUSTER, NODE_TEMPLATE) else ""  # these are written under /v3
    schema = {"id": name, "type": "schema", "collectionMethods": ["GET"] * owns + [f"{blocked}POST"] * (not is_base)}
    changes = [blocked + method for method in ("DELETE", "PUT", "PATCH")]
    return Reply(200, schema | ({"resourceMethods": ["GET", *changes]} if owns else {}))
