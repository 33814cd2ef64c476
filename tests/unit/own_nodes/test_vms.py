import socket

import pytest

from plugins.module_utils._cloud_config.render.findings import guest_findings
from plugins.module_utils._cloud_config.vm_boot import shared_settings
from plugins.module_utils._core.errors import Refused
from plugins.module_utils._core.masking import Masker
from plugins.module_utils._core.progress import Progress
from plugins.module_utils._own_nodes.vms import ssh
from plugins.module_utils._own_nodes.vms.facts import POWERED_OFF, POWERED_ON, LiveVm
from plugins.module_utils._own_nodes.vms.host_keys import bare_key, public_half
from plugins.module_utils._own_nodes.vms.plan import PlannedVm
from plugins.module_utils._own_nodes.vms.ssh_probe import NOT_SSH, SILENT, Answer, probe_ssh
from plugins.module_utils._preflight.catalogue import VM_FILE_RULES
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._rule_engine.rule import Facts
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._vsphere.vm_mark import VmMark, draft_name, drafted_for
from tests.support.site import PLACEMENT, cluster_file
from tests.support.vms import KEY, vm_file


def one(**vm):
    return vm_file(pool={"vms": [{"name": "db-1", **vm}]})


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (vm_file(), []),
        (one() | {"network": {}}, []),
        (vm_file(network={}), ["warning cidr/static-incomplete"] * 2),
        (vm_file(guest={}), ["warning ssh/no-login-key"]),
        (vm_file(guest={"cloud_config": {"ssh_authorized_keys": [KEY]}}), []),
        (vm_file(pool={"machine_overrides": {"tag": ["a"]}}), ["warning spec/cannot-clone"]),
        (vm_file(vsphere=PLACEMENT | {"content_library": "images"}), ["error spec/cannot-clone"]),
        (one(nics=["127.0.0.11/8", "10.0.0.5/24"]), ["error spec/bad-nics"]),
        (one(address="127.0.0.11/8", nics=["127.0.0.11/8"]), ["error spec/bad-nics"]),
        (one(nics=[{"gateway": "10.0.0.1"}]), ["error spec/bad-nics"]),
    ],
)
def test_findings_of_the_file(file, expected):
    findings = judge(VM_FILE_RULES, Facts(parse(file)), Skip()).findings
    assert [f"{finding.severity} {finding.id}" for finding in findings] == expected


def test_what_only_ranchers_driver_would_break_is_allowed():
    guest = {"ssh_user": "docker", "ssh_authorized_keys": [KEY]}
    assert [found.id for found in guest_findings(parse(cluster_file(guest=guest)))] == ["ssh/reserved-user"]
    assert guest_findings(parse(vm_file(guest=guest))) == []


def test_the_cloud_config_cannot_give_all_vms_one_name():
    file = vm_file(guest={"cloud_config": {"hostname": "a", "fqdn": "a.example.com", "timezone": "UTC"}})
    assert {"hostname", "fqdn", "timezone"} & set(shared_settings(parse(file), Endpoints())) == {"timezone"}


def test_a_draft_is_known_by_its_owner_alone_and_its_name_fits_vsphere():
    name = draft_name("prod", "a" * 63, "ubuntu")
    assert (len(name), drafted_for("prod", name), drafted_for("test", name)) == (80, "a" * 63, "")
    assert drafted_for("prod", name + " (copy)") == drafted_for("prod", "b" + name[1:]) == ""


def test_a_host_key_cannot_bring_other_lines_into_known_hosts():
    bare = KEY.rpartition(" ")[0]
    assert bare_key(f"{bare}\n* {bare}") == public_half({"ed25519_public": KEY}) == bare
    assert bare_key(f"@cert-authority * {bare}") == public_half({"rsa_private": "x"}) == public_half(None) == ""


@pytest.mark.parametrize(
    ("address", "seen", "cause"),
    [
        ("10.0.0.5/24", {"power": POWERED_OFF}, "was powered off"),
        ("10.0.0.5/24", {"tools_running": False}, "VMware Tools do not run"),
        ("10.0.0.5/24", {"reported": ("10.0.0.99",)}, "has 10.0.0.99 instead"),
        ("10.0.0.5/24", {"reported": ("10.0.0.5",)}, "this machine does not reach it (timed out)"),
        ("", {}, "no address by DHCP"),
    ],
)
def test_a_silent_vm_is_explained_by_what_vcenter_sees(monkeypatch, address, seen, cause):
    monkeypatch.setattr(ssh, "probe_ssh", lambda *_: Answer(SILENT, "timed out"))
    mark = VmMark("prod", "db-1", "u", addresses=[address])
    live = LiveVm("vm-1", "db-1", uuid="u", mark=mark, **{"power": POWERED_ON, "tools_running": True, **seen})
    wait = ssh.SshWait(Progress(Masker()), lambda items: None, 22, timeout=0, interval=1, pins_keys=True)
    with pytest.raises(Refused) as refusal:
        wait.until_up([PlannedVm("db-1", live=live)])
    (finding,) = refusal.value.findings
    assert cause in finding.message and len(finding.message + finding.fix) <= 500


def test_an_open_port_that_says_nothing_is_not_ssh():
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert probe_ssh("127.0.0.1", server.getsockname()[1], "", 0.05).kind == NOT_SSH
