"""`create` and `node_register` stop at what cannot heal, and at nothing else. Time passes only at a pause."""

import pytest

from plugins.module_utils._reconcile import waiting
from plugins.module_utils._vsphere import retries
from tests.support.hosts import Fleet, own_file
from tests.support.journeys import without_waiting
from tests.support.site import cluster_file, ids, passed
from tests.support.stuck import BLOCKED, UNTRUSTED, build, on_vm, posting, workers
from tests.support.vcenter_front import Front, fault, serving

WRONG_PASSWORD = "ServerFaultCode: Cannot complete login due to an incorrect user name or password."
SWAP = "failed to run Kubelet: running with swap on is not supported, please disable swap!"
WAIT = {"timeout": 60, "poll_interval": 5, "vcenter_validate_certs": False}


@pytest.fixture
def clock(monkeypatch):
    """`clock.at[n]` runs during the nth pause."""
    clock = without_waiting(monkeypatch)
    clock.at, sleep = {}, clock.sleep

    def pause(seconds):
        sleep(seconds)
        clock.at.get(len(clock.pauses), lambda: None)()

    monkeypatch.setattr(waiting.time, "sleep", pause)
    monkeypatch.setattr(retries, "_PAUSES", (0, 0, 0))
    return clock


def stalled(site, clock, **settings):
    file = cluster_file(**settings)
    site.rancher.stall_machines(name="work")
    build(site, file)
    clock.pauses.clear()
    return file


def recover(site):
    site.rancher.heal_machines()
    site.rancher.settle()


@pytest.mark.parametrize(("distribution", "pause"), [("rke2", 3), ("rke1", 4)])
def test_an_untrusted_ca_in_a_boot_report_ends_the_wait_within_three_polls(site_211, vcsim, clock, distribution, pause):
    site = site_211
    file = stalled(site, clock, distribution=distribution)
    clock.at[pause] = lambda: on_vm(vcsim, workers(site)[1], posting(UNTRUSTED, site.rancher.url))
    result = site.attempt(file, **WAIT)
    assert (ids(result), result["findings"][0]["where"]) == (["tls/untrusted-on-node"], workers(site)[1])
    assert len(clock.pauses) < pause + 3


def test_a_fault_that_may_heal_is_shown_and_waited_out_on_one_login(site, vcsim, clock):
    with serving(Front(vcsim)) as front:
        site.vcenter["vcenter_port"] = front.server_address[1]
        file = stalled(site, clock)
        on_vm(vcsim, workers(site)[0], posting(BLOCKED, site.rancher.url))
        # A probe that has ended cannot say that the fault is still there.
        on_vm(vcsim, workers(site)[1], posting(UNTRUSTED.replace("running", "ended"), site.rancher.url))
        front.calls.clear()
        result = site.attempt(file, **WAIT)
        assert set(ids(result)[:2]) == {"tls/untrusted-on-node", "firewall/rancher-port-blocked"}
        assert (ids(result)[2:], sum(clock.pauses)) == (["rancher/timeout"], 60)
        assert sum("firewall/rancher-port-blocked at" in line for line in result["progress"]) == 1
        assert [len(front.requests(method)) for method in ("Login", "CreateContainerView", "Logout")] == [1, 2, 1]

        for answer, logins in ((fault("InvalidLogin"), 1), (None, 3 * 4)):  # three looks of four tries
            front.calls.clear()
            clock.pauses.clear()
            front.answer = lambda method, request, forward, answer=answer: answer if method == "Login" else forward()
            clock.at[5] = (lambda: recover(site)) if answer is None else (lambda: None)
            result = site.attempt(file, **WAIT)
            assert (ids(result), len(front.requests("Login"))) == (["rancher/timeout"] if answer else [], logins)


def test_vms_that_are_being_replaced_or_not_watched_end_no_wait(site, vcsim, clock):
    file = stalled(site, clock)
    for name in workers(site):
        on_vm(vcsim, name, posting(UNTRUSTED, site.rancher.url))
    assert ids(site.attempt(file, watch_vms=False, **{**WAIT, "timeout": 5})) == ["rancher/timeout"]
    site.rancher.world.troubles.clear()
    clock.pauses.clear()
    clock.at[4] = lambda: setattr(site.rancher, "pace", "request")
    file["pools"][1]["revision"] = "2"
    site.create(file, replace=["prod/work"], **WAIT)


@pytest.mark.parametrize("distribution", ["rke2", "rke1"])
def test_an_error_from_before_the_run_ends_the_wait_only_when_it_comes_again(site_211, clock, distribution):
    site, file = site_211, cluster_file(distribution=distribution)
    site.rancher.fail_machines(WRONG_PASSWORD)
    build(site, file)
    clock.pauses.clear()
    clock.at[4] = lambda: site.rancher.settle()
    result = site.attempt(file, **WAIT)
    assert (ids(result), len(clock.pauses)) == (["vsphere/login-refused"], 4)

    clock.pauses.clear()
    clock.at[4] = lambda: recover(site)
    site.create(file, **WAIT)


def test_errors_that_a_retry_heals_end_no_wait(site, clock):
    site.rancher.pace = "request"
    site.rancher.fail_machines("Post https://vc.example.com/sdk: dial tcp 192.0.2.9:443: i/o timeout", "work", 4)
    site.create(cluster_file(), **{**WAIT, "timeout": 600})
    site.rancher.pace = "manual"
    machine = site.rancher.objects("machines")[0]["metadata"]["name"]
    site.rancher.edit("machines", machine, {"status": {"phase": "Deleting"}})
    clock.pauses.clear()
    gone = {"status": {"failureMessage": f"vm '/DC0/vm/kubernetes/{machine}' not found"}}
    clock.at[1] = lambda: site.rancher.edit("machines", machine, gone)
    assert ids(site.attempt(cluster_file(), **WAIT))[-1] == "rancher/timeout"


@pytest.fixture
def joining(site, clock):
    """A host that has registered and does not join. It logs `said[n]` before the nth look at it."""
    site.rancher.pace = "request"
    fleet = Fleet(site, own_file(), {"servers": ["s1"], "workers": ["w1"]})
    fleet.create()
    site.rancher.stall_machines("waiting for probes: kubelet", name="w2")
    fleet.groups["workers"].append("w2")
    passed(fleet.join("w2", wait=False))
    host, fleet.said, fleet.looks = fleet.host("w2"), {}, []

    def answer(module, arguments):
        if "errors" not in arguments:
            return host(module, arguments)
        fleet.looks.append(arguments)
        now = len(fleet.looks)
        if fleet.said.get(now) == "unreachable":
            return {"failed": True}
        logged = [line for at, line in fleet.said.items() if arguments.get("since", -1) < at <= now]
        return {**host(module, arguments), "now": now, "errors": logged if arguments["errors"] else []}

    fleet.hosts["w2"] = answer
    fleet.state = host.state
    return fleet


def test_a_host_that_keeps_saying_what_cannot_heal_stops_within_three_polls(joining):
    joining.said = dict.fromkeys(range(20), SWAP)
    result = joining.join("w2")
    assert (ids(result), result["findings"][0]["where"], len(joining.looks)) == (["node/swap-on"], "prod/w2", 3)


def test_a_host_that_said_it_before_the_wait_or_once_is_waited_for(joining, clock):
    joining.said = {0: SWAP, 1: SWAP, 2: "unreachable", 4: SWAP}
    clock.pauses.clear()
    clock.at[8] = joining.rancher.heal_machines
    assert passed(joining.join("w2"))["ready"]


def test_a_hosts_timeout_ends_with_its_boot_report(joining):
    joining.state["boot_report"] = BLOCKED.format(url=joining.rancher.url, more="")
    assert ids(joining.join("w2")) == ["firewall/rancher-port-blocked", "node/join-timeout"]


def test_the_wait_for_a_custom_cluster_ends_with_the_diagnosis(joining):
    joining.rancher.heal_machines()
    joining.rancher.settle()
    joining.rancher.lose_node("w1")
    joining.rancher.settle()
    agreed = passed(joining.cluster(stage="plan"))["own_nodes"]
    result = joining.cluster(stage="finish", own_nodes=agreed)
    assert "rancher/timeout" in ids(result)
    assert "w1" in [finding["where"] for finding in result["findings"]]
