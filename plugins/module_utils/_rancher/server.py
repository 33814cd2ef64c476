"""One Rancher server: its collections, its settings and the versions that it offers."""

from __future__ import annotations

import copy
import re
import time
from collections.abc import Iterator
from functools import cached_property, partial
from typing import ClassVar

from .._core.compare import differences
from .._core.documents import Document, dig
from .._core.errors import InputError, Refused
from .._spec.distributions import RKE1, RKE_CONFIG, Distribution
from .._spec.model import DEFAULT_WORKSPACE
from .client import Client
from .errors import AlreadyExists, Forbidden, NotFound, RancherError
from .stores import KubeStore, NormanStore, pages, put
from .versions import is_before, rke1_is_gone

_FIRST_WITHOUT_RKE1 = (2, 12)
_RIGHTS_PAUSES = (0.1, 0.4, 0.5, 1, 1, 2, *[5] * 23)


class ManagedClusters(NormanStore):
    """The /v3 clusters, which is where RKE1's are written."""

    def create(self, document: Document) -> Document:
        """Returns once the cluster is listed. Until a standard user may see it, Rancher would let them make another."""
        created = super().create(document)
        for pause in _RIGHTS_PAUSES:
            if any(item["id"] == created["id"] for item in self.find(name=document["name"])):
                return created
            time.sleep(pause)
        raise RancherError(
            f"Rancher made the cluster {document['name']} ({created['id']}), but does not show it to this token yet. "
            "Run again once it does; an earlier run would make a second one."
        )

    def update(self, live: Document, document: Document) -> Document:
        """RKE1's settings do not go away by being emptied."""
        body = {key: copy.deepcopy(value) for key, value in document.items() if key not in ("links", "actions")}
        backups = dig(body, RKE_CONFIG, "services", "etcd", "backupConfig", default={})
        if backups and not dig(backups, "s3BackupConfig", "bucketName"):
            backups["s3BackupConfig"] = None  # RKE would refuse the cluster for a blank one
        # A merge takes an empty value in RKE's config for none sent.
        changed = differences(live.get(RKE_CONFIG) or {}, body.get(RKE_CONFIG) or {})
        emptied = any(not new for path, old, new in changed)
        return put(self.client, self.path(document["id"]), body, {"_replace": "true"} if emptied else None)


class Server:
    kube_store: ClassVar[type[KubeStore]] = KubeStore
    norman_store: ClassVar[type[NormanStore]] = NormanStore
    cluster_store: ClassVar[type[ManagedClusters]] = ManagedClusters

    def __init__(self, client: Client, workspace: str = DEFAULT_WORKSPACE) -> None:
        self.client, self.workspace = client, workspace
        self._workspaces = {workspace: self}
        self._releases: dict[Distribution, list[Document]] = {}
        self._kube_store = kube_store = partial(self.kube_store, client, namespace=workspace)
        self.users = self.norman_store(client, "users", "user")
        self.role_templates = self.norman_store(client, "roletemplates", "role")
        self.bindings = self.norman_store(client, "clusterroletemplatebindings", "member")
        self.credentials = self.norman_store(client, "cloudcredentials", "cloud credential")
        self.node_templates = self.norman_store(client, "nodetemplates", "node template")
        self.node_pools = self.norman_store(client, "nodepools", "node pool")
        self.nodes = self.norman_store(client, "nodes", "node")
        self.managed_clusters = self.cluster_store(client, "clusters", "cluster")
        self.backups = self.norman_store(client, "etcdbackups", "etcd snapshot")
        self.tokens = self.norman_store(client, "tokens", "token")
        self.registration_tokens = self.norman_store(client, "clusterregistrationtokens", "registration token")
        self.clusters = kube_store("provisioning.cattle.io/v1", "clusters", "cluster")
        self.machine_configs = kube_store("rke-machine-config.cattle.io/v1", "vmwarevsphereconfigs", "machine config")
        self.secrets = kube_store("v1", "secrets", "secret")
        self.control_planes = kube_store("rke.cattle.io/v1", "rkecontrolplanes", "control plane")
        self.snapshots = kube_store("rke.cattle.io/v1", "etcdsnapshots", "etcd snapshot")
        self.vms = kube_store("rke-machine.cattle.io/v1", "vmwarevspheremachines", "VM")
        self.vm_templates = kube_store("rke-machine.cattle.io/v1", "vmwarevspheremachinetemplates", "machine template")

    def in_workspace(self, name: str) -> Server:
        """A Fleet workspace is the namespace of its RKE2 and K3s clusters, and of all their parts."""
        if name not in self._workspaces:
            self._workspaces[name] = type(self)(self.client, name)
        return self._workspaces[name]

    def lacks_workspace(self) -> bool:
        try:
            if self.workspace != DEFAULT_WORKSPACE:
                self.client.get(f"/v3/fleetworkspaces/{self.workspace}")
        except (NotFound, Forbidden) as error:
            return isinstance(error, NotFound)
        return False

    def holders_of(self, cluster: str) -> list[Server]:
        """The workspaces that have a cluster of this name; none if no other than this one may."""
        named = {item.get("fleetWorkspaceName") or self.workspace for item in self.managed_clusters.find(name=cluster)}
        candidates = sorted({self.workspace, *named}) if named - {self.workspace} else ()
        return [server for server in map(self.in_workspace, candidates) if server.clusters.get(cluster)]

    def at(self, cluster: str) -> Server:
        """In the workspace of the cluster that is meant by this name alone: the only one, or else ours."""
        holders = self.holders_of(cluster) or [self]
        if not holders[1:]:
            return holders[0]
        ours = [each for each in holders if each.clusters.owned_by(cluster, each.clusters.get(cluster))]
        meant = ours or ([self] if self in holders else holders)
        if meant[1:]:
            places = " and ".join(server.workspace for server in meant)
            raise InputError(f"The workspaces {places} each have a cluster named {cluster}. Use a token that sees one.")
        return meant[0]

    @cached_property
    def machine_sets(self) -> KubeStore:
        return self._kube_store(self.machines.api_version, "machinesets", "machine set")

    @cached_property
    def machines(self) -> KubeStore:
        try:
            version = dig(self.client.get("/apis/cluster.x-k8s.io"), "preferredVersion", "groupVersion")
        except (NotFound, Forbidden):
            version = None
        return self._kube_store(version or "cluster.x-k8s.io/v1beta1", "machines", "machine")

    def setting(self, name: str) -> str:
        try:
            setting = self.client.get(f"/v3/settings/{name}")
        except NotFound:
            return ""
        return str(setting.get("value") or setting.get("default") or "")

    @cached_property
    def version(self) -> str:
        return self.setting("server-version")

    @cached_property
    def url_for_nodes(self) -> str:
        """Nodes dial the server-url setting, whatever address the controller uses."""
        return self.setting("server-url").rstrip("/") or self.client.url

    @cached_property
    def has_rke1(self) -> bool:
        """By version, because RKE1's types linger in servers that no longer act on them."""
        if re.match(r"v?\d+\.\d+", self.version):
            return is_before(self.version, _FIRST_WITHOUT_RKE1)
        try:
            self.client.get(self.node_templates.path(), {"limit": "1"})
        except NotFound:
            return False
        return True

    def require_rke1(self) -> None:
        if not self.has_rke1:
            raise Refused([rke1_is_gone(self.version)])

    def kubernetes_versions(self, distribution: Distribution) -> tuple[list[str], str]:
        """The versions on offer, and the server's default."""
        if distribution is RKE1:
            return re.findall(r"[^,\s]+", self.setting("k8s-versions-current")), self.setting("k8s-version")
        if distribution.hosted:  # Rancher keeps no list for it, so its default minor stands in
            minor = re.findall(r"^v?(\d+\.\d+)", self.setting("rke2-default-version"))
            return [f"v{number}" for number in minor], ""
        default = self.setting(f"{distribution}-default-version")
        return [release["version"] for release in self.releases(distribution)], f"v{default.removeprefix('v')}"

    def drops_argument(self, distribution: Distribution, version: str, name: str) -> bool:
        """Rancher passes on to a node only the arguments that its metadata lists for the release."""
        release = self.release(distribution, version)
        return bool(release) and name not in dig(release, "serverArgs", default={})

    def release(self, distribution: Distribution, version: str) -> Document:
        """Its metadata; empty if this Rancher does not offer it."""
        return next((release for release in self.releases(distribution) if release["version"] == version), {})

    def releases(self, distribution: Distribution) -> list[Document]:
        if distribution not in self._releases:
            self._releases[distribution] = self.client.get(f"/v1-{distribution}-release/releases").get("data") or []
        return self._releases[distribution]

    def downstream(self, cluster_id: str, path: str, fields: str = "") -> Iterator[Document]:
        """A collection in a cluster's own API, through its agent. `fields` is a field selector."""
        query = {"limit": "500", **({"fieldSelector": fields} if fields else {})}
        return pages(self.client, f"/k8s/clusters/{cluster_id}{path}", query, "items")

    def hides_cluster(self, name: str) -> bool | None:
        """Whether there is an RKE2 or K3s cluster that this token may not see; None if it cannot find out."""
        if not self.clusters.is_hidden(name):
            return False
        # The webhook demands the creator, and fills it in only for a real write.
        metadata = {"name": name, "annotations": {"field.cattle.io/creatorId": self.user_id}}
        probe = {"apiVersion": self.clusters.api_version, "kind": "Cluster", "metadata": metadata, "spec": {}}
        try:
            self.client.call("POST", self.clusters.path(), probe, {"dryRun": "All"})
        except AlreadyExists:
            return True
        except Forbidden:
            return None
        return False

    @cached_property
    def user_id(self) -> str:
        return "".join(user["id"] for user in self.client.get("/v3/users", {"me": "true"})["data"] if user.get("me"))

    def managed_cluster(self, name: str) -> Document | None:
        """The /v3 cluster of that name. Every kind of cluster has one, and one that stays beats one that is leaving."""

        def rank(cluster: Document) -> tuple[bool, bool]:
            return self.managed_clusters.is_leaving(cluster), cluster.get("fleetWorkspaceName") != self.workspace

        return min(self.managed_clusters.find(name=name), key=rank, default=None)
