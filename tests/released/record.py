"""`python -m tests.released.record COMMIT` runs that release in the lab, as root, and writes down what it leaves.

The tests read these records and not git, because a shallow clone lacks the commit. A record never changes.
Its logins are made up, and its host key belongs to a VM of the simulator.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from pyVmomi import vim

from tests.lab import vcsim
from tests.lab.nodes import hypervisor, plan
from tests.lab.nodes import site as sites
from tests.lab.rancher import standin
from tests.released import earlier, files, sent
from tests.released.snapshots import neutral_process
from tests.support.ansible import tasks
from tests.support.checkout import CONTENT, ROOT

# Run on a node. What the installer and update-ca-certificates write depends on the site, so the tests run them anew.
_LIST_FILES = """
import json, os, pathlib
found = {}
for top in ("/etc", "/root/.curlrc", "/usr/local/share", "/var/lib/drover-node"):
    for path in (pathlib.Path(top), *pathlib.Path(top).rglob("*")):
        if str(path).startswith(("/etc/ssl/certs", "/etc/rancher/agent", "/etc/ld.so.cache")):
            continue
        if path.is_symlink():
            found[str(path)] = {"link": os.readlink(path)}
        elif path.is_file():
            found[str(path)] = {"mode": "%o" % (path.stat().st_mode & 0o7777), "text": path.read_text("latin-1")}
print(json.dumps(found))
"""


def clusters():
    """Those that tests/data/stored lacks."""
    cases = {name: files.example(name) for name in ("rke2-encrypted", "eks")}
    cases |= {f"rich-{name}": files.rich(name) for name in ("rke2", "k3s", "rke1", "rke1-old", "eks")}
    for name in ("rich-rke2", "rich-k3s", "rich-rke1"):
        del cases[name]["cluster"]["etcd"]["retention"]
    small = files.rich("rke1-old")["cluster"]
    small = {"name": "prod", "guest": small["guest"], "pools": small["pools"]}
    small["vsphere"] = files.example("rke2-encrypted")["cluster"]["vsphere"]
    for cni in ("calico", "cilium", "flannel"):
        cases[cni] = {"cluster": small | {"network": {"cni": cni, "mtu": 1500, "encryption": cni != "flannel"}}}
    cases["s3-retention"] = {"cluster": small | {"etcd": files.rich("rke2")["cluster"]["etcd"]}}
    return cases


def own_nodes():
    rich = files.rich("vms")["cluster"]
    return {
        "name": "prod",
        "proxy": {"http": plan.PROXY_URL, "username": plan.PROXY_USERNAME, "password": plan.PROXY_PASSWORD},
        "network": {"node_cidrs": [plan.CIDR], "gateway": plan.GATEWAY, "dns": [plan.DNS]},
        "ca_certs": rich["ca_certs"],
        "hosts": {"git.lab.test": "172.16.0.9"},
        "guest": {"ssh_user": "ubuntu", "ssh_authorized_keys": rich["guest"]["ssh_authorized_keys"], "ntp": [plan.DNS]},
        "vsphere": rich["vsphere"],
        "pools": [
            {"name": "cp", "roles": ["etcd", "controlplane"], "group": "servers"},
            {
                "name": "db",
                "roles": ["worker"],
                "labels": {"tier": "db"},
                "vms": [{"name": earlier.VM, "address": "172.16.2.11/21"}],
            },
        ],
    }


def install(commit, folder):
    home = folder / "ansible_collections/drover/rancher"
    home.mkdir(parents=True)
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit, *CONTENT], capture_output=True, check=True)
    subprocess.run(["tar", "-x", "-C", home], input=archive.stdout, check=True)
    return {"ANSIBLE_COLLECTIONS_PATH": str(folder)}


def _writes(rancher):
    ids, writes = {label: key for key, label in sent.generated_ids(rancher).items()}, []
    for request in rancher.writes():
        if "dryRun" not in request.query and request.status < 300:
            label = f"<{request.path.removeprefix('/v3/')} {request.body.get('name')}>"
            write = {"method": request.method, "path": request.path, "body": request.body}
            writes.append(write | ({"id": ids[label]} if label in ids else {}))
    return writes


def record_cluster(release, folder, given):
    with sent.new_rancher(given["cluster"]) as rancher:
        arguments = sent.cluster_arguments(rancher, given) | {"wait": True}
        assert tasks(folder, [{"drover.rancher.cluster": arguments}], env=release).changed
        return given | {"writes": _writes(rancher)}


def _files(node):
    return json.loads(node.run(["python3", "-c", _LIST_FILES]).stdout)


def _vm(simulator):
    with simulator.connect() as content:
        vm = content.searchIndex.FindByInventoryPath(f"/DC0/vm/{vcsim.FOLDER}/{earlier.VM}")
        config, disk = vm.config, earlier.device(vm, vim.vm.device.VirtualDisk)
        sizes = {"numCPUs": config.hardware.numCPU, "memoryMB": config.hardware.memoryMB}
        return {
            "config": {"instanceUuid": config.instanceUuid, **sizes},
            "mac": earlier.device(vm, vim.vm.device.VirtualEthernetCard).macAddress,
            "disk_kb": disk.capacityInKB,
            "disk_uuid": disk.backing.uuid,
            "settings": sent.our_settings(simulator, earlier.VM),
        }


def _registration(rancher, node):
    agent = node.read("/etc/rancher/agent/cattle-id").strip()
    headers = next(request.headers for request in rancher.requests if request.headers.get("x-cattle-id") == agent)
    return {name.removeprefix("x-cattle-"): text for name, text in headers.items() if name.startswith("x-cattle-")}


def record_nodes(release, folder):
    record, before = {"cluster": own_nodes(), "nodes": {}}, {}
    with (
        sites.start() as site,
        vcsim.start() as simulator,
        standin.start() as rancher,
        hypervisor.start(site, simulator) as guests,
        site.connected(rancher, simulator) as env,
    ):

        def before_first_boot(guest):
            earlier.admit_controller(site, guest)
            record["vm"] = _vm(simulator)  # the guest is about to erase its user-data

        def before_preparation(_request):
            before[earlier.VM] = _files(guests.node(earlier.VM))

        guests.prepare = before_first_boot
        before[earlier.HOST] = _files(earlier.stock_host(site))
        # The run's next request waits here until cloud-init has ended.
        rancher.faults.before(before_preparation, where=lambda _request: earlier.VM in guests.boots)
        assert earlier.create(site, env | release, folder, record["cluster"]).changed
        for name, old in before.items():
            new = _files(site.nodes[name])
            changed = {path: new.get(path) for path in sorted({*old, *new}) if old.get(path) != new.get(path)}
            record["nodes"][name] = {"registration": _registration(rancher, site.nodes[name]), "files": changed}
        return record | {"writes": _writes(rancher)}


def main(commit):
    target = earlier.RECORDS / commit
    target.mkdir(parents=True, exist_ok=True)

    def keep(name, record, *arguments):
        if not (path := target / f"{name}.json").exists():
            path.write_text(json.dumps(record(release, folder, *arguments), indent=1) + "\n")

    with tempfile.TemporaryDirectory() as scratch, neutral_process():
        folder = Path(scratch)
        release = install(commit, folder)
        for name, given in clusters().items():
            keep(f"cluster-{name}", record_cluster, given)
        keep("nodes", record_nodes)


if __name__ == "__main__":
    main(*sys.argv[1:])
