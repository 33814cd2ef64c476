"""The command that joins a host to a cluster. It is read afresh each time, because Rancher rotates its token."""

from __future__ import annotations

import hashlib

from .._core.documents import Document
from .._core.errors import DroverError
from .._core.runner import Result, Task
from .connection import connect, waiter_for
from .lookup import cluster_named


def registration_info(task: Task) -> Result:
    server = connect(task)
    cluster = cluster_named(server, task.params["name"])
    if not server.setting("server-url"):
        raise DroverError("Rancher's setting server-url is empty, so it makes no registration command. Set it first.")
    token: Document = {}

    def poll() -> tuple[bool, str]:
        usable = [item for item in server.registration_tokens.find(clusterId=cluster["id"]) if item.get("nodeCommand")]
        token.update(min(usable, key=lambda item: item.get("name") != "default-token", default={}))
        return bool(token), "Rancher has made none yet"

    waiter_for(task, cluster["name"]).until("a registration token", poll)
    authority = server.setting("cacerts")
    checksum = hashlib.sha256((authority.removesuffix("\n") + "\n").encode()).hexdigest() if authority else ""
    if not task.params["reveal"]:
        task.masker.add(token.get("token"))
    secret = {"token": token.get("token") or "", "node_command": token["nodeCommand"]}
    return {
        "changed": False,
        "id": cluster["id"],
        "server_url": server.url_for_nodes,
        "ca_checksum": checksum,
        "registration": secret if task.params["reveal"] else task.masker.document(secret),
    }
