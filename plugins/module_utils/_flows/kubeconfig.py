"""A kubeconfig with a token of its own.

Rancher's generateKubeconfig mints a token that nothing tells apart from the user's others. Ours carries a description,
so any later run, on any controller, finds and revokes it.
"""

from __future__ import annotations

import json
import os
import re
from datetime import datetime, timezone

from .._core.documents import Document
from .._core.errors import InputError, MissingLibrary
from .._core.runner import Result, Task
from .._node import files
from .._node.tree import File, Tree
from .._payloads.logins import encoded
from .._rancher.errors import RancherError
from .._rancher.server import Server
from .connection import connect, waiter_for
from .engine import retrying
from .lookup import cluster_named

try:
    import yaml
except ImportError:
    HAS_YAML = False
else:
    HAS_YAML = True

_MODE = 0o600
_RENEW_WITH_SHARE_LEFT = 0.1


class _TokensOutOfReach(RancherError):
    """The key is good for all of the API but /v3/tokens."""


def own_tokens(server: Server, cluster: str) -> list[Document]:
    """Those that this key can revoke. Any others are scoped to the cluster, and of no use once that is gone."""
    try:
        return _listed(server, cluster)
    except _TokensOutOfReach:
        return []


def _listed(server: Server, cluster: str) -> list[Document]:
    try:
        return [token for token in server.tokens.find() if token.get("description") == _description(cluster)]
    except RancherError as error:
        if error.status != 401:
            raise
        # Reading the version raises if the key is refused everywhere.
        raise _TokensOutOfReach(
            f"Rancher {server.version} takes this token, but not for managing the token of a kubeconfig. Before 2.15 "
            "that needs an API key whose name does not start with ext/.",
            error.status,
        ) from None


def _description(cluster: str) -> str:
    return f"drover.rancher kubeconfig for {cluster}"


def ensure_kubeconfig(task: Task) -> Result:
    if not HAS_YAML:
        raise MissingLibrary("PyYAML")
    server, name = connect(task), task.params["name"].strip()
    file = Tree("/").read(os.path.abspath(task.params["path"]))
    tokens = _listed(server, name)
    # kubectl drops comments when it saves the file.
    ours = _heading(name) in (file.text or "") or _holds_only(file, tokens)
    if file.text and file.text.strip() and not task.params["force"] and not ours:
        raise InputError(
            f"{file.path} holds something other than our kubeconfig for {name}. Choose another path, or set force."
        )
    if task.params["state"] == "absent":
        return _finish(task, server, files.Change(file, None, _MODE), tokens)
    if task.check_mode and server.managed_cluster(name) is None:
        return {"changed": True, "path": file.path}  # an earlier task of this run would have made the cluster
    if server.clusters.get(name):
        # Rancher gives a new cluster its id a moment after creating it.
        waiter_for(task, name).until("the cluster's id", lambda: (server.managed_cluster(name) is not None, "none yet"))
    cluster_id = cluster_named(server, name)["id"]
    if server.setting("kubeconfig-generate-token").lower() == "false":
        # The administrator wants no token in kubeconfigs, so Rancher's own file has none, and making it mints none.
        path = server.managed_clusters.path(cluster_id)
        text = _heading(name) + server.client.call("POST", path, {}, {"action": "generateKubeconfig"})["config"]
        return _finish(task, server, files.Change(file, text, _MODE), tokens)

    bearer = _usable_bearer(file, tokens, cluster_id)
    if not bearer and not task.check_mode:
        bearer = retrying(lambda again: _mint(server, name, cluster_id))
        tokens = _listed(server, name)
    task.masker.add_token(bearer)
    outdated = [token for token in tokens if token["id"] != bearer.partition(":")[0]]
    text = _text(server, name, cluster_id, bearer)
    kept = file.text if _gives_same_access(file.text or "", text) else text
    return _finish(task, server, files.Change(file, kept, _MODE), outdated)


def _finish(task: Task, server: Server, change: files.Change, revoked: list[Document]) -> Result:
    """The file first: if it cannot be written, the old token still works."""
    if not task.check_mode:
        files.apply([change] if change.needed else [])
        retrying(lambda again: _revoke(server, revoked))
    before, after = (
        {"kubeconfig": "absent" if text is None else "present"} for text in (change.file.text, change.text)
    )
    if change.needed and before == after:
        after["kubeconfig"] = "renewed"
    names = [token["id"] for token in revoked]
    diff = {"before": {**before, "tokens to revoke": names}, "after": {**after, "tokens to revoke": []}}
    return {"changed": change.needed or bool(revoked), "path": change.file.path, "revoked": names, "diff": diff}


def _revoke(server: Server, tokens: list[Document]) -> None:
    for token in tokens:
        server.tokens.delete(token)


def _holds_only(file: File, tokens: list[Document]) -> bool:
    try:
        (user,) = yaml.safe_load(file.text or "")["users"]
        return user["user"]["token"].partition(":")[0] in {token["id"] for token in tokens}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        return False


def _gives_same_access(held: str, wanted: str) -> bool:
    """Contexts are left to the user, who may have chosen a namespace."""
    try:
        return all(yaml.safe_load(held)[key] == yaml.safe_load(wanted)[key] for key in ("clusters", "users"))
    except (yaml.YAMLError, KeyError, TypeError):
        return False


def _usable_bearer(file: File, tokens: list[Document], cluster_id: str) -> str:
    held = re.search(r"\btoken: (([^\s:]+):\S+)", file.text or "")
    token = next((item for item in tokens if held and item["id"] == held[2]), None)
    if (
        not held
        or not token
        or token.get("clusterId") != cluster_id
        or token.get("expired")
        or token.get("enabled") is False
    ):
        return ""
    if token.get("ttl") and token.get("created"):
        created = datetime.fromisoformat(token["created"].replace("Z", "+00:00"))
        age_ms = (datetime.now(timezone.utc) - created).total_seconds() * 1000
        if age_ms > token["ttl"] * (1 - _RENEW_WITH_SHARE_LEFT):
            return ""
    return held[1]


def _mint(server: Server, name: str, cluster_id: str) -> str:
    minutes = server.setting("kubeconfig-default-token-ttl-minutes")
    ttl = int(minutes) * 60_000 if minutes.isdigit() else 0
    return str(server.tokens.create({"description": _description(name), "clusterId": cluster_id, "ttl": ttl})["token"])


def _heading(name: str) -> str:
    return f"# {_description(json.dumps(name))}\n"


def _text(server: Server, name: str, cluster_id: str, bearer: str) -> str:
    authority = server.setting("cacerts")
    cluster = {
        "server": f"{server.url_for_nodes}/k8s/clusters/{cluster_id}",
        **({"certificate-authority-data": encoded(authority)} if authority else {}),
    }
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": bearer}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
    return _heading(name) + yaml.safe_dump(document, sort_keys=False, width=2**20)
