"""Our wait against how the objects of real Rancher servers moved while clusters came up, changed and went."""

import base64
import bisect
import json
import re

import pytest

from plugins.module_utils._core.masking import Masker
from plugins.module_utils._core.progress import Progress
from plugins.module_utils._rancher.errors import NotFound
from plugins.module_utils._rancher.health import provisioned_health
from plugins.module_utils._rancher.server import Server
from plugins.module_utils._reconcile.changes import Change
from plugins.module_utils._reconcile.waiting import Waiter, polls_after
from plugins.module_utils._spec.costs import IN_PLACE, RESTARTS
from tests.lab.rancher import plans, standin
from tests.lab.rancher.documents import merge_patch
from tests.lab.rancher.releases import RELEASES
from tests.support.checkout import ROOT
from tests.support.hosts import Fleet, own_file
from tests.support.journeys import without_waiting
from tests.support.site import PROXIED, Site

RECORDINGS = ROOT / "tests/data/recordings"
PLURALS = {"clusters": "cluster", "rkecontrolplanes": "plane", "machines": "machine", "vmwarevspheremachines": "vm"}
EFFECTS = {"create": None, "add": IN_PLACE, "remove": IN_PLACE, "variables": RESTARTS, "upgrade": RESTARTS}
POLL_INTERVAL = 5


class Lifecycle:
    """A client that answers as the server would have at the clock's time."""

    def __init__(self, path):
        self.rows = [json.loads(line) for line in path.read_text().splitlines()]
        self.times, self.states, self.now = [0], [{}], lambda: 0
        for row in self.rows:
            if "kind" in row:
                self.times.append(row["at"])
                self.states.append(merge_patch(self.states[-1], {row["kind"]: {row["name"]: row["patch"]}}))

    def at(self, time):
        return self.states[bisect.bisect_right(self.times, time) - 1]

    def get(self, path, query=None):
        if path.startswith("/v3/clusters/"):
            shown = self.at(self.now())["mgmt"][path.rpartition("/")[2]]
            return {"conditions": [{"type": kind, "status": status} for kind, status in shown.items()]}
        plural, _, name = path.partition("/fleet-default/")[2].partition("/")
        found = self.at(self.now()).get(PLURALS.get(plural), {})
        if not plural or (name and name not in found):
            raise NotFound(path, 404)
        return found[name] if name else {"items": list(found.values())}

    def health(self):
        (cluster,) = self.at(self.now())["cluster"].values()
        return provisioned_health(Server(self), cluster, {})

    def step(self, name):
        """When its last write landed, and the next step's first."""
        begins, ends = (next(row["at"] for row in self.rows if row.get(key) == name) for key in ("begins", "ends"))
        writes = [row["at"] for row in self.rows if "kind" in row and is_a_write(row)]
        return max(at for at in writes if begins < at < ends), min(at for at in writes if at > ends)


def is_a_write(row):
    metadata = (row["patch"] or {}).get("metadata", {})
    if row["kind"] == "machine":  # a host registers, or we delete its machine
        return row["name"].startswith("custom-") and bool({"name", "deletionTimestamp"} & set(metadata))
    return row["kind"] == "cluster" and bool({"generation", "deletionTimestamp"} & set(metadata))


def is_active(state):
    """By the cluster that the UI shows, and each agent's report on its plan."""
    shown = [conditions.values() for conditions in state.get("mgmt", {}).values()]
    reports = state.get("plan", {}).values()
    followed = all(report["applied"] and all(report["probes"].values()) for report in reports)
    return bool(shown and reports) and followed and set(*shown) == {"True"}


STEPS = [
    pytest.param(path, row["begins"], id=f"{path.parts[-3]}-{path.stem}-{row['begins']}")
    for path in sorted(RECORDINGS.glob("*/lifecycle/[oc]*.jsonl"))
    for row in map(json.loads, path.read_text().splitlines())
    if row.get("begins") in EFFECTS
]


@pytest.mark.parametrize(("path", "step"), STEPS)
def test_the_wait_returns_once_the_cluster_is_active_and_not_before(monkeypatch, path, step):
    recorded = Lifecycle(path)
    written, following = recorded.step(step)
    moments = [time for time in recorded.times if written <= time < following]
    busy = [time for time in moments if not is_active(recorded.at(time))]
    active = min(time for time in moments if time > busy[-1]) if busy else written

    def poll():
        health = recorded.health()
        return health.settled and all(member.healthy for member in health.members), str(health)

    changes = [Change("cluster", "prod", "update", EFFECTS[step])] if EFFECTS[step] else []
    clock = without_waiting(monkeypatch)
    recorded.now = lambda: min(clock.monotonic(), following - 0.01)
    for delay in range(2 * POLL_INTERVAL):  # however the polls fall
        clock.sleep(written + delay / 2 - clock.monotonic())
        Waiter("prod", Progress(Masker()), 600, POLL_INTERVAL).until("it", poll, polls_after(changes))
        assert active <= clock.monotonic() <= active + 90


def test_a_cluster_that_says_ready_until_its_probes_fail_is_outwaited(monkeypatch):
    clock, restart = without_waiting(monkeypatch), [Change("cluster", "prod", "update", RESTARTS)]
    waiter = Waiter("prod", Progress(Masker()), 600, POLL_INTERVAL)
    waiter.until("it", lambda: (not 15 < clock.monotonic() < 60, ""), polls_after(restart))
    assert clock.monotonic() >= 60


@pytest.mark.parametrize("path", sorted(RECORDINGS.glob("*/lifecycle/failing.jsonl")), ids=lambda path: path.parts[-3])
def test_the_drivers_error_shows_for_longer_than_a_poll_before_its_machine_is_replaced(path):
    recorded, shown = Lifecycle(path), {}
    for time in recorded.times:
        recorded.now = lambda time=time: time
        for member in recorded.health().members if recorded.at(time).get("cluster") else ():
            if member.error:
                assert "vm 'gone' not found" in member.error
                shown.setdefault(member.id, []).append(time)
    assert len(shown) > 1
    assert min(times[-1] - times[0] for times in shown.values()) > POLL_INTERVAL


@pytest.fixture(params=sorted(RECORDINGS.glob("*/lifecycle")), ids=lambda folder: folder.parent.name)
def twins(request, monkeypatch):
    """A recording, and a stand-in of its release that is given the same cluster."""
    without_waiting(monkeypatch)
    (key,) = (key for key, release in RELEASES.items() if release.version == request.param.parent.name)
    with standin.start(key, pace="request") as rancher:
        file = own_file(**PROXIED, registries={"default": "registry.lab.test"})
        file["pools"][1].update(labels={"zone": "b"}, taints=["slow:PreferNoSchedule"])
        yield request.param, Fleet(Site(rancher, {}), file, {"servers": ["cp-1"], "workers": ["work-1"]})


def test_the_stand_in_gives_a_node_the_plan_that_rancher_gave(twins):
    folder, fleet = twins
    fleet.create()
    (plane,) = fleet.rancher.objects("rkecontrolplanes")

    def comparable(config):
        text = json.dumps({key: "(a token)" if "token" in key else value for key, value in config.items()})
        return json.loads(re.sub(r"(?<=machine=)[\w-]+|(?<=machine-name=)[\w-]+|(?<=registry.lab.test):\d+", "", text))

    for machine in fleet.rancher.objects("machines"):
        is_server = plans.ETCD in machine["metadata"]["labels"]
        real = json.loads((folder / "plans.json").read_text())["server" if is_server else "worker"]
        plan = plans.render(fleet.rancher.world, plane, machine, None if is_server else "172.16.1.11", {})
        files = {file["path"]: base64.b64decode(file["content"]) for file in plan["files"]}
        assert comparable(json.loads(files[real["files"][0]])) == comparable(real["config"])
        assert {path for path in files if "drover" not in path} <= set(real["files"])
        variables = (entry.partition("=")[0] for entry in plan["instructions"][0]["env"])
        # The recorded cluster had no node settings; test_selector_files.py has those.
        assert sorted(name for name in variables if "DROVER_RESTART" not in name) == real["install"]["env"]
        assert {name: probe["httpGet"] for name, probe in plan["probes"].items()} == real["probes"]
