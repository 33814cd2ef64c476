"""SSH access that survives Rancher's merge, which adds a user of its own and so displaces the default user."""

from __future__ import annotations

from typing import Any

from ..._core.documents import Document
from ..._spec.model import Guest


def with_ssh_access(guest: Guest, own: Document) -> tuple[Document, Document]:
    """Our settings, and the user's own with our keys added where they declare `guest.ssh_user` themselves."""
    keys = sorted(set(guest.ssh_authorized_keys))
    declared = own.get("users")
    # Whoever lists users without `default` has dropped it on purpose, unless our keys have nowhere else to go.
    users: list[Any] = ["default"] if declared is None or (keys and not guest.ssh_user) else []
    settings: Document = {"users": users, "ssh_authorized_keys": keys}
    if not (keys and guest.ssh_user):
        return settings, own
    if guest.ssh_user == "root":
        return {**settings, "disable_root": False}, own
    if isinstance(declared, list) and not users and "default" not in declared:
        del settings["ssh_authorized_keys"]
    if isinstance(declared, list) and any(_is(user, guest.ssh_user) for user in declared):
        with_keys = [_with(keys, user) if _is(user, guest.ssh_user) else user for user in declared]
        return settings, {**own, "users": with_keys}
    sudo = "ALL=(ALL) NOPASSWD:ALL"
    users.append({"name": guest.ssh_user, "shell": "/bin/bash", "sudo": sudo, "ssh_authorized_keys": keys})
    return settings, own


def _is(user: Any, name: str) -> bool:
    return isinstance(user, dict) and user.get("name") == name


def _with(keys: list[str], user: Document) -> Document:
    spelling = "ssh-authorized-keys" if "ssh-authorized-keys" in user else "ssh_authorized_keys"
    theirs = user.get(spelling) or []
    listed = theirs if isinstance(theirs, list) else [theirs]
    return {**user, spelling: [*keys, *(key for key in listed if key not in keys)]}
