"""Kernel modules and sysctls, now and after a boot."""

from __future__ import annotations

import errno
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..._core.errors import DroverError, naming
from ..._spec.readers import values
from ..files.edits import changes_for
from ..system_files import KERNEL_MARKERS, MODULES, SYSCTL_PATH, SYSCTLS, kernel_files
from .host import ManagedHost

_SETTING = re.compile(r"\s*-?([\w./-]+)\s*=(.*)")
_key = values.matching(r"[a-z]\w*(\.[\w-]+(/[\w-]+)*)+", "a sysctl is named like vm.max_map_count")
module_name = values.matching(r"\w[\w-]{0,63}", "a kernel module is named like ip_vs")


def read_sysctls(given: Mapping[Any, Any]) -> dict[str, str]:
    sysctls = dict(SYSCTLS)
    for key, value in given.items():
        with naming(f"sysctls[{values.quoted(key)}]:"):
            if values.is_blank(value):
                sysctls.pop(_key(key), None)
            else:
                sysctls[_key(key)] = " ".join(values.text(int(value) if isinstance(value, bool) else value).split())
    return sysctls


def ensure_kernel(host: ManagedHost, more_modules: Sequence[str], sysctls: Mapping[str, str]) -> None:
    modules = list(dict.fromkeys((*MODULES, *more_modules)))
    later = [path for path in host.tree.files_in("/etc/sysctl.d", ".conf") if path > SYSCTL_PATH]
    others = host.edits(["/etc/sysctl.conf", "/etc/ufw/sysctl.conf", *later], KERNEL_MARKERS)
    for edit in others if host.present else ():
        edit.remainders = {index: "" for index, line in enumerate(edit.original.lines) if _contradicts(line, sysctls)}
    files = kernel_files(modules, sysctls)
    ours = host.whole_files(files if host.present else dict.fromkeys(files))
    host.write([*ours, *changes_for(host.tree, others)])
    # Pods may still depend on them, so `absent` leaves the running kernel as it is.
    if host.live and host.present:
        loaded = [name for name in modules if _load(host, name)]
        _set(host, sysctls, more_to_come=bool(loaded) and host.task.check_mode)


def _contradicts(line: str, sysctls: Mapping[str, str]) -> bool:
    found = _SETTING.match(line)
    wanted = found and sysctls.get(found[1].replace("/", "."))
    return bool(found and wanted and found[2].split() != wanted.split())


def _load(host: ManagedHost, name: str) -> bool:
    if host.in_container or host.tree.exists(f"/sys/module/{name.replace('-', '_')}"):
        return False
    # It prints nothing for a module that is built in.
    available, steps = host.machine.attempt("modprobe", "-nv", name) if host.has("modprobe") else (False, "")
    if not available:
        host.warn(
            f"The running kernel has no module {name} to load. Unless it is built in, install kernel-modules-extra "
            "(RHEL), linux-modules-extra (Ubuntu) or kernel-default (SUSE), or reboot into the installed kernel."
        )
    elif re.search(rf"^insmod .*/{re.sub('[-_]', '[-_]', name)}\.ko", steps, re.MULTILINE):
        host.run("modprobe", name)
        return True
    elif "install " in steps:
        host.warn(f"A line 'install {name}' in /etc/modprobe.d keeps that module from loading. The cluster needs it.")
    return False


def _set(host: ManagedHost, sysctls: Mapping[str, str], more_to_come: bool) -> None:
    """Key by key: `sysctl --system` would also reset what a running CNI has set."""
    paths = {key: "/proc/sys/" + key.translate(str.maketrans("./", "/.")) for key in sysctls}
    # All are read first, as in check mode: setting one may move another.
    differing = {key: value for key, value in sysctls.items() if host.tree.peek(paths[key]).split() != value.split()}
    for key, value in differing.items():
        path = paths[key]
        if not host.tree.exists(path) and not more_to_come:
            host.warn(f"The running kernel has no sysctl {key}. Check its name, and that its module is loaded.")
        elif host.in_container and not key.startswith("net."):
            host.warn(f"This is a container, so set {key} to {value} on its host.")
        elif host.does(f"sysctl {key}={value}"):
            try:
                host.tree.resolve(path).write_text(f"{value}\n")
            except OSError as error:
                hint = " Correct the value." if error.errno == errno.EINVAL else ""
                raise DroverError(f"Cannot set {key} to {value}: {error.strerror}.{hint}") from None
