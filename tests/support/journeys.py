"""Whole runs that faults are injected into, and what each must leave behind."""

import copy
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import yaml

from plugins.module_utils._rancher import client
from plugins.module_utils._reconcile import engine, waiting
from tests.support.site import PROXIED, Site, cluster_file, passed, with_quick_digests

JOURNEYS = ("create", "update", "destroy")
_TIMEOUT = 600
_STORED = (
    *("clusters", "vmwarevsphereconfigs", "secrets", "machinedeployments", "machines"),
    *("v3/clusters", "v3/cloudcredentials", "v3/tokens"),
)
_STORED_RKE1 = ("v3/nodetemplates", "v3/nodepools", "v3/nodes")


class Clock:
    """Time passes only by sleeping, so that a wait takes the same polls on any machine, and no real time."""

    def __init__(self):
        self.pauses = []
        self._now = 0.0

    def monotonic(self):
        return self._now

    def sleep(self, seconds):
        self.pauses.append(seconds)
        self._now += seconds


def without_waiting(monkeypatch):
    """Makes pauses and digests cost nothing. Gives the clock."""
    clock = Clock()
    for owner in (client, engine, waiting):
        monkeypatch.setattr(owner, "time", clock)
    with_quick_digests(monkeypatch)
    return clock


def first_file(distribution):
    pools = [
        {"name": "cp", "roles": ["etcd", "controlplane"], "count": 1},
        {"name": "work", "roles": ["worker"], "count": 2},
        {"name": "old", "roles": ["worker"], "count": 1},
    ]
    registries = {"auth": {"registry.example.com": {"username": "pull", "password": "registry-first"}}}
    etcd = {"s3": {"bucket": "snapshots", "access_key": "AKIAEXAMPLE", "secret_key": "s3-first-key"}}
    return cluster_file(distribution=distribution, pools=pools, registries=registries, etcd=etcd, **PROXIED)


def second_file(distribution):
    """Replaces the etcd pool (on RKE1, its template), shrinks a pool, swaps one for another, and rotates logins."""
    file = first_file(distribution)
    file["pools"][0]["cpus"], file["pools"][1]["count"], file["pools"][2]["name"] = 4, 1, "new"
    file["registries"]["auth"]["registry.example.com"]["password"] = "registry-second"
    file["etcd"]["s3"]["secret_key"] = "s3-second-key"
    return file


@dataclass
class Journey:
    """What the cluster role does for one of JOURNEYS: the cluster, then its kubeconfig."""

    site: Site
    distribution: str
    kind: str
    kubeconfig: Path
    token: str = ""

    def __post_init__(self):
        self.rancher = self.site.rancher
        self.token = self.token or self.rancher.token
        pace, self.rancher.pace = self.rancher.pace, "settled"
        if self.kind != "create":
            passed(self._run(first_file(self.distribution)))
            self.rancher.settle()
        if self.kind == "update":
            self.rancher.expire_token(self._bearer())  # so that a token must be minted and its predecessor revoked
        self.rancher.pace = pace
        self._world = copy.deepcopy(self.rancher.world)
        self._file = self.kubeconfig.read_text() if self.kubeconfig.exists() else None

    def rewind(self):
        self.rancher.faults.clear()
        self.rancher.world = copy.deepcopy(self._world)
        self.rancher.resume()
        self.rancher.requests.clear()
        for path in (self.kubeconfig, *self.kubeconfig.parent.glob(".*.renewal")):
            path.unlink(missing_ok=True)
        if self._file is not None:
            self.kubeconfig.write_text(self._file)

    def run(self, **params):
        if self.kind == "update":
            consent = {"replace": ["prod/cp"], "delete": ["prod/old"], "vcenter_password": "vcenter-second"}
            return self._run(second_file(self.distribution), **consent, **params)
        state = "absent" if self.kind == "destroy" else "present"
        return self._run(first_file(self.distribution), state, confirm="prod", **params)

    def _run(self, file, state="present", **params):
        shared = {"state": state, "rancher_token": self.token, "poll_interval": 5, "timeout": _TIMEOUT}
        shared["request_timeout"] = _TIMEOUT  # another run may take place inside one request
        result = self.site.attempt(file, **shared, **params)
        if result.get("failed"):
            return result
        written = self.site.call("kubeconfig", name="prod", path=str(self.kubeconfig), **shared)
        return {**written, "changed": bool(result["changed"] or written.get("changed"))}

    def interrupted(self, fault, **match):
        """Run until the chosen request suffers `fault`; no later one arrives. Gives that request."""
        faults = self.rancher.faults
        first = getattr(faults, fault)(**match)
        later = {"times": None, "where": lambda request: first.struck and request is not first.struck[0]}
        # Every further try would fail alike, so there are none, and a wait is over at its next look.
        faults.before(lambda request: waiting.time.sleep(_TIMEOUT), **later)
        faults.drop(**later)
        with mock.patch.object(client, "_PAUSES", ()), mock.patch.object(engine, "_OUTAGE_PAUSES", ()):
            result = self.run()
        faults.clear()
        assert result.get("failed"), first.struck
        assert "connection to Rancher" in result["msg"], result
        return first.struck[0]

    def undisturbed(self):
        """The requests and the outcome of a run with no fault."""
        self.rewind()
        assert passed(self.run())["changed"]
        return list(self.rancher.requests), self.outcome()

    def assert_ends_as(self, expected, note=""):
        """No duplicate, no orphan, and no VM replaced twice."""
        self.rancher.faults.clear()
        outcome = self.outcome()
        for kind, wanted in expected.items():
            surplus, missing = Counter(outcome[kind]) - Counter(wanted), Counter(wanted) - Counter(outcome[kind])
            assert not (surplus or missing), f"{kind} after {note}:\nsurplus {surplus}\nmissing {missing}"

    def assert_at_rest(self, note=""):
        mark = self.rancher.mark()
        assert not passed(self.run())["changed"], note
        assert self.rancher.writes(since=mark) == [], note

    def outcome(self):
        """All that is stored, with generated ids replaced by what they point to, so that two runs compare equal."""
        assert self.rancher.settle()
        kinds = (*_STORED, *(_STORED_RKE1 if self.distribution == "rke1" else ()))
        stored = {kind: self.rancher.objects(kind) for kind in kinds}
        names = {item["id"]: _label(item) for kind in kinds if kind.startswith("v3/") for item in stored[kind]}
        generated = re.compile("|".join(f'"{re.escape(key)}"' for key in names))

        def described(item):
            return generated.sub(lambda found: f"<{names[found[0][1:-1]]}>", json.dumps(_essence(item), sort_keys=True))

        events = Counter((event, _pool_of(name)) for event, name in self.rancher.history if event != "snapshot")
        return {
            **{kind: sorted(map(described, items)) for kind, items in stored.items()},
            "VMs made and removed": events,
            "kubeconfig": [self._kubeconfig_token()],
        }

    def _bearer(self):
        return yaml.safe_load(self.kubeconfig.read_text())["users"][0]["user"]["token"]

    def _kubeconfig_token(self):
        if not self.kubeconfig.exists():
            return "no file"
        name, secret = self._bearer().split(":")
        return "valid" if (self.rancher.get("v3/tokens", name) or {}).get("_secret") == secret else "revoked"


def _label(item):
    return re.sub(r" \([0-9a-f]{12}\)$", "", item.get("description") or item.get("name") or "")  # a token's random tag


def _pool_of(vm):
    return re.match(r"prod-[a-z]+", vm)[0]


def _essence(item):
    """The part of an object that a user chose."""
    if "metadata" not in item:
        if "nodePoolId" in item:
            return [item["nodePoolId"], item["state"]]
        chance = ("uuid", "created", "createdTS", "expiresAt", "conditions", "status", "clusterSecrets", "name", "id")
        chosen = {k: v for k, v in item.items() if k not in chance and not k.startswith("_")}
        return {**chosen, "description": _label(item)}
    metadata, spec = item["metadata"], item.get("spec", {})
    if "rkeConfig" in spec:
        spec["rkeConfig"].pop("etcdSnapshotCreate", None)  # a counter: one snapshot more does no harm
        return [metadata["name"], metadata["annotations"], spec]
    if spec:
        return [metadata["labels"].get("cluster.x-k8s.io/deployment-name", metadata["name"]), spec.get("replicas")]
    return [metadata.get("generateName") or metadata["name"], {k: v for k, v in item.items() if k != "metadata"}]
