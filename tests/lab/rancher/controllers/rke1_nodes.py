"""RKE1's node pools and nodes. A failure shows on the node only, which is then replaced without limit."""

import itertools
import re

from tests.lab.rancher.documents import clone, condition, random_name, set_condition
from tests.lab.rancher.kube.kinds import GLOBAL_DATA
from tests.lab.rancher.v3 import builder
from tests.lab.rancher.v3.collection import mark_removed
from tests.lab.rancher.vsphere import driver
from tests.lab.rancher.vsphere.vcenter import DriverError

ROLES = ("etcd", "controlPlane", "worker")
FAILED_STEPS = 6  # two minutes
NO_SSH = (
    "Error creating machine: Error detecting OS: Too many retries waiting for SSH to be available.  "
    "Last error: Maximum number of retries (60) exceeded"
)


def reconcile_pools(world):
    for template in world.live("nodeTemplate"):
        with world.editing(template):
            template["annotations"]["ownerBindingsCreated"] = "true"
    for pool in world.live("nodePool"):
        nodes = world.live("node", nodePoolId=pool["id"])
        if "removed" in pool:
            for node in nodes:
                mark_removed(world, node)
            world.remove_record("nodePool", pool)
        elif pool["clusterId"] in world.records["cluster"]:
            _adopt(world, pool)
            _scale(world, pool, nodes)


def _adopt(world, pool):
    with world.editing(pool):
        pool["annotations"]["lifecycle.cattle.io/create.nodepool-provisioner"] = "true"
        for name, empty in {"displayName": "", "nodeAnnotations": None, "nodeLabels": None}.items():
            pool.setdefault(name, empty)
        set_condition(pool.setdefault("status", {"type": "/v3/schemas/nodePoolStatus"}), "Updated", "True")


def _scale(world, pool, nodes):
    staying = [node for node in nodes if "removed" not in node]
    for node in staying:
        with world.editing(node):
            # A pool's roles are written into its living nodes, etcd included.
            node.update({role: pool[role] for role in ROLES})
        if node["transitioning"] == "error" and world.waited(node["uuid"], "retry", FAILED_STEPS):
            mark_removed(world, node)
    quantity = max(pool["quantity"], 0)
    for node in sorted(staying, key=lambda node: (len(node["requestedHostname"]), node["requestedHostname"]))[
        quantity:
    ]:
        mark_removed(world, node)
    taken = {node["requestedHostname"] for node in world.live("node", clusterId=pool["clusterId"])}
    free = (name for name in _hostnames(pool["hostnamePrefix"]) if name not in taken)
    for hostname in itertools.islice(free, max(quantity - len(nodes), 0)):
        _add_node(world, pool, hostname)


def _hostnames(prefix):
    """Digits at the end of the prefix set the first number and its width."""
    stem, digits = re.fullmatch(r"(.*?)(\d*)", prefix, re.DOTALL).groups()
    return (f"{stem}{number:0{len(digits) or 1}}" for number in itertools.count(int(digits or 1)))


def _add_node(world, pool, hostname):
    template = world.records["nodeTemplate"][pool["nodeTemplateId"]]
    fields = {name: pool[name] for name in ("clusterId", "nodeTemplateId", *ROLES)}
    fields |= {
        "name": "",
        "nodePoolId": pool["id"],
        "requestedHostname": hostname,
        "imported": False,
        "namespaceId": None,
    }
    # The node keeps this copy: editing the template changes new nodes only.
    config = template["vmwarevsphereConfig"]
    fields["_config"] = clone(config | builder.show(config, "vmwarevsphereConfig"))
    fields["_credential"] = template.get("cloudCredentialId")
    node = world.add_record("node", f"{pool['clusterId']}:m-{random_name()}", None, fields)
    set_condition(node, "Initialized", "True")
    _progress(node, f"({hostname}) Connecting to vSphere for pre-create checks...")


def _progress(node, message):
    set_condition(node, "Provisioned", "Unknown", message)
    node.update(state="provisioning", transitioning="yes", transitioningMessage=message)


def _fail(world, node, message):
    world.failures += 1
    set_condition(node, "Provisioned", "False", message, "Error")
    if message.startswith("Error with pre-create check"):
        set_condition(node, "Saved", "False", "Timeout waiting for ssh key", "Error")
        node.update(state="saving", transitioningMessage=f"{message}; Timeout waiting for ssh key")
    else:
        set_condition(node, "Saved", "True")
        node.update(transitioningMessage=message, sshUser=node["_config"]["sshUser"])
        node.setdefault("ipAddress", "")
    node["transitioning"] = "error"


def reconcile_nodes(world):
    for node in world.live("node"):
        if node.get("imported") or node.get("_eks"):
            continue
        login = driver.login_for(world, node["_config"], GLOBAL_DATA, node["_credential"])
        with world.editing(node):
            if "removed" in node:
                _remove(world, node, login)
            elif condition(node, "Provisioned")["status"] == "Unknown" and world.waited(node["uuid"], "start", 1):
                _provision(world, node, login)


def _remove(world, node, login):
    if world.waited(node["uuid"], "removal", 1):
        try:
            driver.remove(world, node["uuid"], login)
        except DriverError as error:
            node.update(transitioning="error", transitioningMessage=str(error))
        else:
            world.remove_record("node", node)


def _provision(world, node, login):
    notes, name = world.notes[node["uuid"]], node["requestedHostname"]
    guest = notes.get("guest")
    if not guest:
        try:
            driver.create(world, node["uuid"], name, node["_config"], login)
        except DriverError as error:
            _fail(world, node, str(error))
        else:
            _progress(node, f"({name}) Waiting for VMware Tools to come online...")
    elif notes.get("stalled"):
        _progress(node, notes["stalled"])
    elif not world.waited(node["uuid"], "ssh", 1):
        _progress(node, "Waiting for SSH to be available...")
    else:
        node.update(ipAddress=guest.address, sshUser=node["_config"]["sshUser"])
        # The lab's site is one in which a guest is useless without its cloud-config.
        if guest.fetch_error or not guest.accepts_driver_key:
            _fail(world, node, NO_SSH)
        else:
            set_condition(node, "Provisioned", "True")
            set_condition(node, "Saved", "True")
            node.update(state="registering", transitioningMessage="waiting to register with Kubernetes")
