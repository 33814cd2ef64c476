"""The command that joins a host to a cluster. It is read afresh each time, because Rancher rotates its token."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from .._core.documents import Document
from .._core.errors import DroverError
from .._core.runner import Result, Task
from .._rancher.connection import connect
from .._rancher.lookup import cluster_named
from .._rancher.server import Server
from .._reconcile.waiting import Waiter, waiter_for


@dataclass(frozen=True)
class Registration:
    token: str
    command: str
    authority: str  # Rancher's CA, or "" with a public certificate

    @property
    def ca_checksum(self) -> str:
        text = self.authority.removesuffix("\n") + "\n"
        return hashlib.sha256(text.encode()).hexdigest() if self.authority else ""


def read_registration(server: Server, cluster_id: str, waiter: Waiter) -> Registration:
    if not server.setting("server-url"):
        raise DroverError("Rancher's setting server-url is empty, so it makes no registration command. Set it first.")
    token: Document = {}

    def poll() -> tuple[bool, str]:
        usable = [item for item in server.registration_tokens.find(clusterId=cluster_id) if item.get("nodeCommand")]
        token.update(min(usable, key=lambda item: item.get("name") != "default-token", default={}))
        return bool(token), "Rancher has made none yet"

    waiter.until("a registration token", poll)
    return Registration(token.get("token") or "", token["nodeCommand"], server.setting("cacerts"))


def registration_info(task: Task) -> Result:
    server = connect(task).at(task.params["name"].strip())
    cluster = cluster_named(server, task.params["name"])
    registration = read_registration(server, cluster["id"], waiter_for(task, cluster["name"]))
    if not task.params["reveal"]:
        task.masker.add(registration.token)
    secret = {"token": registration.token, "node_command": registration.command}
    return {
        "changed": False,
        "id": cluster["id"],
        "server_url": server.url_for_nodes,
        "ca_checksum": registration.ca_checksum,
        "registration": secret if task.params["reveal"] else task.masker.document(secret),
    }
