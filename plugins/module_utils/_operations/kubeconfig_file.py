"""One cluster's entries in a kubeconfig that may hold any others."""

from __future__ import annotations

from .._core.documents import Document, dig

try:
    import yaml
except ImportError:
    HAS_YAML = False
else:
    HAS_YAML = True

_KINDS = ("clusters", "users", "contexts")
_ADDRESS_AND_TRUST = ("server", "certificate-authority", "certificate-authority-data", "insecure-skip-tls-verify")


def parsed(text: str | None) -> Document | None:
    """None for what is no kubeconfig."""
    if not (text or "").strip():
        return {}
    try:
        config = yaml.safe_load(text or "")
        named = all(item["name"] is not None for kind in _KINDS for item in config.get(kind) or ())
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        return None
    return config if named and (config.get("kind") == "Config" or "clusters" in config) else None


def dumped(config: Document) -> str | None:
    """None for one without entries."""
    return yaml.safe_dump(config, sort_keys=False, width=2**20) if any(map(config.get, _KINDS)) else None


def entry(config: Document, kind: str, name: str) -> Document:
    body = next((item.get(kind[:-1]) for item in config.get(kind) or () if item["name"] == name), None)
    return body if isinstance(body, dict) else {}


def bearer_in(config: Document, name: str) -> str:
    return str(entry(config, "users", name).get("token") or "")


def for_cluster(name: str, cluster: Document, bearer: str) -> Document:
    return {
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": {"token": bearer}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }


def merged(held: Document, wanted: Document) -> Document:
    """What the user has chosen stays: the current context, a namespace, a proxy."""
    config = {"apiVersion": "v1", "kind": "Config", **held}
    for kind in _KINDS:
        items = {item["name"]: item for item in held.get(kind) or ()}
        for item in wanted.get(kind) or ():
            theirs = {} if kind == "users" else entry(held, kind, item["name"])
            kept = {key: value for key, value in theirs.items() if key not in _ADDRESS_AND_TRUST}
            items[item["name"]] = {**item, kind[:-1]: {**kept, **item[kind[:-1]]}}
        config[kind] = list(items.values())
    return {**config, "current-context": held.get("current-context") or wanted.get("current-context", "")}


def without(held: Document, name: str) -> Document:
    if not entry(held, "clusters", name):
        return held
    contexts = [item for item in held.get("contexts") or () if dig(item, "context", "cluster") != name]
    shared = any(dig(item, "context", "user") == name for item in contexts)
    current = held.get("current-context")
    return {
        **held,
        "clusters": [item for item in held["clusters"] if item["name"] != name],
        "users": [item for item in held.get("users") or () if item["name"] != name or shared],
        "contexts": contexts,
        "current-context": current if any(item["name"] == current for item in contexts) else "",
    }
