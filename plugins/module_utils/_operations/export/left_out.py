"""The settings of a live object that a cluster file does not describe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._core.compare import Path
from ..._core.documents import dig

# By the end of their path: what Rancher or its UI fills in, other than empty values.
_DEFAULTS = {
    "addonJobTimeout": 45,
    "authentication.strategy": "x509",
    "backupConfig.enabled": True,
    "backupConfig.timeout": 300,
    "dns.provider": "coredns",
    "dockerRootDir": "/var/lib/docker",
    "etcd.creation": "12h",
    "etcd.retention": "72h",
    "extraArgs.election-timeout": "5000",
    "extraArgs.heartbeat-interval": "500",
    "ignoreDockerVersion": True,
    "ingress.defaultBackend": True,
    "ingress.defaultIngressClass": True,
    "ingress.provider": "nginx",
    "machineOS": "linux",
    "maxUnavailableControlplane": "1",
    "maxUnavailableWorker": "10%",
    "monitoring.provider": "metrics-server",
    "monitoring.replicas": 1,
    "nodeDrainInput.gracePeriod": -1,
    "nodeDrainInput.ignoreDaemonSets": True,
    "nodeDrainInput.timeout": 120,
    "serviceNodePortRange": "30000-32767",
    "useInternalIpAddress": True,
}
# What only Rancher writes, and requests for one action.
_NO_SETTINGS = (
    *("clusterName", "clusterSecrets", "desiredAgentImage", "desiredAuthImage", "dynamicSchemaSpec"),
    *("enableCriDockerd", "fleetWorkspaceName", "nodes"),
    *("etcdSnapshotCreate", "etcdSnapshotRestore", "restore", "rotateCertificates", "rotateEncryptionKeys"),
)
_NAMED = ("machinePools", "agentEnvVars")


def left_out(live: Any, described: Any) -> list[str]:
    """Their paths. In `described`, anything but a mapping or a named list stands for all that is below it."""
    return list(dict.fromkeys(".".join(path).replace(".[", "[") for path in _paths((), live, described)))


def _paths(path: Path, live: Any, described: Any) -> Iterator[Path]:
    is_chart_value = "chartValues" in path
    if path and path[-1] in _NAMED and not is_chart_value:
        live, described = map(_by_name, (live, described))
    if described is not None and not isinstance(described, Mapping):
        return
    if isinstance(live, Mapping):
        for key, value in live.items():
            if is_chart_value or _is_setting(path, key, value):
                yield from _paths((*path, key), value, dig(described, key))
    elif isinstance(live, list) and not is_chart_value and all(isinstance(item, Mapping) for item in live):
        for index, item in enumerate(live):
            yield from _paths((*path, f"[{index}]"), item, None)
    elif live is not None:
        default = _DEFAULTS.get(".".join(path[-2:]), _DEFAULTS.get(path[-1]))
        if is_chart_value or (live if default is None else live not in (default, "")):
            yield path


def _by_name(items: Any) -> Any:
    if not isinstance(items, list):
        return items
    return {item.get("name"): {key: value for key, value in item.items() if key != "name"} for item in items}


def _is_setting(parent: Path, key: str, value: Any) -> bool:
    if parent[-1:] in (("labels",), ("annotations",)):
        return "cattle.io" not in key and not key.startswith("drover.rancher/")
    return key not in _NO_SETTINGS and not (key == "type" and str(value).startswith("/v3/"))
