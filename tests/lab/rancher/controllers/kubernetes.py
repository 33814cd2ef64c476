"""The planner and Cluster API where nodes really run Kubernetes: nothing moves until an agent or a Node says so."""

import contextlib
import time

from tests.lab.rancher import plans
from tests.lab.rancher.controllers.machines import NO_DRAIN, is_held, is_up, report, report_drain
from tests.lab.rancher.documents import condition, dig, digest
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import annotation, is_deleting, label, name_of, namespace_of, uid_of
from tests.lab.rancher.plans import CONTROL_PLANE, ETCD, MACHINE_UID, WORKER

NO_AGENT = "waiting for agent to check in and apply initial plan"
PLAN_FAILED = "error applying plan -- check rancher-system-agent.service logs on node for more information"
WORKER_ROLE = "node-role.kubernetes.io/worker"


def _downstream(world, obj):
    cluster = world.store.get(kinds.CLUSTER, label(obj, kinds.CLUSTER_NAME), namespace_of(obj))
    return world.downstreams[dig(cluster, "status", "clusterName")]


def _address(world, machine):
    return world.notes[uid_of(machine)].get("address")


def follow_nodes(world, plane, machines):
    """Copies each Node's state to its machine."""
    cluster = _downstream(world, plane)
    servers = sorted((m for m in machines if label(m, CONTROL_PLANE) and _address(world, m)), key=is_deleting)
    cluster.servers = [_address(world, machine) for machine in servers]
    cluster.look()
    nodes = {label(node, MACHINE_UID): node for node in (cluster.nodes or {}).values()}
    for machine in machines:
        ready = condition(dig(nodes.get(uid_of(machine)), "status", default={}), "Ready")
        if is_deleting(machine) or not (ready.get("status") == "True" or (ready and "nodeRef" in machine["status"])):
            continue
        node = nodes[uid_of(machine)]
        world.notes[uid_of(machine)]["annotations"] = node["metadata"].get("annotations", {})
        with world.store.editing(machine):
            seen = {key: node["status"][key] for key in ("addresses", "nodeInfo")}
            machine["status"].update(seen, phase="Running", nodeRef={"name": name_of(node)})
            for kind in ("NodeHealthy", "Ready"):
                report(machine, kind, ready["status"], "" if ready["status"] == "True" else ready["message"])
        if label(machine, WORKER) and not label(node, WORKER_ROLE):
            with contextlib.suppress(OSError):
                cluster.change(name_of(node), {"metadata": {"labels": {WORKER_ROLE: "true"}}})


def _elect(world, key, candidates):
    """The one that was chosen before, for as long as it stays."""
    chosen = next((m for m in candidates if uid_of(m) == world.notes[key].get("joins")), candidates[0])
    world.notes[key]["joins"] = uid_of(chosen)
    return chosen


def roll_out(world, plane, machines):
    """Tier by tier. New nodes get their plans at once, and running ones one at a time. Gives what is awaited."""
    etcd = sorted((m for m in machines if label(m, ETCD) and is_up(m)), key=lambda m: "nodeRef" not in m["status"])
    init = _elect(world, uid_of(plane), etcd)
    control_plane = [m for m in machines if label(m, CONTROL_PLANE)]
    tiers = {
        "bootstrap": [init],
        "etcd": [m for m in machines if label(m, ETCD) and m is not init],
        "control plane": [m for m in control_plane if m is not init],
        "worker": [m for m in machines if not label(m, ETCD) and not label(m, CONTROL_PLANE)],
    }
    for tier, members in tiers.items():
        waits = {}
        for machine in members:
            joined = _elect(world, uid_of(machine), control_plane) if tier == "worker" else init
            server = None if machine is init else _address(world, joined)
            if waiting := _deliver(world, plane, machine, server, is_its_turn=not waits):
                waits[name_of(machine)] = waiting
            with world.store.editing(machine):
                report(machine, "Reconciled", *(("Unknown", waiting, "Waiting") if waiting else ("True",)))
                report(machine, "PlanApplied", *(("False", waiting, "Error") if waiting == PLAN_FAILED else ("True",)))
        if waits:
            detail = f": {next(iter(waits.values()))}" if len(waits) == 1 else ""
            return f"configuring {tier} node(s) {','.join(sorted(waits)[:3])}{detail}"
        if late := sorted(name_of(machine) for machine in members if "nodeRef" not in machine["status"]):
            joining = " and join url to be available on bootstrap node" if tier == "bootstrap" else ""
            return f"non-ready {tier} machine(s) {','.join(late[:3])}{joining}"
    return None


def _deliver(world, plane, machine, server, is_its_turn):
    notes, cluster = world.notes[uid_of(machine)], _downstream(world, plane)
    if not is_up(machine):
        return condition(machine["status"], "InfrastructureReady").get("message", NO_AGENT)
    plan, said = plans.render(world, plane, machine, server, notes.get("sent", {})), notes.get("said", {})
    if is_its_turn and (waiting := _drain_for(world, plane, machine, plan)):
        return waiting
    if is_its_turn or "applied-checksum" not in said:
        notes["delivered"], notes["server"], notes["stamp"] = plan, server, plans.drain_stamp(plan)
    if waiting := _progress(said, notes["delivered"] if _has_failed(said, notes.get("delivered")) else plan):
        return waiting
    if label(machine, CONTROL_PLANE) and cluster.nodes is None:
        return "waiting for cluster agent to connect"
    if notes.get("cordoned"):
        with contextlib.suppress(OSError):
            cluster.change(machine["status"]["nodeRef"]["name"], {"spec": {"unschedulable": None}})
            del notes["cordoned"]
        return "waiting for uncordon to finish"
    version = plane["spec"]["kubernetesVersion"].partition("+")[0]
    if not dig(machine, "status", "nodeInfo", "kubeletVersion", default=version).startswith(version):
        return "waiting for kubelet to update"
    return None


def _has_failed(said, plan):
    """A node shows its failure until another plan reaches it."""
    return said.get("failed-checksum") == digest(plan)


def _progress(said, plan):
    if _has_failed(said, plan):
        return PLAN_FAILED
    if "applied-checksum" not in said:
        return NO_AGENT
    if failing := sorted(name for name, status in said["probe-statuses"].items() if not status["healthy"]):
        return f"waiting for probes: {', '.join(failing)}"
    return None if said["applied-checksum"] == digest(plan) else "waiting for plan to be applied"


def _drain_for(world, plane, machine, plan):
    """Before a plan with another stamp. Gives what is awaited."""
    notes, options = world.notes[uid_of(machine)], drain_options(world, plane, machine)
    if not options or notes.get("stamp") in (None, plans.drain_stamp(plan)) or "nodeRef" not in machine["status"]:
        return None
    started = notes.setdefault("cordoned", time.monotonic())
    try:
        left = _downstream(world, plane).drain(machine["status"]["nodeRef"]["name"], options.get("force"))
    except OSError as error:
        return f"error draining machine {name_of(machine)}: {error}"
    if left and time.monotonic() - started > (options.get("timeout") or 600):
        return drain_timed_out(machine, left[0], options)
    return "draining node" if left else None


def drain_options(world, plane, machine):
    """None if the node is not drained: a restore never does, and nor is a cluster's only node."""
    tier = "controlPlane" if label(machine, ETCD) or label(machine, CONTROL_PLANE) else "worker"
    options = dig(plane, "spec", "upgradeStrategy", f"{tier}DrainOptions", default={})
    is_alone = len(world.store.beside(plane, kinds.MACHINE, kinds.CLUSTER_NAME, name_of(plane))) == 1
    is_restoring = plane["status"].get("etcdSnapshotRestorePhase", "Finished") != "Finished"
    return options if options.get("enabled") and not (is_alone or is_restoring) else None


def drain_timed_out(machine, pod, options):
    namespace, _, name = pod.partition("/")
    cause = f'error when evicting pods/"{name}" -n "{namespace}": global timeout reached: {options.get("timeout")}s'
    return f"error draining machine {name_of(machine)}: {cause}"


def assign(world, plane, machine, make, request):
    """Gives a node the plan of an operation. Gives what is awaited."""
    notes = world.notes[uid_of(machine)]
    usual = plans.render(world, plane, machine, notes.get("server"), notes.get("sent", {}))
    notes["delivered"] = make(usual, machine, request)
    return _progress(notes.get("said", {}), notes["delivered"])


def make_init_node(world, plane, machine):
    world.notes[uid_of(plane)]["joins"], world.notes[uid_of(machine)]["server"] = uid_of(machine), None


def snapshot_files(world, plane):
    with contextlib.suppress(OSError):
        return _downstream(world, plane).snapshot_files()
    return []


def retire(world):
    for machine in world.store.live(kinds.MACHINE):
        if is_deleting(machine) and is_held(world, machine):
            cluster = world.store.get(kinds.CLUSTER, label(machine, kinds.CLUSTER_NAME), namespace_of(machine))
            if not is_deleting(cluster) and (waiting := _retire(world, machine)):
                with world.store.editing(machine):
                    report_drain(world, machine, waiting)
            else:
                world.notes[uid_of(machine)]["retired"] = True


def _retire(world, machine):
    """Drains and deletes the node. It leaves etcd once no plan names it, drained or not. Gives what is awaited."""
    cluster, name, notes = (
        _downstream(world, machine),
        machine["status"]["nodeRef"]["name"],
        world.notes[uid_of(machine)],
    )
    others = world.store.beside(machine, kinds.MACHINE, kinds.CLUSTER_NAME, label(machine, kinds.CLUSTER_NAME))
    is_joined = any(world.notes[uid_of(other)].get("server") == notes["address"] for other in others)
    try:
        if cluster.nodes is not None and name not in cluster.nodes:
            return None
        is_member = label(machine, ETCD) and (is_joined or not cluster.remove_member(name))
        if annotation(machine, NO_DRAIN) is None and not notes.get("drained"):
            if left := cluster.drain(name):
                return f"Drain not completed yet: {', '.join(left)}"
            notes["drained"] = True
        if is_member:
            return "Waiting for pre-terminate hooks to succeed"
        cluster.delete(name)
    except OSError as error:
        return f"Drain not completed yet: {error}"
    return None
