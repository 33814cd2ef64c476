"""Rancher's AWS login, and what IAM lets it do."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..._aws import iam_policy
from ..._aws.iam_policy import ALLOWED, DENIED, LIMITED, MISSING, RESTRICTED, Statement
from ..._core.errors import InputError
from ..._core.findings import INFO, Problem, error, info, warning
from ..._core.text import shorten
from ..._core.unknown import NotChecked, Unknown, known
from ..._core.wording import listed
from ..._rule_engine.rule import AWS, Facts, rule
from ..._spec.model import Spec
from ..iam_needs import IamActions, needs
from ..overrides import applicable

_WHERE = "eks.policy"
_BLIND = "conditions, named resources, permission boundaries and organisation policies"


@rule("aws/login-refused", AWS)
def login_refused(facts: Facts) -> Iterator[Problem]:
    """AWS must accept the access key. Rancher itself stores any key without trying it."""
    refusal = known(facts.aws).login_refused
    if refusal:
        fix = f"Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that {facts.spec.eks.region} is enabled."
        yield error("aws_access_key", refusal, fix)


@rule("aws/temporary-keys", AWS)
def temporary_keys(facts: Facts) -> Iterator[Problem]:
    """Rancher keeps no session token, so it cannot use the keys of an assumed role or of a single sign-on."""
    if known(facts.aws).access_key.startswith("ASIA") and not facts.spec.rancher.credential:
        fix = "Use the access key of an IAM user, or name an existing cloud credential in rancher.credential."
        yield error("aws_access_key", "The AWS keys are temporary, and Rancher cannot keep a session token.", fix)


@rule("aws/curly-quotes")
def curly_quotes(facts: Facts) -> Iterator[Problem]:
    """`eks.policy` has the typographic quotes of a web page or word processor. The other checks read past them."""
    for where, policy in _policies(facts.spec):
        count, line = iam_policy.curly_quotes(policy)
        if count:
            first = f", the first in line {line}" if line else ""
            message = f"The policy has {count} curly quotes{first}. IAM refuses such a document."
            yield error(where, message, 'Replace each with a straight ", here and wherever the policy is kept.')


@rule("aws/policy-unreadable")
def policy_unreadable(facts: Facts) -> Iterator[Problem]:
    """Each document of `eks.policy` must be a user's IAM policy."""
    for where, policy in _policies(facts.spec):
        try:
            iam_policy.statements(policy)
        except InputError as problem:
            yield error(where, f"The policy cannot be read. {problem}", "Copy it from the JSON tab of IAM's console.")


@rule("aws/policy-incomplete")
def policy_incomplete(facts: Facts) -> Iterator[Problem]:
    """The documents of `eks.policy` must allow each action that this cluster needs. The evidence is one that does."""
    if facts.spec.eks.policy:
        wanted = needs(applicable(facts.spec))
        yield from _shortfalls(_WHERE, "The policy", wanted, _decided(known(_typed(facts.spec)), wanted))


@rule("aws/missing-actions", AWS)
def missing_actions(facts: Facts) -> Iterator[Problem]:
    """The login must have those actions, by AWS's policy simulator or else by the policies attached to its user."""
    aws, wanted = known(facts.aws), needs(applicable(facts.spec))
    if facts.spec.rancher.credential and known(facts.rancher).credential_access_key != aws.access_key:
        reason = f"The AWS keys at hand are not those of the credential {shorten(facts.spec.rancher.credential)}."
        raise NotChecked(Unknown(reason, "Put that user's policies in eks.policy to have them checked.", INFO))
    typed = _typed(facts.spec) if facts.spec.eks.policy else None
    if typed and isinstance(aws.rights, Unknown) and aws.rights.severity:
        raise NotChecked(Unknown(aws.rights.reason, f"eks.policy was judged, which cannot show {_BLIND}.", INFO))
    rights = known(aws.rights)
    by_file = _decided(typed, wanted) if isinstance(typed, tuple) else {}
    by_documents = by_file if rights.documents is None else _decided(rights.documents, wanted)
    verdicts = {
        action: _weighed(verdict, by_documents.get(action))
        for action, verdict in (rights.simulated or by_documents).items()
    }
    who = f"The login {shorten(aws.caller.rpartition(':')[2], 50)}"
    if verdicts != by_file:
        yield from _shortfalls("aws_access_key", who, wanted, verdicts)
    if rights.simulated is None:
        message = f"The policy simulator could not be asked, so the user's policies were read. That misses {_BLIND}."
        yield info("aws_access_key", message, "Allow iam:SimulatePrincipalPolicy for AWS's own answer.")


@rule("aws/service-role", AWS)
def service_role(facts: Facts) -> Iterator[Problem]:
    """`eks.service_role` must exist, and EKS must be able to assume it."""
    name, fix = facts.spec.eks.service_role, "Or remove the key, and Rancher makes a role."
    if not name:
        return
    trusted = known(known(facts.aws).role_trusts)
    if trusted is None:
        yield error("eks.service_role", f"The account has no IAM role {name}.", f"Correct the name. {fix}")
    elif not {"eks.amazonaws.com", "*"} & set(trusted):
        message = f"EKS may not assume the role {name}: it trusts {listed(trusted) or 'no service'}."
        yield error("eks.service_role", message, f"Add eks.amazonaws.com to its trust policy. {fix}")


def _policies(spec: Spec) -> list[tuple[str, object]]:
    documents = spec.eks.policy
    return [(f"{_WHERE}[{index}]" if documents[1:] else _WHERE, item) for index, item in enumerate(documents)]


def _typed(spec: Spec) -> tuple[Statement, ...] | Unknown:
    try:
        return tuple(statement for policy in spec.eks.policy for statement in iam_policy.statements(policy))
    except InputError:
        return Unknown("eks.policy cannot be read.", severity=None)


def _decided(granted: tuple[Statement, ...], wanted: IamActions) -> dict[str, str]:
    return {action: iam_policy.decide(granted, action) for action in wanted.all}


def _weighed(simulated: str, by_documents: str | None) -> str:
    # The simulator was asked about every resource at once, which a grant on named ones does not cover.
    if simulated == MISSING and by_documents == LIMITED:
        return LIMITED
    # It stops at such a restriction, without a look at the user's own policies.
    return by_documents if simulated == RESTRICTED and by_documents in (MISSING, DENIED) else simulated


def _shortfalls(where: str, who: str, wanted: IamActions, verdicts: Mapping[str, str]) -> Iterator[Problem]:
    missing, denied, limited, restricted = (
        [action for action in wanted.all if verdicts.get(action, ALLOWED) == kind]
        for kind in (MISSING, DENIED, LIMITED, RESTRICTED)
    )
    if missing:
        vital = [action for action in missing if action in wanted.vital]
        purpose = "to build this cluster" if vital else "to change, delete or explain it, or in a new account"
        message = f"{who} lacks actions that Rancher needs {purpose}: {listed(vital or missing, 230)}."
        fix = "Attach the policy that follows; it is also this finding's evidence."
        yield (error if vital else warning)(where, message, fix, iam_policy.policy_text(missing, wanted.all))
    if denied:
        message = f"{who} is denied {listed(denied, 230)} outright, which no Allow overrides."
        fix = "Lift the Deny. It may also be in a permission boundary."
        yield (error if wanted.vital & set(denied) else warning)(where, message, fix, ", ".join(denied))
    if limited:
        message = (
            f"{who} has {listed(limited, 200)} only on named resources or under conditions, which were not judged."
        )
        fix = "Check that they cover what Rancher makes: its roles and stacks get generated names."
        yield warning(where, message, fix, ", ".join(limited))
    if restricted:
        message = (
            f"{who} may be barred from {listed(restricted, 150)} by an organisation policy or a permission boundary."
        )
        fix = "Have those checked. AWS's simulator also says so of ones that only set conditions or name resources."
        yield warning(where, message, fix, ", ".join(restricted))
