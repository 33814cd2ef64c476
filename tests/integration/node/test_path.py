"""The node_path module, with real packets between the lab's network namespaces."""

import socket
from functools import partial

import pytest

from tests.lab.nodes import sockets
from tests.lab.processes import wait_until
from tests.support.ansible import module

KEY = "this-run"
VXLAN, API, ESP = {"protocol": "udp", "port": 8472}, {"protocol": "tcp", "port": 6443}, {"protocol": "esp", "port": 0}


def step(node, name, address=None, key=KEY, **options):
    call = partial(module, "node_path", step=name, address=address or node.address, key=key, **options)
    return sockets.inside(node.namespace, call)


def send(node, to, *probes, address=None, key=KEY):
    listed = [{"address": to, "key": key, **probe} for probe in probes]
    return step(node, "send", address, probes=listed, timeout=1.5)["outcomes"]


def opened(node, kind):
    handle = sockets.inside(node.namespace, socket.socket, socket.AF_INET, kind)
    handle.settimeout(5)
    return handle


@pytest.fixture
def pair(node_site):
    nodes = node_site.boot("a", "b")
    yield nodes
    for node in nodes:
        step(node, "stop")


def test_a_listener_answers_only_its_key_spares_a_held_port_and_leaves_nothing(pair):
    a, b = pair
    with opened(b, socket.SOCK_DGRAM) as held:
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("0.0.0.0", 4789))
        step(b, "listen", key="an-interrupted-run", ports=[VXLAN, API])
        result = step(b, "listen", ports=[VXLAN, API, ESP, {"protocol": "udp", "port": 4789}], check=True)
    assert [entry["error"] for entry in result["ports"]] == ["", "", "", "another program has the port"]
    assert result["changed"] is False
    assert [outcome["answered"] for outcome in send(a, b.address, VXLAN, API, ESP, key="another")] == [False] * 3
    with opened(a, socket.SOCK_STREAM) as stranger, opened(a, socket.SOCK_STREAM) as idler:
        idler.connect((b.address, 6443))
        stranger.connect((b.address, 6443))
        stranger.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert stranger.recv(100) == b""
        assert [outcome["answered"] for outcome in send(a, b.address, VXLAN, API, ESP)] == [True] * 3
    arrivals = step(b, "stop")["arrivals"]
    assert {(entry["source"], entry["protocol"]) for entry in arrivals} == {(a.address, "udp"), (a.address, "esp")}
    assert [outcome["detail"] for outcome in send(a, b.address, VXLAN, API)] == ["refused"] * 2
    assert step(b, "stop")["arrivals"] is None

    step(b, "listen", ports=[API], lifetime=1)
    wait_until(lambda: not b.out("ss -Hltn sport = 6443"), "the listener to end by itself")


def test_loss_is_told_from_lost_answers_and_from_the_senders_own_rules(pair, node_site):
    a, b = pair
    step(b, "listen", ports=[VXLAN, API])
    b.limit_mtu(1371)
    for outcome in send(a, b.address, {**VXLAN, "sizes": [1500]}, {"protocol": "icmp", "sizes": [1500]}):
        assert (outcome["mtu"], outcome["signalled"]) == (1371, False)

    node_site.heal()
    node_site.filter("udp sport 8472")
    a.run(["nft", "table ip own { chain out { type filter hook output priority 0; udp dport 4789 drop; }; }"])
    unheard, stopped = send(a, b.address, {**VXLAN, "sizes": [1500]}, {"protocol": "udp", "port": 4789})
    assert not unheard["answered"]
    assert stopped["detail"] == "stopped by the sender's own firewall"
    assert step(b, "stop")["arrivals"] == [{"source": a.address, **VXLAN, "size": 1500}]


@pytest.mark.parametrize(
    ("near", "far", "prefix", "forwarding"),
    [("10.1.0.", "10.2.0.", 24, "ipv4/ip_forward"), ("fd00:1::", "fd00:2::", 64, "ipv6/conf/all/forwarding")],
)
def test_a_router_with_a_smaller_link_is_heard(node_site, near, far, prefix, forwarding):
    a, router, b = node_site.boot("a", "router", "b", nics=2)
    for node, link, address in (
        (a, 192, f"{near}2"),
        (router, 192, f"{near}1"),
        (router, 224, f"{far}1"),
        (b, 224, f"{far}2"),
    ):
        node.run(f"echo 0 > /proc/sys/net/ipv6/conf/ens{link}/disable_ipv6")
        node.run(f"ip address add {address}/{prefix} dev ens{link}" + " nodad" * (prefix == 64))
        node.run(f"ip address add fe80::{node.number}/64 dev ens{link} nodad")
    router.run(f"echo 1 > /proc/sys/net/{forwarding} && ip route add {far}2 dev ens224 mtu lock 1400")
    a.run(f"ip route add {far}2 via {near}1")
    b.run(f"ip route add {near}2 via {far}1")
    step(b, "listen", f"{far}2", ports=[VXLAN, ESP, API])
    probes = [{**probe, "sizes": [1500]} for probe in (VXLAN, ESP, {"protocol": "icmp"})]
    *measured, connected = send(a, f"{far}2", *probes, API, address=f"{near}2")
    step(b, "stop", f"{far}2")
    assert [(outcome["mtu"], outcome["signalled"]) for outcome in measured] == [(1400, True)] * 3
    assert connected["answered"]
    survey = sockets.inside(b.namespace, module, "node_survey_info")["survey"]
    assert {"interface": "ens224", "address": f"{far}2", "prefix": prefix, "mtu": 1500, "is_default": False} in survey[
        "addresses"
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"step": "stop", "address": "node-1"}, "'node-1' is not an IP address"),
        ({"step": "listen", "lifetime": 0}, "lifetime must be from 1 to 3600"),
        ({"step": "listen", "ports": [{"protocol": "tcp", "port": 70000}]}, "70000 is not a port"),
    ],
)
def test_bad_input_is_named(options, words):
    assert words in module("node_path", **{"address": "127.0.0.1", "key": KEY, **options})["msg"]
