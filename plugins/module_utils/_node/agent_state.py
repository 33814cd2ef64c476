"""What a host shows of Rancher's agent, and of any cluster that it is or was part of. Reads only."""

from __future__ import annotations

import contextlib
import json
import re
import socket
import time
from urllib.parse import urlsplit

from .._core.masking import MASK
from .._core.runner import Result, Task
from .._core.text import shorten
from .._guestinfo.boot_report import MAX_LENGTH, REPORT_KEY
from .commands import global_addresses, output_of
from .files.tree import explained

CLUSTER_LABEL = "drover.rancher/cluster"  # on the container with which an RKE1 node registers
_CONFIG = "/etc/rancher/agent"
_UNIT = "/etc/systemd/system/multi-user.target.wants/rancher-system-agent.service"
_SERVICES = ("rancher-system-agent", "rke2-server", "rke2-agent", "k3s", "k3s-agent")
# Each is written when a node first starts. An image made for an air gap has the folders, but not these.
_TRACES = {
    "rke2": ("/var/lib/rancher/rke2/agent/kubelet.kubeconfig", "/var/lib/rancher/rke2/server/token"),
    "k3s": ("/var/lib/rancher/k3s/agent/kubelet.kubeconfig", "/var/lib/rancher/k3s/server/token"),
    "rke1": ("/etc/kubernetes/ssl/kube-node.pem",),
    "kubeadm": ("/etc/kubernetes/kubelet.conf",),
}
_TROUBLE = re.compile(r"error|fatal|fail|refus|denied|unable|x509|timed? ?out|^[EF]\d{4} ", re.IGNORECASE)
_TIME = re.compile(r'time="[^"]*" ?|^[IWEF]\d{4} [\d:.]+ +\d+ ')
_CLUSTER_SECRET = re.compile(r"K10[0-9a-f]{64}::\S+|(?<=Bearer )\S+|(?<=--token )\S+|(?<=\btoken=)\S+")
_LAST_ERRORS = 5


def agent_state(task: Task) -> Result:
    connection = _connection()
    containers = agent_containers() if task.params["docker"] else []
    since, now = task.params["since"], time.time()
    return {
        "changed": False,
        "hostname": socket.gethostname().lower(),
        "agent_id": _read(f"{_CONFIG}/cattle-id").strip(),
        "connected": bool(connection),
        "server": _server_of(connection),
        "installed": bool(connection and _read(_UNIT)),
        "traces": [kind for kind, paths in _TRACES.items() if any(map(_read, paths))],
        "containers": [{"id": key, "cluster": cluster} for key, cluster in containers],
        "addresses": [
            {"interface": each["ifname"], "address": each["local"], "default": each["default"]}
            for each in global_addresses()
        ],
        "errors": last_errors(_logs(containers, since, now)) if task.params["errors"] else [],
        "boot_report": _boot_report() if task.params["errors"] and since is None else "",
        "now": now,
    }


def agent_containers() -> list[tuple[str, str]]:
    """Each with the id of the cluster for which we started it, or "". Kubernetes' own agents are not among them."""
    template = f'{{{{.ID}}}} {{{{.Image}}}} {{{{.Names}}}} {{{{.Label "{CLUSTER_LABEL}"}}}}'
    rows = [[*line.split(), ""] for line in output_of("docker", "ps", "--all", "--format", template).splitlines()]
    agents = [row for row in rows if len(row) > 3 and (row[3] or "rancher-agent" in row[1])]
    return [(row[0], row[3]) for row in agents if not row[2].startswith("k8s_")]


def last_errors(log: str) -> list[str]:
    """The latest distinct complaints; failing that, the log's end."""
    lines = [_TIME.sub("", line.strip()) for line in log.splitlines() if line.strip()]
    latest = dict.fromkeys(reversed([line for line in lines if _TROUBLE.search(line)] or lines))
    return [shorten(_CLUSTER_SECRET.sub(MASK, line), 400) for line in latest][_LAST_ERRORS - 1 :: -1]


def _read(path: str) -> str:
    """A file that is there but closed to us is an error: the host would pass for a blank one."""
    with (
        explained(f"read {path}"),
        contextlib.suppress(FileNotFoundError, NotADirectoryError),
        open(path, "rb") as file,
    ):
        return file.read(2**20).decode(errors="replace")
    return ""


def _connection() -> str:
    """What Rancher answered when it took the host in. It holds a credential, and never leaves this module."""
    named = re.search(r"^connectionInfoFile: *(\S+)", _read(f"{_CONFIG}/config.yaml"), re.MULTILINE)
    return _read(named[1] if named else "/var/lib/rancher/agent/rancher2_connection_info.json")


def _server_of(connection: str) -> str:
    with contextlib.suppress(ValueError, TypeError, KeyError):
        found = re.search(r"server\"?: *\"?(https://[^\s\"]+)", json.loads(connection)["kubeConfig"])
        return (urlsplit(found[1]).hostname or "") if found else ""
    return ""


def _boot_report() -> str:
    return output_of("vmware-rpctool", f"info-get {REPORT_KEY}")[: MAX_LENGTH + 1].strip()


def _logs(containers: list[tuple[str, str]], since: float | None, now: float) -> str:
    at = "" if containers else "@"
    window = [] if since is None else [f"--since={at}{since:.6f}", f"--until={at}{now:.6f}"]
    if containers:
        logs = (output_of("docker", "logs", "--tail", "300", *window, key, errors=True) for key, _cluster in containers)
        return "\n".join(logs)
    units = [f"--unit={service}" for service in _SERVICES]
    return output_of("journalctl", "--no-pager", "--quiet", "--output=cat", "--lines=300", *window, *units)
