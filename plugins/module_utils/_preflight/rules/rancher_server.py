"""Rancher itself: the way to it, the token, and what nodes need of the server."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from ..._core.findings import Problem, error, warning
from ..._core.text import closest, shorten
from ..._core.unknown import NotChecked, Unknown, known
from ..._rancher.facts import NOT_READ
from ..._rule_engine.rancher_needs import goes_through_proxy, https_host, is_out_of_reach, needs_driver
from ..._rule_engine.rule import RANCHER, Facts, rule
from ..._spec.distributions import RKE1

_TOKEN_NOTICE = timedelta(days=7)
_SKEW_SECONDS = 60
_NOT_UPGRADED = (200, 400, 404, 405, 426, 501)


@rule("rancher/unreachable", RANCHER)
def unreachable(facts: Facts) -> Iterator[Problem]:
    """Rancher's API must answer at the address given, without a redirect."""
    reason = known(facts.rancher).contact.unreachable
    if reason:
        fix = f"Check RANCHER_URL, and that {shorten(facts.origin, 64) or 'this machine'} can reach it."
        yield error("rancher_url", shorten(reason, 380), fix, reason)


@rule("rancher/token-refused", RANCHER)
def token_refused(facts: Facts) -> Iterator[Problem]:
    """Rancher must accept the token. One that is scoped to a cluster cannot create or change any."""
    rancher = known(facts.rancher)
    if rancher.contact.unreachable or rancher.contact.certificate:
        raise NotChecked(NOT_READ)
    if rancher.contact.token_refused:
        message = f"{rancher.url} refused the token. It is wrong, expired, deleted or scoped to one cluster."
        fix = "Make an API key with no scope, and put its bearer token in RANCHER_TOKEN."
        yield error("rancher_token", message, fix, rancher.contact.token_refused)


@rule("rancher/token-expiring", RANCHER)
def token_expiring(facts: Facts) -> Iterator[Problem]:
    """The token should last another 7 days. Rancher cuts every token's life to a maximum, 90 days by default."""
    rancher = known(facts.rancher)
    expiry = known(rancher.token_expiry)
    if expiry is None:
        return
    ahead = 0 if isinstance(rancher.clock_ahead, Unknown) else rancher.clock_ahead
    left = expiry - facts.now - timedelta(seconds=ahead)
    if left < _TOKEN_NOTICE:
        message = f"The Rancher token expires in {_span(left.total_seconds())}, at {expiry:%Y-%m-%d %H:%M %Z}."
        yield warning("rancher_token", message, "Make a new API key, and put it in RANCHER_TOKEN.")


@rule("rancher/missing-rights", RANCHER)
def missing_rights(facts: Facts) -> Iterator[Problem]:
    """The token's user must be able to create the cluster and its parts or, if it exists, to change it."""
    rancher = known(facts.rancher)
    if facts.spec.distribution is RKE1 and not known(rancher.settings).has_rke1:
        raise NotChecked(Unknown("This Rancher has no RKE1.", severity=None))
    missing = known(rancher.missing_rights)
    if missing:
        exists = known(rancher.running_version)
        role = f"the role Cluster Owner on {facts.spec.name}" if exists else "the global role Standard User"
        message = f"The token's user may not {', nor '.join(missing)}."
        yield error("rancher_token", message, f"Give that user {role}, or use another's token.")


@rule("rancher/driver-inactive", RANCHER)
def driver_inactive(facts: Facts) -> Iterator[Problem]:
    """Rancher makes the VMs of a pool with a `count` through its vSphere node driver, which must be active."""
    if needs_driver(facts.spec) and not known(known(facts.rancher).driver_active):
        fix = "Have an admin activate it under Cluster Management, Drivers, Node Drivers."
        yield error("pools", "Rancher's vSphere node driver is not active, so it can make no VM.", fix)


@rule("rancher/credential-not-found", RANCHER)
def credential_not_found(facts: Facts) -> Iterator[Problem]:
    """`rancher.credential` must be the name or id of one vSphere or AWS cloud credential that the token sees."""
    asked = facts.spec.rancher.credential
    if not asked:
        return
    credentials = known(known(facts.rancher).credentials)
    kind, login = ("AWS", "AWS") if facts.spec.distribution.hosted else ("vSphere", "vCenter")
    ids = [pair[0] for pair in credentials if asked in pair]
    if len(ids) > 1:
        message = f"{len(ids)} {kind} cloud credentials are named {shorten(asked)}."
        yield error("rancher.credential", message, f"Give the id of one: {shorten(', '.join(ids), 200)}.")
    elif not ids:
        meant = closest(asked, [pair[1] for pair in credentials])
        fix = f"Did you mean {shorten(meant)}?" if meant else f"Remove the key to have one made from the {login} login."
        yield error("rancher.credential", f"This token sees no {kind} cloud credential {shorten(asked)}.", fix)


@rule("rancher/bad-server-url", RANCHER)
def bad_server_url(facts: Facts) -> Iterator[Problem]:
    """Nodes dial Rancher's setting `server-url`, so it must be an https address that means something on a VM."""
    rancher = known(facts.rancher)
    known(rancher.settings)
    url, fix = rancher.server_url, "Under Global Settings, set server-url to the https address that nodes can reach."
    host = https_host(url)
    if not url:
        yield error("rancher", "Rancher's setting server-url is empty, so nodes are not told where to register.", fix)
    elif not host:
        yield error("rancher", f"Rancher's server-url, {shorten(url)}, is not an https URL.", fix)
    elif is_out_of_reach(host, facts.endpoints.vcenter):
        yield error("rancher", f"Rancher's server-url is {shorten(url)}, so each node would dial itself.", fix)


@rule("rancher/server-url-unreachable", RANCHER)
def server_url_unreachable(facts: Facts) -> Iterator[Problem]:
    """`server-url` should answer without the proxy, at the address that `hosts` gives if it names it."""
    rancher = known(facts.rancher)
    if goes_through_proxy(facts.spec, rancher.server_url):
        return
    view = known(rancher.node_view)
    if view.unreachable:
        place = shorten(rancher.server_url) + (f" ({view.address}, by hosts)" if view.address else "")
        message = f"Nodes dial Rancher directly at {place}. From {facts.origin} that failed: {view.unreachable}."
        fix = (
            "Check server-url, DNS and hosts, or set rancher.via_proxy. To be sure, run preflight on the node network."
        )
        yield warning("hosts" if view.address else "rancher", message, fix)


@rule("rancher/no-websocket", RANCHER)
def no_websocket(facts: Facts) -> Iterator[Problem]:
    """Agents keep a WebSocket to Rancher, so its load balancer must pass the Upgrade and Connection headers on."""
    upgrade = known(known(facts.rancher).upgrade)
    if upgrade.status == 101:
        return
    # Any other status may be a passing fault, or a rule for this one path.
    report = error if upgrade.status in _NOT_UPGRADED and upgrade.as_nodes_do else warning
    message = (
        f"{shorten(upgrade.url)} answered a request for a WebSocket with HTTP {upgrade.status}. "
        "Without one, the cluster's agent never connects."
    )
    fix = (
        "Let WebSockets through the load balancer. In nginx: proxy_http_version 1.1; "
        'proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";'
    )
    yield report("rancher", message, fix)


@rule("time/clock-skew", RANCHER)
def clock_skew(facts: Facts) -> Iterator[Problem]:
    """Rancher's clock should be within a minute of the prober's. Nodes refuse certificates dated in their future."""
    ahead = known(known(facts.rancher).clock_ahead)
    if abs(ahead) > _SKEW_SECONDS:
        side = "ahead of" if ahead > 0 else "behind"
        message = (
            f"The clock of Rancher, or of its load balancer, is {_span(abs(ahead))} {side} that of {facts.origin}."
        )
        yield warning("rancher", message, "Set both by NTP, and the ESXi hosts too; name the servers in guest.ntp.")


def _span(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size)} {unit}"
    return f"{max(0, round(seconds))} seconds"
