"""Probes one region of an AWS account for all the clusters that share its login."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from ansible.module_utils.basic import missing_required_lib

from .._aws import network, remains, rights
from .._aws.facts import NOT_READ, AwsFacts
from .._aws.keys import AwsKeys
from .._aws.session import Account, AwsError, Denied, LoginRefused
from .._core.errors import MissingLibrary
from .._core.findings import INFO
from .._core.parallel import gather, gather_by_key
from .._core.unknown import Unknown
from .._spec.model import Spec
from .iam_needs import needs
from .overrides import override_problems
from .rules.network import named_subnets

# Each answer has a limit of its own. This bounds a series of them that are all slow.
_TIMEOUTS_IN_ALL = 8


def probe_aws(
    keys: AwsKeys, region: str, rancher_host: str, specs: Sequence[Spec], timeout: float
) -> list[AwsFacts | Unknown]:
    account, shared = Account(keys, region, timeout), AwsFacts(access_key=keys.access_key)
    try:
        shared = replace(shared, endpoint=urlsplit(account.client("sts").meta.endpoint_url).hostname or "")
        shared = replace(shared, caller=account.call("sts", "get_caller_identity")["Arn"])
    except MissingLibrary as error:
        fix = missing_required_lib(error.library).partition(". ")[0] + "."
        return [Unknown("AWS was not asked.", fix)] * len(specs)
    except LoginRefused as error:
        return [replace(shared, login_refused=str(error))] * len(specs)
    except AwsError as error:
        fix = "Check eks.region, and HTTPS_PROXY and AWS_CA_BUNDLE if AWS is behind a proxy."
        return [Unknown(str(error), fix)] * len(specs)
    shared = replace(shared, rancher_addresses=_resolved(rancher_host))
    surveys = gather([partial(_survey, account, shared, spec, timeout) for spec in specs], timeout * 20)
    return [_raised(survey) for survey in surveys]


def _survey(account: Account, shared: AwsFacts, spec: Spec, timeout: float) -> AwsFacts:
    calls: dict[str, Callable[[], Any]] = {
        "subnets": partial(network.subnets, account, named_subnets(spec)),
        "security_groups": partial(network.security_groups, account, spec.eks.security_groups),
        "versions": partial(_versions, account),
        "stacks": partial(remains.stacks, account, spec.name),
        "cluster_status": partial(remains.cluster_status, account, spec.name),
        "has_launch_template": partial(remains.has_launch_template, account, spec.name),
    }
    if not any(override_problems(spec)):
        calls["rights"] = partial(rights.rights, account, shared.caller, needs(spec).all)
    if spec.eks.service_role:
        calls["role_trusts"] = partial(rights.role_trusts, account, spec.eks.service_role)
    seen = _read(calls, timeout)
    if not isinstance(seen["subnets"], Unknown):
        readers = {"routes": network.routes, "endpoints": network.endpoints, "dns": network.dns}
        seen |= _read({name: partial(read, account, seen["subnets"]) for name, read in readers.items()}, timeout)
    return replace(shared, **seen)


def _read(calls: dict[str, Callable[[], Any]], timeout: float) -> dict[str, Any]:
    seen = gather_by_key(calls, timeout * _TIMEOUTS_IN_ALL, expected=(AwsError,))
    for name, outcome in seen.items():
        if isinstance(outcome, Exception):
            fix = "Allow it to have this checked." if isinstance(outcome, Denied) else "Run again."
            seen[name] = Unknown(str(outcome), fix)
    return seen


def _raised(outcome: Any) -> Any:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _versions(account: Account) -> tuple[str, ...] | Unknown:
    try:
        listed = account.listed("eks", "describe_cluster_versions", "clusterVersions")
    except AwsError as error:  # Rancher itself has no use for this call, so few policies allow it
        return Unknown(str(error), "Check that EKS offers the Kubernetes version.", INFO)
    return tuple(item["clusterVersion"] for item in listed) or NOT_READ


def _resolved(host: str) -> dict[str, tuple[str, ...]]:
    with contextlib.suppress(OSError, UnicodeError):
        return {host: tuple(socket.gethostbyname_ex(host)[2])} if host else {}
    return {}
