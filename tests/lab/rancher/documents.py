"""Small operations on JSON documents."""

import datetime
import hashlib
import json
import pickle
import random
import time


def clone(document):
    return json.loads(json.dumps(document))


def snapshot(document):
    """A copy to compare with later, several times as quick as a clone. Parts that were one object still are."""
    return pickle.loads(pickle.dumps(document))


def dig(document, *path, default=None):
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return default if document is None else document


def holds(document, part):
    """Whether `document.update(part)` would change nothing. Asking is much quicker than an edit that finds it out."""
    return part.items() <= document.items()


def merge_patch(document, patch):
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(document) if isinstance(document, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def digest(*documents):
    return hashlib.sha256(json.dumps(documents, sort_keys=True).encode()).hexdigest()


def timestamp(seconds=None):
    moment = datetime.datetime.fromtimestamp(time.time() if seconds is None else seconds, datetime.timezone.utc)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def random_name(length=5):
    return "".join(random.SystemRandom().choices("bcdfghjklmnpqrstvwxz2456789", k=length))


def condition(holder, kind):
    """A condition of a Kubernetes object's status or of a /v3 record; empty if it is not there."""
    return next((found for found in holder.get("conditions") or [] if found["type"] == kind), {})


def set_condition(holder, kind, status, message="", reason="", stamp="lastUpdateTime"):
    wanted = {key: value for key, value in {"status": status, "message": message, "reason": reason}.items() if value}
    found = condition(holder, kind)
    if not found:
        holder["conditions"] = [*(holder.get("conditions") or []), found]
    if wanted != {key: found[key] for key in ("status", "message", "reason") if key in found}:
        found.clear()
        found.update(wanted, type=kind, **{stamp: timestamp()})
