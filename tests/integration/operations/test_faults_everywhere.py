"""A fault at each request of a create, an update and a destroy. The end must be that of an undisturbed run."""

import contextlib
import itertools
import traceback
from collections import Counter
from unittest import mock

import pytest

from plugins.module_utils._rancher.client import Client
from plugins.module_utils._reconcile import engine
from tests.support.journeys import JOURNEYS, Journey, without_waiting
from tests.support.site import passed

FAULTS = ("drop", "lose_reply")


@pytest.fixture(params=itertools.product(("rke2", "rke1"), JOURNEYS), ids="-".join)
def journey(request, monkeypatch, tmp_path):
    distribution, kind = request.param
    site = request.getfixturevalue("site_211" if distribution == "rke1" else "site")
    without_waiting(monkeypatch)
    site.rancher.pace = "settled"
    return Journey(site, distribution, kind, tmp_path / "kubeconfig")


def is_write(request):
    return request.is_write


def test_a_run_survives_when_every_read_fails_once(journey):
    requests, expected = journey.undisturbed()
    for fault in FAULTS:
        journey.rewind()
        reads = itertools.count()
        every_other = getattr(journey.rancher.faults, fault)(
            method="GET", times=None, where=lambda request, reads=reads: next(reads) % 2 == 0
        )
        passed(journey.run())
        assert len(every_other.struck) == sum(not request.is_write for request in requests)
        journey.assert_ends_as(expected, fault)


def test_a_run_survives_when_every_write_is_dropped_once(journey, monkeypatch):
    monkeypatch.setattr(engine, "_OUTAGE_PAUSES", (1,) * 20)  # enough for them all
    requests, expected = journey.undisturbed()
    journey.rewind()
    writes = itertools.count()
    every_other = journey.rancher.faults.drop(times=None, where=lambda sent: sent.is_write and next(writes) % 2 == 0)
    passed(journey.run())
    assert len(every_other.struck) == sum(map(is_write, requests))
    journey.assert_ends_as(expected)
    journey.assert_at_rest()


def test_a_run_survives_the_lost_reply_to_any_write(journey):
    requests, expected = journey.undisturbed()
    for nth in range(1, sum(map(is_write, requests)) + 1):
        journey.rewind()
        one = journey.rancher.faults.lose_reply(nth=nth, where=is_write)
        assert passed(journey.run())["changed"]
        journey.assert_ends_as(expected, one.struck[0])


@contextlib.contextmanager
def callers():
    """Gives a list that fills with the stack from which each request is sent."""
    stacks, call = [], Client.call

    def noting(*args, **options):
        stacks.append(tuple((frame.f_code, line) for frame, line in traceback.walk_stack(None)))
        return call(*args, **options)

    with mock.patch.object(Client, "call", noting):
        yield stacks


def test_the_next_run_converges_after_an_interruption_at_any_request(journey):
    with callers() as stacks:
        requests, expected = journey.undisturbed()
    assert len(stacks) == len(requests)
    rancher, resumed, polls = journey.rancher, set(), Counter()
    for nth, (request, stack) in enumerate(zip(requests, stacks), 1):
        # A wait sends the same reads from the same lines again and again. Its second round stands for the later ones.
        place = (stack, request.target, sum(map(is_write, requests[:nth])))
        polls[place] += 1
        if polls[place] > 2:
            continue
        # Rancher cannot tell a read that never came from one whose reply was lost, so reads take turns.
        for fault in FAULTS if request.is_write else [FAULTS[nth % 2]]:
            journey.rewind()
            struck = journey.interrupted(fault, nth=nth)
            assert struck.method == request.method
            # The controllers have settled, so what the next run finds depends only on the writes that landed.
            landed = sum(write.landed for write in rancher.writes())
            if landed not in resumed:
                resumed.add(landed)
                passed(journey.run())
                journey.assert_ends_as(expected, f"{fault} {struck}")
                journey.assert_at_rest(f"{fault} {struck}")
    assert len(resumed) == sum(map(is_write, requests)) + 1


def test_the_next_run_converges_while_rancher_is_still_acting_on_the_last_write(journey):
    journey.rancher.pace = "request"
    requests, expected = journey.undisturbed()
    for nth in range(1, sum(map(is_write, requests)) + 1):
        journey.rewind()
        struck = journey.interrupted("lose_reply", nth=nth, where=is_write)
        passed(journey.run())
        journey.assert_ends_as(expected, struck)


def test_two_runs_at_once_end_as_one_does(journey):
    """The second run overtakes the first between its reads and each of its writes."""
    requests, expected = journey.undisturbed()
    for nth in range(1, sum(map(is_write, requests)) + 1):
        journey.rewind()
        results = []
        overtaken = journey.rancher.faults.before(
            lambda request, results=results: results.append(journey.run()), nth=nth, where=is_write
        )
        results.append(journey.run())
        assert [result.get("msg") for result in results] == [None, None], overtaken.struck[0]
        journey.assert_ends_as(expected, overtaken.struck[0])
