"""How the node modules write: links, owners, labels, mounts and failures half way."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from plugins.module_utils._core.runner import Task
from plugins.module_utils._node.hosts import ensure_hosts
from tests.support import needs
from tests.support.ansible import module
from tests.support.checkout import ROOT
from tests.support.trees import mode, plant, settings, snapshot

ENTRIES = {"a": "10.0.0.2"}


def in_mount_namespace(mounts, name, **options):
    needs.root("to mount in a private namespace")
    call = f"import json; from tests.support.ansible import module; print(json.dumps(module({name!r}, **{options!r})))"
    script = f'{mounts} && exec "$0" -c "$1"'
    command = [needs.program("unshare", "install util-linux"), "--mount", "sh", "-c", script, sys.executable, call]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("link", ["{outside}", "../../outside", "../../../../../..{outside}"])
def test_links_stay_within_the_root(tmp_path, link):
    outside = plant(tmp_path / "outside", {"/hosts": "kept\n"}, family=None)
    root = plant(tmp_path / "root")
    (root / "etc/default").symlink_to(link.format(outside=outside))
    (root / "etc/hosts").symlink_to(link.format(outside=outside) + "/hosts")
    before, untouched = snapshot(root), snapshot(outside)
    assert module("node_proxy", root=str(root), http="proxy.test:1")["changed"]
    assert len([path for path in root.rglob("k3s") if path.parent.name == "outside"]) == 1
    module("node_proxy", root=str(root), state="absent")
    assert module("node_hosts", root=str(root), entries=ENTRIES)["changed"]
    assert (root / "etc/hosts").is_symlink()
    assert snapshot(outside) == untouched
    module("node_hosts", root=str(root), state="absent")
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("make", "cause"),
    [(lambda path: path.symlink_to("hosts"), "loop of symbolic links"), (os.mkfifo, "not a regular file")],
)
def test_what_is_not_a_file(tmp_path, make, cause):
    make(plant(tmp_path) / "etc/hosts")
    assert cause in module("node_hosts", root=str(tmp_path), entries=ENTRIES)["msg"]


def test_a_file_is_replaced_whole_with_its_owner_mode_and_attributes(tmp_path):
    needs.root("to give a file away")
    path = plant(tmp_path, {"/etc/hosts": "old\n"}) / "etc/hosts"
    os.chown(path, 12, 34)
    path.chmod(0o640)
    os.setxattr(path, "security.selinux", b"system_u:object_r:net_conf_t:s0\0")
    with path.open() as reader:
        module("node_hosts", root=str(tmp_path), entries=ENTRIES)
        assert reader.read() == "old\n"
    assert settings(path) == ["old", "10.0.0.2 a"]
    assert (path.stat().st_uid, path.stat().st_gid, mode(path)) == (12, 34, 0o640)
    assert b"net_conf_t" in os.getxattr(path, "security.selinux")


@pytest.mark.parametrize("folder_flags", ["rw", "ro"])
def test_a_bind_mounted_file_is_written_in_place(tmp_path, folder_flags):
    plant(tmp_path, {"/etc/hosts": "", "/source": "10.0.0.1 a b\n"})
    etc = tmp_path / "etc"
    mounts = f"mount --bind -o {folder_flags} {etc} {etc} && mount --bind {tmp_path}/source {etc}/hosts"
    before = snapshot(tmp_path)
    assert in_mount_namespace(mounts, "node_hosts", root=str(tmp_path), entries=ENTRIES)["changed"]
    assert settings(tmp_path / "source") == ["10.0.0.1 b", "10.0.0.2 a"]
    in_mount_namespace(mounts, "node_hosts", root=str(tmp_path), state="absent")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("read_only", ["etc/default", "etc/default/rancher-system-agent"])
def test_a_failed_write_leaves_everything_as_it_was(tmp_path, read_only):
    before = snapshot(plant(tmp_path, {"/etc/environment": "A=1\n", "/etc/default/rancher-system-agent": ""}))
    mounts = f"mount --bind -o ro {tmp_path / read_only} {tmp_path / read_only}"
    result = in_mount_namespace(mounts, "node_proxy", root=str(tmp_path), http="proxy.test:1")
    assert result["msg"].endswith("Read-only file system. Nothing was changed.")
    assert snapshot(tmp_path) == before


def test_runs_at_the_same_time_lose_no_entry(tmp_path):
    options = {"root": str(plant(tmp_path)), "path": "/etc/hosts", "state": "present", "exclusive": False}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ensure_hosts, [Task({**options, "entries": {f"n{n}": "10.0.0.1"}}) for n in range(8)]))
    assert len(settings(tmp_path / "etc/hosts")) == 8
