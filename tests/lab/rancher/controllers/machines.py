"""Cluster API's machines, and the jobs in which Rancher runs the driver for them."""

from tests.lab.rancher import installer
from tests.lab.rancher.controllers.pools import reference
from tests.lab.rancher.documents import clone, dig, holds, random_name, set_condition
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import (
    annotation,
    generated_name,
    is_deleting,
    label,
    name_of,
    namespace_of,
    owned_by,
    uid_of,
)
from tests.lab.rancher.vsphere import driver
from tests.lab.rancher.vsphere.vcenter import DriverError

FINALIZER = "machine.cluster.x-k8s.io"
FORCE_REMOVAL = "provisioning.cattle.io/force-machine-remove"
NO_DRAIN = "machine.cluster.x-k8s.io/exclude-node-draining"
REMOVAL_STEPS = 2


def phase(machine):
    return dig(machine, "status", "phase")


def is_running(machine):
    return phase(machine) == "Running" and not is_deleting(machine)


def is_custom(machine):
    return dig(machine, "spec", "infrastructureRef", "kind") == kinds.CUSTOM_MACHINE.name


def is_up(machine):
    """A custom machine stays Provisioning until its node exists, although the host runs."""
    return phase(machine) in ("Provisioned", "Running") or is_custom(machine)


def is_held(world, machine):
    """Its real node has yet to leave the cluster."""
    return bool(world.dial) and "nodeRef" in machine["status"] and not world.notes[uid_of(machine)].get("retired")


def infrastructure(world, machine):
    return world.store.get(kinds.INFRA_MACHINE, machine["spec"]["infrastructureRef"]["name"], namespace_of(machine))


def report(machine, kind, status, message="", reason=""):
    set_condition(machine["status"], kind, status, message, reason, stamp="lastTransitionTime")


def report_drain(world, machine, message):
    if world.release.capi == "v1beta1":
        report(machine, "DrainingSucceeded", "False", message, "Draining")
    else:
        report(machine, "Deleting", "True", message, "DrainingNode")


def add_machine(world, machine_set):
    store, namespace = world.store, namespace_of(machine_set)
    template = machine_set["spec"]["template"]
    source = template["spec"]["infrastructureRef"]["name"]
    name = generated_name(f"{name_of(machine_set)}-")
    labels = template["metadata"]["labels"] | {kinds.SET_NAME: name_of(machine_set)}
    shared = {"name": name, "namespace": namespace, "labels": labels}
    own = {"finalizers": [FINALIZER], "ownerReferences": owned_by(world.release, kinds.MACHINE_SET, machine_set)}
    spec = template["spec"] | {"infrastructureRef": reference(world.release, kinds.INFRA_MACHINE, name)}
    metadata = template["metadata"] | shared | own
    machine = store.add(kinds.MACHINE, {"metadata": metadata, "spec": spec, "status": {"phase": "Pending"}})
    metadata = shared | {
        "annotations": {"cluster.x-k8s.io/cloned-from-name": source},
        "ownerReferences": owned_by(world.release, kinds.MACHINE, machine),
    }
    config = store.get(kinds.TEMPLATE, source, namespace)["spec"]["template"]["spec"]
    store.add(kinds.INFRA_MACHINE, {"metadata": metadata, "spec": config, "status": {}})


def reconcile(world):
    for machine in world.store.live(kinds.MACHINE):
        if is_custom(machine):
            continue
        infra = infrastructure(world, machine)
        if is_deleting(machine):
            _remove(world, machine, infra)
        elif not infra or "failureReason" in infra["status"]:
            # Deleted at once, and its set makes another, without limit.
            world.store.delete(kinds.MACHINE, machine)
        elif not holds(infra["spec"], _common(world, machine)) or phase(machine) in ("Pending", "Provisioning"):
            with world.store.editing(machine), world.store.editing(infra):
                infra["spec"].update(clone(_common(world, machine)))
                if phase(machine) == "Pending":
                    machine["status"]["phase"] = "Provisioning"
                    _job(machine, infra, "CreateJob", "False", _doing("creating", machine), "Waiting")
                elif phase(machine) == "Provisioning":
                    _create(world, machine, infra)


def _common(world, machine):
    """What reaches a living machine from its pool's template, such as the credential."""
    deployment = world.store.get(kinds.DEPLOYMENT, label(machine, kinds.DEPLOYMENT_NAME), namespace_of(machine))
    name = dig(deployment, "spec", "template", "spec", "infrastructureRef", "name")
    template = world.store.get(kinds.TEMPLATE, name, namespace_of(machine))
    return {"common": template["spec"]["template"]["spec"]["common"]} if template else {}


def _doing(verb, machine):
    server = f"server [{namespace_of(machine)}/{name_of(machine)}] of kind ({kinds.INFRA_MACHINE.name})"
    return f"{verb} {server} for machine {name_of(machine)} in infrastructure provider"


def _job(machine, infra, job, status, message="", reason=""):
    set_condition(infra["status"], job, "Unknown" if reason == "Waiting" else status, message, reason)
    set_condition(infra["status"], "Ready", status, message, reason)
    report(machine, "InfrastructureReady", status, message, reason)
    if status != "True":
        report(machine, "Ready", status, message, reason)


def _login(world, infra):
    config = infra["spec"]
    login = driver.login_for(world, config, namespace_of(infra), config["common"]["cloudCredentialSecretName"])
    # The job gets the config's fields as flags, which win over the credential in its environment.
    return login | {"vcenterPort": config["vcenterPort"]} if world.dial else login


def _create(world, machine, infra):
    cluster = world.store.get(kinds.CLUSTER, label(machine, kinds.CLUSTER_NAME), namespace_of(machine))
    token = world.notes[uid_of(machine)]["secret"] = random_name(40)
    script = installer.for_machine(world, dig(cluster, "spec", "agentEnvVars") or (), token)
    try:
        login = _login(world, infra)
        guest = driver.create(world, uid_of(machine), name_of(machine), infra["spec"], login, script)
    except DriverError as error:
        world.failures += 1
        failure = {"failureReason": "CreateError", "failureMessage": str(error)}
        infra["status"].update(failure)
        source = f'{kinds.INFRA_MACHINE.group}/v1, Kind={kinds.INFRA_MACHINE.name} with name "{name_of(infra)}"'
        copied = failure | {"failureMessage": f"Failure detected from referenced resource {source}: {error}"}
        if world.release.capi == "v1beta1":
            machine["status"].update(copied, phase="Failed")
        else:
            machine["status"]["deprecated"] = {"v1beta1": copied}
        message = f"failed {_doing('creating', machine)}: CreateError: {error}"
        _job(machine, infra, "CreateJob", "False", message, "CreateError")
        return
    addresses = [{"type": "InternalIP", "address": guest.address}, {"type": "Hostname", "address": guest.name}]
    infra["status"].update(ready=True, addresses=addresses)
    machine["status"].update(phase="Provisioned", addresses=addresses)
    _job(machine, infra, "CreateJob", "True")
    report(machine, "Ready", "Unknown", "Waiting for a Node to exist", "NodeDoesNotExist")


def _remove(world, machine, infra):
    store = world.store
    with store.editing(machine):
        machine["status"]["phase"] = "Deleting"
    if is_held(world, machine) or not world.waited(uid_of(machine), "removal", REMOVAL_STEPS):
        return
    if infra:
        try:
            driver.remove(world, uid_of(machine), _login(world, infra))
        except DriverError as error:
            if annotation(infra, FORCE_REMOVAL) != "true":
                with store.editing(machine), store.editing(infra):
                    infra["status"].update(failureReason="DeleteError", failureMessage=str(error))
                    message = f"failed {_doing('deleting', machine)}: DeleteError: {error}"
                    _job(machine, infra, "DeleteJob", "False", message, "DeleteError")
                return
        store.remove(kinds.INFRA_MACHINE, infra)
    store.release(kinds.MACHINE, machine, [FINALIZER])
