"""The machine that a module runs on: its programs and packages."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import DroverError

_APT = ["apt-get", "-q", "-o", "DPkg::Lock::Timeout=300"]
_INSTALLERS = {
    "apt-get": [*_APT, "install", "-y", "--no-install-recommends"],
    "dnf": ["dnf", "install", "-y"],
    "zypper": ["zypper", "--non-interactive", "install", "--no-recommends"],
    "yum": ["yum", "install", "-y"],
}


@dataclass
class Machine:
    """`run_command` is AnsibleModule's. System files are looked for under `root`."""

    run_command: Callable[..., tuple[int, str, str]]
    root: Path = Path("/")

    def find(self, program: str) -> str | None:
        usual = [str(self.root / folder) for folder in ("usr/sbin", "sbin", "usr/local/sbin")]
        return shutil.which(program, path=os.pathsep.join([os.environ.get("PATH", os.defpath), *usual]))

    def attempt(self, *command: str, cwd: Path | None = None) -> tuple[bool, str]:
        code, out, err = self.run_command(
            [self.find(command[0]) or command[0], *command[1:]],
            cwd=cwd and str(cwd),
            umask=0o077 if cwd else None,
            expand_user_and_vars=False,
            handle_exceptions=False,
            environ_update={"LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive"},
        )
        return code == 0, (out + err).strip()

    def run(self, *command: str) -> str:
        succeeded, output = self.attempt(*command)
        if not succeeded:
            raise DroverError(f"`{' '.join(command)}` failed: {output[-1000:]}")
        return output

    @property
    def has_systemd(self) -> bool:
        return (self.root / "run/systemd/system").is_dir()

    @property
    def has_selinux(self) -> bool:
        return (self.root / "sys/fs/selinux/enforce").exists()

    def install(self, package: str) -> None:
        manager = next(filter(self.find, _INSTALLERS), None)
        if manager is None:
            raise DroverError(f"{package} is missing, and so are apt-get, dnf and zypper. Install it by hand.")
        if manager == "apt-get":
            self.attempt(*_APT, "update")  # one dead repository need not stop the installation
        self.run(*_INSTALLERS[manager], package)
