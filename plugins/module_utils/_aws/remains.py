"""What exists in AWS under a cluster's name."""

from __future__ import annotations

from dataclasses import replace

from .._core.documents import Document
from .session import Account, Denied
from .stacks import Stack, launch_template_name, stack_names, with_first_failure


def stacks(account: Account, cluster: str) -> tuple[Stack, ...]:
    """By name, because listing needs a right that Rancher's login can do without."""
    answers = (account.find("cloudformation", "describe_stacks", StackName=name) for name in stack_names(cluster))
    described = [item for answer in answers if answer for item in answer["Stacks"]]
    return tuple(_stack(account, item) for item in described if item["StackStatus"] != "DELETE_COMPLETE")


def _stack(account: Account, described: Document) -> Stack:
    reason = described.get("StackStatusReason") or ""
    stack = Stack(described["StackName"], account.region, described["StackStatus"], reason)
    if not stack.has_failed:
        return stack
    try:
        events = account.listed("cloudformation", "describe_stack_events", "StackEvents", StackName=stack.name)
    except Denied:
        return replace(stack, events_hidden=True)
    return with_first_failure(stack, reversed(events))


def cluster_status(account: Account, cluster: str) -> str:
    """Empty if there is no such cluster."""
    answer = account.find("eks", "describe_cluster", name=cluster)
    return str(answer["cluster"]["status"]) if answer else ""


def is_deleting_nodes(account: Account, cluster: str) -> bool:
    names = account.listed("eks", "list_nodegroups", "nodegroups", clusterName=cluster)
    answers = (account.find("eks", "describe_nodegroup", clusterName=cluster, nodegroupName=name) for name in names)
    return any(answer["nodegroup"]["status"] == "DELETING" for answer in answers if answer)


def has_launch_template(account: Account, cluster: str) -> bool:
    answer = account.find("ec2", "describe_launch_templates", LaunchTemplateNames=[launch_template_name(cluster)])
    return bool(answer and answer["LaunchTemplates"])
