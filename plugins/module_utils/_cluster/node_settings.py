"""Takes the proxy, hosts, CAs, SSH keys and time servers to the nodes of an RKE2 or K3s cluster, and replaces none.

Running nodes get a script and its units as machineSelectorFiles, from a Secret that is named by its content. VMs that
Rancher makes later get the same script from one of the cluster's variables. Another variable restarts Kubernetes.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from .._cloud_config.node_settings.first_boot import LONGEST, first_boot_script, packed, unpacked
from .._cloud_config.node_settings.functions import FOLDER, SCRIPT, SERVICE, VARIABLE
from .._cloud_config.node_settings.script import CLONED, script
from .._cloud_config.node_settings.units import DROP_IN, UNITS
from .._core.documents import Document, dig, filled
from .._core.errors import InputError
from .._node.proxy.files import SERVICES, proxy_variables
from .._rancher.clusters import rke_config, variables_of
from .._rancher.health import MACHINE_POOL_LABEL
from .._rancher.logins import encoded
from .._rancher.marks import slow_hash
from .._rancher.node_labels import VM_LABEL
from .._reconcile.settings.protections import Holds
from .._spec.bypass import bypasses
from .._spec.distributions import K3S, RKE2
from .._spec.model import Endpoints, Spec
from .._spec.no_proxy import proxy_environment
from .._spec.readers.values import is_address

FILES = "machineSelectorFiles"
PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
# Mapping one or the other to the same path changes every node's plan, and nothing else.
ATTEMPTS = ("attempt-a", "attempt-b")
# The installer restarts Kubernetes when a variable with its prefix changes. For a file, Rancher would also drain.
_RESTART_VARIABLES = {RKE2: "RKE2_DROVER_RESTART", K3S: "K3S_DROVER_RESTART"}
_SYSTEMD = "/etc/systemd/system"
_AUTHORIZED = "rke.cattle.io/object-authorized-for-clusters"
_CLONED_BY_US = {"matchExpressions": [{"key": VM_LABEL, "operator": "Exists"}]}


def _source(entry: Document) -> Document:
    return dict(dig(next(iter(dig(entry, "fileSources", default=[])), None), "secret", default={}))


def is_ours(entry: Document) -> bool:
    return any(str(item.get("path")).startswith(f"{FOLDER}/") for item in _source(entry).get("items") or ())


def delivered(cluster: Document | None) -> Document:
    """The source of our files in the cluster object; empty if its nodes get none."""
    ours = [entry for entry in rke_config(cluster, FILES, default=[]) if is_ours(entry)]
    return _source(ours[-1]) if ours else {}


def served_pools(cluster: Document | None) -> list[str] | None:
    """Those whose nodes get our files; None for all, as in a cluster of own nodes."""
    ours = [entry for entry in rke_config(cluster, FILES, default=[]) if is_ours(entry)]
    if not ours:
        return []
    expressions = dig(ours[-1], "machineLabelSelector", "matchExpressions")
    return list(expressions[0]["values"]) if expressions else None


def digest_of(source: Document) -> str:
    """What a node reports once it has applied these files."""
    return str(source.get("name", "")).rpartition("-")[2]


def foreign_files(entries: list[Document] | None) -> list[Document]:
    return [entry for entry in entries or () if not is_ours(entry)]


def without_ours(cluster: Document) -> Document:
    spec = dict(cluster["spec"])
    if source := delivered(cluster):
        ours = (VARIABLE, *_RESTART_VARIABLES.values(), *map(str.lower, PROXY_VARIABLES))
        spec["agentEnvVars"] = [item for item in spec.get("agentEnvVars") or () if item["name"] not in ours]
        files = [entry for entry in spec["rkeConfig"][FILES] if _source(entry).get("name") != source["name"]]
        spec["rkeConfig"] = {**spec["rkeConfig"], FILES: files}
    return {**cluster, "spec": spec}


def live_environment(cluster: Document | None) -> dict[str, str]:
    variables = variables_of(dig(cluster, "spec"))
    return {name: variables[name] for name in PROXY_VARIABLES if variables.get(name)}


def environment_for(spec: Spec, endpoints: Endpoints, cluster: Document | None, holds: Holds) -> dict[str, str]:
    """A new NO_PROXY restarts Kubernetes. So what `hosts` adds to it waits, if no name would go another way for it."""
    wanted, live = proxy_environment(spec, endpoints), live_environment(cluster)
    if spec.has_own_nodes or not wanted or {**live, "NO_PROXY": ""} != {**wanted, "NO_PROXY": ""}:
        return wanted
    lists = (live.get("NO_PROXY", ""), wanted["NO_PROXY"])
    old, new = (set(text.split(",")) for text in lists)
    named = {*spec.proxy.no_proxy, *holds.get("proxy.no_proxy", ()), endpoints.rancher, endpoints.vcenter}

    def can_wait(entry: str) -> bool:
        if entry in named or "/" in entry or entry.startswith(".") or (entry in old and entry.startswith("127.")):
            return False
        if is_address(entry):
            return entry in old or entry in spec.hosts.values()
        return all(bypasses(entry, text, "go") for text in lists) and (entry in old or entry in spec.hosts)

    return live if all(map(can_wait, old ^ new)) and old != new else wanted


@dataclass(frozen=True)
class NodeSettings:
    spec: Spec
    endpoints: Endpoints
    environment: Mapping[str, str]  # the proxy
    pools: Collection[str] = ()  # with a count. Someone else's, or one with a pinned cloud-config, gets nothing of ours
    former_keys: Collection[str] = ()

    def variables(self, cluster: Document | None) -> dict[str, str]:
        """The cluster's. An older cloud-config exports the lower-case names, which curl prefers, so we set them too."""
        restart = {_RESTART_VARIABLES[self.spec.distribution]: self._read_at_start()}
        if self.spec.has_own_nodes:
            return {**self.environment, **restart}
        value = self.packed_script(cluster)
        if len(value) > LONGEST:
            raise InputError(
                f"ca_certs, hosts and the SSH keys take {len(value)} bytes when packed, and a node can be given "
                f"{LONGEST}. Leave out the CAs that the template trusts already."
            )
        proxy = proxy_variables(*(self.environment.get(name, "") for name in PROXY_VARIABLES))
        return {**proxy, VARIABLE: value, **restart}

    def _read_at_start(self) -> str:
        """A digest. It shows to all who see the cluster, and a quick one would let them guess the proxy's password."""
        proxy = {} if self.spec.has_own_nodes else self.environment
        rounds = 200_000 if "@" in "".join(proxy.values()) else 1
        return slow_hash([sorted(set(self.spec.ca_certs)), proxy, DROP_IN], self.spec.name, rounds)[:16]

    def packed_script(self, cluster: Document | None) -> str:
        text = first_boot_script(self.spec, self.endpoints, self.environment, self.former_keys)
        return packed(text, variables_of(dig(cluster, "spec")).get(VARIABLE, ""))

    def scripts(self, cluster: Document | None) -> list[tuple[str, str]]:
        """The one that new VMs get now, and the one that they would get. They tell of CAs and keys without a mark."""
        live = unpacked(variables_of(dig(cluster, "spec")).get(VARIABLE, ""))
        return [(live.partition("\n")[2], script(self.spec, self.environment, ()))] if live else []

    def secret(self) -> Document:
        spec = self.spec
        files = {
            **UNITS,
            **{attempt: f"{attempt}\n" for attempt in ATTEMPTS},
            "drop-in": DROP_IN,
            "cloned": "drover.rancher cloned this VM.\n",
        }
        # That digest stands for the login here, so one slow hash is enough.
        bare = {name: value.rpartition("@")[2] for name, value in self.environment.items()}
        content = [files, self._read_at_start(), script(spec, bare, self.former_keys)]
        digest = slow_hash(content, spec.name, rounds=1)[:12]
        files["script"] = script(spec, self.environment, self.former_keys, digest)
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": f"{spec.name}-nodes-{digest}", "annotations": {_AUTHORIZED: spec.name}},
            "type": "Opaque",
            "data": {key: encoded(text) for key, text in files.items()},
        }

    def entries(self, secret: Document, cluster: Document | None) -> list[Document]:
        """For machineSelectorFiles. The script comes last, since writing it runs it."""

        def dynamic(key: str, path: str, mode: str) -> Document:
            return {"key": key, "path": path, "permissions": mode, "dynamic": True}

        def entry(selector: Document, items: list[Document]) -> Document:
            source = {"secret": {"name": secret["metadata"]["name"], "items": items}}
            return filled({"machineLabelSelector": selector, "fileSources": [source]})

        mapped = {item["key"] for item in delivered(cluster).get("items", ())}
        drop_ins = (f"{_SYSTEMD}/{unit}.service.d/{SERVICE}.conf" for unit in SERVICES[self.spec.distribution.name])
        items = [
            *(dynamic(unit, f"{_SYSTEMD}/{unit}", "0644") for unit in UNITS),
            *(dynamic("drop-in", path, "0644") for path in drop_ins),
            dynamic(ATTEMPTS[ATTEMPTS[1] in mapped], f"{FOLDER}/attempt", "0600"),
            dynamic("script", SCRIPT, "0600"),
        ]
        if self.spec.has_own_nodes:
            return [entry(_CLONED_BY_US, [dynamic("cloned", CLONED, "0600")]), entry({}, items)]
        # Kubernetes refuses an empty list, and no pool has an empty name.
        in_pools = {"key": MACHINE_POOL_LABEL, "operator": "In", "values": sorted(self.pools) or [""]}
        return [entry({"matchExpressions": [in_pools]}, items)]
