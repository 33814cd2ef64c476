"""A cloud credential on its own."""

from __future__ import annotations

from .._core.errors import Refused, refuse_on_error
from .._core.findings import declare
from .._core.runner import Task
from .._eks.store import users_of
from .._rancher import logins
from .._rancher.connection import aws_keys, vcenter_login
from .._rancher.lookup import at_most_one
from .._rancher.server import Server
from .._reconcile import identity
from .._reconcile.engine import Engine, Wanted
from .._reconcile.single_objects import claim
from .._spec.readers import eks_values

CANNOT_CHANGE = declare("rancher/cannot-change", "A cloud credential cannot change its provider.")

IN_USE = declare("rancher/in-use", "A cloud credential cannot go while a cluster uses it.")


def sync_credential(task: Task, server: Server, engine: Engine) -> dict[str, str]:
    store, name = server.credentials, task.params["name"].strip()
    live = claim(task, store, at_most_one(store.find(), name, store.label))
    if task.params["state"] == "absent":
        if live is not None:
            users = users_of(server, live["id"]) if live.get(logins.AWS_CONFIG) else []
            if users and not task.check_mode:  # in check mode an earlier task may have removed them
                message = (
                    f"{name} is used by the cluster {users[0]}, which Rancher could then neither change nor delete."
                )
                raise Refused([IN_USE.error(name, message, "Destroy that cluster first.")])
            engine.remove(store, live)
        return {}
    stored_name, provider = store.name(live) if live else name, task.params["provider"]
    if provider == "aws":
        region = eks_values.region(task.params["aws_region"]) if task.params["aws_region"] else ""
        payload = logins.aws_credential(stored_name, aws_keys(task), region)
    else:
        login = vcenter_login(task).complete()
        payload = logins.vsphere_credential(stored_name, login)
        known, former = identity.vcenters_of([live or {}]), identity.former_addresses(task.params["moved_from"])
        refuse_on_error(identity.vcenter_findings(name, known, identity.address(login.host, login.port), former))
    if live is not None and not all(map(live.get, payload)):
        message = f"The cloud credential {stored_name} is for another provider than {provider}."
        raise Refused([CANNOT_CHANGE.error("provider", message, "Choose another name.")])
    return {name: engine.ensure(store, live, Wanted(payload))["id"]}
