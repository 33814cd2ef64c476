"""The lab's nodes are what the other tests take them for."""

import base64
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from pyVmomi import vim

from tests.lab import vcsim as simulator
from tests.lab.nodes import hypervisor as hypervisors
from tests.lab.nodes import plan
from tests.lab.processes import start_time, wait_until
from tests.support.checkout import ROOT

PROXY = plan.PROXY_URL.replace("//", f"//{plan.PROXY_USERNAME}:{quote(plan.PROXY_PASSWORD, safe='')}@")


def status(node, url, *options):
    command = ["curl", "-sk", "-m", "20", "-o", "/dev/null", "-w", "%{http_code}", *options, url]
    return node.run(command, check=False).stdout


def pings(node, other, size=84):
    return node.run(f"ping -c 1 -W 1 -M do -s {size - 28} {other.address}", check=False).returncode == 0


def test_nodes_have_ssh_and_no_way_out_but_squid(node_site, rancher):
    one, two, three = node_site.boot("one", "two", "three", nics=2)
    assert one.out("systemctl is-system-running") == "running"
    assert len({node.read("/etc/machine-id") for node in (one, two, three)}) == 3
    assert node_site.run(["ssh", f"{plan.LOGIN}@{two.address}", "sudo hostname"]).stdout == "two\n"

    registry = f"https://{node_site.registry.name}/v2/"
    for url in (f"{plan.APT_URL}Release", registry):
        assert (status(one, url), status(one, url, "-x", PROXY)) == ("000", "200")
    assert status(one, plan.APT_URL, "-x", plan.PROXY_URL) == "407"
    assert node_site.run("ip route show default").stdout == ""
    with node_site.connected(rancher):
        assert status(one, f"{plan.RANCHER_URL}/ping") == "200"
        node_site.dns.fault = "fails"
        assert status(one, f"{plan.RANCHER_URL}/ping") == "000"

    two.drop("tcp", 22, source=one)
    knock = f"timeout 1 bash -c ': < /dev/tcp/{two.address}/22'"
    assert [node.run(knock, check=False).returncode for node in (one, three)] == [124, 0]
    three.limit_mtu(1400)
    assert [pings(one, three, 1400), pings(one, three, 1401), pings(one, two, 1500)] == [True, False, True]
    node_site.heal()
    assert pings(one, three, 1500)

    one.run("touch /etc/kept /run/lost && nft add table inet lost")
    one.reboot()
    assert one.out("ls /etc/kept; ls /run/lost; nft list tables") == "/etc/kept"
    assert pings(two, one)


def test_a_node_lacks_the_rights_to_change_its_host(node_site):
    (node,) = node_site.boot("one")
    for command in ("setpriv --dump", "systemd-run -qP setpriv --dump"):
        (rights,) = (line for line in node.out(command).splitlines() if line.startswith("Capability bounding"))
        assert "net_admin" in rights
        assert not {"sys_time", "sys_module", "mknod"} & set(rights.split()[-1].split(","))
    options = {path: node.out(f"findmnt -no OPTIONS -T {path}")[:2] for path in ("/sys", "/proc/sys", "/proc/sys/net")}
    assert options == {"/sys": "ro", "/proc/sys": "ro", "/proc/sys/net": "rw"}
    assert node.out("find /dev -type b; swapon --show") == ""


@pytest.mark.usefixtures("node_site")
def test_a_site_vanishes_with_an_owner_that_was_killed():
    script = """from tests.lab.nodes import site
with site.start() as s:
    print(s.boot("one")[0].pid, s.folder, s.cgroup, flush=True)
    input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, text=True, **pipes) as owner:
        systemd, *folders = owner.stdout.readline().split()
        assert start_time(systemd)
        os.kill(owner.pid, signal.SIGKILL)
    wait_until(lambda: not any(Path(folder).exists() for folder in folders), "the site's folders to go")
    assert start_time(systemd) is None


def test_a_vm_boots_from_its_guestinfo_and_writes_back(node_site, vcsim):
    with vcsim.connect() as content, hypervisors.start(node_site, vcsim) as hypervisor:
        find = content.searchIndex.FindByInventoryPath
        place = vim.vm.RelocateSpec(pool=find("/DC0/host/DC0_C0/Resources"))
        clone = find(f"/DC0/vm/{simulator.TEMPLATE}").Clone(find("/DC0/vm"), "db-1", vim.vm.CloneSpec(location=place))
        vm = simulator.finish(clone)
        (mac,) = (device.macAddress for device in vm.config.hardware.device if hasattr(device, "macAddress"))
        card = {"match": {"macaddress": mac}, "addresses": ["172.16.2.11/21"], "nameservers": {"addresses": [plan.DNS]}}
        metadata = {"local-hostname": "db-1", "network": {"version": 2, "ethernets": {"first": card}}}
        user_data = f"#cloud-config\nssh_authorized_keys: [{node_site.public_key}]\n"
        keys = {
            "guestinfo.metadata": json.dumps(metadata | {"redact": ["userdata"]}),
            "guestinfo.userdata": base64.b64encode(user_data.encode()).decode(),
            "guestinfo.userdata.encoding": "base64",
        }
        options = [vim.option.OptionValue(key=key, value=value) for key, value in keys.items()]
        simulator.finish(vm.Reconfigure(vim.vm.ConfigSpec(extraConfig=options)))
        simulator.finish(vm.PowerOn())

        node = hypervisor.node("db-1")
        assert node.out("cloud-init status") == "status: done"
        login = ["ssh", "-o", "StrictHostKeyChecking=accept-new", "ubuntu@172.16.2.11"]
        assert node_site.run([*login, f"hostname; getent hosts {plan.PROXY_NAME}"]).stdout.split()[:2] == [
            "db-1",
            plan.PROXY,
        ]
        node.run(["vmware-rpctool", "info-set guestinfo.report all is well"])
        stored = vcsim.extra_config("db-1")
        assert (stored["guestinfo.userdata"], stored["guestinfo.report"]) == ("---", "all is well")
        wait_until(lambda: vm.guest.ipAddress == "172.16.2.11", "the guest's address in vCenter")

        simulator.finish(vm.PowerOff())
        simulator.finish(vm.Destroy())
        wait_until(lambda: not node_site.nodes, "the guest to go")
