"""node_system on file trees of the three families, and its commands against a stand-in for the kernel."""

import json
import os

import pytest

from plugins.module_utils._node import system_files
from tests.support.ansible import module
from tests.support.guest import CA
from tests.support.running_host import OFF, ON, Running
from tests.support.trees import plant, settings, snapshot

OTHER_CA = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
UNIT = "[Install]\nWantedBy=multi-user.target\n"
FSTAB = (
    "UUID=1 / xfs defaults 0 0\n#/old none swap sw 0 0\n/dev/vg/swap\tnone\tswap\tdefaults 0 0\n/dev/b /swap ext4 rw"
)
TREES = {
    "debian": {
        "/lib/systemd/system/chrony.service": UNIT,
        "/etc/chrony/chrony.conf": "sourcedir /etc/chrony/sources.d\nmakestep 1 3\n",
        "/etc/chrony/sources.d/ubuntu-ntp-pools.sources": "pool ntp.ubuntu.com iburst nts\n",
    },
    "rhel": {
        "/usr/lib/systemd/system/chronyd.service": UNIT,
        "/usr/lib/systemd/system/nm-cloud-setup.service": "[Install]\nWantedBy=NetworkManager.service\n",
        "/etc/chrony.conf": "pool 2.rocky.pool.ntp.org iburst\r\nmakestep 1 3\r\n",
    },
    "suse": {
        "/usr/lib/systemd/system/chronyd.service": UNIT,
        "/etc/chrony.conf": "! pool pool.ntp.org iburst\nmakestep 1 3\ninclude /etc/chrony.d/*.conf",
        "/etc/chrony.d/pool.conf": "pool 2.suse.pool.ntp.org iburst\n",
        "/etc/sysctl.d/70-yast.conf": "net.ipv4.ip_forward = 0\n",
    },
}
ANCHORS = {
    "debian": "usr/local/share/ca-certificates",
    "rhel": "etc/pki/ca-trust/source/anchors",
    "suse": "etc/pki/trust/anchors",
}
WANTED = {"ca_certs": [CA], "ntp_servers": ["ntp.example.com"], "sysctls": {"vm.max_map_count": 262144}}


def system(root, **options):
    result = module("node_system", root=str(root), **options)
    assert not result.get("failed"), result
    return result


def warned(result):
    return json.dumps(result.get("warnings", ""))


@pytest.mark.parametrize("family", TREES)
def test_a_family_from_preview_to_undo(tmp_path, family):
    sysctl = "net/ipv4/ip_forward=0\nvm.swappiness=1\nnet.bridge.bridge-nf-call-iptables = 1\n"
    root = plant(tmp_path, {**TREES[family], "/etc/fstab": FSTAB, "/etc/sysctl.conf": sysctl}, family)
    cloud_setup = root / "etc/systemd/system/NetworkManager.service.wants/nm-cloud-setup.service"
    if family == "rhel":
        cloud_setup.parent.mkdir(parents=True)
        cloud_setup.symlink_to("/usr/lib/systemd/system/nm-cloud-setup.service")
    before = snapshot(root)
    preview = system(root, check=True, diff=True, **WANTED)
    assert snapshot(root) == before
    real = system(root, diff=True, **WANTED)
    assert (preview["diff"], preview["files"], preview["actions"]) == (real["diff"], real["files"], real["actions"])

    assert (root / ANCHORS[family] / "drover-ca-1.crt").read_text() == CA
    chrony = [line for path in TREES[family] if path.startswith("/etc/chrony") for line in settings(root / path[1:])]
    assert [line for line in chrony if line.startswith(("server", "pool"))] == ["server ntp.example.com iburst"]
    assert "makestep 1 3" in chrony
    assert len(list(root.glob("etc/systemd/system/multi-user.target.wants/chrony*.service"))) == 1
    assert settings(root / "etc/fstab") == ["UUID=1 / xfs defaults 0 0", "/dev/b /swap ext4 rw"]
    assert settings(root / "etc/sysctl.conf") == sysctl.splitlines()[1:]
    last = max(root.glob("etc/sysctl.d/*.conf"))
    assert {"net.ipv4.ip_forward = 1", "vm.max_map_count = 262144"} <= set(settings(last))
    assert settings(root / "etc/modules-load.d/drover.conf") == ["overlay", "br_netfilter"]
    assert (root / system_files.OFFLOAD_PATH[1:]).read_text() == system_files.OFFLOAD_RULE
    assert not cloud_setup.is_symlink()

    converged = snapshot(root)
    assert not system(root, **WANTED)["changed"]
    assert system(root, state="absent", check=True)["changed"]
    assert snapshot(root) == converged
    assert system(root, state="absent")["changed"]
    assert snapshot(root) == before
    assert not system(root, state="absent")["changed"]


def test_cas_that_are_no_longer_listed_go_and_other_peoples_stay(tmp_path):
    root = plant(tmp_path, {f"/{ANCHORS['debian']}/corp.crt": "theirs"})
    system(root, parts=["ca_certs"], ca_certs=[CA + OTHER_CA])
    assert not system(root, parts=["ca_certs"], ca_certs=[OTHER_CA, CA.replace("\n", "\r\n"), CA])["changed"]
    assert not system(root, parts=["swap"])["changed"]
    system(root, parts=["ca_certs"], ca_certs=[CA])
    found = {path.name: path.read_text() for path in (root / ANCHORS["debian"]).iterdir()}
    assert found == {"corp.crt": "theirs", "drover-ca-1.crt": CA}


@pytest.mark.parametrize(
    "files",
    [
        {"/lib/systemd/system/chrony.service": "", "/etc/chrony/chrony.conf": "# servers\nserver ntp.example.com\n"},
        {
            "/lib/systemd/system/systemd-timesyncd.service": "",
            "/etc/systemd/timesyncd.conf.d/cloud-init.conf": "[Time]\nNTP=ntp.example.com \n",
        },
    ],
)
def test_servers_that_cloud_init_has_set_are_not_set_again(tmp_path, files):
    root = plant(tmp_path, files)
    assert system(root, parts=["time"], ntp_servers=["NTP.example.com"])["files"] == []
    [changed] = system(root, parts=["time"], ntp_servers=["10.0.0.1"])["files"]
    assert settings(root / changed[1:]) in (["server 10.0.0.1 iburst"], ["[Time]", "NTP=", "NTP=10.0.0.1"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ca_certs": ["ca.pem"]}, "ca_certs[0]: This is not a whole PEM"),
        ({"ntp_servers": ["a", "b\nallow all"]}, "ntp_servers[1]"),
        ({"kernel_modules": ["-r"]}, "kernel_modules[0]"),
        ({"programs": ["--purge"]}, "programs[0]"),
        ({"sysctls": {"net.//.//.etc": 1}}, "a sysctl is named like"),
        ({"sysctls": {"vm.a": "1\nvm.b=2"}}, "sysctls['vm.a']"),
    ],
)
def test_bad_input_changes_nothing(tmp_path, options, message):
    before = snapshot(plant(tmp_path))
    assert message in module("node_system", root=str(tmp_path), **options)["msg"]
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("text", "message"), [("[", "is damaged"), ("[]", "is damaged"), ('{"format": 2}', "Upgrade")])
def test_a_record_that_cannot_be_read_is_not_overwritten(tmp_path, text, message):
    before = snapshot(plant(tmp_path, {"/var/lib/drover-node/state.json": text}))
    assert message in module("node_system", root=str(tmp_path))["msg"]
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("free_kb", "switched_off"), [(4_000_000, True), (500_000, False)])
def test_swap_goes_off_unless_memory_cannot_take_it(tmp_path, monkeypatch, free_kb, switched_off):
    swaps = "Filename Type Size Used Priority\n/dev/zram0 partition 2000000 1000000 100\n"
    host = Running(monkeypatch, tmp_path, {"/proc/swaps": swaps, "/proc/meminfo": f"MemAvailable: {free_kb} kB\n"})
    preview = system(tmp_path, parts=["swap"], check=True)
    assert host.calls == []
    result = system(tmp_path, parts=["swap"])
    assert host.calls == preview["actions"] == ["systemctl mask swap.target", *["swapoff --all"] * switched_off]
    assert switched_off or "holds 976 MiB" in warned(result)
    undone = system(tmp_path, parts=["swap"], state="absent")["actions"]
    assert undone == ["systemctl unmask swap.target", *["swapon --all"] * switched_off]


def test_only_missing_modules_and_differing_sysctls_are_touched(tmp_path, monkeypatch):
    kernel = {
        "/sys/module/overlay/refcnt": "",
        "/proc/sys/net/ipv4/ip_forward": "0\n",
        "/proc/sys/net/x/eth0.5": "1\t2\n",
    }
    host = Running(monkeypatch, tmp_path, kernel, programs=["modprobe"])
    host.answers = {
        "modprobe -nv br_netfilter": "insmod /lib/bridge.ko.xz\ninsmod /lib/br_netfilter.ko.xz",
        "modprobe -nv wireguard": (1, "FATAL: Module wireguard not found"),
        "modprobe -nv sctp": "install /bin/false",
    }
    options = {"kernel_modules": ["wireguard", "sctp", "builtin"], "sysctls": {"net.x.eth0/5": "1 2"}}
    result = system(tmp_path, parts=["kernel"], **options)
    assert result["actions"] == ["modprobe br_netfilter", "sysctl net.ipv4.ip_forward=1"]
    assert (tmp_path / "proc/sys/net/ipv4/ip_forward").read_text() == "1\n"
    assert "no module wireguard" in warned(result)
    assert "install sctp" in warned(result)


def test_only_a_vmxnet3_that_still_offloads_is_changed(tmp_path, monkeypatch):
    host = Running(monkeypatch, tmp_path, programs=["ethtool"])
    for nic, driver in {"ens192": "vmxnet3", "ens224": "vmxnet3", "eth0": "e1000"}.items():
        (tmp_path / f"sys/class/net/{nic}/device").mkdir(parents=True)
        (tmp_path / driver).mkdir(exist_ok=True)
        (tmp_path / f"sys/class/net/{nic}/device/driver").symlink_to(tmp_path / driver)
    on = "tx-udp_tnl-segmentation: on\ntx-udp_tnl-csum-segmentation: on\n"
    host.answers = {"ethtool -k ens224": on.replace(" on", " off [fixed]"), "ethtool -k": on}
    assert system(tmp_path, parts=["offload"])["actions"] == [f"ethtool -K ens192 {system_files.NO_TUNNEL_OFFLOAD}"]


def test_rhel_services_are_switched_and_put_back(tmp_path, monkeypatch):
    units = {"chronyd.service": OFF, "nm-cloud-setup.timer": ON, "NetworkManager.service": ON}
    host = Running(monkeypatch, tmp_path, {"/etc/chrony.conf": ""}, "rhel", units=units)
    parts = ["time", "network_manager"]
    assert "systemctl reload NetworkManager.service" in system(tmp_path, parts=parts, ntp_servers=["a"])["actions"]
    assert host.units == {**units, "chronyd.service": ON, "nm-cloud-setup.timer": OFF}
    assert not system(tmp_path, parts=parts, ntp_servers=["a"])["changed"]
    system(tmp_path, parts=parts, state="absent")
    assert host.units == units


@pytest.mark.parametrize("member", [True, False])
def test_the_time_daemon_of_a_cluster_node_waits_its_turn(tmp_path, monkeypatch, member):
    units = {"chronyd.service": ON, "rke2-agent.service": ON if member else OFF}
    Running(monkeypatch, tmp_path, {"/etc/chrony.conf": ""}, "suse", units=units)
    result = system(tmp_path, parts=["time"], ntp_servers=["a"], check=True)
    assert (result["restart_owed"], result["actions"]) == (
        (["chronyd"], []) if member else ([], ["restart chronyd.service"])
    )


def test_a_bundle_that_was_not_rebuilt_is_rebuilt_by_the_next_run(tmp_path, monkeypatch):
    host = Running(monkeypatch, tmp_path, family="rhel", programs=["update-ca-trust"], units={"k3s.service": ON})
    system(tmp_path, parts=["ca_certs"], ca_certs=[CA])
    host.answers = {"update-ca-trust": (1, "No space left")}
    failed = module("node_system", root=str(tmp_path), parts=["ca_certs"])
    assert (failed["failed"], failed["changed"]) == (True, True)
    host.answers = {}
    again = system(tmp_path, parts=["ca_certs"])
    assert (again["files"], again["actions"], again["restart_owed"]) == ([], ["update-ca-trust"], ["k3s"])
    assert not system(tmp_path, parts=["ca_certs"])["changed"]


def test_check_mode_on_a_bare_host_names_the_packages(tmp_path, monkeypatch):
    files = {"/sys/module/apparmor/parameters/enabled": "Y\n"}
    host = Running(monkeypatch, tmp_path, files, "suse", programs=["curl"])
    result = system(tmp_path, check=True, parts=["packages", "time"], programs=["curl", "iptables"], ntp_servers=["a"])
    assert result["actions"] == ["install iptables", "install apparmor-parser", "install chrony"]
    assert host.calls == []


@pytest.mark.parametrize("check", [True, False])
def test_a_transactional_host_is_told_all_that_its_image_lacks(tmp_path, monkeypatch, check):
    files = {"/sys/module/apparmor/parameters/enabled": "Y\n"}
    host = Running(monkeypatch, tmp_path, files, "suse", programs=["zypper", "transactional-update"])
    monkeypatch.setattr("os.statvfs", lambda path: os.statvfs_result((0,) * 8 + (os.ST_RDONLY, 255)))
    result = module("node_system", root=str(tmp_path), check=check, parts=["packages"], programs=["iptables"])
    assert "`transactional-update pkg install iptables apparmor-parser` and reboot" in result["msg"]
    assert [call for call in host.calls if "zypper" in call] == []


def test_addresses_of_pods_and_floating_ones_are_not_the_nodes(tmp_path, monkeypatch):
    host = Running(monkeypatch, tmp_path, programs=["ip"])
    links = {
        "ens192": [("10.0.0.5", 24, {}), ("10.0.0.99", 32, {}), ("10.0.0.98", 24, {"secondary": True})],
        "ens224": [("fd00::5", 64, {"family": "inet6"}), ("fe80::5", 64, {"family": "inet6", "scope": "link"})],
        "flannel.1": [("10.42.0.0", 32, {})],
    }
    usual = {"family": "inet", "scope": "global"}
    listing = [
        {
            "ifname": name,
            "mtu": 1500,
            "addr_info": [{**usual, "local": a, "prefixlen": n, **more} for a, n, more in its],
        }
        for name, its in links.items()
    ]
    host.answers = {
        "ip -j -4 route": json.dumps([{"dst": "default", "gateway": "10.0.0.1", "dev": "ens192"}]),
        "ip -j -6 route": json.dumps([{"type": "unreachable", "dst": "default", "dev": "ens224"}]),
        "ip -j address": json.dumps(listing),
    }
    assert system(tmp_path, parts=[])["addresses"] == [
        {"address": "10.0.0.5", "interface": "ens192", "default": True},
        {"address": "fd00::5", "interface": "ens224", "default": False},
    ]


def test_debian_links_a_replaced_ca_anew(tmp_path, monkeypatch):
    Running(monkeypatch, tmp_path, {"/etc/ssl/certs/ca-certificates.crt": ""}, programs=["update-ca-certificates"])
    links = tmp_path / "etc/ssl/certs"
    for name, target in {"drover-ca-1.pem": "/x/drover-ca-1.crt", "1.0": "drover-ca-1.pem", "2.0": "corp.pem"}.items():
        (links / name).symlink_to(target)
    assert system(tmp_path, parts=["ca_certs"], ca_certs=[CA])["actions"] == ["update-ca-certificates"]
    assert sorted(path.name for path in links.iterdir()) == ["2.0", "ca-certificates.crt"]
