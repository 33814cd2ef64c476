"""What a release stored in Rancher opens whole and replaces no node. The files in tests/data/stored never change."""

import json

import pytest

from plugins.module_utils._core.documents import overlay
from plugins.module_utils._guestinfo.boot_report import has_probe
from tests.support.checkout import ROOT
from tests.support.site import effects

STORED = sorted(ROOT.glob("tests/data/stored/*.json"))


def restore(rancher, writes):
    """Sends the release's writes again, with the ids that this server gives."""
    ids = {}
    for write in writes:
        text = json.dumps(write["body"])
        for old, new in ids.items():
            text = text.replace(old, new)
        status, reply = rancher.call("POST", write["path"], json.loads(text))
        assert status == 201, reply
        ids |= {write["id"]: reply["id"]} if "id" in write else {}
        rancher.settle()


@pytest.fixture(params=STORED, ids=lambda path: path.stem)
def stored(request, site_211):
    stored = json.loads(request.param.read_text())
    site_211.rancher.settings["server-url"] = stored["server_url"]
    restore(site_211.rancher, stored["writes"])
    return stored["file"]


def test_a_stored_cluster_is_still_ours_and_loses_no_node(site_211, stored):
    before = site_211.vms()
    result = site_211.create(stored)
    assert [step for step in result["plan"] if step["action"] != "update" or step["nodes"]] == []
    assert "cloud credential" not in dict(effects(result))
    site_211.assert_unchanged(stored)
    assert site_211.vms() == before != []


def templates(site, file):
    return site.rancher.objects("v3/nodetemplates" if file.get("distribution") == "rke1" else "vmwarevsphereconfigs")


def test_the_stored_cloud_config_stays_until_its_inputs_change(site_211, stored):
    def texts():
        return {item.get("vmwarevsphereConfig", item)["cloudConfig"] for item in templates(site_211, stored)}

    before = texts()
    assert site_211.create(stored)["stale_pools"] == []
    assert texts() == before
    assert not any("zz-drover.conf" in text for text in before)

    changed = overlay(stored, {"guest": {"cloud_config": {"locale": "en_GB.UTF-8"}}})
    site_211.create(changed, replace=[f"{stored['name']}/{pool['name']}" for pool in stored["pools"]])
    assert any("zz-drover.conf" in text for text in texts())


def test_a_mark_of_a_later_format_is_refused(site_211, stored):
    credential = site_211.rancher.objects("v3/cloudcredentials")[0]
    later = {
        "drover.rancher/mark": credential["annotations"]["drover.rancher/mark"].replace('"format":1', '"format":99')
    }
    site_211.rancher.call("PUT", f"/v3/cloudcredentials/{credential['id']}", {**credential, "annotations": later})
    assert "newer release" in site_211.attempt(stored)["msg"]


def test_the_boot_report_comes_only_with_another_change(site_211, stored):
    def has_one():
        return has_probe(json.dumps(templates(site_211, stored)))

    def with_key(file, value):
        return overlay(file, {"guest": {"boot_report": value}})

    site_211.create(stored)
    before = (site_211.vms(), has_one())
    for value in (False, True):
        site_211.assert_unchanged(with_key(stored, value))
    assert (site_211.vms(), has_one()) == before

    changed = overlay(stored, {"guest": {"cloud_config": {"locale": "en_GB.UTF-8"}}})
    site_211.create(changed, replace=[f"{stored['name']}/{pool['name']}" for pool in stored["pools"]])
    assert has_one()
    site_211.assert_unchanged(with_key(changed, False))
    site_211.assert_unchanged(changed)
