"""Which Kubernetes version the facts say that a cluster would run."""

from __future__ import annotations

from .._core.errors import Refused
from .._core.unknown import NotChecked, Unknown, known
from .._rancher import versions
from .._spec.distributions import RKE1
from .rule import Facts

_FIRST_WITH_RKE2 = (2, 6)
_NO_VERSION = Unknown("No Kubernetes version could be chosen.", severity=None)


def version_to_run(facts: Facts) -> str:
    """The file's own version, or else the one that Rancher would choose."""
    return facts.spec.kubernetes_version or chosen_version(facts)


def can_build(facts: Facts) -> bool:
    settings = known(known(facts.rancher).settings)
    if facts.spec.distribution is RKE1:
        return settings.has_rke1
    return not versions.is_before(settings.version, _FIRST_WITH_RKE2)


def target_version(facts: Facts) -> str:
    """The version that `create` would write. Raises Refused."""
    rancher, spec = known(facts.rancher), facts.spec
    if not can_build(facts):
        raise NotChecked(_NO_VERSION)
    running = known(rancher.running_version)
    if running and versions.satisfies(running, spec.kubernetes_version):
        return running
    offer = known(rancher.offer)
    return versions.choose(spec.kubernetes_version, offer.versions, offer.default, spec.distribution)


def chosen_version(facts: Facts) -> str:
    try:
        return target_version(facts)
    except Refused:
        raise NotChecked(_NO_VERSION) from None
