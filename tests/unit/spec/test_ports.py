"""The table of ports against what each project documents."""

import pytest

from plugins.module_utils._spec import ports
from plugins.module_utils._spec.distributions import DISTRIBUTIONS
from plugins.module_utils._spec.model import Network, Spec

WORKLOADS = {"TCP 30000-32767", "UDP 30000-32767"}
BASE = {"TCP 6443", "TCP 9345", "TCP 2379", "TCP 2380", "TCP 2381", "TCP 10250", "TCP 80", "TCP 443", *WORKLOADS}
OF_CNI = [
    ("rke2", "canal", False, {"UDP 8472", "TCP 9099"}),
    ("rke2", "canal", True, {"UDP 51820", "TCP 9099"}),
    ("rke2", "calico", False, {"UDP 4789", "TCP 5473", "TCP 9098", "TCP 9099"}),
    ("rke2", "calico", True, {"UDP 4789", "UDP 51820", "TCP 5473", "TCP 9098", "TCP 9099"}),
    ("rke2", "cilium", False, {"UDP 8472", "TCP 4240", "ICMP (IP protocol 1)"}),
    ("rke2", "cilium", True, {"UDP 8472", "UDP 51871", "TCP 4240", "ICMP (IP protocol 1)"}),
    ("rke2", "flannel", False, {"UDP 4789"}),
    ("k3s", "flannel", False, {"UDP 8472"}),
    ("k3s", "flannel", True, {"UDP 51820"}),
    ("rke1", "canal", False, {"UDP 8472"}),
    ("rke1", "flannel", False, {"UDP 8472"}),
    ("rke1", "calico", False, {"TCP 179", "IPIP (IP protocol 4)"}),
    ("rke1", "weave", False, {"TCP 6783", "UDP 6783", "UDP 6784"}),
    ("rke1", "weave", True, {"TCP 6783", "UDP 6783", "UDP 6784", "ESP (IP protocol 50)"}),
]


def spec(distribution, **network):
    return Spec(distribution=DISTRIBUTIONS[distribution], network=Network(**{"cni": "flannel", **network}))


def labels(table):
    return {traffic.label for traffic in table}


@pytest.mark.parametrize(("distribution", "plugin", "encryption", "expected"), OF_CNI)
def test_each_cni_has_its_own_ports(distribution, plugin, encryption, expected):
    assert labels(ports.needed(spec(distribution, cni=plugin, encryption=encryption))) - BASE == expected


def test_every_supported_choice_is_listed_above():
    plain = {(name, plugin, False) for name, kind in DISTRIBUTIONS.items() for plugin in kind.cnis}
    encrypted = {(name, plugin, True) for name, kind in DISTRIBUTIONS.items() for plugin in kind.encrypting_cnis}
    assert {row[:3] for row in OF_CNI} == plain | encrypted


def test_wireguard_has_another_port_for_ipv6():
    assert labels(ports.needed(spec("k3s", encryption=True, pod_cidr="fd00:42::/56"))) - BASE == {"UDP 51821"}


@pytest.mark.parametrize(
    ("distribution", "role", "expected"),
    [
        ("rke2", "etcd", {"TCP 9345", "TCP 2379", "TCP 2380", "TCP 2381"}),
        ("rke2", "controlplane", {"TCP 6443", "TCP 9345"}),
        ("rke2", "worker", {"TCP 80", "TCP 443"}),
        ("k3s", "etcd", {"TCP 6443", "TCP 2379", "TCP 2380"}),
        ("rke1", "etcd", {"TCP 2379", "TCP 2380"}),
        ("rke1", "controlplane", {"TCP 6443"}),
    ],
)
def test_a_node_lets_in_only_what_its_role_serves(distribution, role, expected):
    assert labels(ports.inbound(spec(distribution), [role])) & BASE == {"TCP 10250", *WORKLOADS, *expected}


def test_only_the_api_and_workloads_are_open_to_all():
    public = [traffic for traffic in ports.needed(spec("rke2")) if traffic.public]
    assert labels(public) == {"TCP 6443", "TCP 80", "TCP 443", *WORKLOADS}
