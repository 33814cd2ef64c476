import base64
import datetime
import json
import re
import select
import socket
import socketserver
import threading
from types import SimpleNamespace

import pytest
from pyVmomi import SoapAdapter, vim

from plugins.module_utils._vsphere import properties
from plugins.module_utils._vsphere import session as vsphere_session
from plugins.module_utils._vsphere import tasks as vsphere_tasks
from plugins.module_utils._vsphere.lookup import VmFinder
from tests.lab import vcsim as simulator
from tests.lab.vcsim import finish, inventory
from tests.support.ansible import module, tasks
from tests.support.vcenter_front import Front, fault, serving, unread
from tests.support.vcenter_probe import login_to

ONE, TWO, THREE = "DC0_H0_VM0", "DC0_H0_VM1", "DC0_C0_RP0_VM0"
SECRET = "s3cr3t-in-userdata"
CONFIG = f"#cloud-config\nruncmd: [echo {SECRET}]\n"
ENCODED = base64.b64encode(CONFIG.encode()).decode()
ROLES = [{"name": name, "settings": {"guestinfo.role": "db"}} for name in (ONE, TWO, THREE)]


@pytest.fixture
def front(vcsim):
    with serving(Front(vcsim)) as server:
        yield server


@pytest.fixture
def call(front, tmp_path, monkeypatch):
    """Runs a module through the front, with TLS verified."""
    front.ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name in (*front.vcsim.env, "VMWARE_PROXY_HOST", "VMWARE_PROXY_PORT", "VMWARE_CA_PATH"):
        monkeypatch.delenv(name, raising=False)
    login = {"hostname": "127.0.0.1", "port": front.server_port, "ca_path": str(tmp_path / "ca.pem")}
    login |= {"username": front.vcsim.username, "password": front.vcsim.password}
    return lambda vms, name="vsphere_guestinfo", **params: module(name, vms=vms, **(login | params))


def vm_named(content, name):
    return next(vm for vm in inventory(content, vim.VirtualMachine) if vm.name == name)


def clone(vcsim, name, folder="/DC0/vm"):
    with vcsim.connect() as content:
        source = vm_named(content, ONE)
        spec = vim.vm.CloneSpec(location=vim.vm.RelocateSpec(pool=source.resourcePool))
        made = finish(source.Clone(content.searchIndex.FindByInventoryPath(folder), name, spec))
        return made._moId, made.config.instanceUuid


def written_keys(front):
    return [re.findall(r"<key>(.*?)</key>", request) for request in front.requests("ReconfigVM_Task")]


def test_preview_write_rerun_and_remove(call, front, vcsim):
    before = vcsim.extra_config(ONE)
    settings = {"guestinfo.n": 3, "guestinfo.on": True, "guestinfo.join_token": SECRET, "guestinfo.t": " <ü> & %41\r\n"}
    vms = [{"name": ONE, "userdata": CONFIG, "settings": settings}, {"name": TWO}]
    preview = call(vms, check=True, diff=True)
    assert written_keys(front) == []
    real = call(vms, diff=True)
    assert (real["changed_vms"], real["vms"], real["diff"]) == ([ONE], preview["vms"], preview["diff"])
    assert real["diff"][0]["after"]["guestinfo.n"] == "3"
    assert SECRET not in json.dumps(real) and ENCODED not in json.dumps(real)
    now = vcsim.extra_config(ONE)
    assert (now["guestinfo.userdata"], now["guestinfo.on"], now["guestinfo.t"]) == (ENCODED, "TRUE", " <ü> & %41\n")

    front.calls.clear()
    assert call(vms)["changed"] is False
    settings["guestinfo.n"] = 4
    assert call(vms)["vms"][0]["changed_keys"] == ["guestinfo.n"]
    assert written_keys(front) == [["guestinfo.n"]]

    assert [call(vms, state="absent")["changed"] for attempt in range(2)] == [True, False]
    assert vcsim.extra_config(ONE) == before


def test_redaction_and_the_info_module(call, vcsim):
    vms = [{"name": ONE, "userdata": CONFIG, "redact": ["userdata"]}]
    call(vms)
    hidden = call(vms, "vsphere_guestinfo_info")
    assert SECRET not in json.dumps(hidden) and ENCODED not in json.dumps(hidden)
    assert hidden["vms"][0]["settings"]["guestinfo.userdata.encoding"] == "base64"
    assert call([ONE], "vsphere_guestinfo_info", reveal=True)["vms"][0]["documents"][1]["content"] == CONFIG
    with vcsim.connect() as content:
        erased = {"guestinfo.userdata": "---", "guestinfo.userdata.encoding": " ", "guestinfo.local-ipv4": "10.0.0.5"}
        options = [vim.option.OptionValue(key=key, value=value) for key, value in erased.items()]
        finish(vm_named(content, ONE).Reconfigure(vim.vm.ConfigSpec(extraConfig=options)))
    (info,) = call([ONE], "vsphere_guestinfo_info", patterns=["*.LOCAL-*"])["vms"]
    assert [document["state"] for document in info["documents"]] == ["present", "redacted"]
    assert info["settings"] == {"guestinfo.local-ipv4": "10.0.0.5"}
    assert call(vms)["changed"] is False
    assert call([{**vms[0], "userdata": CONFIG + "# new\n"}])["changed"] is True


def test_a_static_address_goes_to_the_first_adapter(call, vcsim):
    call([{"name": ONE, "address": "10.0.0.5/24", "gateway": "10.0.0.1", "dns": "10.0.0.2, 10.0.0.3"}])
    nic = json.loads(base64.b64decode(vcsim.extra_config(ONE)["guestinfo.metadata"]))["network"]["ethernets"]["nic0"]
    with vcsim.connect() as content:
        assert nic["match"]["macaddress"] == vm_named(content, ONE).guest.net[0].macAddress
    assert nic["nameservers"] == {"addresses": ["10.0.0.2", "10.0.0.3"]}


def test_every_mistake_is_reported_before_any_write(call, front, vcsim):
    clone(vcsim, TWO, "/DC0/vm/kubernetes")
    names = [ONE, TWO, "DC0_H0_VM00", ONE, "ubuntu-24.04"]
    result = call([*({"name": name, "userdata": CONFIG} for name in names), {"name": THREE, "address": "10.0.0.5"}])
    assert sorted((finding["where"], finding["id"]) for finding in result["findings"]) == [
        ("vms[1]", "vsphere/vm-ambiguous"),
        ("vms[2]", "vsphere/vm-missing"),
        ("vms[3]", "vsphere/vm-doubled"),
        ("vms[4]", "vsphere/vm-is-template"),
        ("vms[5]", "vsphere/guestinfo-invalid"),
    ]
    assert f"Did you mean '{ONE}'?" in result["msg"] and "in /DC0/vm/kubernetes (moid" in result["msg"]
    assert written_keys(front) == []


def test_twins_are_told_apart(call, vcsim):
    moid, uuid = clone(vcsim, TWO, "/DC0/vm/kubernetes")
    for extra in ({"folder": "kubernetes"}, {"folder": "/DC0/vm/kubernetes/"}, {"uuid": uuid.upper()}, {"moid": moid}):
        assert call([{"name": TWO, **extra}], datacenter="DC0")["vms"][0]["moid"] == moid
    assert call([{"name": TWO, "folder": "/DC0/vm"}])["vms"][0]["moid"] != moid
    assert "with that folder, uuid or moid" in call([{"name": ONE, "moid": moid}])["msg"]


def test_a_vm_in_a_vapp_is_in_the_folder_of_the_vapp(call, front):
    def answer(method, request, forward):  # vCenter gives such a VM a parentVApp in place of a parent
        status, body = forward()
        if "config.uuid" in request:
            body = re.sub('parent(</name><val[^>]*)"Folder"([^>]*>)[^<]*', rf'parentVApp\1"VirtualApp"\2{app}', body)
        return status, body

    with simulator.start("-app", 1) as front.vcsim, front.vcsim.connect() as content:
        front.answer, app = answer, inventory(content, vim.VirtualApp)[0]._moId
        assert "failed" not in call([{"name": "DC0_C0_APP0_VM0", "folder": "/DC0/vm/DC0_C0_APP0"}])


def test_a_datacenter_limits_the_search(call, vcsim):
    with vcsim.connect() as content:
        content.rootFolder.CreateDatacenter("Empty")
    assert "found in the datacenter /Empty" in call(ROLES, datacenter="/Empty")["msg"]
    assert "can see: /DC0, /Empty" in call(ROLES, datacenter="DC1")["msg"]


def test_names_with_escapes_and_accents(call, vcsim):
    stored = {"a/b": "a%2fb", "a%2fb": "a%252fb", "100% \\": "100%25 %5c", "bu\u0308cher 数": "bücher 数"}
    moids = [clone(vcsim, f"plain{index}")[0] for index in range(len(stored))]
    with vcsim.connect() as content:
        for index, name in enumerate(stored.values()):
            finish(vm_named(content, f"plain{index}").Rename(name))
    result = call([{"name": name, "userdata": CONFIG} for name in stored])
    assert [(vm["moid"], vm["changed"]) for vm in result["vms"]] == [(moid, True) for moid in moids]


def test_one_login_paging_and_only_the_targets_are_read(call, front, monkeypatch):
    monkeypatch.setattr(properties, "_NAMES_PER_PAGE", 2)
    assert call(ROLES)["changed_vms"] == [ONE, TWO, THREE]
    counts = [len(front.requests(method)) for method in ("Login", "Logout", "ContinueRetrievePropertiesEx")]
    assert counts == [1, 1, 2]
    (read,) = (request for request in front.requests("RetrievePropertiesEx") if "extraConfig" in request)
    assert read.count("<objectSet>") == 3


def test_writes_are_sent_in_parallel(call, front):
    all_three = threading.Barrier(3, timeout=20)

    def answer(method, request, forward):
        if method == "ReconfigVM_Task":
            all_three.wait()
        return forward()

    front.answer = answer
    assert call(ROLES)["changed_vms"] == [ONE, TWO, THREE]


NO_PERMISSION = fault(
    "NoPermission",
    '<object type="VirtualMachine">vm-1</object><privilegeId>VirtualMachine.Config.AdvancedConfig</privilegeId>',
)
DETAILS = (
    "<faultMessage><key>msg.disk.locked</key><message>The disk is locked.</message></faultMessage>"
    "<faultMessage><key>msg.without.text</key></faultMessage><deviceIndex>0</deviceIndex>"
)


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (NO_PERMISSION, "lacks the privilege VirtualMachine.Config.AdvancedConfig on VirtualMachine vm-1"),
        (fault("ConcurrentAccess"), "stale changeVersion"),
        (fault("InvalidState"), "vCenter answered InvalidState"),
        (fault("InvalidDeviceSpec", DETAILS), "InvalidDeviceSpec. InvalidDeviceSpec The disk is locked."),
    ],
    ids=["privilege", "stale", "other", "details"],
)
def test_a_partial_failure_says_what_changed_and_a_rerun_finishes(call, front, refusal, cause):
    marker = f">{call([{'name': TWO}])['vms'][0]['moid']}</_this>"
    plain, front.answer = front.answer, lambda method, request, forward: refusal if marker in request else forward()
    result = call(ROLES)
    assert (result["failed"], result["changed"]) == (True, True)
    assert (result["changed_vms"], result["failed_vms"]) == ([ONE, THREE], [TWO])
    assert f"Changed: {ONE}, {THREE}." in result["msg"] and cause in result["msg"]
    assert all("<changeVersion>" in request for request in front.requests("ReconfigVM_Task"))
    front.answer = plain
    assert call(ROLES)["changed_vms"] == [TWO]


@pytest.mark.parametrize("change", ["template", "deletion"])
def test_a_vm_that_changes_under_us(call, front, vcsim, change):
    clone(vcsim, "victim")
    moment = "<extraConfig>" if change == "template" else "config.extraConfig"
    done = []

    def answer(method, request, forward):
        if moment in request and not done:
            with vcsim.connect() as content:
                victim = vm_named(content, "victim")
                done.append(victim.MarkAsTemplate() if change == "template" else finish(victim.Destroy()))
        return forward()

    front.answer = answer
    result = call([{"name": "victim", "userdata": CONFIG}, {"name": ONE}])
    assert ("answered NotSupported" if change == "template" else "no configuration for 'victim'") in result["msg"]


def test_settings_that_vcenter_fails_to_read_are_not_taken_for_none(call, front):
    call(ROLES)
    failure = ("config.extraConfig", "SystemError", "<reason>database</reason>")
    front.answer = lambda method, request, forward: unread(forward(), *failure)
    for name in ("vsphere_guestinfo_info", "vsphere_guestinfo"):
        assert "SystemError" in call(ROLES, name).get("msg", "")


def test_a_task_that_vanishes_while_it_is_read_is_unconfirmed(call, front):
    def answer(method, request, forward):
        task = re.search('<obj type="Task">.*?</obj>', request)
        return unread(forward(), "info.state", "ManagedObjectNotFound", task[0]) if task else forward()

    front.answer = answer
    assert call(ROLES[:1]).get("unconfirmed_vms") == [ONE]


def test_a_lost_reply_is_unconfirmed_and_stops_further_writes(call, front, monkeypatch):
    monkeypatch.setattr(vsphere_tasks, "_WAVE", 1)

    def answer(method, request, forward):
        reply = forward()
        return None if method == "ReconfigVM_Task" else reply

    plain, front.answer = front.answer, answer
    result = call(ROLES)
    assert (result["changed"], result["unconfirmed_vms"], result["failed_vms"]) == (True, [ONE], [TWO, THREE])
    front.answer = plain
    assert call(ROLES)["changed_vms"] == [TWO, THREE]


def test_a_task_that_never_ends(call, front):
    def answer(method, request, forward):
        status, body = forward()
        return status, body.replace(">success<", ">running<")

    front.answer = answer
    result = call(ROLES[:1], timeout=3)
    assert result["unconfirmed_vms"] == [ONE] and "did not end within 3 seconds" in result["msg"]


def test_connection_failures_name_their_cause(call, front):
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for params, cause in [
            ({"password": "not-the-password"}, "refused the user name"),
            ({"password": ""}, "VMWARE_PASSWORD"),
            ({"ca_path": None}, "is not trusted"),
            ({"ca_path": "/nonexistent/ca.pem"}, "not a readable file"),
            ({"hostname": "https://me:not-the-password@127.0.0.1"}, "hostname must be"),
            ({"port": closed.getsockname()[1]}, "unreachable"),
            ({"port": silent.getsockname()[1], "timeout": 1}, "timed out"),
        ]:
            result = call(ROLES, **params)
            assert cause in result["msg"] and "not-the-password" not in json.dumps(result)
    assert call(ROLES, hostname=f" https://127.0.0.1:{front.server_port}/sdk ", port=443)["changed"]
    for page in ((503, "starting"), (200, "<html><body>Hello</body></html>"), (200, "Hello")):
        front.answer = lambda *request, page=page: page
        assert "not from the vSphere API" in call(ROLES)["msg"]


def test_a_connection_that_was_closed_during_a_wait_is_not_used_again(front, vcsim, monkeypatch):
    def answer(method, request, forward):
        front.keeps_connections = method != "Login"
        return forward()

    front.answer, clock = answer, SimpleNamespace(time=lambda: 0)
    monkeypatch.setattr(SoapAdapter, "time", clock)
    with vsphere_session.connect(login_to(vcsim, front)) as session:
        clock.time = lambda: 30
        assert len(VmFinder(session).named(ONE)) == 1


def test_a_pyvmomi_without_time_limits_is_named_as_too_old(call, monkeypatch):
    monkeypatch.setattr(vsphere_session, "SoapStubAdapter", lambda host, port, version: None)
    assert "pyvmomi>=8" in call(ROLES)["msg"]


def test_through_a_proxy(call, front):
    asked = []

    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().split()[1].decode())
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(front.server_address) as inner:
                peer = {inner: self.connection, self.connection: inner}
                while data := (ready := select.select(list(peer), [], [])[0][0]).recv(65536):
                    peer[ready].sendall(data)

    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel)) as proxy:
        assert call(ROLES, proxy_host="127.0.0.1", proxy_port=proxy.server_address[1])["changed"]
    assert set(asked) == {f"127.0.0.1:{front.server_port}"}


def test_in_a_playbook_with_warnings_and_without_secrets(vcsim, tmp_path):
    clone(vcsim, "off")
    settings = {"guestinfo.db_password": SECRET}
    vms = [{"name": ONE, "userdata": CONFIG, "settings": settings}, {"name": "off", "settings": {"a.b": "x" * 70_000}}]
    mistakes = [[vms], [{**vms[0], "userdat": CONFIG}]]
    steps = [
        {"drover.rancher.vsphere_guestinfo": {"vms": vms}},
        {"drover.rancher.vsphere_guestinfo": {"vms": vms}},
        {"drover.rancher.vsphere_guestinfo_info": {"vms": vms}},
        {"drover.rancher.vsphere_guestinfo": {"vms": mistakes[0]}, "ignore_errors": True},
        {"drover.rancher.vsphere_guestinfo": {"vms": mistakes[1]}, "ignore_errors": True},
    ]
    run = tasks(tmp_path, steps, "-vvv", "--diff", env=vcsim.env)
    assert (run.changed, run.count("ignored")) == (1, 2)
    words = " ".join(run.output.split())
    assert f"while these are off: {ONE}." in words and "above 64 KiB: a.b of off." in words
    assert "vms must be a list of mappings" in words
    assert [secret for secret in (SECRET, ENCODED, vcsim.password) if secret in run.output] == []


def test_the_result_is_the_same_with_and_without_a_module(program, front, vcsim, tmp_path):
    plays = tmp_path / "plays"
    plays.mkdir()
    front.ca.cert_pem.write_to_path(plays / "ca.pem")
    login = {"port": front.server_port, "validate_certs": True, "ca_path": "ca.pem"}

    # ansible-core 2.22 adds a key of its own to a module's result.
    same = "here | combine({'ansible_parsed': 1}) == there | combine({'ansible_parsed': 1})"

    def both(vms, **keywords):
        task = {"drover.rancher.vsphere_guestinfo": {"vms": vms}, **keywords}
        return [
            {**task, "register": "here"},
            {**task, "register": "there", "environment": {"TZ": "UTC"}},
            {"ansible.builtin.assert": {"that": same, "fail_msg": "{{ here }} is not {{ there }}"}},
        ]

    wanted = [{"name": ONE, "userdata": CONFIG, "metadata": {"instance-id": "{{ 'one' }}"}}]
    # The module writes these, as JSON has no such key and no dates.
    unusual = [{"name": TWO, "metadata": {True: datetime.datetime(2026, 1, 2, 3, 4, 5)}}]
    steps = [
        *both(wanted, check_mode=True, diff=True),
        {"ansible.builtin.assert": {"that": "here.changed and here.diff | length == 1"}},
        *both(wanted, check_mode=True),
        *both([{"name": "absent"}], ignore_errors=True),
        {"drover.rancher.vsphere_guestinfo": {"vms": wanted}},
        *both(wanted),
        {"drover.rancher.vsphere_guestinfo": {"vms": unusual}},
    ]
    block = {"block": steps, "module_defaults": {"group/drover.rancher.vsphere": login}}
    run = tasks(plays, [block], "-vvv", env=vcsim.env, cwd=tmp_path, program=program)
    assert (run.changed, run.count("ignored")) == (6, 2)
    assert run.output.count("Using module file") == 5
    assert len(written_keys(front)) == 2
    assert b'{"true": "2026-01-02T03:04:05"}' in base64.b64decode(vcsim.extra_config(TWO)["guestinfo.metadata"])
