"""`hosts` for CoreDNS. Pods do not read the node's /etc/hosts, so without this Rancher's agent cannot find Rancher."""

from __future__ import annotations

import json
from typing import Any

from ..._core.documents import Document, dig
from ..._spec.model import Spec


def _hosts_lines(spec: Spec) -> list[str]:
    return [*(f"{address} {name}" for name, address in spec.hosts.items()), "fallthrough"]


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{", *(f"    {line}" for line in lines), "}"]


def _config_map(name: str, key: str, lines: list[str], annotations: Document | None = None) -> str:
    metadata = {"name": name, "namespace": "kube-system", **({"annotations": annotations} if annotations else {})}
    data = {key: "\n".join(lines) + "\n"}
    # JSON is YAML, and needs no library. Without the marker, kubectl would expect JSON of the documents that follow.
    return "---\n" + json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}, indent=2)


def rke2_chart_values(spec: Spec) -> Document:
    """Helm replaces a list whole, so the chart's own plugins are named again beside ours."""
    if not spec.hosts:
        return {}
    plugins = [
        {"name": "errors"},
        {"name": "health", "configBlock": "lameduck 10s"},
        {"name": "ready"},
        {"name": "hosts", "configBlock": "\n".join(_hosts_lines(spec))},
        {
            "name": "kubernetes",
            "parameters": "in-addr.arpa ip6.arpa",  # the chart adds the cluster's domain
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
    """RKE1 has no hook for CoreDNS, so an add-on, which it applies after its own, replaces the Corefile.

    RKE's own DNS settings, which the user may give as overrides, are therefore written into it here.
    """
    dns = dig(spec.rancher_overrides, "rancherKubernetesEngineConfig", "dns")
    zones = f"kubernetes {spec.network.cluster_domain} {_words(dig(dns, 'reversecidrs')) or 'in-addr.arpa ip6.arpa'}"
    upstream = _words(dig(dns, "upstreamnameservers")) or "/etc/resolv.conf"
    plugins = [
        "errors",
        *_block("health", ["lameduck 5s"]),
        "ready",
        *(_block("hosts", _hosts_lines(spec)) if spec.hosts else []),
        *_block(zones, ["pods insecure", "fallthrough in-addr.arpa ip6.arpa"]),
        *("prometheus :9153", f"forward . {upstream}", "cache 30", "loop", "reload", "loadbalance"),
    ]
    lines = _block(".:53", plugins)
    stubs = dig(dns, "stubdomains")
    for domain, servers in sorted(stubs.items()) if isinstance(stubs, dict) else ():
        lines += _block(f"{domain}:53", ["errors", "cache 30", f"forward . {_words(servers)}"])
    # An upgrade restores RKE's Corefile, and older RKEs apply an add-on again only if its text has changed.
    return _config_map("coredns", "Corefile", lines, {"drover.rancher/for": kubernetes_version})


def _words(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value or "")
