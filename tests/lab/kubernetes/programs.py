"""Kubernetes, etcd, CoreDNS and the CNI's basic plugins, from conda-forge. Nodes see them read-only."""

import fcntl

from tests.lab import tools

VERSION = "1.34.3"
OTHERS = ("etcd=3.4.16", "coredns=1.8.4", "cni-plugins=1.3.0")


def path(version=VERSION):
    """Installs them if need be, which takes a minute."""
    home = tools.BIN.resolve().parent / "kubernetes" / version
    home.parent.mkdir(parents=True, exist_ok=True)
    with (home.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "installed").exists():
            if not (micromamba := tools.find("micromamba")):
                raise tools.MissingTool("needs micromamba on PATH, to get Kubernetes: see mamba.readthedocs.io")
            packages = [f"kubernetes-server={version}", f"kubernetes-client={version}", *OTHERS]
            source = ["--override-channels", "--channel", "conda-forge"]
            tools.run("Kubernetes", [micromamba, "create", "--yes", "--prefix", str(home), *source, *packages])
            (home / "installed").touch()
    return home
