"""Everything that one Rancher server knows."""

import collections
import contextlib
import time
import uuid
from dataclasses import dataclass

from tests.lab.rancher.controllers.eks import Aws
from tests.lab.rancher.documents import random_name, snapshot, timestamp
from tests.lab.rancher.downstream import Downstream
from tests.lab.rancher.installation import Installation
from tests.lab.rancher.kube.store import Store
from tests.lab.rancher.releases import RKE1_VERSIONS

ADMIN_PASSWORD = "Lab-Rancher-5209"


@dataclass(frozen=True)
class User:
    id: str
    name: str
    password: str
    admin: bool = False


@dataclass
class Trouble:
    """Something that a test wants to go wrong with new machines."""

    message: str
    fatal: bool
    name: str
    times: int


class World:
    def __init__(self, release, url, ca, has_vcenter):
        self.release, self.url, self.has_vcenter = release, url, has_vcenter
        self.admin = User("user-" + random_name(), "admin", ADMIN_PASSWORD, admin=True)
        self.users = {self.admin.id: self.admin}
        self.directory = []  # the principals of an outside provider
        self.defaults = release.default_settings()
        self.settings = {"server-url": url, "server-version": release.version, "cacerts": ca.strip()}
        if release.has_rke1:
            self.settings |= {"k8s-version": RKE1_VERSIONS[-1], "k8s-versions-current": ",".join(RKE1_VERSIONS)}
        self.installation = Installation()
        self.store = Store()
        # /v3 objects by type and id, as the API shows them, plus passwords and keys with a leading underscore.
        self.records = collections.defaultdict(dict)
        self.grants = {}  # an object's uid: the user who may use it, besides the admin
        self.aws = Aws()
        self.guests = {}
        self.history = []  # ("created" or "removed", a VM's name)
        self.troubles = []
        self.disruption_budgets = set()  # the names of nodes that cannot be drained
        self.settings_errors = {}  # by name of a played node, what its settings script says
        self.failing_operations = {}  # by field of the request, what Rancher says of played nodes
        self.workloads = collections.defaultdict(dict)  # by a played cluster's /v3 id and plural, its own objects
        self.dial = None  # opens a socket to an address and port of the nodes, if these run Kubernetes
        self.downstreams = collections.defaultdict(lambda: Downstream(self.dial))  # by the cluster's /v3 id
        self.failures = 0
        self.planned_suffixes = []  # lets a replay give objects their recorded ids
        self.notes = collections.defaultdict(dict)  # an object's uid: what controllers keep outside the API

    def setting(self, name):
        return self.settings.get(name) or self.defaults.get(name, "")

    def generated(self, prefix):
        return prefix + (self.planned_suffixes.pop() if self.planned_suffixes else random_name())

    def may_use(self, user, uid):
        return user.admin or self.grants.get(uid) == user.id

    def add_record(self, kind, record_id, creator_id, fields):
        now = int(time.time())
        stamps = {"uuid": str(uuid.uuid4()), "created": timestamp(now), "createdTS": now * 1000}
        record = {**stamps, "id": record_id, "creatorId": creator_id, **fields}
        self.records[kind][record_id] = record
        self.store.touch()
        return record

    def remove_record(self, kind, record):
        del self.records[kind][record["id"]]
        self.store.touch()

    def live(self, kind, **fields):
        """The records that controllers look after."""
        return [
            record
            for record in self.records[kind].values()
            if record["uuid"] not in self.store.inert and all(record.get(key) == fields[key] for key in fields)
        ]

    @contextlib.contextmanager
    def editing(self, record):
        before = snapshot(record)
        yield record
        if record != before:
            self.store.touch()

    def waited(self, uid, purpose, steps):
        """False for the first `steps` calls: how a controller lets time pass."""
        notes = self.notes[uid]
        if notes.get(purpose, 0) >= steps:
            return True
        notes[purpose] = notes.get(purpose, 0) + 1
        self.store.touch()
        return False

    def trouble_for(self, machine_name):
        for trouble in self.troubles:
            if trouble.name in machine_name and trouble.times != 0:
                if trouble.times:
                    trouble.times -= 1
                return trouble
        return None
