"""What the steps of our playbooks share. A cluster's host plans, and hands its nodes the plan in the fact `__run`."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._core.documents import Document
from ..module_utils._core.runner import Result
from ._waves import later_than


class Steps:
    def __init__(self, plugin: ActionBase, variables: dict[str, Any]) -> None:
        self._plugin, self._variables, self._templar = plugin, variables, plugin._templar
        self._host: str = variables["inventory_hostname"]
        self._check_mode = bool(plugin._task.check_mode)

    def _variable(self, name: str, default: Any = None) -> Any:
        return self._templar.template(self._variables[name]) if name in self._variables else default

    def _options(self, prefix: str, *names: str, **renamed: str) -> Document:
        """From a role's variables. One that is blank is left to the module."""
        suffixes = {name: name for name in names} | renamed
        values = {option: self._variable(prefix + suffix) for option, suffix in suffixes.items()}
        return {option: value for option, value in values.items() if value not in ("", None)}

    def _rancher_login(self) -> Document:
        trust = self._options("rancher_", "ca_path", "validate_certs")
        return {**self._options("", "rancher_url", "rancher_token"), **trust}

    def _cloud_logins(self) -> Document:
        names = {f"vcenter_{name}": name for name in ("host", "port", "password")}
        vcenter = self._options("vmware_", vcenter_username="user", **names)
        return {**vcenter, **self._options("", "aws_access_key", "aws_secret_key")}

    def _name_untouched(self) -> None:
        """For a host that has failed. Ansible may end the run with it, so nobody else could say this."""
        if not self._check_mode and (later := later_than(self._host, self._variables["groups"])):
            Display().display(f"{self._host} failed, so the later waves were not touched: {', '.join(later)}", "red")

    def _call(self, action: str, options: Document, *, check_mode: bool = False) -> Result:
        """Runs another action in this task's place."""
        plugin, task = self._plugin, self._plugin._task.copy()
        task.action, task.args, task.check_mode = action, options, check_mode or self._check_mode
        context = (plugin._connection, plugin._play_context, plugin._loader, plugin._templar, plugin._shared_loader_obj)
        other = plugin._shared_loader_obj.action_loader.get(action, task, *context)
        return dict(other.run(task_vars=self._variables))

    def _vms(self, options: Document, *, check_mode: bool = False) -> Result:
        self._variables = {**self._variables, "__part_of_a_plan": True}
        return self._call("drover.rancher.vsphere_vms", options, check_mode=check_mode)

    def _add_host(self, name: str, vm: Document | None, **variables: Any) -> Result:
        """`vm` is as vsphere_vms describes it."""
        if vm:
            variables |= {"__vm": vm["instance_uuid"], "ansible_host": vm["address"], **vm["host_vars"]}
        return self._call("ansible.builtin.add_host", {"name": name, **variables})
