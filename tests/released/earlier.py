"""Puts the lab into the state in which an earlier release left it. `record.py` wrote these states down."""

import json

from pyVmomi import vim

from tests.lab import vcsim
from tests.released.files import DATA

RECORDS = DATA / "earlier"
HOST, VM = "cp-1", "db-1"
_AUTHORIZED_KEYS = "/etc/ssh/lab_keys"


def records(kind):
    return sorted(RECORDS.glob(f"*/{kind}.json"))


def title(path):
    return f"{path.parent.name}/{path.stem}"


def replay(rancher, writes):
    """Objects get their recorded ids, because marks hold digests of documents that name them."""
    for write in writes:
        rancher.world.planned_suffixes = [write["id"][-5:]] if "id" in write else []
        status, reply = rancher.call(write["method"], write["path"], write["body"])
        assert status == 201, reply
        assert "id" not in write or reply["id"] == write["id"]
        assert rancher.settle()


def stock_host(site):
    """A server with a firewall and a stale hosts entry, before any release has seen it."""
    (host,) = site.boot(HOST)
    host.run(
        "echo '10.9.9.9 git.lab.test' >> /etc/hosts; ufw allow 22/tcp && ufw --force enable && systemctl enable ufw"
    )
    return host


def admit_controller(site, guest):
    """Each site has a key of its own, which in the cluster file would be a change that replaces the VM."""
    guest.write(_AUTHORIZED_KEYS, f"{site.public_key}\n")
    guest.write("/etc/ssh/sshd_config.d/lab.conf", f"AuthorizedKeysFile {_AUTHORIZED_KEYS}\n")


def create(site, env, folder, cluster):
    path = folder / "cluster.json"
    # The lab's registry has a new port and CA each time, so the file names none, and Squid denies the default one.
    variables = {"rancher_cluster": cluster, "rancher_skip": ["proxy/denied"]}
    path.write_text(json.dumps(variables | {"rancher_probe_timeout": 2, "rancher_timeout": 120}))
    inventory = site.inventory(servers=[site.nodes[HOST]])
    return site.playbook("drover.rancher.create", "-i", inventory, "-e", f"@{path}", env=env, probes=True)


def clone(simulator, recorded):
    """Powered on, so that cloud-init runs the user-data of that release."""
    with simulator.connect() as content:
        find = content.searchIndex.FindByInventoryPath
        place = vim.vm.CloneSpec(location=vim.vm.RelocateSpec(pool=find("/DC0/host/DC0_C0/Resources")))
        vm = vcsim.finish(find(f"/DC0/vm/{vcsim.TEMPLATE}").Clone(find(f"/DC0/vm/{vcsim.FOLDER}"), VM, place))
        card, disk = (device(vm, kind) for kind in (vim.vm.device.VirtualEthernetCard, vim.vm.device.VirtualDisk))
        card.macAddress, card.addressType = recorded["mac"], "manual"
        disk.capacityInKB, disk.capacityInBytes = recorded["disk_kb"], recorded["disk_kb"] * 1024
        disk.backing.uuid = recorded["disk_uuid"]
        spec = vim.vm.ConfigSpec(**recorded["config"])
        spec.deviceChange = [vim.vm.device.VirtualDeviceSpec(operation="edit", device=each) for each in (card, disk)]
        spec.extraConfig = [vim.option.OptionValue(key=key, value=text) for key, text in recorded["settings"].items()]
        vcsim.finish(vm.Reconfigure(spec))
        vcsim.finish(vm.PowerOn())


def device(vm, kind):
    return next(each for each in vm.config.hardware.device if isinstance(each, kind))


def join(node, rancher, recorded):
    """Registers as the release did, lays down its files, and reboots so that the services run with them."""
    node.write("/etc/rancher/agent/cattle-id", f"{recorded['registration']['id']}\n", 0o600)
    sent = recorded["registration"]
    roles = [
        f"--{role.replace('-', '')}" for role in ("etcd", "control-plane", "worker") if sent[f"role-{role}"] == "true"
    ]
    names = ("node-name", "address", "internal-address", "labels", "taints")
    variables = [f"CATTLE_{name.upper().replace('-', '_')}={sent.get(name, '')}" for name in names]
    token = next(
        item["token"] for item in rancher.objects("v3/clusterregistrationtokens") if item["clusterId"] != "local"
    )
    installer = rancher.call("GET", "/system-agent-install.sh")[1]
    node.run(["env", *variables, "sh", "-s", "-", "--token", token, *roles], stdin=installer)
    for path, entry in recorded["files"].items():
        if entry is None:
            node.run(["rm", path])
        elif "link" in entry:
            node.run(["sh", "-c", 'mkdir -p "${1%/*}" && ln -sfn "$0" "$1"', entry["link"], path])
        else:
            node.write(path, entry["text"], int(entry["mode"], 8))
    node.run("update-ca-certificates")
    node.reboot()
