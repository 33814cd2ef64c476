"""`hosts` for CoreDNS. Pods do not read the node's /etc/hosts, so without this Rancher's agent cannot find Rancher."""

from __future__ import annotations

import json

from .._core.documents import Document
from .._spec.model import Spec


def _hosts_lines(spec: Spec) -> list[str]:
    return [*(f"{address} {name}" for name, address in spec.hosts.items()), "fallthrough"]


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{", *(f"    {line}" for line in lines), "}"]


def _config_map(name: str, key: str, lines: list[str], annotations: Document | None = None) -> str:
    metadata = {"name": name, "namespace": "kube-system", **({"annotations": annotations} if annotations else {})}
    data = {key: "\n".join(lines) + "\n"}
    # JSON is YAML, and needs no library.
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}, indent=2)


def rke2_chart_values(spec: Spec) -> Document:
    """Helm replaces a list whole, so the chart's own plugins are named again beside ours."""
    if not spec.hosts:
        return {}
    zones = f"{spec.network.cluster_domain} in-addr.arpa ip6.arpa"
    plugins = [
        {"name": "errors"},
        {"name": "health", "configBlock": "lameduck 10s"},
        {"name": "ready"},
        {"name": "hosts", "configBlock": "\n".join(_hosts_lines(spec))},
        {
            "name": "kubernetes",
            "parameters": zones,
            "configBlock": "pods insecure\nfallthrough in-addr.arpa ip6.arpa\nttl 30",
        },
        {"name": "prometheus", "parameters": "0.0.0.0:9153"},
        {"name": "forward", "parameters": ". /etc/resolv.conf"},
        {"name": "cache", "parameters": "30"},
        {"name": "loop"},
        {"name": "reload"},
        {"name": "loadbalance"},
    ]
    return {"rke2-coredns": {"servers": [{"zones": [{"zone": ".", "use_tcp": True}], "port": 53, "plugins": plugins}]}}


def k3s_manifest(spec: Spec) -> str:
    """K3s imports coredns-custom. Its main server already uses the hosts plugin, which a server may do only once."""
    head = " ".join(f"{name}:53" for name in spec.hosts)
    server = _block(head, ["errors", *_block("hosts", _hosts_lines(spec)), "forward . /etc/resolv.conf", "cache 30"])
    return _config_map("coredns-custom", "drover.server", server if spec.hosts else [])


def rke1_addon(spec: Spec, kubernetes_version: str) -> str:
    """RKE1 has no hook for CoreDNS, so an add-on, which it applies after its own, replaces the Corefile."""
    zones = f"kubernetes {spec.network.cluster_domain} in-addr.arpa ip6.arpa"
    plugins = [
        "errors",
        *_block("health", ["lameduck 5s"]),
        "ready",
        *(_block("hosts", _hosts_lines(spec)) if spec.hosts else []),
        *_block(zones, ["pods insecure", "fallthrough in-addr.arpa ip6.arpa"]),
        *("prometheus :9153", "forward . /etc/resolv.conf", "cache 30", "loop", "reload", "loadbalance"),
    ]
    # An upgrade restores RKE's Corefile; the version in here makes RKE apply the add-on again.
    return _config_map("coredns", "Corefile", _block(".:53", plugins), {"drover.rancher/for": kubernetes_version})
