"""Logins and API tokens."""

import base64
import binascii
import time

from tests.lab.rancher.documents import random_name, timestamp
from tests.lab.rancher.messages import ApiError

MINUTE = 60_000
KIND = "authn.management.cattle.io/kind"


def mint(world, user, ttl, prefix="token-", kind=None, description="", cluster_id=None):
    name = world.generated(prefix)
    labels = {"authn.management.cattle.io/token-userId": user.id, "cattle.io/creator": "norman"}
    fields = {
        "name": name,
        "userId": user.id,
        "authProvider": "local",
        "clusterId": cluster_id,
        "description": description,
        "enabled": True,
        "isDerived": kind != "session",
        "labels": labels | ({KIND: kind} if kind else {}),
        "ttl": ttl,
        "expiresAt": timestamp(time.time() + ttl / 1000) if ttl else "",
        "_secret": random_name(54),
    }
    return world.add_record("token", name, None, fields)


def bearer(token):
    return f"{token['name']}:{token['_secret']}"


def is_expired(token):
    return bool(token["expiresAt"]) and token["expiresAt"] <= timestamp()


def clamped(world, ttl):
    limit = int(world.setting("auth-token-max-ttl-minutes")) * MINUTE
    return limit if limit and not 0 < ttl <= limit else ttl


def log_in(world, body):
    for user in world.users.values():
        if (user.name, user.password) == (body.get("username"), body.get("password")):
            ttl = int(world.setting("auth-user-session-ttl-minutes")) * MINUTE
            return mint(world, user, ttl, kind="session", description=body.get("description", ""))
    raise ApiError(401, "Unauthorized", "authentication failed")


def token_of(world, request):
    """The request's token, or None. One that is scoped to a cluster is good for that cluster only."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            value = base64.b64decode(value).decode()
        except (binascii.Error, UnicodeDecodeError):
            return None
    elif scheme.lower() != "bearer":
        return None
    token = world.records["token"].get(value.strip().partition(":")[0])
    if not token or bearer(token) != value.strip() or is_expired(token):
        return None
    if token["clusterId"] and token["clusterId"] not in request.path.split("/"):
        return None
    return token
