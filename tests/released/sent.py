"""What a new cluster sends to Rancher and to vCenter."""

import base64
import contextlib
import re

from tests.lab import vcsim
from tests.lab.rancher import standin
from tests.released import files
from tests.released.transcript import Transcript, replaced
from tests.support.ansible import module

HOSTED_AT = "http://files.example.com/drover/0123456789abcdef"
OLD_KUBERNETES = "v1.28.15-rancher1-1"
GROUPS = {"servers": ["cp-1"], "workers": ["work-1"], "nodes": ["node-1"]}
_CNIS = {
    "rke2": ("canal", "calico", "cilium", "flannel"),
    "k3s": ("flannel",),
    "rke1": ("canal", "calico", "flannel"),
}


def succeeded(result):
    assert not result.get("failed"), result.get("exception") or result["msg"]
    return result


@contextlib.contextmanager
def new_rancher(cluster):
    """With a fixed address for nodes, and no way to a vCenter."""
    with standin.start("2.11" if cluster.get("distribution") == "rke1" else "2.15", pace="settled") as rancher:
        rancher.settings["server-url"] = files.RANCHER_URL
        if cluster.get("kubernetes_version") == "v1.28":
            rancher.settings.update({"k8s-version": OLD_KUBERNETES, "k8s-versions-current": OLD_KUBERNETES})
        yield rancher


def cluster_arguments(rancher, given):
    cluster = given["cluster"]
    arguments = {"rancher_url": rancher.url, "rancher_token": rancher.token, "ca_path": rancher.ca_path}
    arguments |= {"watch_vms": False, "poll_interval": 0.01, "timeout": 60, "wait": False}
    arguments |= files.AWS if cluster.get("distribution") == "eks" else files.VCENTER
    if cluster.get("guest", {}).get("flavor") == "rancheros":
        arguments["cloud_config_url"] = HOSTED_AT
    if any("group" in pool for pool in cluster.get("pools", ())):
        arguments["inventory"] = {"groups": GROUPS}
    return arguments | given


def generated_ids(rancher):
    """Each with the name of what it stands for."""
    kinds = ["v3/cloudcredentials", "v3/clusters"]
    kinds += ["v3/nodetemplates", "v3/nodepools"] if rancher.release.version.startswith("v2.11") else []
    found = ((kind, item) for kind in reversed(kinds) for item in rancher.objects(kind) if item["id"] != "local")
    return {item["id"]: f"<{kind[3:]} {item['name']}>" for kind, item in found}


def _writes(cases):
    transcript = Transcript()
    for title, given in cases.items():
        with new_rancher(given["cluster"]) as rancher:
            succeeded(module("cluster", **cluster_arguments(rancher, given)))
            ids = generated_ids(rancher)
            for write in rancher.writes():
                target, body = replaced([write.target, write.body], ids)
                transcript.add(f"{title}: {write.method} {target}", body)
    return str(transcript)


def count_pools():
    cases = {name: files.example(name) for name in ("rke2-encrypted", "rke1-rancheros")}
    cases |= {f"fleet {host}": files.of_fleet(host) for host in ("prod", "staging", "team-1", "edge-1")}
    return _writes(cases | {f"rich {name}": files.rich(name) for name in ("rke2", "k3s", "rke1", "rke1-old")})


def custom_clusters():
    cases = {"own-nodes": files.example("own-nodes")}
    cases |= {f"rich {name}": files.rich(name) for name in ("own-rke2", "own-k3s", "own-rke1")}
    for distribution, cnis in _CNIS.items():
        for cni in cnis:
            interface = {} if (distribution, cni) == ("rke1", "calico") else {"interface": "ens224"}
            cases[f"{distribution} {cni}"] = files.with_cni(distribution, cni, **interface)
    return _writes(
        cases | {f"encrypted {cni}": files.with_cni("rke2", cni, encryption=True) for cni in _CNIS["rke2"][:3]}
    )


def eks():
    return _writes({"eks": files.example("eks"), "rich eks": files.rich("eks")})


def vms_arguments(simulator):
    login = {"hostname": simulator.host, "port": simulator.port, "validate_certs": False}
    login |= {"username": simulator.username, "password": simulator.password}
    return login | {"rancher_url": files.RANCHER_URL, "wait": False, "poll_interval": 0.01}


def our_settings(simulator, name):
    """A VM's extraConfig without what the simulator puts there."""
    template = simulator.extra_config(vcsim.TEMPLATE)
    return {key: value for key, value in simulator.extra_config(name).items() if template.get(key) != value}


def guestinfo():
    transcript, given = Transcript(), files.rich("vms")
    with vcsim.start() as simulator:
        succeeded(module("vsphere_vms", **given, **vms_arguments(simulator)))
        for name in (vm["name"] for pool in given["cluster"]["pools"] for vm in pool["vms"]):
            settings = our_settings(simulator, name)
            for key in ("guestinfo.metadata", "guestinfo.userdata"):
                settings[key] = base64.b64decode(settings[key]).decode()
            transcript.add(name, {key: _without_identity(text) for key, text in settings.items()})
    return str(transcript)


def _without_identity(text):
    """vCenter chooses UUIDs and MAC addresses, and each VM gets a new host key."""
    text = re.sub(r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "UUID", text)
    text = re.sub(r"\b00:(0c:29|50:56)(:[0-9a-f]{2}){3}\b", "MAC", text)
    text = re.sub(r"(ecdsa-sha2-nistp256) [\w+/=]+", r"\1 KEY", text)
    return re.sub(r"(?s)(BEGIN OPENSSH PRIVATE KEY-----).+?(-----END)", r"\1KEY\2", text)
