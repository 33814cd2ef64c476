"""The parts of node_system, in the order in which they depend on each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..._core.runner import Result, Task
from ..._spec.readers import values
from .. import system
from ..system import DEBIAN, SUSE
from ..system_files import APPARMOR_PACKAGES, APPARMOR_SWITCH
from . import kernel, network
from .clock import ensure_clock
from .host import ManagedHost, opened, read_each
from .restarts import reload_units
from .swap import ensure_swap
from .trust import ensure_trust

# The CAs come first: a package mirror may need them.
PARTS = ("ca_certs", "packages", "time", "swap", "kernel", "network_manager", "offload")
_program = values.matching(r"[a-z0-9][a-z0-9+._-]*", "a program is named like iptables, without a folder")


def ensure_system(task: Task) -> Result:
    params = task.params
    certificates = [pem for text in read_each("ca_certs", params["ca_certs"], values.certificates) for pem in text]
    servers = read_each("ntp_servers", params["ntp_servers"], values.host)
    modules = read_each("kernel_modules", params["kernel_modules"], kernel.module_name)
    programs = read_each("programs", params["programs"], _program)
    sysctls = kernel.read_sysctls(params["sysctls"])
    with opened(task) as host:
        steps: dict[str, Callable[[], None]] = {
            "ca_certs": lambda: ensure_trust(host, certificates),
            "packages": lambda: _ensure_programs(host, programs),
            "time": lambda: ensure_clock(host, servers),
            "swap": lambda: ensure_swap(host),
            "kernel": lambda: kernel.ensure_kernel(host, modules, sysctls),
            "network_manager": lambda: network.ensure_network_manager(host),
            "offload": lambda: network.ensure_offload(host),
        }
        for part in PARTS:
            if part in params["parts"]:
                steps[part]()
        reload_units(host)
        return host.result(addresses=network.addresses(host))


def _ensure_programs(host: ManagedHost, programs: Sequence[str]) -> None:
    if not (host.live and host.present):
        return
    packages = {program: program for program in programs}
    if host.tree.peek(APPARMOR_SWITCH).startswith("Y") and not host.in_container:
        packages["apparmor_parser"] = APPARMOR_PACKAGES[SUSE if SUSE in system.families(host.tree) else DEBIAN]
    if missing := [package for program, package in packages.items() if not host.has(program)]:
        host.install(*missing)
