"""What a host that registers asks of Rancher. None of it takes a user's token."""

import base64
import json
import re

from tests.lab.rancher import installer
from tests.lab.rancher.controllers import custom
from tests.lab.rancher.documents import digest
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import name_of, uid_of
from tests.lab.rancher.messages import Reply

_PLAN = re.compile(r"/api/v1/namespaces/fleet-default/secrets/([\w-]+)-machine-plan")


def serve(world, request):
    """None for a request that is not an agent's."""
    path = request.path
    if path == "/healthz":
        return Reply(200, "ok")
    if path == "/system-agent-install.sh":
        return Reply(200, installer.script(world))
    if path.startswith("/assets/rancher-system-agent-"):
        return Reply(200, (installer.ASSETS / ("agent.py" if world.dial else "agent.sh")).read_text())
    if path == "/v3/connect/agent":
        return _connect(world, request)
    if path == "/v3/connect/register" and "token" in request.query:
        return _connect_cluster(world, request)
    if path == "/v3/connect/register" and world.release.has_rke1:
        return _register(world, request)
    if found := _PLAN.fullmatch(path):
        return _plan(world, request, found[1])
    return None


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
    if twin and "_provisioning" in twin and sent.get("id"):
        machine = custom.register_machine(world, world.store.get(kinds.CLUSTER, twin["name"]), sent)
    else:  # a machine of a pool has a token of its own
        machines = world.store.live(kinds.MACHINE)
        machine = next((m for m in machines if world.notes[uid_of(m)].get("secret") == _bearer(request)), None)
    if not machine:
        return Reply(401)
    secret = world.notes[uid_of(machine)]["secret"]
    config = f"clusters:\n- cluster:\n    server: {world.setting('server-url')}\nusers:\n- user:\n    token: {secret}\n"
    return Reply(
        200, {"kubeConfig": config, "namespace": kinds.WORKSPACE, "secretName": f"{name_of(machine)}-machine-plan"}
    )


def _plan(world, request, name):
    """The agent also says its host's name and address, which Rancher has from a kubelet or from the driver."""
    machine = world.store.get(kinds.MACHINE, name)
    notes = world.notes[uid_of(machine)] if machine else {}
    if notes.get("secret") != _bearer(request):
        return Reply(401)
    if not world.dial:
        custom.check_in(world, machine, request.headers.get("x-lab-hostname"), request.headers.get("x-lab-address"))
    notes["address"] = notes.get("sent", {}).get("internal-address") or request.headers.get("x-lab-address")
    if request.method == "PUT":
        notes["said"] = request.document()
    plan = {"plan": notes["delivered"], "checksum": digest(notes["delivered"])} if "delivered" in notes else {}
    # From v2.15 on, an agent neither retries a failed plan nor runs an applied one again when it starts.
    plan |= {} if world.release.has_rke1 else {"once": True, "said": notes.get("said", {})}
    return Reply(200, {"kind": "Secret", "type": "rke.cattle.io/machine-plan", **plan})


def _connect_cluster(world, request):
    twin = _cluster_of(world, _bearer(request))
    if not twin:
        return Reply(401, "failed authentication")
    world.downstreams[twin["id"]].token = request.query["token"]
    return Reply(200, "")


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
