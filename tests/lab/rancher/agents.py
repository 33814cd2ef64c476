"""What a host that registers asks of Rancher. None of it takes a user's token."""

import base64
import hashlib
import json
import re
import shlex
from pathlib import Path

from tests.lab.rancher.controllers import custom
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import name_of, uid_of
from tests.lab.rancher.messages import Reply

ASSETS = Path(__file__).parent / "assets"
_PLAN = re.compile(r"/api/v1/namespaces/fleet-default/secrets/(custom-\w+)-machine-plan")


def serve(world, request):
    """None for a request that is not an agent's."""
    path = request.path
    if path == "/healthz":
        return Reply(200, "ok")
    if path == "/system-agent-install.sh":
        return Reply(200, _installer(world))
    if path.startswith("/assets/rancher-system-agent-"):
        return Reply(200, (ASSETS / "agent.sh").read_text())
    if path == "/v3/connect/agent":
        return _connect(world, request)
    if path == "/v3/connect/register" and world.release.has_rke1:
        return _register(world, request)
    if found := _PLAN.fullmatch(path):
        return _plan(world, request, found[1])
    return None


def _installer(world):
    """Rancher puts what it knows in front of the script."""
    url, authority = world.setting("server-url"), world.setting("cacerts")
    known = {
        "STRICT_VERIFY": str(world.setting("agent-tls-mode") == "strict").lower(),
        "CATTLE_AGENT_BINARY_BASE_URL": f"{url}/assets",
        "CATTLE_SERVER": url,
        "CATTLE_CA_CHECKSUM": hashlib.sha256(f"{authority}\n".encode()).hexdigest() if authority else "",
    }
    head = "".join(f"{name}={shlex.quote(value)}\n" for name, value in known.items())
    return f"#!/usr/bin/env sh\n{head}\n{(ASSETS / 'install.sh').read_text()}"


def _cluster_of(world, token):
    found = world.live("clusterRegistrationToken", token=token) if token else []
    return world.records["cluster"].get(found[0]["clusterId"]) if found else None


def _bearer(request):
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def _connect(world, request):
    sent = {
        name.removeprefix("x-cattle-"): text for name, text in request.headers.items() if name.startswith("x-cattle-")
    }
    twin = _cluster_of(world, _bearer(request))
    if not (twin and "_provisioning" in twin and sent.get("id")):
        return Reply(401)
    machine = custom.register_machine(world, world.store.get(kinds.CLUSTER, twin["name"]), sent)
    secret = world.notes[uid_of(machine)]["secret"]
    config = f"clusters:\n- cluster:\n    server: {world.setting('server-url')}\nusers:\n- user:\n    token: {secret}\n"
    return Reply(
        200, {"kubeConfig": config, "namespace": kinds.WORKSPACE, "secretName": f"{name_of(machine)}-machine-plan"}
    )


def _plan(world, request, name):
    """The lab runs no kubelet, so the agent also says what one would report."""
    machine = world.store.get(kinds.MACHINE, name)
    if not machine or world.notes[uid_of(machine)].get("secret") != _bearer(request):
        return Reply(401)
    custom.check_in(world, machine, request.headers.get("x-lab-hostname"), request.headers.get("x-lab-address"))
    return Reply(200, {"kind": "Secret", "type": "rke.cattle.io/machine-plan"})


def _register(world, request):
    """RKE1's agent sends these headers as it opens its tunnel. Here the answer is a plain one."""
    cluster = _cluster_of(world, request.headers.get("x-api-tunnel-token"))
    if not cluster or "_provisioning" in cluster:
        return Reply(401, "failed authentication")
    node = json.loads(base64.b64decode(request.headers["x-api-tunnel-params"]))["node"]
    if not node["customConfig"].get("address"):
        return Reply(400, "invalid input, address empty")
    custom.register_node(world, cluster, node)
    return Reply(200, "")
