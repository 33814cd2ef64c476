"""A fault at each request of each operation, and two at once. Each must happen exactly once."""

import copy
from collections import Counter
from unittest import mock

import pytest

from plugins.module_utils._rancher import client
from plugins.module_utils._reconcile import engine, waiting
from tests.support.operations import NEW, three_servers
from tests.support.site import ids

OPERATIONS = {
    "snapshot": ("snapshot", {}),
    "restore": ("restore", {"snapshot": "latest", "confirm": ["prod"]}),
    "certificates": ("rotate", {"what": "certificates"}),
    "keys": ("rotate", {"what": "encryption_keys"}),
    "node": ("replace_node", {}),
}


class Trial:
    def __init__(self, operator, name):
        self.operator, self.rancher = operator, operator.rancher
        self.module, self.params = arguments(operator, name)
        self._world = copy.deepcopy(self.rancher.world)
        self.run()
        self.requests, self.expected = list(self.rancher.requests), self.outcome()

    def rewind(self):
        self.rancher.faults.clear()
        self.rancher.world = copy.deepcopy(self._world)
        self.rancher.requests.clear()

    def run(self):
        return self.operator.run(self.module, **self.params)

    def outcome(self):
        assert self.rancher.settle()
        cluster, history = self.operator.cluster, self.rancher.history
        events = Counter(event if event in ("snapshot", "created") else (event, name) for event, name in history)
        return events, cluster["spec"], set(cluster["metadata"]["annotations"])

    def interrupt(self, fault, nth):
        """No later request arrives."""
        faults = self.rancher.faults
        first = getattr(faults, fault)(nth=nth)
        later = {"times": None, "where": lambda request: first.struck and request is not first.struck[0]}
        faults.before(lambda request: waiting.time.sleep(600), **later)
        faults.drop(**later)
        with mock.patch.object(client, "_PAUSES", ()), mock.patch.object(engine, "_OUTAGE_PAUSES", ()):
            result = self.operator.attempt(self.module, **self.params)
        faults.clear()
        return result


def arguments(operator, name):
    module, params = OPERATIONS[name]
    return module, {"node": operator.nodes("work")[0]} if name == "node" else params


@pytest.fixture
def operator(operator):
    operator.run("snapshot")
    operator.rancher.pace = "settled"
    operator.rancher.requests.clear()
    return operator


@pytest.fixture(params=OPERATIONS)
def trial(operator, request):
    return Trial(operator, request.param)


@pytest.mark.parametrize("fault", ["drop", "lose_reply"])
def test_a_run_survives_one_fault_at_any_write_and_at_every_other_read(trial, fault):
    for nth in range(1, sum(request.is_write for request in trial.requests) + 1):
        trial.rewind()
        struck = getattr(trial.rancher.faults, fault)(nth=nth, where=lambda request: request.is_write)
        reads = iter(range(10**6))
        getattr(trial.rancher.faults, fault)(
            method="GET", times=None, where=lambda _, reads=reads: next(reads) % 2 == 0
        )
        assert trial.run()["changed"]
        assert trial.outcome() == trial.expected, struck.struck


def test_a_rerun_converges_after_an_interruption_at_any_request(trial):
    last_write = max(nth for nth, request in enumerate(trial.requests, 1) if request.is_write)
    rounds, resumed = Counter(), set()
    for nth, request in enumerate(trial.requests[:last_write], 1):
        # A wait sends the same reads again and again. Its first rounds stand for the later ones.
        place = (request.target, sum(each.is_write for each in trial.requests[:nth]))
        rounds[place] += 1
        # Once the last write has landed the operation is over, and another run is a new one.
        faults = ["drop", "lose_reply"][: 1 if nth == last_write else 2] if request.is_write else ["drop"]
        for fault in faults if rounds[place] <= 3 or request.is_write else ():
            trial.rewind()
            result = trial.interrupt(fault, nth)
            assert result.get("failed"), request
            assert "Unexpected" not in result["msg"]
            if (landed := sum(write.landed for write in trial.rancher.writes())) not in resumed:
                resumed.add(landed)
                trial.run()
                assert trial.outcome() == trial.expected, (fault, request)
    assert len(resumed) == sum(request.is_write for request in trial.requests)


@pytest.mark.parametrize("first", OPERATIONS)
def test_while_one_is_under_way_it_is_joined_and_no_other_starts(operator, first):
    calls = {name: arguments(operator, name) for name in OPERATIONS}
    module, params = calls.pop(first)
    # Its own snapshot is let through, so that the operation itself is what stays under way.
    is_its_own = lambda request: request.is_write and ("machines" in request.path or first != "node")  # noqa: E731
    nth = 2 if first in ("restore", "keys") else 1
    operator.rancher.faults.before(
        lambda request: operator.rancher.hold("planner", "machines"), nth=nth, where=is_its_own
    )
    assert ids(operator.attempt(module, timeout=60, **params))[-1] == "rancher/timeout"
    calls |= {"other node": ("replace_node", {"node": operator.nodes("work")[1]})}
    for name, (other, its_params) in calls.items():
        assert "rancher/busy" in operator.refused(other, **its_params), name
    if first != "snapshot":
        assert operator.site.refused(three_servers(kubernetes_version=NEW)) == ["rancher/busy"]
    mark = operator.rancher.mark()
    assert "rancher/joined" in ids(operator.attempt(module, timeout=60, **params), "info")
    assert operator.rancher.writes(mark) == []
    operator.rancher.resume()
    operator.run(module, **params)
    assert len(operator.events("restored") + operator.events("rotated") + operator.events("removed")) == (
        first != "snapshot"
    )


def test_of_two_that_start_at_once_one_is_refused(operator):
    def overtake(request):
        operator.begin("rotate", what="certificates")

    operator.rancher.faults.before(overtake, method="PUT")
    assert ids(operator.attempt("replace_node", node=operator.nodes("work")[0])) == ["rancher/busy"]
    assert [
        machine for machine in operator.rancher.objects("machines") if "deletionTimestamp" in machine["metadata"]
    ] == []
