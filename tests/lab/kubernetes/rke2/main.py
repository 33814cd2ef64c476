"""rke2 server, with or without --cluster-reset; agent; etcd-snapshot save; certificate rotate."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from . import api, balancer, control_plane, etcd, manifests, network, pki, runtime, snapshots, supervisor, units
from .config import DATA, PROGRAMS, SHARED, SUPERVISOR_PORT, load, write

JOINED = DATA / "agent/etc/cluster.json"
PACE = 2


def attempt(step, *args):
    try:
        step(*args)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f'level=info msg="Waiting for {step.__name__}: {error}"', flush=True)
        return False
    return True


def insist(step, *args):
    while not attempt(step, *args):
        time.sleep(1)


def join(config):
    answer = api.supervisor(config["server"], "/v1-rke2/config", config["token"])
    for path, text in answer["files"].items():
        write(Path(path), text)
    write(JOINED, answer["config"])


def exempt_the_cluster(config):
    """As RKE2 does for itself and its static pods. Other pods get nothing of this."""
    ours = [".svc", f".{config['cluster-domain']}", config["cluster-cidr"], config["service-cidr"]]
    theirs = [os.environ.pop(name, "") for name in ("NO_PROXY", "no_proxy")]
    os.environ["NO_PROXY"] = ",".join(filter(None, [*theirs, *ours]))


def find_api_servers(config, is_server):
    url = f"https://127.0.0.1:{SUPERVISOR_PORT}" if is_server else config["server"]
    if not (found := api.supervisor(url, "/v1-rke2/apiservers", config["token"])):
        raise ConnectionError("no API server has started")
    write(balancer.SERVERS, found)


def reconcile(config, is_server):
    if not is_server or config.get("disable-apiserver"):
        balancer.check()
        found = api.kubernetes("/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes")
        if found.get("endpoints"):
            write(balancer.SERVERS, [item["addresses"][0] for item in found["endpoints"]])
    nodes = api.nodes()
    network.connect(config, nodes)
    if is_server:
        describe(config, nodes.get(config["node-name"]))
        etcd.remove_members(config, nodes)
        if not config.get("disable-apiserver"):
            manifests.deploy(config, then=snapshots.publish)


def describe(config, node):
    """A kubelet may not label its node with a role."""
    roles = {"etcd": "disable-etcd", "control-plane": "disable-apiserver"}
    labels = {f"node-role.kubernetes.io/{role}": "true" for role, switch in roles.items() if not config.get(switch)}
    if node and not labels.items() <= node["metadata"]["labels"].items():
        notes = {} if config.get("disable-etcd") else {etcd.NAMED: etcd.NAME.read_text()}
        api.kubernetes(f"/api/v1/nodes/{config['node-name']}", {"metadata": {"labels": labels, "annotations": notes}})


def run(config, is_server):
    if "cloud-provider-name" in config:
        sys.exit("The lab has no cloud provider.")
    if "server" in config and not (JOINED.exists() and pki.CA.exists()):
        insist(join, config)
    elif not pki.CA.exists():
        pki.found()
    if not (DATA / "bin").exists():
        (DATA / "bin").symlink_to(PROGRAMS / "bin")
    config = SHARED | config if is_server else config | json.loads(JOINED.read_text())
    exempt_the_cluster(config)
    for name in ("ipv4/ip_forward", "bridge/bridge-nf-call-iptables"):
        Path("/proc/sys/net", name).write_text("1")
    pki.kubeconfig(api.KUBECONFIG, pki.admin())
    runtime.start_containerd(config)
    if is_server:
        insist(etcd.start, config)
        supervisor.serve(config)
    if is_server and not config.get("disable-apiserver"):
        control_plane.start_api_server(config)
        insist(control_plane.start_controllers, config)
    else:
        balancer.serve()
    runtime.start_kubelet(config)
    runtime.start_kube_proxy(config)
    # Those that it knew may all be gone, and so may the one that it joined.
    (attempt if balancer.SERVERS.exists() else insist)(find_api_servers, config, is_server)
    print('level=info msg="rke2 is up and running"', flush=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto(b"READY=1", os.environ.pop("NOTIFY_SOCKET"))
    while True:
        attempt(reconcile, config, is_server)
        time.sleep(PACE)


def main():
    command = sys.argv[1:3]
    if command == ["etcd-snapshot", "save"]:
        snapshots.save(load())
    elif command == ["certificate", "rotate"]:
        pki.discard_issued()
        units.forget()
    elif command == ["server", "--cluster-reset"]:
        flags = (word.removeprefix("--").partition("=") for word in sys.argv[3:])
        snapshots.reset_cluster(load() | {key: value != "false" and (value or True) for key, _, value in flags})
    elif command in (["server"], ["agent"]):
        run(load(), command == ["server"])
    else:
        sys.exit(f"The lab's rke2 has no command {' '.join(command)}.")
