"""The bundle: without secrets, the same diagnosis anywhere, and safe to open whoever sent it."""

import base64
import gzip
import json
import os
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from plugins.module_utils._diagnose.bundle import Bundle, file_hints
from plugins.module_utils._diagnose.live.judge import judge
from plugins.module_utils._diagnose.live.state import ClusterState, Device, NodeState, VmState
from plugins.module_utils._diagnose.summary import markdown
from plugins.module_utils._spec.parse import parse
from tests.support import markers
from tests.support.ansible import module
from tests.support.checkout import ROOT
from tests.support.site import PROXIED, cluster_file, passed
from tests.support.stuck import UNTRUSTED, alarms, build, diagnose, on_vm, posting, settings, workers

FORMAT_1 = ROOT / "tests/data/stored/bundles/format-1.json"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_secrets_of_rancher_and_of_guestinfo_stay_out_and_the_bundle_gives_the_same_findings(site, vcsim, tmp_path):
    proxy, user, guest, key = (markers.word(name) for name in ("Proxy", "User", "Guest", "Key"))
    own = {"chpasswd": {"users": [{"name": "root", "password": user, "type": "text"}]}}
    file = cluster_file(**PROXIED, guest={"cloud_config": own})
    file["proxy"].update(username="svc", password=proxy)
    userdata = f"#cloud-config\nruncmd: [register --token {guest}]\npassword: ubuntu\n"
    packed = base64.b64encode(gzip.compress(userdata.encode())).decode()
    # Nothing in these words says that they are secrets.
    quoted = [proxy, encoded(f"svc:{proxy}"), user, guest, encoded(guest), key, packed, site.rancher.token]
    said = "error near " + " and ".join([*quoted, vcsim.password])
    site.rancher.stall_machines(said, name="work")
    build(site, file)
    name = workers(site)[0]
    documents = {"guestinfo.userdata": packed, "guestinfo.userdata.encoding": "gzip+base64", "guestinfo.my.token": key}
    on_vm(vcsim, name, settings(documents))
    on_vm(vcsim, name, posting(UNTRUSTED, site.rancher.url, f"user ubuntu ok\nlog {said}\n"))
    site.rancher.faults.answer(200, {"data": {"log": said}}, times=None, path="provisioning-log")

    preview = diagnose(site, dest=f"{tmp_path}/new/", check=True)
    assert (preview["changed"], list(tmp_path.iterdir())) == (True, [])
    for cluster in (None, file):
        result = diagnose(site, dest=f"{tmp_path}/new/", cluster=cluster)
        written = sorted((tmp_path / "new").iterdir())
        assert list(map(str, written)) == [result["bundle"], result["bundle_summary"]]
        assert [path.stat().st_mode & 0o777 for path in written] == [0o600, 0o600]
        for text in (*(path.read_text() for path in written), json.dumps(result)):
            assert markers.leaks(text, site.rancher.token.partition(":")[2], vcsim.password) == []
        assert all("error near ********" in path.read_text() for path in written)
        assert alarms(result)[0] == "tls/untrusted-on-node"
        mark = site.rancher.mark()
        assert passed(module("diagnose", bundle=result["bundle"]))["findings"] == result["findings"]
        assert site.rancher.mark() == mark


def test_a_write_that_cannot_be_made_loses_neither_a_file_nor_the_diagnosis(site, tmp_path, monkeypatch):
    site.rancher.fail_machines("Permission to perform this operation was denied.")
    build(site)
    bundle, notes = tmp_path / "prod.json", tmp_path / "prod.md"
    notes.write_text("my notes")
    result = site.call("diagnose", name="prod", dest=str(bundle))
    assert ("prod.md holds something other" in result["msg"], alarms(result)) == (True, ["vsphere/no-privilege"])
    assert (notes.read_text(), bundle.exists()) == ("my notes", False)

    notes.unlink()
    diagnose(site, dest=str(bundle))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    site.rancher.heal_machines()
    site.rancher.settle()
    synced = []

    def fill_up(descriptor):
        synced.append(descriptor)
        if len(synced) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    assert "No space left" in site.call("diagnose", name="prod", dest=str(bundle))["msg"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_bundle_of_format_1_opens():
    """The file never changes."""
    result = passed(module("diagnose", bundle=str(FORMAT_1)))
    assert [(each["id"], each["where"][-5:]) for each in result["findings"] if each["severity"] == "error"] == [
        ("vsphere/nic-disconnected", "gq72v"),
        ("tls/untrusted-on-node", "bbd9j"),
    ]
    assert result["summary"].startswith("As of 2026-12-25T11:04:28Z: prod has 1 of 3 nodes ready.")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bundle_that_windows_has_saved_or_that_has_gained_fields_gives_the_same(tmp_path, encoding):
    document = json.loads(FORMAT_1.read_text())
    document["state"]["nodes"][0]["later"] = {"field": 1}
    (tmp_path / "b").write_bytes(json.dumps(document, indent=2).replace("\n", "\r\n").encode(encoding))
    findings = [module("diagnose", bundle=str(path))["findings"] for path in (tmp_path / "b", FORMAT_1)]
    assert findings[0] == findings[1] != []


def edited(**fields):
    return json.dumps({**json.loads(FORMAT_1.read_text()), **fields})


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: "", "not JSON"),
        (lambda: FORMAT_1.read_text()[:3000], "cut short"),
        (lambda: "[1]", "not a bundle that diagnose wrote"),
        (lambda: "<!-- drover.rancher diagnose -->\n", "is the summary"),
        (lambda: "[" * 100_000, "nested more than 16 levels"),
        (lambda: " " * (16 * 2**20 + 1), "16 MiB"),
        (lambda: edited(format=2), "has format 2"),
        (lambda: edited(format="1"), "format must be a whole number"),
        (lambda: edited(state=None), "state must be a mapping"),
        (lambda: edited(state={"nodes": [{"vms": [{"report": 7}]}]}), "state.nodes[0].vms[0].report must be text"),
        (lambda: edited(state={"nodes": [{}] * 10_001}), "at most 10000 items"),
        (lambda: edited(state={"log": "x" * 64_001}), "more than 64000 characters"),
    ],
)
def test_what_is_no_bundle_is_refused_by_its_cause(tmp_path, make, said):
    (tmp_path / "b").write_text(make())
    result = module("diagnose", bundle=str(tmp_path / "b"))
    assert (said in result["msg"], result["findings"]) == (True, []), result["msg"]


@pytest.mark.parametrize(
    "file",
    [
        {"distribution": "rke1", "network": {"cni": "weave", "encryption": True, "weave_password": markers.word("W")}},
        {
            "distribution": "k3s",
            "rancher": {"server_no_proxy": "10.0.0.0/8, .example.com", "via_proxy": True},
            **PROXIED,
        },
        {"rancher": {"server_no_proxy": []}, "network": {"cni": "cilium", "mtu": 1400, "encryption": True}},
        {"registries": {"default": "r.example.com:5000/k8s", "mirrors": {"*": ["https://m.example.com"]}}},
    ],
)
def test_the_bundle_keeps_what_sharpens_a_diagnosis(file):
    spec = parse(file, whole=False)
    hints = file_hints(spec)
    kept = Bundle("", ClusterState(), hints).spec
    assert markers.leaks(json.dumps(hints)) == []
    assert replace(kept, network=replace(kept.network, weave_password=spec.network.weave_password)) == spec


def test_in_the_summary_a_guests_words_stay_text():
    words = "a` ``` \n```\n# b <b>c</b> [d](https://example.com) ![e](f) @g *h* \x1b[2J \u202e `"
    vm = VmState(words, power="poweredOff", connection="connected", nics=(Device(words, words),))
    nodes = tuple(NodeState(str(n), f"{words}{n}", words, error=words * 99, vms=(vm,)) for n in range(500))
    state = ClusterState(words, words, words, words, words, message=words, nodes=nodes, log=words, vcenter=words)
    text = markdown(Bundle(words, state, {}), judge(replace(state, nodes=nodes[:30]), None))
    blocks = MarkdownIt().parse(text)
    inline = [part for block in blocks for part in block.children or ()]
    assert {part.type for part in inline} == {"text", "code_inline"}
    assert [part.content for part in inline if part.type == "text" and "@g" in part.content] == []
    assert [block.content.strip() for block in blocks if block.type == "html_block"] == [text.splitlines()[0]]
    assert "@g" in text and text.replace("\n", "").isprintable() and len(text) < 32_767
