"""Cluster files for the cloud-config tests, and a scratch node on which rendered commands really run."""

import base64
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._cloud_config.render.cloud_config import render
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._spec.parse import parse
from tests.support import needs
from tests.support.checkout import ROOT

DATA = ROOT / "tests/data/render"
ENDPOINTS = Endpoints.from_urls("https://rancher.example.com", "vcenter.example.com")
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f ops@example.com"
OTHER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIB8eHRwbGhkYFxYVFBMSERAPDg0MCwoJCAcGBQQDAgEA dev@example.com"
CA = (DATA / "ca.crt").read_text()
LOGIN = "svc-k8s:p%40ss%20w%24rd"
SITE = {
    "proxy": {"http": "proxy.example.com:8080", "username": "svc-k8s", "password": "p@ss w$rd"},
    "network": {"node_cidrs": ["172.16.0.0/21"]},
    "hosts": {"rancher.example.com": "172.16.1.245"},
    "ca_certs": [CA],
    "guest": {"ssh_authorized_keys": [KEY], "ntp": ["ntp.example.com"]},
}
RANCHEROS = {"distribution": "rke1", "guest": {"flavor": "rancheros"}}


def spec_of(cluster, site=None):
    return parse(cluster, site, whole=False)


def settings_of(cluster, site=None, login=True):
    return yaml.safe_load(render(spec_of(cluster, site), ENDPOINTS, login=login))


def own(cloud_config, **guest):
    return {"guest": {"cloud_config": cloud_config, **guest}}


def script_of(commands):
    """As cloud-init joins bootcmd and runcmd."""
    return "".join((shlex.join(item) if isinstance(item, list) else item) + "\n" for item in commands)


class Node:
    """Its folders cover the machine's in a private mount namespace. Programs that manage a system only log calls."""

    COVERED = ("etc", "var/lib", "usr/local/share", "usr/local/sbin", "sys/class/net", "sys/module", "run")
    REAL = ("awk", "cat", "chmod", "env", "grep", "mkdir", "mktemp", "readlink", "rm", "sed", "sh", "tail", "touch")
    LOGGED = ("systemctl", "timeout", "ethtool", "update-ca-certificates", "update-ca-trust")

    def __init__(self, root, files, shell="sh"):
        self.root = root
        self.unshare = [needs.program("unshare", "install util-linux"), "--map-root-user", "--mount", "--net"]
        if subprocess.run([*self.unshare, "true"], capture_output=True, check=False).returncode:
            pytest.skip("needs user namespaces: allow them, or run the tests with sudo")
        for folder in (*self.COVERED, "bin", "var/lib/cloud/instance"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        for name in self.REAL:
            (root / "bin" / name).symlink_to(os.path.realpath(shutil.which(shell if name == "sh" else name)))
        for name in self.LOGGED:
            self.add_program(name)
        for path, text in {"/calls": "", "/etc/hosts": "127.0.0.1 localhost\n", **files}.items():
            self.write(path, text)

    def add_program(self, name):
        self.write(f"/bin/{name}", f'#!/bin/sh\necho "{name} $*" >> {self.root}/calls\n', 0o755)

    def path(self, path):
        return Path(self.root, path.lstrip("/"))

    def read(self, path):
        return self.path(path).read_text()

    def write(self, path, text, mode=0o644):
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).write_text(text)
        self.path(path).chmod(mode)

    @property
    def calls(self):
        return self.read("/calls").splitlines()

    def snapshot(self):
        return {str(path): path.read_bytes() for path in self.path("/etc").rglob("*") if path.is_file()}

    def run(self, script, mounts=""):
        self.write("/script", script)
        covers = "".join(f"mount --bind {self.root}/{folder} /{folder}\n" for folder in self.COVERED)
        start = f"set -e\n{covers}{mounts}\nPATH={self.root}/bin exec {self.root}/bin/sh {self.root}/script"
        environment = {"PATH": os.environ["PATH"], "TMPDIR": str(self.root)}
        return subprocess.run(
            [*self.unshare, "sh", "-c", start], env=environment, capture_output=True, text=True, timeout=60, check=True
        )

    def write_files(self, settings):
        for file in settings.get("write_files", ()):
            content = base64.b64decode(file["content"]).decode() if file.get("encoding") else file["content"]
            self.write(file["path"], content, int(file.get("permissions", "0644"), 8))

    def first_boot(self, settings, installer=""):
        """In cloud-init's order. Returns what runcmd printed."""
        self.path("/var/lib/cloud/instance/drover-v1.done").unlink(missing_ok=True)
        self.run(script_of(settings.get("bootcmd", ())))
        self.write_files(settings)
        return self.run(script_of([*settings["runcmd"], installer])).stdout
