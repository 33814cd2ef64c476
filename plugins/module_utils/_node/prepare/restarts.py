"""Makes the restarts that are pending on a node, and waits until each service is back."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from ..._core.errors import DroverError, InputError
from ..._core.runner import Result, Task
from ..proxy.files import DROP_IN_CONSUMERS, SERVICES
from . import units
from .host import ManagedHost, opened

# Each stands on the ones before it.
CLUSTER_SERVICES = ("containerd", "docker", *SERVICES["rke2"], *SERVICES["k3s"], "rancher-system-agent")
_RKE1_CONTAINERS = {"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy"}
_POLL_SECONDS = 0.25


def ensure_restarts(task: Task) -> Result:
    wanted, timeout, settle = (task.params[name] for name in ("restart", "timeout", "settle"))
    if timeout < 1 or not 0 <= settle < timeout:
        raise InputError("timeout must be at least 1 second, and settle must lie between 0 and timeout.")
    restarted = []
    with opened(task) as host:
        if task.check_mode:
            host.pending.add(task.params["predicted"])
        reload_units(host)
        for name in due(host):
            if wanted == "owed" or (wanted == "down" and _is_down(host, name)):
                restart(host, name, timeout, settle)
                restarted.append(name)
        return host.result(restarted=restarted, down=host.pending.begun)


def _is_down(host: ManagedHost, name: str) -> bool:
    return name in host.pending.begun and units.status(host, f"{name}.service").state != "active"


def reload_units(host: ManagedHost) -> None:
    if host.pending.daemon_reload and not host.task.check_mode:
        host.machine.run("systemctl", "daemon-reload")
        host.pending.daemon_reload = False
        # A start before this moment still got the old drop-in.
        host.pending.add(name for name in DROP_IN_CONSUMERS if name in host.pending.services)


def due(host: ManagedHost) -> Iterator[str]:
    """What still runs on old settings, or is down through us. Other notes are dropped.

    A stopped service stays so: starting rke2-agent on a server would stop rke2-server.
    """
    others = [name for name in sorted(host.pending.services) if name not in CLUSTER_SERVICES]
    for name in [*others, *(name for name in CLUSTER_SERVICES if name in host.pending.services)]:
        if is_due(host, name):
            yield name
        else:
            host.pending.remove(name)


def is_due(host: ManagedHost, name: str) -> bool:
    if name not in host.pending.services:
        return False
    now = units.status(host, f"{name}.service")
    stale = now.started <= host.pending.services[name]
    if name in host.pending.begun:
        return (stale or now.state != "active") and (now.on or now.state == "failed")
    return now.running and stale


def is_member(host: ManagedHost) -> bool:
    """Whether Kubernetes runs here, so that a restart must wait its turn."""
    if any(units.status(host, f"{name}.service").running for name in (*SERVICES["rke2"], *SERVICES["k3s"])):
        return True
    return bool(_RKE1_CONTAINERS & containers(host))


def containers(host: ManagedHost) -> set[str]:
    # Asking a stopped Docker would start it through its socket.
    if not units.status(host, "docker.service").running:
        return set()
    docker = ("timeout", "30", "docker", "--host", "unix:///run/docker.sock")
    return set(host.ask(*docker, "ps", "--filter", "status=running", "--format", "{{.Names}}").split())


def restart_unless_member(host: ManagedHost, name: str) -> None:
    if is_due(host, name):
        if not is_member(host):
            restart(host, name)
    elif name in host.pending.services:
        host.pending.remove(name)


def restart(host: ManagedHost, name: str, timeout: int = 120, settle: int = 1) -> None:
    unit = f"{name}.service"
    if host.does(f"restart {unit}"):
        expected = _RKE1_CONTAINERS & containers(host) if name in DROP_IN_CONSUMERS else set()
        host.pending.begun = sorted({*host.pending.begun, name})
        host.pending.save()
        deadline = time.monotonic() + timeout
        # RKE2 and K3s tell systemd to wait for them for ever.
        if not host.machine.attempt("timeout", str(timeout), "systemctl", "restart", unit)[0]:
            fault = "failed to start" if time.monotonic() < deadline else f"was still starting after {timeout} seconds"
        else:
            fault = _await(host, unit, lambda: expected - containers(host) if expected else set(), deadline, settle)
        if fault:
            raise DroverError(
                f"These did not restart: {unit}. It {fault}; `journalctl -u {unit}` on the node has the cause. "
                "The next run tries it again before any other node.",
                down=host.pending.begun,
            )
    host.pending.remove(name)


def _await(host: ManagedHost, unit: str, missing: Callable[[], set[str]], deadline: float, settle: int) -> str:
    """Empty once one invocation has been whole for `settle` seconds; else what is wrong."""
    invocation, since = None, 0.0
    while True:
        now = units.status(host, unit)
        if now.state in ("failed", "inactive"):
            return "stopped again after its start"
        lacking = missing()
        if now.state != "active" or lacking:
            invocation = None
        elif now.invocation != invocation:
            invocation, since = now.invocation, time.monotonic()
        if invocation is not None and time.monotonic() - since >= settle:
            return ""
        if time.monotonic() > deadline:
            return f"did not bring back {', '.join(sorted(lacking))}" if lacking else "did not stay up"
        time.sleep(_POLL_SECONDS)
