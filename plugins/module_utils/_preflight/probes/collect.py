"""Runs the probes side by side, each login once for all the clusters that share it."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..._core.errors import DroverError, InputError
from ..._core.findings import ERROR, INFO
from ..._core.parallel import gather_by_key
from ..._core.unknown import Unknown
from ..._rancher.connection import aws_keys, vcenter_login
from ..._rule_engine.judge import NOT_CHECKED
from ..._rule_engine.rule import AWS, HOSTING, PROXY, RANCHER, VCENTER, Facts
from ..._spec.model import Endpoints, Spec, host_of
from ..._vsphere.session import VcenterLogin
from ..options import ClusterRequest
from .network import probe_hosting, probe_proxies
from .rancher import RancherLogin, probe_rancher
from .vcenter import probe_vcenter

# A probe stops at its first timeout. This bounds one that gets slow answers to all its questions.
_TIMEOUTS_IN_ALL = 24
_OFFLINE = Unknown("The run was offline.", severity=None)


def collect(requests: Mapping[str, ClusterRequest], origin: str, timeout: float) -> dict[str, Facts]:
    """For each cluster whose file could be read."""
    facts = {key: Facts(each.spec, _endpoints(each), origin=origin) for key, each in requests.items() if each.spec}
    found: dict[str, dict[str, Any]] = {key: {} for key in facts}
    groups: dict[tuple[str, Hashable], list[str]] = {}
    for key, source in itertools.product(facts, (RANCHER, VCENTER, AWS, PROXY, HOSTING)):
        login = _login(source, requests[key], facts[key].spec)
        if isinstance(login, Unknown):
            found[key][source] = login
        else:
            groups.setdefault((source, login), []).append(key)

    def probe(source: str, login: Any) -> Sequence[Any]:
        keys = groups[source, login]
        specs = [facts[key].spec for key in keys]
        if source == PROXY:
            urls = [requests[key].task.params["rancher_url"] or "" for key in keys]
            return probe_proxies(list(zip(specs, (facts[key].endpoints for key in keys), urls)), timeout)
        if source == AWS:
            from ..._eks.probe import probe_aws  # compiled only for those who use it

            aws_login, region, rancher_host = login
            return probe_aws(aws_login, region, rancher_host, specs, timeout)
        if source == HOSTING:
            return probe_hosting(specs, timeout)
        return probe_rancher(login, specs, timeout) if source == RANCHER else probe_vcenter(login, specs, timeout)

    calls = {group: partial(probe, *group) for group in groups}
    for (source, login), outcome in gather_by_key(calls, timeout * _TIMEOUTS_IN_ALL, (DroverError,)).items():
        if isinstance(outcome, Exception):
            outcome = [Unknown(f"The probe from {origin} did not end: {outcome}")] * len(groups[source, login])
        for key, seen in zip(groups[source, login], outcome):
            found[key][source] = seen
    return {key: _as_rancher_sees_it(replace(facts[key], **found[key])) for key in facts}


def _login(source: str, request: ClusterRequest, spec: Spec) -> Hashable:
    """What clusters must have in common to share a probe, or why it is not made."""
    params = request.task.params
    if params["offline"]:
        return _OFFLINE
    area = NOT_CHECKED[source].id.partition("/")[0]
    if area in request.skip.words:
        return Unknown(f"The area {area} is skipped, and its probe with it.", severity=None)
    if source == RANCHER:
        if not (params["rancher_url"] and params["rancher_token"]):
            fix = "Set RANCHER_URL and RANCHER_TOKEN, or rancher_url and rancher_token; or check offline."
            return Unknown("Rancher's address or token is not set.", fix, ERROR)
        return RancherLogin(params["rancher_url"], params["rancher_token"], params["ca_path"], params["validate_certs"])
    if source == AWS:
        return _aws_login(request, spec)
    if spec.distribution.hosted and not (source == PROXY and spec.rancher.via_proxy):
        return Unknown("An EKS cluster does not use it.", severity=None)
    if source != VCENTER:
        return None
    if not spec.uses_vcenter:
        return Unknown("No pool needs vCenter.", severity=None)
    try:
        login = vcenter_login(request.task).complete()
    except InputError as error:
        if spec.rancher.credential:
            reason = f"Rancher does not reveal the password of the credential {spec.rancher.credential}."
            return Unknown(reason, "Set VMWARE_HOST, VMWARE_USER and VMWARE_PASSWORD to have vCenter checked.", INFO)
        return Unknown("There is no usable vCenter login.", str(error), ERROR)
    trust = {"validate_certs": params["vcenter_validate_certs"], "ca_path": params["vcenter_ca_path"]}
    return VcenterLogin(login.host, login.username, login.password, login.port, **trust)


def _aws_login(request: ClusterRequest, spec: Spec) -> Hashable:
    if not spec.distribution.hosted:
        return Unknown("The cluster is not in AWS.", severity=None)
    try:
        return aws_keys(request.task).complete(), spec.eks.region, _endpoints(request).rancher
    except InputError as error:
        if spec.rancher.credential:
            reason = f"Rancher does not reveal the secret key of the credential {spec.rancher.credential}."
            return Unknown(reason, "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to have AWS checked.", INFO)
        return Unknown("There is no usable AWS login.", str(error), ERROR)


def _endpoints(request: ClusterRequest) -> Endpoints:
    hosts = {}
    for name, option in (("rancher", "rancher_url"), ("vcenter", "vcenter_host")):
        with contextlib.suppress(InputError):  # the probe of a malformed address reports it
            hosts[name] = host_of(name, request.task.params[option])
    return Endpoints(**hosts)


def _as_rancher_sees_it(facts: Facts) -> Facts:
    """Nodes dial Rancher's server-url, and Rancher dials the vCenter of its credential."""
    if isinstance(facts.rancher, Unknown):
        return facts
    try:
        told = Endpoints.from_urls(facts.rancher.server_url, facts.rancher.credential_vcenter)
    except InputError:
        return facts
    given = facts.endpoints
    if told.vcenter and given.vcenter and told.vcenter != given.vcenter:
        reason = f"The credential is for {told.vcenter}, but the login at hand is for {given.vcenter}."
        facts = replace(facts, vcenter=Unknown(reason, f"Set VMWARE_HOST to {told.vcenter}.", INFO))
    return replace(facts, endpoints=Endpoints(told.rancher or given.rancher, told.vcenter or given.vcenter))
