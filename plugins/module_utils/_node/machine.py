"""The machine that a module runs on: its programs and packages."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import DroverError
from .._core.runner import RunCommand
from .proxy.login import variables_with_login
from .system_files import APT_UPDATE, INSTALLERS


@dataclass
class Machine:
    """System files are looked for under `root`."""

    run_command: RunCommand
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
            environ_update={**variables_with_login(str(self.root)), "LC_ALL": "C", "DEBIAN_FRONTEND": "noninteractive"},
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

    def require_installable(self, *packages: str) -> None:
        """zypper refuses on SL Micro and MicroOS, where a package counts only after a reboot."""
        if self.find("transactional-update") and os.statvfs(self.root).f_flag & os.ST_RDONLY:
            names = " ".join(packages)
            raise DroverError(
                f"This system's root is read-only, and it lacks {names}. Add that to its image, or run "
                f"`transactional-update pkg install {names}` and reboot."
            )

    def install(self, package: str) -> None:
        self.require_installable(package)
        manager = next(filter(self.find, INSTALLERS), None)
        if manager is None:
            raise DroverError(f"{package} is missing, and so are apt-get, dnf and zypper. Install it by hand.")
        if manager == "apt-get":
            self.attempt(*APT_UPDATE)  # one dead repository need not stop the installation
        self.run(*INSTALLERS[manager], package)
