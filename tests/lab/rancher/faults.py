"""The fault injector: what a network, a proxy or another client can do to a request."""

import re
import threading

from tests.lab.rancher.messages import Reply


class Fault:
    """Strikes `times` matching requests (None: all of them), starting with the `nth` from now."""

    def __init__(self, effect, nth=1, times=1, method=None, path="", where=None):
        self.effect = effect
        self.struck = []
        self._nth, self._times, self._method, self._path, self._where = nth, times, method, path, where
        self._seen = 0

    def strikes(self, request):
        if self._method not in (None, request.method) or not re.search(self._path, request.target):
            return False
        if self._where and not self._where(request):
            return False
        self._seen += 1
        if self._seen < self._nth or len(self.struck) == self._times:
            return False
        self.struck.append(request)
        return True


class Faults:
    """Every method takes Fault's keywords to choose its requests, and returns the Fault."""

    def __init__(self):
        self._faults = []
        self._lock = threading.Lock()
        self._cleared = threading.Event()

    def drop(self, **match):
        """Hang up before the request lands."""
        return self._add(lambda request, land: None, match)

    def lose_reply(self, **match):
        """Let the request land, then hang up."""

        def effect(request, land):
            land()

        return self._add(effect, match)

    def answer(self, status, body=None, headers=None, landed=False, **match):
        """Answer in Rancher's place; with `landed`, after Rancher has done the work."""

        def effect(request, land):
            if landed:
                land()
            return Reply(status, body, headers)

        return self._add(effect, match)

    def stall(self, seconds=None, **match):
        """Say nothing for a while and then go on; without `seconds`, hang up only when the faults are cleared."""
        cleared = self._cleared
        return self._add(lambda request, land: None if cleared.wait(seconds) else land(), match)

    def before(self, callback, **match):
        """Call `callback(request)` first. It may use the stand-in, or send it requests."""

        def effect(request, land):
            callback(request)
            return land()

        return self._add(effect, match)

    def clear(self):
        with self._lock:
            self._faults = []
            self._cleared.set()
            self._cleared = threading.Event()

    def apply(self, request, land):
        with self._lock:
            striking = [fault for fault in self._faults if fault.strikes(request)]

        def through(faults):
            return faults[0].effect(request, lambda: through(faults[1:])) if faults else land()

        return through(striking)

    def _add(self, effect, match):
        fault = Fault(effect, **match)
        with self._lock:
            self._faults.append(fault)
        return fault
