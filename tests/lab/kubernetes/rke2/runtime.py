"""containerd, the kubelet and kube-proxy."""

import json
import shutil
from pathlib import Path

import yaml

from . import pki, units
from .config import DATA, ETC, PROGRAMS, image, listed, program, write

AGENT = DATA / "agent"
SOCKET = "/run/k3s/containerd/containerd.sock"
HOSTS = AGENT / "etc/containerd/certs.d"
# A node's cgroup has no controllers, and a node may not lower a process's OOM score.
CONTAINERD = f"""version = 2
root = "{AGENT}/containerd"
state = "/run/k3s/containerd"
[grpc]
address = "{SOCKET}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{{pause}}"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{PROGRAMS}/lib/cni"
conf_dir = "/etc/cni/net.d"
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "{HOSTS}"
"""


def _table(name, values):
    return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items() if value)


def _registries(config):
    """Writes each registry's hosts.toml. Gives the logins, which belong in containerd's own file."""
    path = Path(config.get("private-registry", ETC / "registries.yaml"))
    settings = (yaml.safe_load(path.read_text()) if path.exists() else None) or {}
    mirrors, configs = settings.get("mirrors") or {}, settings.get("configs") or {}
    shutil.rmtree(HOSTS, ignore_errors=True)
    for name in {*mirrors, *configs}:
        tables = ""
        for url in (mirrors[name].get("endpoint") or []) if name in mirrors else [f"https://{name}"]:
            tls = configs.get(url.split("/")[2], {}).get("tls") or {}
            trust = {"ca": tls.get("ca_file"), "skip_verify": tls.get("insecure_skip_verify")}
            tables += _table(f'host."{url}"', {"capabilities": ["pull", "resolve"], **trust})
        write(HOSTS / name.replace("*", "_default") / "hosts.toml", tables)
    section = 'plugins."io.containerd.grpc.v1.cri".registry.configs."{}".auth'
    return "".join(_table(section.format(name), item["auth"]) for name, item in configs.items() if item.get("auth"))


def start_containerd(config):
    path = AGENT / "etc/containerd/config.toml"
    write(path, CONTAINERD.format(pause=image(config, "mirrored-pause:3.6")) + _registries(config))
    units.keep(config, "/usr/bin/containerd", {"config": path}, AGENT / "containerd/containerd.log", True)


def _resolv_conf():
    """A pod cannot reach a name server on its node's loopback."""
    plain = "/etc/resolv.conf"
    return "/run/systemd/resolve/resolv.conf" if "nameserver 127." in Path(plain).read_text() else plain


def start_kubelet(config):
    name, address = config["node-name"], config["node-ip"]
    login = pki.issue("client-kubelet", f"system:node:{name}", "system:nodes", hosts=[name, address])
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": str(pki.CA)}},
        "cgroupsPerQOS": False,
        "clusterDNS": [config["cluster-dns"]],
        "clusterDomain": config["cluster-domain"],
        "containerRuntimeEndpoint": f"unix://{SOCKET}",
        "enforceNodeAllocatable": [],
        "evictionHard": {"nodefs.available": "1%"},
        "failSwapOn": False,
        "nodeStatusUpdateFrequency": "2s",
        "oomScoreAdj": 0,
        "providerID": f"rke2://{name}",
        "resolvConf": config.get("resolv-conf", _resolv_conf()),
        "serializeImagePulls": False,
        "tlsCertFile": login[0],
        "tlsPrivateKeyFile": login[1],
    }
    write(AGENT / "etc/kubelet.json", settings)
    flags = {
        "config": AGENT / "etc/kubelet.json",
        "hostname-override": name,
        "kubeconfig": pki.kubeconfig(AGENT / "kubelet.kubeconfig", login),
        "node-ip": address,
        "node-labels": ",".join(listed(config, "node-label")),
    }
    if taints := listed(config, "node-taint"):
        flags["register-with-taints"] = ",".join(taints)
    units.keep(config, program("kubelet"), flags, AGENT / "logs/kubelet.log", True)


def start_kube_proxy(config):
    flags = {
        "cluster-cidr": config["cluster-cidr"],
        "conntrack-max-per-core": 0,
        "hostname-override": config["node-name"],
        "kubeconfig": pki.kubeconfig(AGENT / "kubeproxy.kubeconfig", pki.issue("client-proxy", "system:kube-proxy")),
        "oom-score-adj": 0,
    }
    units.keep(config, program("kube-proxy"), flags)
