"""What lands on disks: the files of the role `node`, what the filters and `cloud_config` render, and nginx's site."""

import json
import re
import stat
import tempfile
from pathlib import Path
from unittest import mock

import yaml

from tests.lab.processes import free_port
from tests.released import files
from tests.released.sent import succeeded
from tests.released.transcript import Transcript
from tests.support import needs
from tests.support.ansible import module, playbook
from tests.support.trees import plant

_COMMON = {
    "/etc/hosts": "127.0.0.1 localhost\n192.0.2.1 rancher.example.com old-name\n",
    "/etc/environment": "LANG=C.UTF-8\n",
    "/etc/fstab": "/dev/sda1 / ext4 defaults 0 1\n/dev/sda2 none swap sw 0 0\n",
    "/etc/NetworkManager/NetworkManager.conf": "[main]\n",
}
_UFW = {
    "/usr/sbin/ufw": "",
    "/etc/ufw/ufw.conf": "ENABLED=yes\n",
    "/etc/ufw/before.rules": "*filter\nCOMMIT\n",
    "/etc/ufw/before6.rules": "*filter\nCOMMIT\n",
}
_FIREWALLD = {
    "/usr/bin/firewall-cmd": "",
    "/usr/lib/systemd/system/firewalld.service": "[Install]\nWantedBy=a.target\n",
}
_UNIT = "[Install]\nWantedBy=multi-user.target\n"
_TIMESYNCD = {"/usr/lib/systemd/system/systemd-timesyncd.service": _UNIT}
_CHRONY = {"/usr/lib/systemd/system/chronyd.service": _UNIT, "/etc/chrony.conf": "pool pool.example.org\n"}
_TREES = {
    "debian": _COMMON | _UFW | _TIMESYNCD | {"/etc/apt/apt.conf.d/10periodic": ""},
    "rhel": _COMMON | _FIREWALLD | _CHRONY | {"/etc/dnf/dnf.conf": "[main]\ngpgcheck=1\n"},
    "suse": _COMMON | _FIREWALLD | _CHRONY | {"/etc/sysconfig/proxy": 'PROXY_ENABLED="no"\n'},
}


def tree(root):
    """Each file's mode and text."""
    found = (path for path in sorted(root.rglob("*")) if path.is_file() and not path.is_symlink())
    return {f"/{p.relative_to(root)}": [f"{stat.S_IMODE(p.stat().st_mode):o}", p.read_bytes().decode()] for p in found}


def node_files():
    hosts = {
        "example": ("debian", "cp", files.example("own-nodes"), "ufw"),
        "rke2": ("rhel", "cp", files.rich("own-rke2"), "firewalld"),
        "k3s": ("suse", "work", files.rich("own-k3s"), "firewalld"),
        "rke1": ("debian", "work", files.rich("own-rke1"), "auto"),
    }
    transcript = Transcript()
    with tempfile.TemporaryDirectory() as scratch:
        folder, inventory, before = Path(scratch), {}, {}
        for name, (family, pool, given, firewall) in hosts.items():
            before[name] = tree(plant(folder / name, _TREES[family], family))
            inventory[name] = {"node_root": str(folder / name), "node_pool": pool, "node_firewall": firewall}
            inventory[name] |= {"rancher_cluster": given["cluster"], "node_hosts": [name]}
        _prepare(folder, inventory)
        for name in hosts:
            transcript.add(f"{name}: filters", json.loads((folder / f"{name}.json").read_text()))
            for path, (mode, text) in tree(folder / name).items():
                if [mode, text] != before[name].get(path):
                    transcript.add(f"{name}: {path}", {"mode": mode, "text": text})
    return str(transcript)


def _prepare(folder, hosts):
    derived = ", ".join(
        f"'{name}': rancher_cluster | drover.rancher.{name}"
        for name in ("no_proxy", "node_settings", "node_needs(pool=node_pool)")
    )
    keep = {"content": f"{{{{ {{{derived}}} | to_json }}}}", "dest": f"{folder}/{{{{ inventory_hostname }}}}.json"}
    play = {"hosts": "all", "gather_facts": False, "roles": ["drover.rancher.node"], "tasks": [{"copy": keep}]}
    shared = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    shared |= {"rancher_url": files.RANCHER_URL, "node_peers": ["172.16.1.11", "172.16.1.12"]}
    (folder / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts, "vars": shared}}))
    (folder / "play.yml").write_text(yaml.safe_dump([play]))
    assert playbook(folder / "play.yml", "-i", folder / "hosts.yml").changed


def hosted():
    needs.program("nginx", "install the package nginx")
    transcript = Transcript()
    with tempfile.TemporaryDirectory() as scratch:
        folder, port = Path(scratch), free_port()
        folder.chmod(0o755)
        endpoints = {"rancher_url": files.RANCHER_URL, "vcenter": files.VCENTER["vcenter_host"]}
        succeeded(module("cloud_config", **files.example("rke1-rancheros"), **endpoints, dest=f"{folder}/rendered"))
        documents = [{"name": "legacy", "content": (folder / "rendered").read_text()}]
        site = {"documents": documents, "dir": f"{folder}/site", "service": "process", "fetch_back": False}
        access = {"allow": ["172.16.0.0/21"], "controller_networks": ["127.0.0.0/8"], "trusted_proxies": ["192.0.2.7"]}
        try:
            # With a fixed secret the URL is fixed too, and nodes have that URL stored.
            with mock.patch("secrets.token_hex", lambda size: "5e" * size):
                succeeded(module("cloud_config_publish", **site, **access, base_url=f"http://127.0.0.1:{port}/drover"))
            stored = tree(folder / "site")
        finally:
            module("cloud_config_publish", **site, state="absent")
    for path, (_mode, text) in stored.items():
        if not path.startswith(("/logs/", "/run/")):
            transcript.add(path, {"text": _on_any_machine(text, port)})
    return str(transcript)


def _on_any_machine(text, port):
    """The port is whichever was free, the revision is a digest of it, and only root's nginx has a user."""
    text = re.sub(rf"\b{port}\b", "PORT", text)
    text = re.sub(r'(X-Drover-Revision) "[0-9a-f.]+"', r"\1 REVISION", text)
    return re.sub(r'(?m)^user ".+\n|(?<="user": ")[\w-]+', "", text)
