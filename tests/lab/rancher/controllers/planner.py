"""The control plane of an RKE2 or K3s cluster: joins machines and applies changes in place."""

from tests.lab.rancher import selector_files
from tests.lab.rancher.controllers import kubernetes, operations
from tests.lab.rancher.controllers.kubernetes import NO_AGENT
from tests.lab.rancher.controllers.machines import is_running, is_up, report
from tests.lab.rancher.controllers.pools import ROLE_LABELS
from tests.lab.rancher.documents import clone, condition, dig, digest, merge_patch, set_condition
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import is_deleting, label, name_of, uid_of

ETCD, CONTROL_PLANE, WORKER = ROLE_LABELS.values()
_NOT_IN_PLANS = (*operations.PHASES, operations.CERTIFICATES, "upgradeStrategy")
ETCD_LOST = (
    "rkecontrolplane was already initialized but no etcd machines exist that have plans, indicating the etcd plane has "
    "been entirely replaced. Restoration from etcd snapshot is required."
)


def reconcile(world):
    for plane in world.store.live(kinds.CONTROL_PLANE):
        with world.store.editing(plane):
            status = plane.setdefault("status", {})
            status["observedGeneration"] = plane["metadata"]["generation"]
            try:
                waiting = _advance(world, plane)
            except selector_files.UnrenderableError as error:
                set_condition(status, "Ready", "False", str(error), "Error")
                continue
            if waiting:
                set_condition(status, "Ready", "Unknown", waiting, "Waiting")
            else:
                set_condition(status, "Ready", "True")
                status.update(ready=True, initialized=True, agentConnected=True, appliedSpec=_applied(plane["spec"]))


def _applied(spec):
    """The planner adds the cluster's id to the very values that it then reports."""
    identity = {"global": {"cattle": {"clusterId": spec["managementClusterName"]}}}
    return merge_patch(clone(spec), {"chartValues": dict.fromkeys(spec.get("chartValues") or {}, identity)})


def _advance(world, plane):
    """Do one step's work; gives what is still awaited."""
    everyone = world.store.beside(plane, kinds.MACHINE, kinds.CLUSTER_NAME, name_of(plane))
    machines = [machine for machine in everyone if not is_deleting(machine)]
    etcd = [machine for machine in machines if label(machine, ETCD)]
    if world.dial:
        kubernetes.follow_nodes(world, plane, everyone)
        for file in kubernetes.snapshot_files(world, plane):
            operations.list_snapshot(world, plane, machines, file)
    if not all(any(label(machine, role) for machine in machines) for role in ROLE_LABELS.values()):
        return "waiting for at least one control plane, etcd, and worker node to be registered"

    def reconcile_nodes(only=None):
        if not any(map(is_up, etcd)):
            return "waiting for viable init node"
        chosen = [machine for machine in machines if not only or label(machine, only)]
        return (kubernetes.roll_out if world.dial else _play_the_nodes)(world, plane, chosen)

    if waiting := operations.Operations(world, plane, machines, reconcile_nodes).advance():
        return waiting
    if plane["status"].get("initialized") and not any(map(is_running, etcd)):
        return ETCD_LOST
    if waiting := reconcile_nodes():
        return waiting
    if len(everyone) > len(machines):
        return f"deleting machine(s) {','.join(name_of(m) for m in everyone if is_deleting(m))}"
    return None


def _play_the_nodes(world, plane, machines):
    spec = {key: value for key, value in plane["spec"].items() if key not in _NOT_IN_PLANS}
    plan = digest(spec, plane["status"].get("configGeneration"))
    for tier, role in (("etcd", ETCD), ("control plane", CONTROL_PLANE), ("worker", WORKER)):
        behind = [m for m in machines if label(m, role) and world.notes[uid_of(m)].get("plan") != plan]
        if behind:
            messages = [_configure(world, plane, machine, plan) for machine in behind]
            return f"configuring {tier} node(s) {','.join(map(name_of, behind[:3]))}: {messages[0]}"
    return None


def _blocked_drain(world, plane, machine):
    """A played node is drained for another version alone."""
    version, options = plane["spec"]["kubernetesVersion"], kubernetes.drain_options(world, plane, machine)
    is_due = options and dig(machine, "status", "nodeInfo", "kubeletVersion", default=version) != version
    is_blocked = is_due and machine["status"]["nodeRef"]["name"] in world.disruption_budgets
    if not is_blocked:
        return None
    is_over = world.waited(uid_of(machine), "drain", 12)
    return kubernetes.drain_timed_out(machine, "default/web", options) if is_over else "draining node"


def _configure(world, plane, machine, plan):
    notes = world.notes[uid_of(machine)]
    if not is_up(machine):
        return condition(machine["status"], "InfrastructureReady").get("message", NO_AGENT)
    with world.store.editing(machine):
        waiting = notes.get("stalled") or (not notes["guest"].has_agent and NO_AGENT)
        if waiting := waiting or _blocked_drain(world, plane, machine):
            report(machine, "Reconciled", "Unknown", waiting, "Waiting")
            return waiting
        notes["files"] = list(selector_files.render(world, plane, machine))
        notes["plan"] = plan
        world.store.touch()
        info = {"kubeletVersion": plane["spec"]["kubernetesVersion"]}
        machine["status"].update(phase="Running", nodeRef={"name": name_of(machine)}, nodeInfo=info)
        machine["status"].update(notes.get("kubelet", {}))
        for kind in ("Reconciled", "NodeHealthy", "Ready"):
            report(machine, kind, "True")
    return "waiting for probes: kubelet"
