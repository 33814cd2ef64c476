"""Which Kubernetes version a cluster is to run, and whether it can."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .._core.errors import Refused
from .._core.findings import Finding, Problem, declare, error
from .._core.text import shorten
from .._core.wording import listed
from .._spec.distributions import RKE1, Distribution
from .._spec.model import Spec
from .members import Member

NOT_OFFERED = declare("rancher/version-not-offered", "Rancher does not offer this Kubernetes version.")
DOWNGRADE = declare("rancher/downgrade", "A cluster cannot move to an older Kubernetes version.")
SKIPPED_MINOR = declare("rancher/skipped-minor", "An upgrade moves one minor version at a time.")
RKE1_REMOVED = declare("rancher/rke1-removed", "RKE1 needs Rancher 2.11 or older.")
WEAVE_REMOVED = declare("cni/weave-removed", "RKE refuses Weave from Kubernetes 1.30.")
NO_CLOUD_PROVIDER = declare("vsphere/no-cloud-provider", "RKE1 has no vSphere cloud provider from Kubernetes 1.30.")

_WHERE = "kubernetes_version"
_RKE1_CUT = (1, 30)


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", re.sub(r"rke2|k3s", "", version))))


def is_before(server_version: str, release: tuple[int, ...]) -> bool:
    """A development build of Rancher, whose version is no number, counts as new."""
    number = re.match(r"v?\d+(\.\d+)+", server_version)
    return number is not None and numbers(number[0]) < release


def relabelling_replaces(server_version: str) -> bool:
    """Before its Cluster API was 1.5, Rancher made new VMs for a pool's changed labels, taints or drain."""
    return is_before(server_version, (2, 7, 11))


def satisfies(version: str, asked: str) -> bool:
    """A minor, or nothing at all, is met by any release of it; so it resolves once and stays."""
    return version == asked or not asked or version.startswith(tuple(asked + mark for mark in ".+-"))


def choose(asked: str, offered: Sequence[str], default: str, distribution: Distribution) -> str:
    """The server's default if nothing was asked, else the newest match. Rancher itself would accept any text."""
    if distribution.hosted and asked:  # only AWS knows what it offers
        return asked
    stable = sorted((version for version in offered if "-rc" not in version or version == asked), key=numbers)
    matches = [version for version in stable if satisfies(version, asked)]
    if matches:
        return default if not asked and default in matches else matches[-1]
    newest_of_minors = {numbers(version)[:2]: version for version in stable}
    fix = f"Use one of {', '.join(list(newest_of_minors.values())[-5:])}, or its minor alone."
    message = f"This Rancher offers no {distribution} release {asked}".rstrip() + "."
    no_list = "Check that Rancher has loaded its release metadata."
    raise Refused([NOT_OFFERED.error(_WHERE, message, fix if stable else no_list)])


def newest_patch(running: str, offered: Sequence[str]) -> str:
    """Of the same minor, if it is newer."""
    same_minor = (version for version in offered if numbers(version)[:2] == numbers(running)[:2])
    newest = max((version for version in same_minor if "-rc" not in version), key=numbers, default="")
    return newest if numbers(newest) > numbers(running) else ""


def lagging_kubelets(members: Sequence[Member], version: str) -> str:
    """In words. As for Rancher, the distribution's build does not count."""
    lagging = [each for each in members if each.kubelet and numbers(each.kubelet)[:3] != numbers(version)[:3]]
    return f"not yet on {version}: {listed(f'{each.name} ({each.kubelet})' for each in lagging)}" if lagging else ""


def version_findings(spec: Spec, running: str, target: str) -> Iterator[Finding]:
    old, new = numbers(running), numbers(target)
    known = len(old) >= 2
    if known and new < old:
        message = f"The cluster runs {running}, and Kubernetes cannot be downgraded to {target}."
        yield DOWNGRADE.error(_WHERE, message, f"Write v{old[0]}.{old[1]} or later.")
    elif known and new[:2] > (old[0], old[1] + 1):
        message = f"The cluster runs {running}, and an upgrade to {target} would skip a minor version."
        yield SKIPPED_MINOR.error(_WHERE, message, f"Upgrade to v{old[0]}.{old[1] + 1} first.")
    if spec.distribution is RKE1 and spec.network.cni == "weave":
        yield from map(WEAVE_REMOVED.of, weave_removed_in(target))
    if spec.distribution is RKE1 and spec.vsphere.cloud_provider.username:
        yield from map(NO_CLOUD_PROVIDER.of, provider_removed_in(target))


def weave_removed_in(version: str) -> Iterator[Problem]:
    if numbers(version)[:2] >= _RKE1_CUT:
        message = f"RKE refuses Weave from Kubernetes 1.30, and this cluster would run {shorten(version)}."
        fix = "Use canal on rke2, which encrypts with WireGuard, or a Kubernetes version below 1.30."
        yield error("network.cni", message, fix)


def provider_removed_in(version: str) -> Iterator[Problem]:
    if numbers(version)[:2] >= _RKE1_CUT:
        message = "Kubernetes 1.30 removed the vSphere provider that RKE1 sets up, "
        message += f"and this cluster would run {shorten(version)}."
        fix = "Use rke2, or remove cloud_provider and install the CPI and CSI charts yourself."
        yield error("vsphere.cloud_provider", message, fix)


def rke1_is_gone(server_version: str) -> Finding:
    message = f"Rancher {server_version} cannot build RKE1 clusters or node templates; 2.11 was the last that could."
    return RKE1_REMOVED.error("distribution", message, "Use rke2 or k3s, with a cloud-init template.")
