"""The root filesystem that every node is an overlay of. It is built once, from this machine's own apt sources."""

import fcntl
import hashlib
import os
import platform
import shutil
import subprocess

from tests.lab import tools

# As installed, with every service off: what makes it a node is written at boot, so that it can change without a build.
PACKAGES = (
    "ca-certificates chrony cloud-init curl dbus docker.io ethtool firewalld iproute2 iptables iputils-ping kmod "
    "netplan.io network-manager nftables openssh-server procps python3 python3-apt sudo systemd systemd-resolved "
    "systemd-sysv udev ufw wget"
)
OPTIONS = (
    "--variant=minbase",
    "--mode=root",
    f"--include={PACKAGES}",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/man/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=force-unsafe-io",
)


def path():
    """Builds it if need be, which takes root and a few minutes."""
    if os.geteuid() != 0:
        raise tools.MissingTool("needs root to boot nodes: run the tests with sudo")
    suite = platform.freedesktop_os_release().get("VERSION_CODENAME", "")
    key = hashlib.sha256(repr((suite, OPTIONS)).encode()).hexdigest()[:12]
    # Beside the folder of programs, so that work trees which share that also share this.
    home = tools.BIN.resolve().parent / "nodes"
    image = home / key
    if not image.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (home / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not image.exists():
                _build(suite, image)
    return image


def _sources(suite):
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "deb $(REPO_URI) $(RELEASE) $(COMPONENT)"]
    lines = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    wanted = {suite, f"{suite}-updates", f"{suite}-security"}
    own = [line for line in lines if len(words := line.split()) == 4 and words[2] in wanted]
    return sorted({line for line in own if line.split()[3] in ("main", "universe")})


def _build(suite, image):
    if not tools.find("apt-get") or not (sources := _sources(suite)):
        raise tools.MissingTool("needs the apt sources of Debian or Ubuntu to build its nodes from")
    print("Building the root filesystem of the lab's nodes; this happens once and takes a few minutes.", flush=True)
    partial = image.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    # In a mount namespace of its own, a build that is killed leaves no mount under the folder.
    command = ["unshare", "--mount", tools.packaged("mmdebstrap"), *OPTIONS, suite, str(partial), *sources]
    tools.run("a root filesystem for its nodes", command)
    partial.rename(image)
