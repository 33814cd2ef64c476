"""The end of an EKS cluster. Rancher's operator takes it apart after the cluster has gone from Rancher's lists."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .._aws import remains
from .._aws.session import Absent, Account
from .._aws.stacks import launch_template_name
from .._core.documents import Document, dig
from .._core.errors import DroverError
from .._core.findings import INFO, WARNING, Finding, declare
from .._core.runner import Task
from .._rancher.connection import aws_keys
from .._rancher.logins import AWS_CONFIG
from .._rancher.server import Server
from .._reconcile.engine import Engine
from .._reconcile.waiting import Waiter
from .._spec.distributions import EKS_CONFIG
from .._spec.readers import eks_values
from .store import operator_uses, users_of

LEFT_BEHIND = declare("rancher/left-behind", "`destroy` could not delete something, so it stays.")
LEFT_IN_AWS = declare("aws/left-behind", "Something is still in AWS after `destroy`.")
NOT_CHECKED = declare("aws/not-checked", "AWS could not be asked.")

_GOAL = "Rancher to delete the cluster in AWS"


def as_typed(params: Document, *path: str) -> Any:
    """A key of the file or else of the site. Unparsed, so that a mistake elsewhere does not block `destroy`."""
    return dig(params["cluster"], *path) or dig(params["site"], *path) or ""


@dataclass
class Teardown:
    """Does nothing for a cluster that neither Rancher nor the file says is in EKS."""

    task: Task
    server: Server
    engine: Engine
    waiter: Waiter
    cluster: Document | None = None  # as it was before this run deleted it
    leftovers: list[dict[str, str]] = field(default_factory=list)
    _credential_region: str = ""

    @property
    def _name(self) -> str:
        return str(dig(self.cluster, EKS_CONFIG, "displayName") or self.engine.owner)

    @property
    def region(self) -> str:
        distribution, typed = (as_typed(self.task.params, *path) for path in (("distribution",), ("eks", "region")))
        of_file = ""
        with contextlib.suppress(DroverError):
            of_file = eks_values.region(typed) if str(distribution).strip().lower() == "eks" else ""
        return str(dig(self.cluster, EKS_CONFIG, "region") or self._credential_region or of_file)

    @cached_property
    def _account(self) -> Account:
        return Account(aws_keys(self.task), self.region)

    def releases(self, credential: Document) -> bool:
        """Waits until the operator has no more use for a credential. Without it, all would stay in AWS."""
        if not credential.get(AWS_CONFIG):
            return True
        self._credential_region = dig(credential, AWS_CONFIG, "defaultRegion", default="")
        others = [name for name in users_of(self.server, credential["id"]) if name != self.engine.owner]
        if others:
            self.engine.keep(self.server.credentials, credential, f"the cluster {others[0]} uses it")
        return not others and (self.engine.preview or self._await_operator(credential["id"]))

    def _await_operator(self, credential: str) -> bool:
        if operator_uses(self.server, credential) is not None:
            self.waiter.until(_GOAL, lambda: self._is_done_with(credential))
            return True
        try:
            self._in_aws()
        except DroverError as error:
            if self.cluster is None:
                return True
            message = "The cloud credential stays: Rancher needs it to delete the cluster in AWS, and this run cannot "
            message += "see when that has ended."
            fix = "Destroy again once AWS no longer lists the cluster."
            self.engine.findings.append(LEFT_BEHIND.warning(self._name, message, fix, str(error)))
            return False
        self.waiter.until(_GOAL, self._in_aws)
        return True

    def _in_aws(self) -> tuple[bool, str]:
        """For a token that may not see the operator's object. Rancher spares a cluster that it did not make."""
        status = remains.cluster_status(self._account, self._name)
        made = dig(self.cluster, "eksStatus", "upstreamSpec") and not dig(self.cluster, EKS_CONFIG, "imported")
        going = bool(status and (made or status == "DELETING"))
        with contextlib.suppress(Absent):
            going = going or bool(status and remains.is_deleting_nodes(self._account, self._name))
        return not going, f"AWS lists it as {status}"

    def list_leftovers(self) -> None:
        if self.engine.preview or not self.region:
            return
        credential = dig(self.cluster, EKS_CONFIG, "amazonCredentialSecret")
        if credential and not users_of(self.server, credential):  # a named one, which was not waited for
            self.waiter.until(_GOAL, lambda: self._is_done_with(credential))
        try:
            for kind, name, status, command in self._remains():
                self.leftovers.append({"kind": kind, "name": name, "status": status})
                going = status in ("DELETING", "DELETE_IN_PROGRESS")
                message = f"The {kind} {name} is still in {self.region}" + (f", as {status}." if status else ".")
                fix = "Destroy again later to see whether it has gone." if going else f"If nothing needs it: {command}"
                self.engine.findings.append(LEFT_IN_AWS(INFO if going else WARNING, name, message, fix))
        except DroverError as error:
            message = f"AWS was not asked for all that Rancher left behind. {error}"
            fix = f"In {self.region}, look for CloudFormation stacks whose names start with {self._name}-."
            self.engine.findings.append(NOT_CHECKED.warning("eks", message, fix))
        self.engine.findings += self._never_deleted()

    def _is_done_with(self, credential: str) -> tuple[bool, str]:
        return not operator_uses(self.server, credential), "its operator is at work"

    def _remains(self) -> Iterator[tuple[str, str, str, str]]:
        account, name, where = self._account, self._name, f"--region {self.region}"
        if status := remains.cluster_status(account, name):
            yield "EKS cluster", name, status, f"aws eks delete-cluster {where} --name {name}"
        for stack in remains.stacks(account, name):
            yield "stack", stack.name, stack.status, stack.command("delete-stack")
        if remains.has_launch_template(account, name):
            template = launch_template_name(name)
            command = f"aws ec2 delete-launch-template {where} --launch-template-name {template}"
            yield "launch template", template, "", command

    def _never_deleted(self) -> Iterator[Finding]:
        config = dig(self.cluster, EKS_CONFIG, default={})
        kept = {
            "its OpenID Connect provider in IAM": config.get("ebsCSIDriver") or config.get("ipFamily") == "ipv6",
            "its log group in CloudWatch": config.get("loggingTypes"),
        }
        for what, exists in kept.items():
            if exists:
                message = f"Rancher never deletes {what}."
                yield LEFT_IN_AWS.info(self._name, message, "Delete it once nothing needs it.")
