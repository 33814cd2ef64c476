"""The stand-in as a test sees it. None of these controls can be reached over HTTP."""

import contextlib
import json
import tempfile
import threading
import traceback
from dataclasses import replace
from pathlib import Path

import trustme

from tests.lab.kubernetes import programs
from tests.lab.processes import LOOPBACK, LabError
from tests.lab.rancher import auth, router
from tests.lab.rancher.controllers import custom, eks
from tests.lab.rancher.controllers.loop import CONTROLLERS
from tests.lab.rancher.documents import clone, merge_patch, random_name, timestamp
from tests.lab.rancher.faults import Faults
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.messages import Reply, Request
from tests.lab.rancher.releases import RELEASES
from tests.lab.rancher.server import Server, authority
from tests.lab.rancher.v3.api import COLLECTIONS
from tests.lab.rancher.v3.clusters import add_local
from tests.lab.rancher.world import Trouble, User, World

STEP_LIMIT = 1000
WATCHING_PACE = 0.4


class Rancher:
    def __init__(self, version, folder, has_vcenter, pace):
        self.release = RELEASES[version]
        self.pace = pace
        self.faults = Faults()
        self.crashes = []
        self.ca_path, self.wrong_ca_path = str(folder / "ca.pem"), str(folder / "wrong-ca.pem")
        authority().cert_pem.write_to_path(self.ca_path)
        trustme.CA().cert_pem.write_to_path(self.wrong_ca_path)
        self._has_vcenter = has_vcenter
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._server = Server(self._answer)
        self.url = f"https://{LOOPBACK}:{self._server.server_address[1]}"
        self.reset()
        self._clock = threading.Thread(target=self._tick, daemon=True)
        self._clock.start()

    @property
    def env(self):
        return {"RANCHER_URL": self.url, "RANCHER_TOKEN": self.token, "RANCHER_CA_PATH": self.ca_path}

    @property
    def connections(self):
        """How many TLS connections clients have opened."""
        return self._server.accepted

    def reset(self):
        """Back to a new installation, with the same address and token. VMs stay where they are."""
        with self._lock:
            previous = getattr(self, "world", None)
            self.world = World(self.release, self.url, Path(self.ca_path).read_text(), self._has_vcenter)
            add_local(self.world)
            token = auth.mint(self.world, self.world.admin, ttl=0, description="lab")
            if previous:
                del self.world.records["token"][token["id"]]
                name, secret = self.token.split(":")
                self.world.records["token"][name] = token
                token.update(id=name, name=name, _secret=secret)
            self.token = auth.bearer(token)
            self.requests = []
            self.faults.clear()
            self._held = set()
            self._idle_at = None

    def close(self):
        self._closed.set()
        self.faults.clear()
        self._server.close()
        self._clock.join()

    # The request log

    def mark(self):
        return len(self.requests)

    def writes(self, since=0):
        return [request for request in self.requests[since:] if request.is_write]

    # State

    def call(self, method, target, body=None, token=None):
        """Use the API as another client would, past the log, the faults and the pace. Gives (status, body)."""
        headers = {
            "host": self.url.removeprefix("https://"),
            "authorization": f"Bearer {token or self.token}",
            "content-type": "application/merge-patch+json" if method == "PATCH" else "application/json",
        }
        raw = b"" if body is None else json.dumps(body).encode()
        with self._lock:
            reply = router.route(self.world, Request(method, target, headers, raw))
        is_json = reply.headers.get("Content-Type") == "application/json"
        return reply.status, json.loads(reply.raw) if is_json else reply.raw.decode()

    def objects(self, kind):
        """Copies of what is stored, passwords included: "machines", or "v3/nodepools"."""
        with self._lock:
            if kind.startswith("v3/"):
                return clone(list(COLLECTIONS[kind[3:]].stored(self.world).values()))
            return clone(self.world.store.all(kinds.BY_PLURAL[kind]))

    def get(self, kind, name):
        """The one object of that name (or /v3 id), or None."""
        found = [o for o in self.objects(kind) if name in (o.get("id"), o.get("metadata", o).get("name"))]
        if len(found) > 1:
            raise LookupError(f"{len(found)} {kind} are named {name}")
        return found[0] if found else None

    def edit(self, kind, name, patch):
        """Merge a patch into a stored object, status included, past all validation."""
        with self._lock:
            found = self.get(kind, name)
            if kind.startswith("v3/"):
                stored = self.world.records[COLLECTIONS[kind[3:]].type][found["id"]]
                editing = self.world.editing(stored)
            else:
                stored = self.world.store.get(kinds.BY_PLURAL[kind], name, found["metadata"]["namespace"])
                editing = self.world.store.editing(stored)
            with editing:
                stored.clear()
                stored.update(merge_patch(found, patch))

    def seed(self, kind, count, prefix="seed-"):
        """Add other people's objects, which controllers leave alone."""
        with self._lock:
            for number in range(count):
                name = f"{prefix}{number:05}"
                if kind.startswith("v3/"):
                    uid = COLLECTIONS[kind[3:]].seed(self.world, name)
                else:
                    added = self.world.store.add(kinds.BY_PLURAL[kind], {"metadata": {"name": name}})
                    uid = added["metadata"]["uid"]
                self.world.store.inert.add(uid)

    @property
    def settings(self):
        """Values that override the defaults; change it in place."""
        return self.world.settings

    @property
    def installation(self):
        """The node driver and Rancher's own Deployment; change it in place."""
        return self.world.installation

    def skew_clock(self, seconds):
        """Moves the Date of replies, and nothing else."""
        self._server.clock_offset = seconds

    @property
    def guests(self):
        """By VM name, what each living guest received."""
        with self._lock:
            return dict(self.world.guests)

    @property
    def history(self):
        with self._lock:
            return list(self.world.history)

    # Users

    def add_user(self, name="standard", password="Lab-User-8816", role="user"):
        """Add a user with the global role `user` or `user-base`, and give a token of theirs."""
        with self._lock:
            user = User("u-" + random_name(), name, password)
            self.world.users[user.id] = user
            if role == "user-base":
                self.installation.base_users.add(user.id)
            return auth.bearer(auth.mint(self.world, user, ttl=0))

    def expire_token(self, token=None):
        with self._lock:
            self.world.records["token"][(token or self.token).partition(":")[0]]["expiresAt"] = timestamp(0)

    # Machines

    def fail_machines(self, message, name="", times=None):
        """The driver fails with this message for new machines whose name contains `name`."""
        self.world.troubles.append(Trouble(message, True, name, times))

    def stall_machines(self, message="waiting for agent to check in and apply initial plan", name="", times=None):
        """New machines whose name contains `name` get a VM, and then wait with this message."""
        self.world.troubles.append(Trouble(message, False, name, times))

    def heal_machines(self):
        with self._lock:
            self.world.troubles.clear()
            for notes in self.world.notes.values():
                notes.pop("stalled", None)
            self.world.store.touch()

    def reach_nodes(self, dial):
        """From now on nodes get real plans, and the controllers watch them instead of playing their part."""
        self.world.dial, self.pace = dial, WATCHING_PACE
        self.release = self.world.release = replace(self.release, only=(programs.EARLIER, programs.VERSION))
        self.world.defaults = self.release.default_settings()

    # Operations

    def fail_operation(self, field, message):
        """Played nodes fail the plans of this request, such as etcdSnapshotCreate, or of "shutdown". None mends it."""
        with self._lock:
            self.world.failing_operations[field] = message
            self.world.store.touch()

    def workloads(self, name):
        """By plural, the lists that a played cluster's own API gives; change them in place."""
        return self.world.workloads[self.get("clusters", name)["status"]["clusterName"]]

    # Custom nodes

    def lose_node(self, name):
        """The host of a custom node stops answering."""
        with self._lock:
            custom.lose(self.world, name)

    def fail_settings(self, name, error):
        """A played node says this of its settings script, anew at each try. None mends it."""
        with self._lock:
            self.world.settings_errors[name] = error
            self.world.store.touch()

    def block_drains(self, *names):
        """From now on, these nodes and no others have a pod whose disruption budget forbids its eviction."""
        with self._lock:
            self.world.disruption_budgets = set(names)
            self.world.store.touch()

    # EKS

    @property
    def aws(self):
        """What the EKS operator has made, and what is to go wrong; change it in place."""
        return self.world.aws

    def refresh_eks(self):
        """Five minutes pass, and Rancher copies AWS's values into the spec of each EKS cluster."""
        with self._lock:
            self.settle()
            eks.refresh(self.world)
            self.settle()

    # Time

    def hold(self, *names):
        """Stop the named controllers, or all of them."""
        if unknown := set(names) - set(CONTROLLERS):
            raise LookupError(f"{sorted(unknown)}: the controllers are {list(CONTROLLERS)}")
        with self._lock:
            self._held |= set(names or CONTROLLERS)

    def resume(self, *names):
        with self._lock:
            self._held -= set(names or CONTROLLERS)
            self._idle_at = None

    def step(self):
        """Run each controller once. False if there was nothing to do."""
        with self._lock:
            store = self.world.store
            before = store.revision
            if before != self._idle_at or self.world.dial or any(self.world.settings_errors.values()):
                for name, controller in CONTROLLERS.items():
                    if name not in self._held:
                        controller(self.world)
            if store.revision == before:
                self._idle_at = before
            return store.revision != before

    def settle(self):
        """Step until nothing is left to do (True), or a machine fails, which would go on for ever (False)."""
        with self._lock:
            failures = self.world.failures
            for _ in range(STEP_LIMIT):
                if not self.step():
                    return True
                if self.world.failures > failures:
                    return False
        raise LabError(f"The controllers are still busy after {STEP_LIMIT} steps.")

    def step_until(self, reached):
        with self._lock:
            for _ in range(STEP_LIMIT):
                if value := reached():
                    return value
                if not self.step():
                    break
        raise LabError("The controllers never reached the state that was awaited.")

    def _tick(self):
        while not self._closed.wait(0.05 if isinstance(self.pace, str) else self.pace):
            with self._lock, self._noting_crashes():
                if not isinstance(self.pace, str) and not self.crashes:
                    self.step()

    def _answer(self, request):
        def land():
            with self._lock, self._noting_crashes():
                if self.pace == "request":
                    self.step()
                elif self.pace == "settled":
                    self.settle()
                request.landed = True
                return router.route(self.world, request)
            return Reply(500, self.crashes[-1])

        self.requests.append(request)
        with self._noting_crashes():
            reply = self.faults.apply(request, land)
            request.status = reply and reply.status
            return reply
        return None

    @contextlib.contextmanager
    def _noting_crashes(self):
        """A bug in the stand-in or in a test's callback must not pass for one of Rancher's errors."""
        try:
            yield
        except Exception:
            self.crashes.append(traceback.format_exc())
            traceback.print_exc()


@contextlib.contextmanager
def start(version="2.15", has_vcenter=False, pace=0.02):
    """With `has_vcenter`, machines get VMs in the vCenter that their credential names, if that is on loopback."""
    with tempfile.TemporaryDirectory(prefix="rancher-") as folder:
        rancher = Rancher(version, Path(folder), has_vcenter, pace)
        try:
            yield rancher
        finally:
            rancher.close()
        if rancher.crashes:
            raise LabError(f"The stand-in crashed:\n{rancher.crashes[0]}")
