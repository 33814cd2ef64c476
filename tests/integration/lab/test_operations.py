"""Our reading of a request, and the stand-in's planner, against snapshots, restores and rotations on real Ranchers."""

import itertools
import json
import re
import types

import pytest

from plugins.module_utils._cluster.requests import CERTIFICATES, DONE, RESTORE, SNAPSHOT
from plugins.module_utils._cluster.snapshots import snapshots_of
from tests.lab.rancher import standin
from tests.lab.rancher.releases import RELEASES
from tests.support.checkout import ROOT
from tests.support.journeys import without_waiting
from tests.support.operations import S3, Operator, three_servers
from tests.support.site import Site

LOGIN = {"vcenter_host": "vcenter.example.com", "vcenter_username": "svc", "vcenter_password": "vcenter-Pa55word"}
REQUESTS = (SNAPSHOT, RESTORE, CERTIFICATES)


@pytest.fixture(params=RELEASES)
def recorded(request):
    folder = ROOT / "tests/data/recordings" / RELEASES[request.param].version / "operations"
    rows = [json.loads(line) for line in (folder / "requests.jsonl").read_text().splitlines()]
    states = [({"spec": {"rkeConfig": row["asked"]}}, {"status": row["status"]}) for row in rows]
    return types.SimpleNamespace(
        release=request.param, states=states, snapshots=json.loads((folder / "snapshots.json").read_text())
    )


def first_phases(request, states):
    """Those that the first request of this kind goes through."""
    first = next(request.asked(cluster) for cluster, plane in states if request.asked(cluster))
    phases = (request.phase(cluster, plane) for cluster, plane in states if request.asked(cluster) == first)
    return [phase for phase, _ in itertools.groupby(phases)]


@pytest.mark.parametrize("request_", REQUESTS, ids=lambda request: request.field)
def test_no_request_is_taken_for_done_before_it_is(recorded, request_):
    by_generation = itertools.groupby(recorded.states, lambda state: request_.asked(state[0]).get("generation"))
    runs = [[request_.phase(*state) == DONE for state in states] for generation, states in by_generation if generation]
    assert runs
    for done in runs:
        assert (done[0], done[-1], done) == (False, True, sorted(done))


def test_the_stand_in_takes_the_same_steps_and_lists_snapshots_alike(recorded, monkeypatch):
    without_waiting(monkeypatch)
    with standin.start(recorded.release, pace="request") as rancher:
        operator, states = Operator(Site(rancher, LOGIN)), []
        operator.site.create(three_servers(kubernetes_version="", etcd=S3))

        def look(request):
            states.append((operator.cluster, rancher.get("rkecontrolplanes", "prod")))

        rancher.faults.before(look, times=None)
        operator.run("snapshot")
        operator.run("restore", snapshot="latest", confirm=["prod"])
        operator.run("rotate", what="certificates")
        played = {"s3" if "s3" in item["snapshotFile"] else "local": item for item in rancher.objects("etcdsnapshots")}
    for request in REQUESTS:
        assert first_phases(request, states) == first_phases(request, recorded.states)

    def shape(item):
        name = re.sub(r"prod-cp-[a-z0-9]+-[a-z0-9]+-\d+|[0-9a-f]{6}$", "", item["metadata"]["name"])
        return name, set(item["snapshotFile"]) - {"size"}, item["metadata"]["ownerReferences"][0]["kind"]

    assert {key: shape(item) for key, item in recorded.snapshots.items()}.items() <= {
        key: shape(item) for key, item in played.items()
    }.items()


def test_a_real_snapshot_is_read_whole(recorded):
    store = types.SimpleNamespace(find=lambda *label: [recorded.snapshots["local"]])
    (snapshot,) = snapshots_of(types.SimpleNamespace(snapshots=store), "prod")
    assert (snapshot.good, snapshot.storage, snapshot.kubernetes_version) == (True, "local", "v1.33.4+rke2r1")
    assert snapshot.file.startswith(f"on-demand-{snapshot.node}-")
