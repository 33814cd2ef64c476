"""EKS clusters as Rancher holds them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from .._core.compare import same
from .._core.documents import Document, dig
from .._rancher.errors import Forbidden, NotFound
from .._rancher.health import condition, node_member
from .._rancher.members import Health, Member
from .._rancher.server import ManagedClusters, Server
from .._rancher.stores import KubeStore
from .._spec.distributions import EKS_CONFIG
from .payloads import groups_of, has_own_image, with_blanks

_GROUP_LABEL = "eks.amazonaws.com/nodegroup"
_TYPE_LABEL = "node.kubernetes.io/instance-type"


class EksClusters(ManagedClusters):
    replaced_maps = ("labels", "annotations", "tags", "resourceTags")

    def create(self, document: Document) -> Document:
        return super().create(with_blanks(document, None))

    def update(self, live: Document, document: Document) -> Document:
        return super().update(live, with_blanks(document, live))


def eks_error(cluster: Document) -> str:
    """What the operator last failed at."""
    failing = (condition(cluster, kind) for kind in ("Provisioned", "Updated", "Waiting"))
    return next((str(item["message"]) for item in failing if item.get("status") == "False" and item.get("message")), "")


def eks_health(cluster: Document, nodes: list[Document], scaling: Collection[str] = ()) -> Health:
    """Rancher learns the size of the groups in `scaling` from AWS minutes late, so any within their bounds will do."""
    groups = groups_of(cluster)
    members = tuple(_member(node, groups) for node in nodes)
    counts = {name: group.get("desiredSize") or 0 for name, group in groups.items()}
    for name in set(scaling) & set(groups):
        present = sum(member.pool == name for member in members)
        counts[name] = min(max(present, groups[name].get("minSize") or 0), groups[name].get("maxSize") or 0)
    # A cluster stays active for a while after a write.
    applied = same(dig(cluster, "appliedSpec", EKS_CONFIG), cluster.get(EKS_CONFIG))
    at_rest = cluster.get("state") == "active" and cluster.get("transitioning") not in ("yes", "error")
    error = eks_error(cluster)
    if at_rest and applied and not error:
        return Health(True, "", members, counts)
    state = "the EKS operator has yet to take up the change" if at_rest else cluster.get("state") or ""
    return Health(False, error or cluster.get("transitioningMessage") or state, members, counts)


def operator_uses(server: Server, credential: str) -> bool | None:
    """Whether the operator still works with this credential. None if the token may not know."""
    configs = KubeStore(server.client, "eks.cattle.io/v1", "eksclusterconfigs", "EKS config", "cattle-global-data")
    try:
        found = server.client.get(configs.path()).get("items") or []
    except NotFound:  # the operator is installed with the first EKS cluster
        return False
    except Forbidden:
        return None
    return any(dig(config, "spec", "amazonCredentialSecret") == credential for config in found)


def users_of(server: Server, credential: str) -> list[str]:
    """The EKS clusters on a credential. Rancher itself would let it be deleted under them."""
    clusters = server.managed_clusters.find()
    return [item["name"] for item in clusters if dig(item, EKS_CONFIG, "amazonCredentialSecret") == credential]


def _member(node: Document, groups: dict[str, Document]) -> Member:
    pool = dig(node, "labels", _GROUP_LABEL, default="")
    version, kind = (dig(groups.get(pool), key) for key in ("version", "instanceType"))
    kubelet = dig(node, "info", "kubernetes", "kubeletVersion", default="")
    # Rancher wants the cluster's version for a new group, whatever kubelet an image of the user's holds.
    outdated = version and kubelet and not has_own_image(groups[pool]) and not kubelet.startswith(f"v{version}.")
    other_type = kind and dig(node, "labels", _TYPE_LABEL, default=kind) != kind
    member = node_member(node, pool)
    return replace(member, name=node.get("nodeName") or member.name, current=not (outdated or other_type))
