"""Four guestinfo keys on many VMs, beside vmware.vmware and a plain script. Every run writes new values."""

import base64
import itertools
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.bench import serial_script
from tests.bench.timing import Row, medians, require, timed
from tests.lab import vcsim
from tests.support.checkout import ROOT, link_collection
from tests.support.vcenter_front import Front, serving

VMS = 1000
RUNS = 3  # the peer needs minutes for each
PEER_PACKAGE = "ansible==12.3.0"  # it holds vmware.vmware
PEERS = ROOT / ".build" / "peers"
MOST_MEGABYTES = 200
_revisions = itertools.count()


def _documents(names):
    revision = next(_revisions)
    userdata = f"#cloud-config\nruncmd:\n  - echo {revision}\n"
    return {name: {"userdata": userdata, "metadata": f"instance-id: {name}-{revision}\n"} for name in names}


def _keys(names):
    def encoded(kind, text):
        return {f"guestinfo.{kind}": base64.b64encode(text.encode()).decode(), f"guestinfo.{kind}.encoding": "base64"}

    return {
        name: encoded("userdata", texts["userdata"]) | encoded("metadata", texts["metadata"])
        for name, texts in _documents(names).items()
    }


def _play(folder, task, env):
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [task]}
    (folder / "play.json").write_text(json.dumps([play]))
    return timed("ansible-playbook", folder / "play.json", env=env, expected="changed=1    unreachable=0    failed=0")


def _ours(folder, names, env):
    vms = [{"name": name, **texts} for name, texts in _documents(names).items()]
    return _play(folder, {"drover.rancher.vsphere_guestinfo": {"vms": vms}}, env)


def _peer(folder, names, env):
    task = {"vmware.vmware.vm_advanced_settings": {"name": "{{ item.0 }}", "settings": "{{ item.1 }}"}}
    paths = {"ANSIBLE_COLLECTIONS_PATH": f"{link_collection()}{os.pathsep}{PEERS}"}
    return _play(folder, {**task, "loop": list(_keys(names).items())}, env | paths)


def _script(folder, names, env):
    (folder / "keys.json").write_text(json.dumps(_keys(names)))
    return timed(
        sys.executable, serial_script.__file__, folder / "keys.json", env=env, expected=f"{len(names)} written"
    )


def _peer_version():
    manifest = PEERS / "ansible_collections" / "vmware" / "vmware" / "MANIFEST.json"
    if not manifest.exists():
        install = ["install", "-q", "--disable-pip-version-check", "--no-deps", "--no-compile", "--target", PEERS]
        subprocess.run([sys.executable, "-m", "pip", *install, PEER_PACKAGE], check=True)
    return json.loads(manifest.read_text())["collection_info"]["version"]


def _inventory(*flags):
    # vcsim makes so many on its lone host and again in its cluster.
    return vcsim.start("-vm", VMS // 2, "-autostart=false", *flags)


def _names(simulator):
    with simulator.connect() as content:
        return sorted(set(serial_script.vm_names(content).values()) - {vcsim.TEMPLATE})


def _faster(title, ours, theirs, times, rival, more="", holds=True):
    note = f"{theirs.seconds / ours.seconds:.1f} times faster than {rival} ({theirs.seconds:.1f} s); at least {times}"
    return Row(title, ours.seconds, note + more, holds and theirs.seconds >= times * ours.seconds)


def against_peer():
    rival = f"vmware.vmware {_peer_version()}"
    with tempfile.TemporaryDirectory() as scratch, _inventory() as simulator:
        folder, names = Path(scratch), _names(simulator)
        with serving(Front(simulator)) as front:
            _ours(folder, names[:20], simulator.env | {"VMWARE_PORT": str(front.server_port)})
        logins = len(front.requests("Login"))
        for count, times in ((20, 8), (200, 50)):
            cases = [partial(case, folder, names[:count], simulator.env) for case in (_ours, _peer)]
            title = f"Four guestinfo keys on {count} of {VMS:,} VMs"
            yield _faster(title, *medians(cases, RUNS), times, rival, f"; {logins} login", logins == 1)


def against_script():
    with tempfile.TemporaryDirectory() as scratch, _inventory("-delay", 20) as simulator:
        names = _names(simulator)
        require(len(names) == VMS, f"vcsim made {len(names)} VMs.")
        ours, theirs = medians([partial(case, Path(scratch), names, simulator.env) for case in (_ours, _script)], RUNS)
    memory = f"; {ours.megabytes:.0f} MB, under {MOST_MEGABYTES}"
    title = f"All {VMS:,} VMs at 20 ms a call"
    yield _faster(title, ours, theirs, 4, "a serial script", memory, ours.megabytes < MOST_MEGABYTES)
