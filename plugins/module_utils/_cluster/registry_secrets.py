"""The Secrets that a cluster names: one for each registry's login, and the one with its nodes' settings."""

from __future__ import annotations

import base64

from .._core.documents import Document, dig
from .._rancher.clusters import rke_config
from .._rancher.server import Server
from .._spec.model import Login
from .node_settings import delivered


def secrets_of(cluster: Document | None) -> set[str]:
    return set(filter(None, [*registry_secrets(cluster).values(), delivered(cluster).get("name")]))


def registry_secrets(cluster: Document | None) -> dict[str, str]:
    configs = rke_config(cluster, "registries", "configs", default={})
    return {host: name for host in configs if (name := dig(configs, host, "authConfigSecretName"))}


def login_in(server: Server, secret: str) -> Login | None:
    """None if this token cannot read it, or it holds more than a user name and a password."""
    data = {key: value for key, value in dig(server.secrets.get(secret), "data", default={}).items() if value}
    if set(data) != {"username", "password"}:
        return None
    return Login(**{key: base64.b64decode(value).decode(errors="replace") for key, value in data.items()})
