"""Adds the nodes' VMs to a cluster's state. Trouble with vCenter is a gap in the diagnosis, and never ends it."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from ..._core.errors import DroverError, InputError, MissingLibrary
from ..._core.findings import declare
from ..._core.runner import Task
from ..._core.text import shorten
from ..._rancher.connection import vcenter_login
from ..._spec.members import named_vms
from ..._spec.model import Spec
from ..._vsphere.errors import LoginRefused, UntrustedCertificate
from ..._vsphere.session import TimeLimit, VcenterLogin, connect
from .node_vms import NodeVms
from .state import BY_US, IN_GUESTINFO, ClusterState, Gap, NodeState

NOT_SEEN = declare("vsphere/not-seen", "The diagnosis could not read the VMs in vCenter, or not all of them.")
LOGIN_REFUSED = declare("vsphere/own-login-refused", "vCenter refused the diagnosis its login.")

_NOT_READ = "The VMs' state and boot reports were not read."
_NAMED = 3


def with_unregistered(state: ClusterState, spec: Spec | None) -> ClusterState:
    """The VMs of the cluster file that Rancher knows nothing of."""
    known = {name.lower() for node in state.nodes for name in (node.name, *node.vm_names)}
    absent = [
        NodeState(name=vm.name, pool=pool.name, made_by=BY_US, seed=IN_GUESTINFO, vm_names=(vm.name,))
        for _where, pool, vm in (named_vms(spec) if spec else ())
        if vm.name.lower() not in known
    ]
    return replace(state, nodes=(*state.nodes, *absent))


class VcenterView:
    """One login for any number of looks. Accounts lock, so after a refusal it never tries again."""

    def __init__(self, task: Task, cluster: str) -> None:
        self._task, self._cluster = task, cluster
        self._cleanup = contextlib.ExitStack()
        self._vms: NodeVms | None = None
        self._host = ""
        self._lasting_gap: Gap | None = None

    @property
    def is_usable(self) -> bool:
        return self._lasting_gap is None

    def close(self) -> None:
        self._vms = None
        self._cleanup.close()

    def added_to(self, state: ClusterState, list_anew: bool = True) -> ClusterState:
        """Without `list_anew`, VMs are those of the last listing, which is the costly part in a large vCenter."""
        if not any(node.vm_names for node in state.nodes):
            return state
        gap = self._lasting_gap
        if gap is None:
            try:
                return self._with_vms(state, list_anew)
            except DroverError as error:
                # The same error in mid-session means that vCenter has ended it.
                refused = isinstance(error, LoginRefused) and self._vms is None
                kind = LOGIN_REFUSED if refused else NOT_SEEN
                gap = Gap(kind.id, f"{_NOT_READ} {shorten(str(error), 300)}", _fix(error))
                if refused or isinstance(error, (InputError, MissingLibrary, UntrustedCertificate)):
                    self._lasting_gap = gap
                self.close()
        return replace(state, gaps=(*state.gaps, gap))

    def _with_vms(self, state: ClusterState, list_anew: bool) -> ClusterState:
        if self._vms is None:
            login = self._login()
            session = self._cleanup.enter_context(connect(login, TimeLimit(self._task.params["request_timeout"])))
            self._vms, self._host, list_anew = NodeVms(session, self._cluster, self._task.masker), login.host, True
        if list_anew:
            self._vms.list_anew()
        nodes = self._vms.attach(state.nodes)
        # For a node that is not well, a VM that is missing is a finding of its own.
        unseen = [node.name for node in nodes if len(node.vms) > 1 or (node.made_by and node.healthy and not node.vms)]
        gaps = (_not_found(unseen, self._host),) if unseen else ()
        return replace(state, nodes=nodes, vcenter=self._host, gaps=(*state.gaps, *gaps))

    def _login(self) -> VcenterLogin:
        params, given = self._task.params, vcenter_login(self._task)
        if not (given.host and given.username and given.password):
            raise InputError("There is no vCenter login.")
        trust = {"validate_certs": params["vcenter_validate_certs"], "ca_path": params["vcenter_ca_path"]}
        return VcenterLogin(given.host, given.username, given.password, given.port, **trust)


def _fix(error: DroverError) -> str:
    if isinstance(error, MissingLibrary):
        return f"Install {error.library}."
    if isinstance(error, UntrustedCertificate):
        return "For vCenter these settings are VMWARE_CA_PATH and VMWARE_VALIDATE_CERTS."
    return "Set VMWARE_HOST, VMWARE_USER and VMWARE_PASSWORD to a login that works. A read-only account is enough."


def _not_found(names: list[str], host: str) -> Gap:
    listed = ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
    message = f"{host} shows no VM, or several of one name, for {listed}."
    return Gap(NOT_SEEN.id, message, "Use the cluster's own vCenter, and an account that sees its VMs.")
