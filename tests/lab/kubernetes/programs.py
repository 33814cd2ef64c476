"""Kubernetes, etcd, CoreDNS and the CNI's basic plugins, from conda-forge. Nodes see them read-only."""

import fcntl

from tests.lab import tools

VERSION = "1.34.3"
EARLIER = "1.33.4"  # to upgrade from
OTHERS = ("etcd=3.4.16", "coredns=1.8.4", "cni-plugins=1.3.0")


def path():
    """Installs them if need be, which takes a minute."""
    home = tools.BIN.resolve().parent / "kubernetes" / VERSION
    home.parent.mkdir(parents=True, exist_ok=True)
    with (home.parent / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _install(home, f"kubernetes-server={VERSION}", f"kubernetes-client={VERSION}", *OTHERS)
        _install(home / "releases" / EARLIER, f"kubernetes-server={EARLIER}")
    return home


def _install(prefix, *packages):
    if not (prefix / "installed").exists():
        if not (micromamba := tools.find("micromamba")):
            raise tools.MissingTool("needs micromamba on PATH, to get Kubernetes: see mamba.readthedocs.io")
        source = ["--override-channels", "--channel", "conda-forge"]
        tools.run("Kubernetes", [micromamba, "create", "--yes", "--prefix", str(prefix), *source, *packages])
        (prefix / "installed").touch()
