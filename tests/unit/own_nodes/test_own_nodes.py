"""The pure parts of registering a host."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._core.errors import InputError, Refused
from plugins.module_utils._node.agent_install import image_registry
from plugins.module_utils._node.agent_state import last_errors
from plugins.module_utils._own_nodes.admission import cluster_address
from plugins.module_utils._own_nodes.hosts import Host, loss_findings, node_is_named, pair
from plugins.module_utils._rancher.marks import MARK_ANNOTATION, read_mark
from plugins.module_utils._rancher.members import CustomNode
from plugins.module_utils._rancher.node_labels import HOST_LABEL, host_label, identity_labels
from plugins.module_utils._spec.consent import Consent
from plugins.module_utils._spec.model import Network, Pool
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._spec.readers.pool_values import label_value
from tests.support.ansible import module
from tests.support.hosts import own_file


def node(name, label=None, **fields):
    return CustomNode(f"id-{name}", name, "", labels={HOST_LABEL: label} if label else {}, **fields)


@given(st.text(min_size=1, max_size=300))
def test_any_inventory_name_makes_a_label_that_can_be_typed_back(name):
    label = host_label(name)
    assert label_value(label) == label == host_label(label) != ""


def test_what_is_stored_keeps_its_spelling():
    assert identity_labels("fd00::1", "work", "") == {
        "drover.rancher/format": "1",
        "drover.rancher/host": "fd00-1-cb2a2b4daa42",
        "drover.rancher/pool": "work",
    }
    text = '{"format":1,"name":"prod","nodes":{"departed":["172.16.1.12"],"own":true,"vms":true},"owner":"prod"}'
    assert read_mark({MARK_ANNOTATION: text}, "prod").dumps() == text


def test_hosts_are_paired_by_label_then_address_then_name():
    nodes = [node("a", "b"), node("x", address="10.0.0.3"), node("d"), node("e", "e.one.example.com")]
    hosts = [Host(name, Pool()) for name in ("a", "b", "D.example.com", "e.two.example.com", "10.0.0.9")]
    paired = pair([*hosts, Host("c", Pool(), "10.0.0.3")], nodes)
    assert {name: found.name for name, found in paired.items()} == {"b": "a", "c": "x", "D.example.com": "d"}


def test_only_a_qualified_name_reaches_a_node_by_its_hostname():
    words = ([" prod/n1 "], ["prod/id-n1"], ["one"], ["n1"], ["other/one"], ["prod/"], [""])
    consents = [Consent.of("prod", {"delete": word}) for word in words]
    assert [node_is_named(consent, node("n1", "one")) for consent in consents] == [True] * 3 + [False] * 4


@pytest.mark.parametrize(
    ("health", "for_good", "verdict"),
    [
        ("+++", True, []),
        ("++", True, []),
        ("-++", True, []),
        ("++-", True, ["etcd/quorum"]),
        ("-+", True, ["etcd/quorum"]),
        ("++++-", True, []),
        ("+", True, ["etcd/last-member"]),
        ("+", False, []),
        ("++-", False, ["etcd/quorum"]),
        ("++++-", False, []),
    ],
)
def test_losing_the_first_etcd_member(health, for_good, verdict):
    etcd = {"etcd": True, "roles": ("etcd",), "joined": True}
    nodes = [node(str(index), healthy=sign == "+", **etcd) for index, sign in enumerate(health)]
    assert [finding.id for finding in loss_findings("prod", nodes[0], nodes, for_good=for_good)] == verdict


def test_the_address_for_cluster_traffic():
    def state(default):
        listed = {"docker0": "172.18.0.1", "ens192": "172.16.1.5", "ens224": "10.9.0.5", "ens256": "fd00::5"}
        return {
            "addresses": [{"interface": key, "address": at, "default": key == default} for key, at in listed.items()]
        }

    network = Network(node_cidrs=("172.16.0.0/21",))
    assert cluster_address(state("ens192"), network, "", always=False) == ""
    assert cluster_address(state("ens192"), network, "", always=True) == "172.16.1.5"
    assert cluster_address(state("ens192"), network, "ens224", always=False) == "10.9.0.5"
    assert cluster_address(state(None), network, "", always=False) == "172.16.1.5"
    with pytest.raises(InputError, match=r"ens256 has no IPv4 address here.*ens192"):
        cluster_address(state("ens192"), network, "ens256", always=False)


def test_the_last_errors_are_distinct_in_order_and_hold_no_token():
    log = [f'time="{second}" level=error msg="try {second % 7}"' for second in range(20)]
    log += ["level=info msg=fine", f"level=fatal msg=K10{'a' * 64}::server:hunter2 is refused"]
    errors = last_errors("\n".join(log))
    assert [re.sub(r"\D", "", line) for line in errors[:4]] == ["2", "3", "4", "5"]
    assert errors[4:] == ["level=fatal msg=******** is refused"]
    assert last_errors("one\n\ntwo\n") == ["one", "two"]


def test_an_images_registry():
    images = ("rancher/rancher-agent:v2", "r.example.com/a/rancher-agent:v2", "registry:5000/rancher-agent")
    assert list(map(image_registry, images)) == ["docker.io", "r.example.com", "registry:5000"]


@pytest.mark.parametrize(
    ("bad", "cause"), [({"token": 'a"\nurl = "x'}, "not a registration token"), ({"server_url": "http://r"}, "https")]
)
def test_the_agent_is_not_started_with_what_could_leak_the_token(bad, cause):
    given = {"server_url": "https://127.0.0.1:1", "token": "abcdefgh", "roles": ["worker"], "check": True}
    assert module("node_agent", **given)["changed"]
    assert cause in module("node_agent", **{**given, **bad})["msg"]


@pytest.mark.parametrize(
    ("settings", "where"),
    [
        ({"guest": {"flavor": "rancheros"}}, ["guest.flavor"]),
        ({"vsphere": {"cloud_provider": {"username": "a@b", "password": "c"}}}, ["vsphere.datacenter"]),
        ({"pools": [{"name": name, "roles": "worker", "group": "g"} for name in "ab"]}, ["pools[1].group"]),
    ],
)
def test_a_file_that_own_nodes_cannot_follow_is_refused(settings, where):
    with pytest.raises(Refused) as refusal:
        parse(own_file("rke1", **settings))
    assert [finding.where for finding in refusal.value.findings] == where
