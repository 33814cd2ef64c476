"""The VM folders that the preflight found missing. Only for those does a run write to vCenter itself."""

from __future__ import annotations

from .._core.runner import Task
from .._rancher.connection import vcenter_login
from .._spec.model import Spec
from .._vsphere.driver import relative_folder, split_overrides
from .changes import Change


def folder_changes(task: Task, spec: Spec) -> list[Change]:
    """Of those paths, the ones that a pool of this file names."""
    typed = (
        split_overrides(pool.machine_overrides)[1].get("folder") or pool.vsphere.folder
        for pool in spec.pools
        if pool.count is not None
    )
    named = {relative_folder(str(folder)) for folder in typed}
    paths = sorted(set(task.params.get("missing_folders") or ()))
    return [Change("folder", path, "create") for path in paths if relative_folder(path) in named]


def make_folders(task: Task, spec: Spec) -> list[Change]:
    changes = folder_changes(task, spec)
    if not changes:
        return []
    # Imported late: a run that needs no folder needs no pyvmomi.
    from .._vsphere.folders import make_folder
    from .._vsphere.session import VcenterLogin, connect

    given, params = vcenter_login(task).complete(), task.params
    trust = {"validate_certs": params["vcenter_validate_certs"], "ca_path": params["vcenter_ca_path"]}
    with connect(VcenterLogin(given.host, given.username, given.password, given.port, **trust)) as session:
        return [change for change in changes if make_folder(session, change.name)[1]]
