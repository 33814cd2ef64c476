"""Whether vCenter answers, accepts the logins, and lets the account do what the driver does."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Problem, error, warning
from ...._core.text import shorten
from ...._core.unknown import NotChecked, Unknown, known
from ...._core.wording import first_three
from ...._rule_engine.rule import VCENTER, Facts, rule
from ...._vsphere.placement import facts as seen
from ...._vsphere.placement.facts import NO_SESSION, UNRESOLVED, Attempt, Lookup, PoolFacts
from ...._vsphere.placement.pool_request import (
    CLONE,
    DATASTORE,
    DATASTORE_CLUSTER,
    FOLDER,
    NETWORK,
    RESOURCE_POOL,
    TEMPLATE,
)
from ...._vsphere.placement.privileges import NEEDS, NEW_VM, SWITCH
from .per_pool import pool_rule, require

_PROVIDER = "vsphere.cloud_provider"


@rule("vsphere/unreachable", VCENTER)
def unreachable(facts: Facts) -> Iterator[Problem]:
    """vCenter does not answer the machine that runs preflight. Rancher may still reach it, so this is a warning."""
    vcenter = known(facts.vcenter)
    if vcenter.login.failure == seen.UNREACHABLE:
        message = (
            f"vCenter at {shorten(vcenter.host)} gave {_origin(facts)} no usable answer, so nothing in it was "
            f"checked: {shorten(vcenter.login.cause, 120)}."
        )
        fix = "Check VMWARE_HOST and VMWARE_PORT, or run preflight from a host that reaches vCenter."
        yield warning("vsphere", message, _for_own_vms(facts, fix), vcenter.login.cause)


@rule("vsphere/certificate-untrusted", VCENTER)
def certificate_untrusted(facts: Facts) -> Iterator[Problem]:
    """vCenter's certificate cannot be verified, so it is sent no password. Rancher's driver never verifies it."""
    vcenter = known(facts.vcenter)
    if vcenter.login.failure == seen.UNREACHABLE:
        raise NotChecked(NO_SESSION)
    if vcenter.login.failure == seen.UNTRUSTED:
        message = (
            f"{_origin(facts)} cannot verify the certificate of vCenter at {shorten(vcenter.host)}, so no password "
            f"was sent and nothing in it was checked: {shorten(vcenter.login.cause.rstrip('.'), 100)}."
        )
        fix = "Use the name in the certificate and give its CA in VMWARE_CA_PATH, or set VMWARE_VALIDATE_CERTS=false."
        yield warning("vsphere", message, _for_own_vms(facts, fix), vcenter.login.cause)


def _for_own_vms(facts: Facts, fix: str) -> str:
    """Still a warning, since preflight may probe from another host than the controller."""
    return f"{fix} To clone vms, the controller must log in." if any(pool.vms for pool in facts.spec.pools) else fix


def _origin(facts: Facts) -> str:
    return shorten(facts.origin, 60) or "this machine"


@rule("vsphere/login-refused", VCENTER)
def login_refused(facts: Facts) -> Iterator[Problem]:
    """vCenter refuses Rancher's login, or that of the CPI and CSI. Preflight tries each once; they would keep trying
    until the account locks."""
    vcenter = known(facts.vcenter)
    own, provider = vcenter.login, vcenter.cloud_provider
    yield from _refusal(vcenter.host, own, "vsphere", "VMWARE_USER and VMWARE_PASSWORD")
    if isinstance(provider, Attempt):
        yield from _refusal(vcenter.host, provider, _PROVIDER, f"username and password under {_PROVIDER}")
    if own.failure in (seen.UNREACHABLE, seen.UNTRUSTED):
        raise NotChecked(NO_SESSION)
    if provider and known(provider).failure in (seen.UNREACHABLE, seen.UNTRUSTED):
        cause = shorten(known(provider).cause, 200)
        raise NotChecked(Unknown(f"The login of {_PROVIDER} got no verdict: {cause}.", "Run again."))


def _refusal(host: str, attempt: Attempt, where: str, settings: str) -> Iterator[Problem]:
    host, user = shorten(host), shorten(attempt.username)
    if attempt.failure == seen.REFUSED:
        domain = "" if set(user) & set("@\\") else " The name usually needs its domain, as in name@vsphere.local."
        fix = f"Correct {settings}, and see that the account is neither locked nor expired.{domain}"
        yield error(where, f"vCenter at {host} refused the user name {user} or its password.", fix)
    elif attempt.failure == seen.NO_ROLE:
        message = f"vCenter at {host} refused the login of {user}, who has no permission on any object."
        yield error(where, message, "Grant the account a role in vCenter.")


@pool_rule("vsphere/no-privilege")
def no_privilege(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The account lacks a privilege on an object. It is an error if this kind of VM cannot be made without
    it, and a warning if vCenter may ask for it or removing a VM needs it."""
    user = shorten(known(facts.vcenter).login.username, 60)
    sources = [TEMPLATE] if pool.request.method == CLONE else []
    kinds = (FOLDER, RESOURCE_POOL, DATASTORE, DATASTORE_CLUSTER, NETWORK, *sources)
    found = [lookup for kind in kinds for lookup in pool.found(kind)]
    for lookup in found:
        kind = lookup.name.kind
        if isinstance(lookup.denied, frozenset):
            on = DATASTORE if kind == DATASTORE_CLUSTER else kind
            yield from _lacking(pool, user, on, lookup.denied, lookup, f"the {kind}", "on that object")
        if isinstance(denied := lookup.denied_on_switch, frozenset):
            yield from _lacking(pool, user, SWITCH, denied, lookup, f"the {SWITCH} of", "on the switch")
    parents = [*pool.found(FOLDER), *pool.found(RESOURCE_POOL)]
    inherited = [lookup.denied for lookup in parents if isinstance(lookup.denied, frozenset)]
    if len(inherited) == 2:
        denied = inherited[0] & inherited[1]
        yield from _lacking(pool, user, NEW_VM, denied, parents[0], "new VMs in", "on the folder, with propagation")
    unresolved = [UNRESOLVED] if len(found) < sum(name.kind in kinds for name in pool.request.names) else []
    answers = [answer for lookup in found for answer in (lookup.denied, lookup.denied_on_switch)]
    require([*answers, *pool.lookups, *unresolved, pool.template if sources else None])


def _lacking(
    pool: PoolFacts, user: str, on: str, denied: frozenset[str], lookup: Lookup, noun: str, how: str
) -> Iterator[Problem]:
    needs = [need for need in NEEDS if need.on == on and need.privilege in denied]
    certain = [need.privilege for need in needs if need.certain(pool)]
    likely = [need.privilege for need in needs if need.likely(pool) and not need.certain(pool)]
    if certain or likely:
        effect = f"{pool.request.maker} {'cannot make' if certain else 'may fail to make or remove'} a VM"
        message = f"{effect}: {user} lacks {first_three(certain or likely)} on {noun} {shorten(lookup.matches[0])}."
        fix = f"Grant a role with all that the evidence lists {how}."
        yield (error if certain else warning)(lookup.name.where, message, fix, ", ".join([*certain, *likely]))
