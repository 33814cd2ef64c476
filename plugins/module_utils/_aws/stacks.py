"""Rancher's CloudFormation stacks. It reuses one by its name, so a failed one fails every retry."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .._core.documents import Document
from .._core.findings import Problem, error
from .._core.text import shorten

VPC_STACK, SERVICE_ROLE_STACK = "eks-vpc", "eks-service-role"
NODE_ROLE_STACK, CSI_ROLE_STACK = "node-instance-role", "ebs-csi-driver-role"
_ECHOES = ("resource creation cancelled", "the following resource(s) failed")


@dataclass(frozen=True)
class Stack:
    """Bundles store these fields by name."""

    name: str = ""
    region: str = ""
    status: str = ""
    reason: str = ""  # the stack's own, or that of `resource`
    resource: str = ""  # the first that failed
    events_hidden: bool = False

    @property
    def has_failed(self) -> bool:
        return self.status in ("CREATE_FAILED", "DELETE_FAILED") or self.status.startswith("ROLLBACK_")

    @property
    def was_edited(self) -> bool:
        """Rancher never updates a stack, and takes up only one that is CREATE_COMPLETE."""
        return self.status.startswith(("UPDATE_", "IMPORT_"))

    def command(self, verb: str) -> str:
        return f"aws cloudformation {verb} --region {self.region} --stack-name {self.name}"


def with_first_failure(stack: Stack, oldest_first: Iterable[Document]) -> Stack:
    """Rancher reports the newest, which is that of a resource that was cancelled because of this one."""
    status = "DELETE_FAILED" if stack.status == "DELETE_FAILED" else "CREATE_FAILED"
    for event in oldest_first:
        reason = event.get("ResourceStatusReason") or ""
        if event.get("ResourceStatus") == status and reason and not reason.lower().startswith(_ECHOES):
            return replace(stack, resource=event.get("LogicalResourceId") or "a resource", reason=reason)
    return stack


def blocking(stack: Stack) -> Problem:
    cause = shorten(stack.reason, 170)
    if stack.resource:
        cause = f"First, {shorten(stack.resource, 30)} failed: {cause.removesuffix('.')}."
    elif stack.events_hidden:
        cause = "Allow cloudformation:DescribeStackEvents to see why."
    message = f"The stack {stack.name} is {stack.status}, and fails each of Rancher's retries. {cause}".strip()
    return error("eks", message, f"Mend the cause, then: {stack.command('delete-stack')}", stack.reason)


def stack_names(cluster: str) -> list[str]:
    """All that Rancher may make, in the order in which it does."""
    return [f"{cluster}-{part}" for part in (VPC_STACK, SERVICE_ROLE_STACK, NODE_ROLE_STACK, CSI_ROLE_STACK)]


def launch_template_name(cluster: str) -> str:
    return f"rancher-managed-lt-{cluster}"
