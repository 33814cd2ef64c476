"""A changed text replaces VMs, so it may depend on the settings alone; and any text stays text."""

import base64
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._cloud_config.dump import dump
from plugins.module_utils._cloud_config.for_pools import guest_inputs
from plugins.module_utils._cloud_config.lint.run import lint
from plugins.module_utils._cloud_config.render.cloud_config import render
from plugins.module_utils._cloud_config.render.extras import same_but_for_extras
from plugins.module_utils._core.documents import overlay
from plugins.module_utils._core.findings import errors_among
from plugins.module_utils._spec.model import Endpoints
from tests.support.fuzz import examples
from tests.support.guest import CA, ENDPOINTS, KEY, LOGIN, OTHER_KEY, RANCHEROS, SITE, own, spec_of

PIECES = [
    *"\n\n \t\r#:-=\"'\\|%$`é\0\x85\xa0\u2028\ufeff😀",
    "---",
    "...",
    "{{.Names}}",
    "no",
    "0644",
    "1e3",
    "END_OF_TEXT",
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
one_line = hostile.map(lambda text: "".join(character for character in text if character.isprintable()))
documents = st.recursive(
    hostile | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(hostile, inner, max_size=3),
    max_leaves=8,
)


@examples(300)
@given(st.dictionaries(hostile | st.just("k" * 1100), documents, max_size=3))
def test_any_data_reads_back_even_when_rancher_trims_the_text(document):
    assert yaml.safe_load(dump(document).strip()) == document


@pytest.mark.parametrize("word", ["y", "N", "yes", "Off", "null", "~", "0o17", "1e3", "1_000", "0644", "1.10", "1:20"])
def test_words_that_any_yaml_version_reads_otherwise_are_quoted(word):
    assert f'\na: "{word}"\n' in dump({"a": word})


@examples(40)
@given(st.sampled_from([{}, {"distribution": "rke1"}, RANCHEROS]), one_line, one_line, hostile, st.booleans())
def test_hostile_text_renders_to_a_config_without_errors(base, password, comment, content, login):
    theirs = {"write_files": [{"path": "/opt/a.txt", "content": f"{content}."}]}
    cluster = {"proxy": {"password": f"x{password}"}, **own(theirs, ssh_authorized_keys=[f"{KEY} {comment}"])}
    spec = spec_of(overlay(base, cluster), SITE)
    text = render(spec, ENDPOINTS, login=login)
    assert errors_among(lint(text, spec.guest.flavor, merged_by_rancher=True)) == []
    loaded = yaml.safe_load(text.strip())
    file = loaded["write_files"][-1]
    assert (base64.b64decode(file["content"]).decode() if "encoding" in file else file["content"]) == f"{content}."
    assert loaded["ssh_authorized_keys"] == list(spec.guest.ssh_authorized_keys)


EDITS = [
    *({"distribution": name} for name in ("k3s", "rke1")),
    RANCHEROS,
    {"name": "other", "kubernetes_version": "v1.33", "pools": [{"name": "a", "roles": "worker", "count": 9}]},
    {"registries": {"default": "registry.test", "mirrors": {"docker.io": ["mirror.test"]}}},
    {"proxy": {"password": "rotated"}},
    {"proxy": {"username": "", "password": ""}},
    {"proxy": {"https": "secure.test:3128"}},
    {"proxy": {"no_proxy": ["rancher.example.com", "b.test"]}},
    {"proxy": None},
    {"rancher": {"via_proxy": True}},
    {"hosts": {"rancher.example.com": "172.16.1.9"}},
    {"hosts": None},
    {"ca_certs": []},
    {"network": {"cni": "cilium", "encryption": True, "mtu": 1400, "interface": "ens224"}},
    {"network": {"node_cidrs": ["172.17.0.0/16", "fd00::/64"]}},
    {"network": {"pod_cidr": "10.52.0.0/16"}},
    {"network": {"service_cidr": "10.53.0.0/16"}},
    {"network": {"cluster_domain": "k8s.test"}},
    {"guest": {"ssh_user": "ops"}},
    {"guest": {"ssh_authorized_keys": []}},
    {"guest": {"ntp": []}},
    {"guest": {"boot_report": False}},
    {"guest": {"base_url": "http://files.test/a", "server": "files"}},
    {"guest": {"proxy_login": "always"}},
    own({"runcmd": ["sync"]}),
]
variants = st.tuples(
    st.lists(st.sampled_from(EDITS), max_size=3), st.sampled_from([ENDPOINTS, Endpoints("r.test", "")]), st.booleans()
)


def outcome(edits, endpoints, login):
    cluster = SITE
    for edit in edits:
        cluster = overlay(cluster, edit)
    if not (cluster["proxy"] or {}).get("http"):
        cluster = {**cluster, "proxy": None, "rancher": None}
    elif not cluster["proxy"]["username"]:
        cluster = overlay(cluster, {"proxy": {"password": ""}})
    spec = spec_of(cluster)
    return json.dumps(guest_inputs(spec, endpoints, login=login)), render(spec, endpoints, login=login)


@examples(25)
@given(variants)
def test_inputs_are_equal_exactly_when_the_text_is_but_for_the_extras(variant):
    edits, endpoints, login = variant
    inputs, text = outcome(*variant)
    neighbours = [([*edits, edit], endpoints, login) for edit in EDITS]
    for neighbour in [*neighbours, (edits, Endpoints(), login), (edits, endpoints, not login)]:
        other_inputs, other_text = outcome(*neighbour)
        assert (other_inputs == inputs) == same_but_for_extras(other_text, text), neighbour


def test_rotating_the_password_changes_nothing_without_the_login():
    rotation = [{"proxy": {"username": "new", "password": "rotated"}}]
    assert outcome(rotation, ENDPOINTS, False) == outcome([], ENDPOINTS, False)
    assert outcome(rotation, ENDPOINTS, True)[0] != outcome([], ENDPOINTS, True)[0]


def test_formatting_and_order_make_no_difference():
    spellings = [
        {"write_files": [{"permissions": 0o640, "path": "/a", "content": "b\n"}], "package_update": True},
        '#cloud-config\npackage_update: true\nwrite_files: [{path: /a, content: "b\\n", permissions: 0640}]',
        "\ufeff---\r\n# ours\r\nwrite_files:\r\n-   content: |\r\n        b\r\n    path: '/a'\r\n"
        "    permissions: 0640\r\npackage_update: yes\r\n",
    ]
    lists = {"ssh_authorized_keys": [KEY, OTHER_KEY], "ntp": ["a.test", "b.test"]}
    backwards = {key: value[::-1] for key, value in lists.items()}
    outcomes = {outcome([own(text, **guest)], ENDPOINTS, True) for text in spellings for guest in (lists, backwards)}
    assert len(outcomes) == 1


def test_the_inputs_of_a_file_never_change():
    """Their digest is stored in Rancher: changing what this expects replaces the VMs of existing clusters."""
    assert guest_inputs(spec_of({}), ENDPOINTS, login=True) == {}
    assert guest_inputs(spec_of(own("users: ann", ssh_user="ops"), SITE), ENDPOINTS, login=True) == {
        "ca_certs": [CA],
        "cloud_config": {"users": "ann"},
        "hosts": {"rancher.example.com": "172.16.1.245"},
        "ntp": ["ntp.example.com"],
        "proxy": {
            "direct": ["172.16.1.245", "rancher.example.com", "vcenter.example.com"],
            "http": f"http://{LOGIN}@proxy.example.com:8080",
            "node_cidrs": ["172.16.0.0/21"],
        },
        "ssh_authorized_keys": [KEY],
        "ssh_user": "ops",
    }
