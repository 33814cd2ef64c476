"""Whether a running RKE2 or K3s cluster is fit for the upgrade that its file asks for."""

from __future__ import annotations

from ..._cluster.drain import obstacles, options_by_node
from ..._cluster.payloads.cluster import References, provisioned_cluster
from ..._cluster.requests import SNAPSHOT
from ..._core.compare import converge, leaving_alone
from ..._core.documents import Document
from ..._core.text import shorten
from ..._core.unknown import Unknown
from ..._rancher.custom_nodes import Machines
from ..._rancher.errors import RancherError
from ..._rancher.facts import BeforeUpgrade
from ..._rancher.health import provisioned_health
from ..._rancher.logins import Vcenter
from ..._rancher.marks import Mark
from ..._rancher.server import Server
from ..._reconcile.settings.defaults import unnamed_fields
from ..._spec.model import Endpoints, Spec


def probe_upgrade(server: Server, spec: Spec, cluster: Document) -> BeforeUpgrade:
    health, machines = provisioned_health(server, cluster, {}), Machines(server, spec.name, cluster)
    if not any(member.joined for member in health.members):  # nothing runs yet that an upgrade could harm
        return BeforeUpgrade()
    # An interrupted run may have left the snapshot that precedes this upgrade.
    is_ready = health.ready or SNAPSHOT.is_under_way(cluster, server.control_planes.get(spec.name))
    is_well = is_ready and all(member.healthy for member in health.members)
    trouble, nodes = "" if is_well else str(health), machines.all()
    drains = options_by_node(_as_written(spec, cluster, server.clusters.mark(cluster) or Mark("", "")), nodes)
    try:
        return BeforeUpgrade(trouble, tuple(obstacles(server, machines.cluster_id, drains, nodes)))
    except RancherError as error:
        reason = f"The cluster's disruption budgets could not be read: {shorten(str(error), 200)}"
        return BeforeUpgrade(trouble, Unknown(reason, "Check them with kubectl get pdb -A."))


def _as_written(spec: Spec, cluster: Document, mark: Mark) -> Document:
    """The drain's options change in the same write as the version."""
    wanted = provisioned_cluster(spec, References("", Endpoints(), Vcenter(""), "", "", {}), [])
    wanted = leaving_alone(wanted, cluster, mark.fields, unnamed_fields(spec, cluster, mark.holds))
    return converge(cluster, wanted, mark.fields)
