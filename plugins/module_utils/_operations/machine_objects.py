"""Node templates and machine configs on their own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._cloud_config.lint.run import lint
from .._cloud_config.own.secrets import own_secrets
from .._cluster.payloads.cluster import machine_config
from .._core.compare import same
from .._core.documents import Document, dig
from .._core.errors import InputError, Refused, refuse_on_error
from .._core.findings import Finding, declare
from .._core.runner import Task
from .._preflight.rules.overrides.overruled import in_driver
from .._rancher.clusters import config_refs
from .._rancher.lookup import at_most_one, the_one
from .._rancher.server import Server
from .._reconcile.engine import UNKNOWN, Engine, Wanted, target_of
from .._reconcile.single_objects import claim
from .._rke1.payloads import node_template
from .._spec.consistency import placement_problems
from .._spec.costs import NEW_NODES
from .._spec.machines import MachineOptions, entries
from .._spec.model import CLOUD_INIT, RANCHEROS, Guest
from .._spec.readers import values
from .._vsphere.driver import changed_fields, driver_fields, split_overrides, with_driver_overrides

IN_USE = declare("rancher/in-use", "A machine config or node template cannot change or go while something uses it.")
KEY_OVERRULED = declare("spec/key-overruled", "An override and a key set the same field to different values.")

MACHINE_OPTIONS: dict[str, Any] = {
    "name": {"type": "str"},
    "cpus": {"type": "int"},
    "memory_mb": {"type": "int"},
    "disk_gb": {"type": "int"},
    "vsphere": {"type": "dict"},
    "cloud_config": {"type": "str", "no_log": True},
    "machine_overrides": {"type": "dict", "no_log": True},
    "each": {"type": "list", "elements": "dict", "no_log": True},
}


def sync_node_templates(task: Task, server: Server, engine: Engine) -> dict[str, str]:
    machines, store, ids = entries(MachineOptions, task.params), server.node_templates, {}
    server.require_rke1()
    templates = store.find()
    credential = _credential_id(task, server) if task.params["state"] == "present" else ""
    for machine in machines:
        live = claim(task, store, at_most_one(templates, machine.name, store.label))
        if task.params["state"] == "present":
            _check(task, machine, engine, RANCHEROS if machine.vsphere.iso_url else CLOUD_INIT)
            delivered = machine.cloud_config_url or machine.cloud_config
            document = node_template(machine.name, machine, credential, delivered, engine={})
            ids[machine.name] = engine.ensure(store, live, Wanted(document, effect=lambda changed: NEW_NODES))["id"]
        elif live is not None:
            users = [pool["id"] for pool in server.node_pools.find(nodeTemplateId=live["id"])]
            if users and not task.check_mode:  # in check mode an earlier task may have removed them
                raise Refused([_in_use(machine.name, f"the node pool {users[0]}", "Remove the pool first.")])
            engine.remove(store, live)
    return ids


def sync_machine_configs(task: Task, server: Server, engine: Engine) -> dict[str, str]:
    store, ids = server.machine_configs, {}
    for machine in entries(MachineOptions, task.params):
        live = claim(task, store, store.get(values.object_name(machine.name)))
        if task.params["state"] == "absent":
            if live is not None:
                _refuse_if_referenced(server, live, "Deleting it would stop the pool from making VMs.")
                engine.remove(store, live)
            continue
        _check(task, machine, engine, CLOUD_INIT)
        fields = with_driver_overrides(driver_fields(machine, machine.cloud_config), machine.machine_overrides)
        document, ids[machine.name] = machine_config(machine.name, fields), machine.name
        if live is not None and changed_fields(live, target_of(store, live, document)):
            _refuse_if_referenced(server, live, "Saving a change would replace every VM of the pool at once.")
        elif live is not None and store.mark(live):
            continue
        elif live is not None:  # adopted in its own spelling, which must not change by a byte
            document = {key: live.get(key, value) if key in fields else value for key, value in document.items()}
        engine.ensure(store, live, Wanted(document))
    return ids


def _credential_id(task: Task, server: Server) -> str:
    asked, credentials = task.params["cloud_credential"].strip(), server.credentials.find()
    if task.check_mode and at_most_one(credentials, asked, "cloud credential") is None:
        return UNKNOWN  # an earlier task of this run may create it
    return str(the_one(credentials, asked, "cloud credential")["id"])


def _check(task: Task, machine: MachineOptions, engine: Engine, flavor: str) -> None:
    task.masker.add(*own_secrets(Guest(cloud_config=machine.cloud_config)))
    if machine.cloud_config and machine.vsphere.iso_url:
        raise InputError(
            f"{machine.name}: a VM booted from an ISO never sees cloud_config. Host it; give cloud_config_url."
        )
    if machine.cloud_config_url and not machine.vsphere.iso_url:
        raise InputError(f"{machine.name}: a clone never sees cloud_config_url. Give the text as cloud_config.")
    misplaced = placement_problems(machine.vsphere, flavor)
    linted = lint(machine.cloud_config, flavor, merged_by_rancher=True) if machine.cloud_config else []
    found = [
        replace(item, where=f"{machine.name}: {item.where}") for item in (*misplaced, *_overruled(machine), *linted)
    ]
    engine.findings += refuse_on_error(found)


def _overruled(machine: MachineOptions) -> Iterator[Finding]:
    driver = split_overrides(machine.machine_overrides)[1]
    fields = {key.removeprefix("{}."): path[0] for key, path in in_driver(machine, driver)}
    for option, field in (("cloud_config", "cloudConfig"), ("cloud_config_url", "cloudinit")):
        if field in driver and not same(driver[field], getattr(machine, option)):
            fields[option] = field
    for option, field in fields.items():
        if option.startswith("vsphere.") or getattr(machine, option) != getattr(MachineOptions(), option):
            message = f"This and {option} set the same field to different values, so {option} would have no effect."
            yield KEY_OVERRULED.error(f"machine_overrides.{field}", message, "Remove one of the two.")


def _refuse_if_referenced(server: Server, config: Document, consequence: str) -> None:
    name = server.machine_configs.name(config)
    holders = [holder["name"] for holder in dig(config, "metadata", "ownerReferences", default=[])]
    visible = server.clusters.by_name()
    users = [key for key, cluster in visible.items() if name in config_refs(cluster).values()]
    users += [holder for holder in holders if holder not in visible]
    if users:
        fix = f"{consequence} Make a config under a new name, and point the pool to it."
        raise Refused([_in_use(name, f"the cluster {users[0]}", fix)])


def _in_use(name: str, user: str, fix: str) -> Finding:
    return IN_USE.error(name, f"{name} is used by {user}.", fix)
