"""`create` and `destroy` for a file that need not say that it is of an EKS cluster."""

from __future__ import annotations

from .._core.errors import InputError
from .._core.runner import Result, Task
from .._spec.distributions import EKS
from .._spec.readers import values
from .create import create
from .destroy import destroy


def manage_eks_cluster(task: Task) -> Result:
    typed = task.params["cluster"].get("distribution")
    if not values.is_blank(typed) and values.trimmed(str(typed)).lower() != EKS.name:
        raise InputError(f"The file's distribution is {values.quoted(typed)}. Use drover.rancher.cluster for that.")
    task.params["cluster"] = {**task.params["cluster"], "distribution": EKS.name}
    result = create(task) if task.params["state"] == "present" else destroy(task)
    return {key: value for key, value in result.items() if key not in ("vcenter", "has_vms")}
