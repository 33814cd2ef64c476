"""Why an EKS cluster is stuck: Rancher's message, and the CloudFormation event behind it."""

from __future__ import annotations

from dataclasses import replace

from ..._aws import remains
from ..._aws.keys import AwsKeys
from ..._aws.session import Account
from ..._core.documents import Document, dig
from ..._core.errors import DroverError
from ..._core.findings import Finding, declare
from ..._core.runner import Task
from ..._eks.payloads import stacks_needed
from ..._eks.store import eks_error
from ..._rancher.connection import aws_keys
from ..._spec.distributions import EKS_CONFIG
from ..diagnosis import lasting_cause
from .judge import stack_findings
from .state import ClusterState, Gap

NOT_SEEN = declare("aws/not-seen", "The diagnosis could not read the cluster's CloudFormation stacks.")


def with_stacks(task: Task, state: ClusterState) -> ClusterState:
    if state.is_well or not state.eks_region:
        return state
    try:
        stacks = remains.stacks(Account(aws_keys(task), state.eks_region), state.eks_name)
    except DroverError as error:
        fix = f"Look at them with: aws cloudformation describe-stacks --region {state.eks_region}"
        gap = Gap(NOT_SEEN.id, f"The cluster's CloudFormation stacks were not read. {error}", fix)
        return replace(state, gaps=(*state.gaps, gap))
    return replace(state, stacks=tuple(stack for stack in stacks if stack.name in state.needed_stacks))


def dead_end(cluster: Document, keys: AwsKeys, is_new: bool) -> list[Finding]:
    """Why waiting on is pointless, if it is.

    The error of a cluster from before this run may be one that was just mended, so there only a failed stack counts.
    """
    error, config = eks_error(cluster), dig(cluster, EKS_CONFIG)
    try:
        stacks = remains.stacks(Account(keys, config["region"]), config["displayName"]) if "stack" in error else ()
    except DroverError:  # the diagnosis at the end of the wait says so
        stacks = ()
    lasting = lasting_cause(cluster["name"], error) if is_new else None
    needed = (stack for stack in stacks if stack.name in stacks_needed(config))
    return [*stack_findings(needed)] or ([lasting] if lasting else [])
