"""Hosts that registered themselves: their machines and /v3 nodes, draining and removal. The host is never touched."""

import hashlib
import json
import types

from tests.lab.rancher import selector_files
from tests.lab.rancher.controllers.machines import (
    FINALIZER,
    NO_DRAIN,
    is_custom,
    is_held,
    is_running,
    report,
    report_drain,
)
from tests.lab.rancher.controllers.pools import ROLE_LABELS, reference
from tests.lab.rancher.documents import dig, random_name, set_condition
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import annotation, is_deleting, label, name_of, namespace_of, owned_by, uid_of
from tests.lab.rancher.v3.collection import ACTIVE, mark_removed

MACHINE_ID = "rke.cattle.io/machine-id"
BUDGET = "Cannot evict pod as it would violate the pod's disruption budget."
SILENT = "Kubelet stopped posting node status."
_ROLES = dict(zip(("etcd", "control-plane", "worker"), ROLE_LABELS.values()))


def register_machine(world, cluster, sent):
    """`sent` are the X-Cattle- headers. A known id gets its machine back as it is, whatever else it sends."""
    store = world.store
    name = "custom-" + hashlib.sha256(sent["id"].encode()).hexdigest()[:12]
    if machine := store.get(kinds.MACHINE, name, namespace_of(cluster)):
        return machine
    own = {key: "true" for role, key in _ROLES.items() if sent.get(f"role-{role}") == "true"}
    own |= {MACHINE_ID: sent["id"], kinds.CLUSTER_NAME: name_of(cluster), kinds.RKE_CLUSTER_NAME: name_of(cluster)}
    given = dict(pair.partition("=")[::2] for pair in sent.get("labels", "").split(",") if pair)
    taints = [taint for taint in map(_taint, sent.get("taints", "").split(",")) if taint]
    shared = {"name": name, "namespace": namespace_of(cluster), "labels": given | own}
    noted = {"labels": given, "taints": taints}
    shared["annotations"] = {f"rke.cattle.io/{key}": json.dumps(value) for key, value in noted.items() if value}
    spec = {"clusterName": name_of(cluster), "infrastructureRef": reference(world.release, kinds.CUSTOM_MACHINE, name)}
    body = {"metadata": shared | {"finalizers": [FINALIZER]}, "spec": spec, "status": {"phase": "Provisioning"}}
    machine = store.add(kinds.MACHINE, body)
    owners = {"ownerReferences": owned_by(world.release, kinds.MACHINE, machine)}
    store.add(kinds.CUSTOM_MACHINE, {"metadata": shared | owners, "spec": {}, "status": {}})
    notes = world.notes[uid_of(machine)]
    notes.update(guest=types.SimpleNamespace(has_agent=False), sent=sent, secret=random_name(40))
    return machine


def _taint(text):
    """Rancher drops one that is not key=value:effect, with a line in its log."""
    parts = text.split("=")
    if len(parts) != 2 or parts[1].count(":") != 1:
        return None
    value, effect = parts[1].split(":")
    return {"key": parts[0], "effect": effect} | ({"value": value} if value else {})


def check_in(world, machine, hostname, address):
    """The agent has come for its plan. The name and the address are what the kubelet would then report."""
    notes = world.notes[uid_of(machine)]
    name, address = notes["sent"].get("node-name") or hostname, notes["sent"].get("internal-address") or address
    addresses = [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": name}]
    if not notes["guest"].has_agent and (trouble := world.trouble_for(name)):
        notes["stalled"] = trouble.message
    notes["guest"].has_agent, notes["kubelet"] = True, {"nodeRef": {"name": name}, "addresses": addresses}
    world.store.touch()


def register_node(world, cluster, sent):
    """RKE1: the node is named after its hostname, and an agent that registers again rewrites its roles."""
    digest = hashlib.md5(sent["requestedHostname"].encode(), usedforsecurity=False).hexdigest()
    key, roles = f"{cluster['id']}:m-{digest[:12]}", {role: sent[role] for role in ("etcd", "controlPlane", "worker")}
    if node := world.records["node"].get(key):
        with world.editing(node):
            node.update(roles)
        return
    fields = sent | {"clusterId": cluster["id"], "name": "", "imported": True, "nodePoolId": "", "nodeTemplateId": None}
    node = world.add_record("node", key, None, fields | {"ipAddress": sent["customConfig"]["address"]})
    set_condition(node, "Provisioned", "True")
    trouble = world.trouble_for(sent["requestedHostname"])
    message = trouble.message if trouble else "waiting to register with Kubernetes"
    node.update(state="registering", transitioning="yes", transitioningMessage=message, _held=bool(trouble))


def lose(world, name):
    for machine in world.store.live(kinds.MACHINE):
        if dig(machine, "status", "nodeRef", "name") == name:
            world.notes[uid_of(machine)].update(plan=None, stalled="Node condition Ready is Unknown.")
            with world.store.editing(machine):
                report(machine, "NodeHealthy", "Unknown", SILENT, "NodeConditionsFailed")
    for node in world.live("node", nodeName=name):
        with world.editing(node):
            node.update(state="unavailable", transitioning="error", transitioningMessage=SILENT, _held=True)


def reconcile(world):
    mirrors = {node["_machine"]: node for node in world.live("node", imported=True) if "_machine" in node}
    for machine in world.store.live(kinds.MACHINE):
        mirror = mirrors.pop(uid_of(machine), None)
        if is_deleting(machine) and is_custom(machine):
            _remove_machine(world, machine)
        elif is_running(machine):
            _follow_annotations(world, machine, mirror or _mirror(world, machine))
    for node in mirrors.values():
        if "removed" not in node:
            mark_removed(world, node)
    for node in world.live("node", imported=True):
        if "removed" not in node:
            _drain_node(world, node)
        elif world.waited(node["uuid"], "removal", 1):
            world.remove_record("node", node)
            world.history += [] if "_machine" in node else [("left", node["requestedHostname"])]


def _mirror(world, machine):
    cluster = world.store.get(kinds.CLUSTER, label(machine, kinds.CLUSTER_NAME), namespace_of(machine))
    name, key = machine["status"]["nodeRef"]["name"], cluster["status"]["clusterName"]
    roles = dict(zip(("etcd", "controlPlane", "worker"), (bool(label(machine, role)) for role in _ROLES.values())))
    fields = {"clusterId": key, "nodeName": name, "requestedHostname": name, "imported": True, **roles, **ACTIVE}
    return world.add_record("node", f"{key}:machine-{random_name()}", None, fields | {"_machine": uid_of(machine)})


def _follow_annotations(world, machine, mirror):
    notes = world.notes[uid_of(machine)]
    played = selector_files.played_annotations(notes.get("files", ()), world.settings_errors.get(mirror["nodeName"]))
    annotations = notes.get("annotations", played)
    if annotations != mirror.get("annotations"):
        with world.editing(mirror):
            mirror["annotations"] = annotations


def _drain_node(world, node):
    if node["state"] == "draining" and world.waited(node["uuid"], "drain", 2):
        with world.editing(node):
            if node["nodeName"] in world.disruption_budgets:
                node["transitioningMessage"] = BUDGET
            else:
                node.update(state="drained", transitioningMessage="")
                world.history.append(("drained", node["nodeName"]))


def _remove_machine(world, machine):
    """Cluster API drains first, unless it is told not to or the whole cluster goes."""
    store, name = world.store, dig(machine, "status", "nodeRef", "name")
    cluster = store.get(kinds.CLUSTER, label(machine, kinds.CLUSTER_NAME), namespace_of(machine))
    drains = name and annotation(machine, NO_DRAIN) is None and not is_deleting(cluster)
    with store.editing(machine):
        machine["status"]["phase"] = "Deleting"
        if drains and name in world.disruption_budgets:
            report_drain(world, machine, f"Drain not completed yet: {BUDGET}")
            return
    if not is_held(world, machine) and world.waited(uid_of(machine), "removal", 2):
        world.history += [("drained", name)] * bool(drains) + [("left", name or name_of(machine))]
        for node in world.live("node", _machine=uid_of(machine)):
            mark_removed(world, node)
        store.release(kinds.MACHINE, machine, [FINALIZER])
