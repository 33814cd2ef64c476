"""RKE2's config files, and its places on a node."""

import ipaddress
import json
import socket
import subprocess
from pathlib import Path

import yaml

ETC, DATA = Path("/etc/rancher/rke2"), Path("/var/lib/rancher/rke2")
PROGRAMS = Path("/opt/kubernetes")  # in place of RKE2's runtime image
SUPERVISOR_PORT, API_PORT = 9345, 6443
# What the first server decides for the whole cluster.
SHARED = {
    "cluster-cidr": "10.42.0.0/16",
    "service-cidr": "10.43.0.0/16",
    "cluster-domain": "cluster.local",
    "cluster-dns": "10.43.0.10",
    "cni": "canal",
    "system-default-registry": "docker.io",
}


def load():
    """A later file's key replaces an earlier one's, unless it ends in a plus."""
    config = {}
    for path in [*ETC.glob("config.yaml"), *sorted(ETC.glob("config.yaml.d/*.y*ml"))]:
        for key, value in (yaml.safe_load(path.read_text()) or {}).items():
            name = key.removesuffix("+")
            config[name] = listed(config, name) + listed({name: value}, name) if name != key else value
    config.setdefault("node-name", socket.gethostname().lower())
    config["node-ip"] = (listed(config, "node-ip") or [_default_address()])[0]
    return config


def listed(config, key):
    value = config.get(key, [])
    return value if isinstance(value, list) else [value]


def program(name):
    """Of the Kubernetes release that is installed."""
    release = PROGRAMS / "releases" / Path("/usr/local/share/rke2/version").read_text()
    return (release if release.exists() else PROGRAMS) / "bin" / name


def api_service(config):
    return str(ipaddress.ip_network(config["service-cidr"])[1])


def image(config, name):
    return f"{config['system-default-registry']}/rancher/{name}"


def ip(*words):
    return json.loads(subprocess.check_output(["ip", "-4", "-json", *words]))


def _default_address():
    device = ip("route", "show", "default")[0]["dev"]
    return ip("address", "show", device)[0]["addr_info"][0]["local"]


def write(path, content):
    """Gives whether it changed. Anything but text is written as JSON."""
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    if path.exists() and path.read_text() == text:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.new")
    partial.write_text(text)
    partial.replace(path)
    return True
