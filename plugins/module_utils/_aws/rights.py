"""What IAM lets the caller do."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from .._core.documents import Document, dig
from .._core.errors import InputError
from .._core.unknown import Unknown
from . import iam_policy
from .facts import Rights
from .iam_policy import ALLOWED, DENIED, LIMITED, MISSING, RESTRICTED, as_list
from .session import Account, AwsError


def rights(account: Account, caller: str, actions: Sequence[str]) -> Rights | Unknown:
    if caller.endswith(":root"):  # no policy applies to it, and the simulator refuses it
        return Rights(dict.fromkeys(actions, ALLOWED))
    fix = "Allow iam:SimulatePrincipalPolicy, or put the user's policies in eks.policy."
    if ":user/" not in caller:
        return Unknown("The AWS login is not an IAM user's.", fix)
    simulated, documents, reason = None, None, ""
    try:
        simulated = _simulated(account, caller, actions)
    except AwsError as error:
        reason = str(error)
    if simulated is None or {MISSING, RESTRICTED} & set(simulated.values()):
        with contextlib.suppress(AwsError, InputError):  # a part of them would give wrong answers
            policies = _documents(account, caller.rpartition("/")[2])
            documents = tuple(statement for policy in policies for statement in iam_policy.statements(policy))
    if simulated is None and documents is None:
        return Unknown(f"Neither the policy simulator nor the user's policies could be read. {reason}", fix)
    return Rights(simulated, documents)


def _simulated(account: Account, caller: str, actions: Sequence[str]) -> dict[str, str]:
    # Organisations often deny every region but their own.
    region = {"ContextKeyName": "aws:RequestedRegion", "ContextKeyValues": [account.region], "ContextKeyType": "string"}
    question = {"PolicySourceArn": caller, "ActionNames": list(actions), "ContextEntries": [region]}
    results = account.listed("iam", "simulate_principal_policy", "EvaluationResults", **question)
    verdicts = {result["EvalActionName"]: _verdict(result) for result in results}
    if set(actions) - set(verdicts):
        raise AwsError("The policy simulator left actions out.")
    return verdicts


def _verdict(result: Document) -> str:
    if result["EvalDecision"] == "allowed":
        return ALLOWED
    # It judges an organisation's conditions on values that it lacks, and does not list those as missing.
    if dig(result, "OrganizationsDecisionDetail", "AllowedByOrganizations") is False:
        return RESTRICTED
    if result.get("MissingContextValues"):
        return LIMITED
    if result["EvalDecision"] == "explicitDeny":
        return DENIED
    # A boundary that names resources does not cover the question, which is about all of them.
    is_bounded = dig(result, "PermissionsBoundaryDecisionDetail", "AllowedByPermissionsBoundary") is False
    return RESTRICTED if is_bounded else MISSING


def _documents(account: Account, user: str) -> Iterator[Any]:
    groups = account.listed("iam", "list_groups_for_user", "Groups", UserName=user)
    for kind, name in [("user", user), *(("group", group["GroupName"]) for group in groups)]:
        holder = {f"{kind.title()}Name": name}
        for inline in account.listed("iam", f"list_{kind}_policies", "PolicyNames", **holder):
            yield account.call("iam", f"get_{kind}_policy", PolicyName=inline, **holder)["PolicyDocument"]
        for attached in account.listed("iam", f"list_attached_{kind}_policies", "AttachedPolicies", **holder):
            arn = attached["PolicyArn"]
            version = account.call("iam", "get_policy", PolicyArn=arn)["Policy"]["DefaultVersionId"]
            answer = account.call("iam", "get_policy_version", PolicyArn=arn, VersionId=version)
            yield answer["PolicyVersion"]["Document"]


def role_trusts(account: Account, name: str) -> tuple[str, ...] | None:
    """The services that may assume a role, or None if there is no such role."""
    answer = account.find("iam", "get_role", RoleName=name)
    if answer is None:
        return None
    allowing = (item for item in as_list(dig(answer, "Role", "AssumeRolePolicyDocument", "Statement")) if item)
    principals = [item.get("Principal") for item in allowing if item.get("Effect") == "Allow"]
    return tuple(name for item in principals for name in as_list(item if item == "*" else dig(item, "Service")) if name)
