"""Who may use a cluster: Rancher's bindings of a user or a group to a role."""

from __future__ import annotations

from dataclasses import dataclass

from .._core.documents import Document
from .._core.errors import InputError
from .._core.wording import listed
from .errors import Forbidden
from .lookup import the_one
from .server import Server

USER, GROUP = "user", "group"
OWNER = "cluster-owner"
_LOCAL = "local://"
_SHORT_ROLES = {"owner": OWNER, "member": "cluster-member"}


@dataclass(frozen=True, order=True)
class Grant:
    """As typed, or with Rancher's ids."""

    kind: str
    name: str
    role: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name} as {self.role}"

    @classmethod
    def of(cls, words: str) -> Grant | None:
        kind, rest = words.partition(" ")[::2]
        name, role = rest.rpartition(" as ")[::2]
        return cls(kind, name, role) if kind in (USER, GROUP) and name else None

    def fields(self) -> Document:
        """A local user needs no principal, and Rancher makes the user of a principal that has not logged in yet."""
        is_local = self.kind == USER and self.name.startswith(_LOCAL)
        subject = {"userId": self.name.removeprefix(_LOCAL)} if is_local else {f"{self.kind}PrincipalId": self.name}
        return {"roleTemplateId": self.role, **subject}


def grants_of(binding: Document) -> list[Grant]:
    """Under each name of its subject, the one to show first."""
    local = binding.get("userId") and f"{_LOCAL}{binding['userId']}"
    subjects = ((GROUP, binding.get("groupPrincipalId")), (USER, binding.get("userPrincipalId")), (USER, local))
    return [Grant(kind, name, binding["roleTemplateId"]) for kind, name in subjects if name]


def bindings_of(server: Server, cluster_id: str) -> list[Document]:
    return server.bindings.staying(clusterId=cluster_id) if cluster_id else []


def local_user(user_id: str) -> str:
    return f"{_LOCAL}{user_id}"


def resolved(server: Server, grant: Grant) -> Grant:
    """Raises InputError for a name that is unknown or not unique."""
    roles = [role for role in server.role_templates.find(context="cluster") if not role.get("locked")]
    role = the_one(roles, _SHORT_ROLES.get(grant.role, grant.role), "cluster role")
    return Grant(grant.kind, grant.name if "://" in grant.name else _principal(server, grant), role["id"])


def _principal(server: Server, grant: Grant) -> str:
    try:
        local = server.users.find(username=grant.name) if grant.kind == USER else []
    except Forbidden:
        local = []
    if local:
        return local_user(local[0]["id"])
    query = {"name": grant.name, "principalType": grant.kind}
    found = server.client.call("POST", "/v3/principals", query, {"action": "search"}).get("data") or []
    named = [item for item in found if item.get("principalType") == grant.kind]
    exact = sorted({item["id"] for item in named if grant.name.lower() in _names(item)})
    if len(exact) > 1:
        raise InputError(f"More than one {grant.kind} is named {grant.name}. Write one of {listed(exact, 300)}.")
    if not exact:
        near = listed([item.get("loginName") or item.get("name") or item["id"] for item in named], 120)
        advice = f"Did you mean {near}?" if named else "Give its login name, or its principal id."
        raise InputError(f"Rancher finds no {grant.kind} named {grant.name}. {advice}")
    return str(exact[0])


def _names(principal: Document) -> list[str]:
    """Anyone may choose their display name, so a user goes by the login alone."""
    keys = ("loginName",) if principal["principalType"] == USER else ("loginName", "name")
    return [str(principal.get(key) or "").lower() for key in keys]
