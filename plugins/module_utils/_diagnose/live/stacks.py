"""The CloudFormation stacks of an EKS cluster that is not ready."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..._aws.stacks import Stack, blocking
from ..causes.cause import Link
from ..diagnosis import RankedFinding, diagnose


def stack_findings(stacks: Iterable[Stack]) -> Iterator[RankedFinding]:
    """Each stack that blocks the cluster, then the cause that its first failure shows."""
    for stack in stacks:
        if stack.has_failed:
            confirm = stack.command("describe-stack-events")
            problem = replace(blocking(stack), where=stack.name)
            yield RankedFinding("aws/stack-blocks", **vars(problem), confirm=confirm, link=Link.AWS, heals=False)
            behind = diagnose({stack.name: stack.reason}).findings if stack.resource else []
            yield from (replace(found, where=stack.name) for found in behind if found.id.startswith("aws/"))
