"""What a VM that we clone gets beyond the cluster's cloud-config."""

import base64

import pytest
import yaml

from plugins.module_utils._cloud_config.vm_boot import Addressing, guestinfo
from tests.support.guest import Node, script_of

MACS = ["00:50:56:00:00:01", "00:50:56:00:00:02", "00:50:56:00:00:03"]
DHCP = Addressing(("a",), ("",), ("",), ())


def userdata(name, network, settings):
    return yaml.safe_load(base64.b64decode(guestinfo(name, "uuid", network, MACS, settings, {})["guestinfo.userdata"]))


@pytest.mark.parametrize(("own", "wanted"), [({}, False), ({"prefer_fqdn_over_hostname": True}, True)])
def test_the_choice_of_host_name_outlives_the_erased_userdata(own, wanted):
    theirs = {"path": "/etc/motd", "content": "hello"}
    settings = userdata("db-1.example.com", DHCP, {"write_files": [theirs], **own})
    kept, last = settings["write_files"]
    assert (settings["prefer_fqdn_over_hostname"], last) == (wanted, theirs)
    assert kept["path"] == "/etc/cloud/cloud.cfg.d/90-drover-hostname.cfg"
    assert yaml.safe_load(kept["content"]) == {"prefer_fqdn_over_hostname": wanted}


def test_a_plain_name_and_dhcp_add_nothing():
    assert userdata("db-1", DHCP, {"timezone": "UTC"}) == {"timezone": "UTC"}


def booted(tmp_path, files):
    """Adapters 1 and 3 have a gateway, and the guest's names for them are in another order."""
    network = Addressing(("a",) * 3, ("10.0.0.5/24", "", "fd00::5/64"), ("10.0.0.1", "", "fe80::1"), ())
    names = dict(zip(("ens224", "ens256", "ens161"), MACS))
    node = Node(tmp_path, {f"/sys/class/net/{name}/address": f"{mac}\n" for name, mac in names.items()} | files)
    node.add_program("ip")
    done = node.run(script_of(userdata("db-1", network, {"bootcmd": ["echo theirs"]})["bootcmd"]))
    assert (done.stdout, done.stderr) == ("theirs\n", "")
    return node


def test_suse_gets_its_default_routes_under_the_names_of_its_interfaces(tmp_path):
    node = booted(tmp_path, {f"/etc/sysconfig/network/ifcfg-{name}": "" for name in ("ens161", "ens224", "ens256")})
    assert {path.name: path.read_text() for path in node.path("/etc/sysconfig/network").glob("ifroute-*")} == {
        "ifroute-ens224": "default 10.0.0.1 - ens224 metric 100\n",
        "ifroute-ens161": "default fe80::1 - ens161 metric 200\n",
    }
    assert node.calls == [
        "ip route replace default via 10.0.0.1 dev ens224 metric 100",
        "ip route replace default via fe80::1 dev ens161 metric 200",
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"/etc/sysconfig/network": "NETWORKING=yes\n", "/etc/sysconfig/network-scripts/ifcfg-ens224": ""},
        {"/etc/sysconfig/network/ifcfg-ens224": "", "/etc/sysconfig/network/ifroute-ens224": "default 10.0.0.1 - -\n"},
    ],
    ids=["rhel", "suse with its routes"],
)
def test_a_guest_that_has_its_routes_is_left_alone(tmp_path, files):
    node = booted(tmp_path, files)
    assert node.calls == []
    assert {path: node.read(path) for path in files} == files


@pytest.mark.parametrize("has_netconfig", [True, False])
def test_suse_gets_its_name_servers_where_netconfig_keeps_them(tmp_path, has_netconfig):
    path, shipped = "/etc/sysconfig/network/config", 'NETCONFIG_DNS_STATIC_SERVERS=""\nNETCONFIG_DNS_POLICY="auto"'
    node = Node(tmp_path, {path: shipped})
    if has_netconfig:
        node.add_program("netconfig")
    network = Addressing(("a",), ("10.0.0.5/24",), ("",), ("10.0.0.2", "fd00::2"))
    assert node.run(script_of(userdata("db-1", network, {})["bootcmd"])).stderr == ""
    read = node.run(f'. {path}; echo "$NETCONFIG_DNS_POLICY $NETCONFIG_DNS_STATIC_SERVERS"').stdout.split()
    assert (read, node.calls) == (
        (["auto", "10.0.0.2", "fd00::2"], ["netconfig update -f"]) if has_netconfig else (["auto"], [])
    )
