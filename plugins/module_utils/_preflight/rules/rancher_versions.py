"""The distribution and the Kubernetes version against what this Rancher offers and the cluster runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..._core.errors import Refused
from ..._core.findings import Finding, Problem, error, warning
from ..._core.text import shorten
from ..._core.unknown import known
from ..._rancher import versions
from ..._rule_engine.rule import RANCHER, Facts, rule
from ..._rule_engine.versions import can_build, chosen_version, target_version
from ..._spec.distributions import RKE1

_FIRST_WITH_CSI_DNS_POLICY = ((1, 31, 13), (1, 32, 9), (1, 33, 5))  # their chart rancher-vsphere-csi is 3.5


@rule("rancher/rke1-removed", RANCHER)
def rke1_removed(facts: Facts) -> Iterator[Problem]:
    """RKE1 needs Rancher 2.11 or older."""
    if facts.spec.distribution is RKE1 and not can_build(facts):
        yield from _problems([versions.rke1_is_gone(known(known(facts.rancher).settings).version)])


@rule("rancher/too-old", RANCHER)
def too_old(facts: Facts) -> Iterator[Problem]:
    """RKE2 and K3s need Rancher 2.6."""
    distribution = facts.spec.distribution
    if distribution is RKE1:
        return
    version = known(known(facts.rancher).settings).version
    if not can_build(facts):
        message = f"Rancher {version} cannot build {distribution} clusters."
        yield error("distribution", message, "Upgrade Rancher, or use rke1.")


@rule("rancher/version-not-offered", RANCHER)
def version_not_offered(facts: Facts) -> Iterator[Problem]:
    """Rancher must offer the Kubernetes version, unless the cluster already runs it. Rancher itself takes any text."""
    try:
        target_version(facts)
    except Refused as refusal:
        yield from _problems(refusal.findings)


@rule("rancher/downgrade", RANCHER)
def downgrade(facts: Facts) -> Iterator[Problem]:
    """A cluster cannot move to an older Kubernetes version."""
    yield from _of_target(facts, "rancher/downgrade")


@rule("rancher/skipped-minor", RANCHER)
def skipped_minor(facts: Facts) -> Iterator[Problem]:
    """An upgrade moves one minor version at a time."""
    yield from _of_target(facts, "rancher/skipped-minor")


@rule("rancher/not-ready", RANCHER)
def not_ready(facts: Facts) -> Iterator[Problem]:
    """An upgrade needs a healthy cluster: it stops at a node that is down, and takes others out of service."""
    if trouble := known(known(facts.rancher).before_upgrade).trouble:
        message = f"{facts.spec.name} is not healthy before its upgrade: {shorten(trouble, 280)}."
        yield error("kubernetes_version", message, "Mend that first. If the upgrade is the cure, skip this check.")


@rule("rancher/drain-blocked", RANCHER)
def drain_blocked(facts: Facts) -> Iterator[Problem]:
    """No PodDisruptionBudget, and no pod that the drain may not delete, must block the drains of an upgrade."""
    yield from known(known(known(facts.rancher).before_upgrade).drain_problems)


@rule("rancher/upgrade-ignored")
def upgrade_ignored(facts: Facts) -> Iterator[Problem]:
    """The keys under `upgrade` are for RKE2 and K3s."""
    if facts.spec.distribution is RKE1 and any(key.startswith("upgrade.") for key in facts.spec.named):
        fix = "Set upgradeStrategy in rancher_overrides."
        yield warning("upgrade", "An RKE1 cluster makes no use of upgrade.", fix)


@rule("rancher/no-autoscaler", RANCHER)
def no_autoscaler(facts: Facts) -> Iterator[Problem]:
    """`autoscaler: rancher` needs Rancher 2.13."""
    for index, pool in enumerate(facts.spec.pools):
        if pool.autoscaler == "rancher":
            version = known(known(facts.rancher).settings).version
            if versions.is_before(version, (2, 13)):
                fix = "Remove the key, and run Kubernetes' cluster-autoscaler with its provider rancher."
                yield error(f"pools[{index}].autoscaler", f"Rancher {version} has no autoscaler of its own.", fix)


@rule("dns/csi-ignores-hosts", RANCHER)
def csi_ignores_hosts(facts: Facts) -> Iterator[Problem]:
    """Before RKE2 1.31.13, 1.32.9 and 1.33.5 the CSI controller asks the nodes' name servers, never `hosts`."""
    spec, vcenter = facts.spec, facts.endpoints.vcenter
    if not (spec.distribution.charts and spec.vsphere.cloud_provider.username and vcenter.lower() in spec.hosts):
        return
    version = chosen_version(facts)
    release = versions.numbers(version)
    first = next((first for first in _FIRST_WITH_CSI_DNS_POLICY if release[:2] <= first[:2]), ())
    if release < first:
        message = f"In {version} the CSI controller does not see hosts. It makes no volume unless DNS knows {vcenter}."
        yield warning("hosts", message, f"Put vCenter in DNS, or use v{'.'.join(map(str, first))} or later.")


def _of_target(facts: Facts, finding_id: str) -> Iterator[Problem]:
    target = chosen_version(facts)
    found = versions.version_findings(facts.spec, known(known(facts.rancher).running_version), target)
    return _problems(finding for finding in found if finding.id == finding_id)


def _problems(findings: Iterable[Finding]) -> Iterator[Problem]:
    return (Problem(finding.severity, finding.where, finding.message, finding.fix) for finding in findings)
