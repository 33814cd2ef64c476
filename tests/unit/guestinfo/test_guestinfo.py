import base64
import gzip
import json
import random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._core.errors import InputError
from plugins.module_utils._guestinfo import codec
from plugins.module_utils._guestinfo.keys import CHANNELS, RANCHEROS_DATA
from plugins.module_utils._guestinfo.plan import Digests, plan
from plugins.module_utils._guestinfo.wanted import absent, present

MACS = ["00:50:56:00:00:01", "00:50:56:00:00:02"]
CONFIG = "#cloud-config\nhostname: bücher\n"
IGNITION = {"ignition": {"version": "3.4.0"}}
USERDATA = "guestinfo.userdata"
REDACTED = {USERDATA: "---", f"{USERDATA}.encoding": " "}


def b64(data):
    return base64.b64encode(data if isinstance(data, bytes) else data.encode()).decode()


def planned(current=None, uuid="uuid-1", **entry):
    return plan(present(entry, MACS), current or {}, uuid, Digests())


def applied(current=None, **entry):
    """The VM's keys after a run."""
    result = planned(current, **entry)
    marks = {key: Digests().mark(content, "uuid-1", 1000) for key, content in result.to_remember.items()}
    return {key: value for key, value in {**(current or {}), **result.writes, **marks}.items() if value}


@given(st.binary(max_size=200), st.sampled_from(codec.ENCODINGS), st.sampled_from(CHANNELS))
def test_every_guest_decodes_what_we_encode(content, encoding, channel):
    assert codec.decode(channel, *codec.encode(content, encoding)) == content


def test_gzip_has_no_time_stamp_and_auto_uses_it_only_above_64_kib():
    assert base64.b64decode(codec.encode(b"a", "gzip+base64")[0])[4:8] == bytes(4)
    assert [codec.encode(bytes(size), "auto")[1] for size in (49152, 49153)] == ["base64", "gzip+base64"]


def test_decoding_is_bounded():
    assert codec.decode(RANCHEROS_DATA, b64(gzip.compress(bytes(17 * 2**20), 1)), "gz+b64") is None


@pytest.mark.parametrize(
    ("value", "encoding", "same"),
    [
        (CONFIG, "", True),
        (b64(CONFIG), "b64", True),
        (b64(gzip.compress(CONFIG.encode(), mtime=5)), "gz+b64", True),
        (b64(gzip.compress(CONFIG.encode(), mtime=5)), "gzip+b64", False),
        (CONFIG, "base64", False),
        (b64(CONFIG), "gzip+base64", False),
        (b64(CONFIG), "", False),
    ],
    ids=range(7),
)
def test_documents_are_compared_as_the_guest_reads_them(value, encoding, same):
    current = {USERDATA: value, f"{USERDATA}.encoding": encoding}
    assert (planned(current, userdata=CONFIG).writes == {}) is same
    assert planned(applied(current, userdata=CONFIG), userdata=CONFIG).writes == {}


def test_a_file_saved_on_windows_gives_the_same_keys():
    assert planned(userdata="\ufeff" + CONFIG.replace("\n", "\r\n")).writes[USERDATA] == b64(CONFIG)


def test_mappings_become_documents():
    assert planned(userdata={"runcmd": ["a: b"]}).writes[USERDATA] == b64("#cloud-config\nruncmd:\n- 'a: b'\n")
    assert planned(applied(metadata={"a": 1, "b": 2}), metadata={"b": 2, "a": 1}).writes == {}


def test_settings():
    current = {"Disk.EnableUUID": "true", "guestinfo.n": "3", "guestinfo.Old": "x", "guestinfo.blank": "x"}
    settings = {"disk.enableUUID": True, "guestinfo.n": 3, "guestinfo.old": None, "guestinfo.blank": ""}
    settings |= {"guestinfo.never": None, "guestinfo.zero": 0, " guestinfo.Off ": False}
    assert planned(current, settings=settings).writes == {
        "guestinfo.Old": "",
        "guestinfo.blank": "",
        "guestinfo.zero": "0",
        "guestinfo.Off": "FALSE",
    }


@pytest.mark.parametrize(
    ("first", "second", "redaction"),
    [
        ({"userdata": CONFIG}, {"userdata": "#!/bin/sh"}, REDACTED),
        (
            {"settings": {USERDATA: b64("a"), f"{USERDATA}.encoding": "base64"}},
            {"settings": {USERDATA: b64("b"), f"{USERDATA}.encoding": "base64"}},
            REDACTED,
        ),
        (
            {"metadata": "redact: [metadata]"},
            {"metadata": "redact: [metadata]\na: 1"},
            {"guestinfo.metadata": "---", "guestinfo.metadata.encoding": " "},
        ),
        (
            {"flavor": "ignition", "userdata": IGNITION},
            {"flavor": "ignition", "userdata": {**IGNITION, "passwd": {}}},
            {"guestinfo.ignition.config.data": "e30K"},
        ),
    ],
)
def test_redaction_is_no_drift_but_a_new_document_or_a_clone_is(first, second, redaction):
    current = applied(**first) | redaction
    assert planned(current, **first).writes == {}
    assert set(planned(current, **second).writes) == set(redaction)
    assert set(planned(current, uuid="a clone", **first).writes) == set(redaction)


def test_a_new_instance_gets_its_redacted_userdata_again():
    current = applied(userdata=CONFIG, metadata={"instance-id": "a"}) | REDACTED
    assert USERDATA not in planned(current, userdata=CONFIG, metadata={"instance-id": "a", "x": 1}).writes
    assert USERDATA in planned(current, userdata=CONFIG, metadata={"instance-id": "b"}).writes


@pytest.mark.parametrize("mark", ["", "v2:1:a:b", f"v1:{10**12}:{'0' * 32}:{'0' * 64}"])
def test_redaction_without_a_usable_digest_is_written_again(mark):
    assert planned({**REDACTED, "drover.digest.userdata": mark}, userdata=CONFIG).writes[USERDATA] == b64(CONFIG)


def test_digests_are_salted_and_keep_their_stored_form():
    assert Digests().mark(b"a", "u", 1000) != Digests().mark(b"a", "u", 1000)
    assert [Digests().mark(b"a", "u", count).split(":")[1] for count in (1, 20, 5000)] == ["200000", "50000", "2000"]
    assert Digests().matches(
        f"v1:2000:{'0' * 32}:7522de2a854689c0194929743a2be0e827007e10a2c43b4aa0ed0f12c2857296", b"a", "u"
    )


def test_rancheros_switches_between_data_and_url():
    inline = applied(flavor="rancheros", userdata=CONFIG)
    assert inline == {"guestinfo.cloud-init.config.data": b64(CONFIG), "guestinfo.cloud-init.data.encoding": "base64"}
    hosted = applied(inline, flavor="rancheros", url=" http://files.test/a.yml ")
    assert hosted == {"guestinfo.cloud-init.config.url": "http://files.test/a.yml"}
    assert applied(hosted, flavor="rancheros", userdata=CONFIG) == inline


NETWORK = {
    "hostname": "db-1",
    "nics": [{}, {"address": ["10.0.0.5/255.255.255.0", "2001:db8::5/64"]}],
    "gateway": ["10.0.0.1", "fe80::1"],
    "dns": [" 10.0.0.2"],
    "search_domains": ["corp.test"],
}


def test_cloud_init_network():
    written = planned(metadata="instance-id: a", redact=["userdata"], **NETWORK).writes["guestinfo.metadata"]
    assert json.loads(base64.b64decode(written)) == yaml.safe_load(f"""
        instance-id: a
        local-hostname: db-1
        redact: [userdata]
        network:
          version: 2
          ethernets:
            nic0: {{match: {{macaddress: "{MACS[0]}"}}, dhcp4: true}}
            nic1:
              match: {{macaddress: "{MACS[1]}"}}
              dhcp4: false
              addresses: [10.0.0.5/24, "2001:db8::5/64"]
              routes: [{{to: 0.0.0.0/0, via: 10.0.0.1}}, {{to: "::/0", via: "fe80::1"}}]
              nameservers: {{addresses: [10.0.0.2], search: [corp.test]}}
    """)


def test_rancheros_network_replaces_the_old_one():
    old = {"guestinfo.interface.2.dhcp": "no", "guestinfo.dns.servers": "192.0.2.1", "guestinfo.role": "db"}
    now = applied(old, flavor="rancheros", **NETWORK)
    assert {key.removeprefix("guestinfo."): value for key, value in now.items()} == {
        "role": "db",
        "hostname": "db-1",
        "dns.server.0": "10.0.0.2",
        "dns.domain.0": "corp.test",
        "interface.0.dhcp": "yes",
        "interface.0.mac": MACS[0],
        "interface.1.dhcp": "no",
        "interface.1.mac": MACS[1],
        "interface.1.ip.0.address": "10.0.0.5/24",
        "interface.1.ip.1.address": "2001:db8::5/64",
        "interface.1.route.0.gateway": "fe80::1",
        "interface.1.route.1.gateway": "10.0.0.1",  # the guest keeps only the last
    }


def test_an_adapter_without_a_mac_needs_a_name():
    with pytest.raises(InputError, match="no MAC address yet"):
        present({"address": ["10.0.0.5/24"]}, [""])
    (metadata,) = present({"nics": [{"name": "ens192"}]}, [""]).documents.values()
    assert json.loads(metadata)["network"]["ethernets"] == {"ens192": {"dhcp4": True}}


@pytest.mark.parametrize(
    "entry",
    [
        {"userdata": CONFIG, "vendordata": CONFIG, **NETWORK},
        {"flavor": "rancheros", "userdata": CONFIG, **NETWORK},
        {"flavor": "rancheros", "url": "http://files.test/"},
        {"flavor": "ignition", "userdata": IGNITION},
    ],
)
def test_absent_undoes_exactly_what_was_set(entry):
    ours = applied(**entry)
    for removal in (entry, {"flavor": entry.get("flavor")}):
        assert plan(absent(removal), {**ours, "guestinfo.x": "1"}, "", Digests()).writes == dict.fromkeys(ours, "")
    only_one = absent({"settings": {"guestinfo.x": 1}})
    assert plan(only_one, {**ours, "guestinfo.x": "1"}, "", Digests()).writes == {"guestinfo.x": ""}


def test_size_limits():
    noise = b64(random.Random(1).randbytes(900_000))
    assert planned(userdata=noise[:100_000]).large_keys == [USERDATA]
    with pytest.raises(InputError, match="limit is 1 MiB"):
        planned(userdata=noise)
    with pytest.raises(InputError, match="limit is 1 MiB"):
        planned({"guestinfo.a": noise[:600_000]}, settings={"guestinfo.b": noise[:600_000]})
    assert planned({"guestinfo.a": noise, "guestinfo.b": "x"}, settings={"guestinfo.b": None}).writes


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"userdata": ["hunter2"]}, "text or a mapping, not list"),
        ({"userdata": " \n"}, "userdata is empty"),
        ({"userdata": "h\0u\0"}, "not UTF-8"),
        ({"userdata": "hunter2\udcfc"}, "not UTF-8"),
        ({"metadata": "a: 1\nb: hunter2: x"}, r"neither JSON nor YAML \(line 2\)"),
        ({"metadata": "[" * 1200}, "neither JSON nor YAML"),
        ({"metadata": "hunter2"}, "must hold a mapping"),
        ({"metadata": "a: &a [*a]", "hostname": "a"}, "contains itself"),
        ({"metadata": {"local-hostname": "a"}, "hostname": "b"}, "metadata has local-hostname"),
        ({"url": "http://a.test"}, "cloud-init does not read url"),
        ({"flavor": "ignition", "userdata": CONFIG}, "not an Ignition config"),
        ({"flavor": "rancheros", "url": "files.test/a"}, "url must be"),
        ({"flavor": "rancheros", "url": "http://a.test", "userdata": CONFIG}, "exclude each other"),
        ({"userdata": CONFIG, "settings": {USERDATA: "hunter2"}}, "another option"),
        ({"settings": {"a.b": 1, "A.b": 2}}, "twice"),
        ({"settings": {"a.b=hunter2": None}}, "starts with 'a.b'"),
        ({"settings": {"a.b": 1.1}}, "Quote it"),
        ({"settings": {"a.b": ["hunter2"]}}, "not list"),
        ({"settings": {"a.b": "hunter2\x1b"}}, "control character"),
        ({"hostname": "a b"}, "not a DNS name"),
        ({"address": ["10.0.0.5"]}, "prefix length"),
        ({"address": ["10.0.0.0/24"]}, "network or broadcast"),
        ({"address": ["10.0.0.5/24"], "gateway": ["10.0.1.1"]}, "subnet of none"),
        ({"address": ["10.0.0.5/24"], "gateway": ["10.0.0.5"]}, "own address"),
        ({"address": ["10.0.0.5/24"], "gateway": ["10.0.0.1", "10.0.0.2"]}, "at most one"),
        ({"address": ["10.0.0.5/24"], "nics": [{}]}, "exclude each other"),
        ({"dns": ["ns.test"]}, "not an IP address"),
        ({"nics": [{}, {}, {}]}, "2 network adapters"),
        ({"nics": [{"mac": "00:50:56:00:00:09"}]}, "No adapter has"),
        ({"nics": [{"mac": MACS[1]}, {}]}, "given twice"),
    ],
)
def test_bad_input_names_its_cause_and_quotes_no_document(entry, cause):
    with pytest.raises(InputError, match=cause) as raised:
        planned(**entry)
    assert "hunter2" not in str(raised.value)
