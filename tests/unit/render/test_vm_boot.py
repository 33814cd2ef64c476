"""What a VM that we clone gets beyond the cluster's cloud-config."""

import base64

import pytest
import yaml

from plugins.module_utils._guest.vm_boot import Addressing, guestinfo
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
