"""Replays exchanges recorded from a real Rancher against the stand-in, and says where the answers differ."""

import fnmatch
import json
import re

import requests

PLACEHOLDER = re.compile(r"(<[a-z0-9-]+>)")
ABSENT = "(absent)"


def load(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


class Replayer:
    """`aliases` maps recorded JSON text to ours. A `<placeholder>` in a reply takes the first value that it meets.

    `ignored` and `added` are patterns for dotted paths below an object: what is not compared at all, and what the
    stand-in may have although the recording does not. The paths of a list's items start afresh.
    """

    def __init__(self, rancher, aliases, ignored=(), added=()):
        self.rancher, self.aliases, self.ignored, self.added = rancher, dict(aliases), ignored, added

    def translate(self, value):
        text = json.dumps(value)
        for recorded, live in self.aliases.items():
            text = text.replace(recorded, live)
        return json.loads(text)

    def replay(self, exchange, authorization=None):
        """Gives {path: (recorded, answered)}. `authorization` is the header, by default the admin's; "" for none."""
        exchange = self.translate(exchange)
        request, recorded = exchange["request"], exchange["response"]
        if exchange["status"] == 201 and "id" in recorded:
            self.rancher.world.planned_suffixes[:] = [recorded["id"].rpartition("-")[2]]
        body = request["body"]
        headers = {"Content-Type": "application/json"}
        if request["method"] == "PATCH":
            headers["Content-Type"] = "application/merge-patch+json"
        headers["Authorization"] = f"Bearer {self.rancher.token}" if authorization is None else authorization
        with requests.Session() as session:
            session.trust_env = False
            reply = session.request(
                request["method"],
                self.rancher.url + request["path"],
                data=body if body is None or isinstance(body, str) else json.dumps(body),
                headers=headers,
                verify=self.rancher.ca_path,
                timeout=60,
            )
        self.rancher.world.planned_suffixes.clear()
        if reply.status_code != exchange["status"]:
            return {"status": (exchange["status"], reply.status_code)}
        answered = reply.json() if "json" in reply.headers.get("Content-Type", "") else reply.text or None
        return {path: pair for path, *pair in self._compare(recorded, answered, "")}

    def _compare(self, recorded, answered, path):
        if _fits(path, self.ignored) or (recorded is ABSENT and _fits(path, self.added)):
            return
        if path.endswith("conditions") and isinstance(recorded, list) and isinstance(answered, list):
            recorded, answered = ({found["type"]: found for found in side} for side in (recorded, answered))
        if isinstance(recorded, dict) and isinstance(answered, dict):
            for key in recorded | answered:
                below = f"{path}.{key}".lstrip(".")
                yield from self._compare(recorded.get(key, ABSENT), answered.get(key, ABSENT), below)
        elif isinstance(recorded, list) and isinstance(answered, list) and len(recorded) == len(answered):
            if path in ("data", "items"):
                # Ids that controllers choose are random, and so is their order.
                recorded, answered = (sorted(side, key=_hostname) for side in (recorded, answered))
            for pair in zip(recorded, answered):
                yield from self._compare(*pair, "" if path in ("data", "items") else path)
        elif not self._same(recorded, answered):
            yield path, recorded, answered

    def _same(self, recorded, answered):
        if not (isinstance(recorded, str) and isinstance(answered, str)) or recorded == answered:
            return type(recorded) is type(answered) and recorded == answered
        parts = PLACEHOLDER.split(self.translate(recorded))
        pattern = "".join("(.+?)" if index % 2 else re.escape(part) for index, part in enumerate(parts))
        found = re.fullmatch(pattern, answered, re.DOTALL)
        if found:
            self.aliases.update(zip(parts[1::2], (json.dumps(value)[1:-1] for value in found.groups())))
        return bool(found)


def _fits(path, patterns):
    return any(fnmatch.fnmatchcase(path, pattern) for pattern in patterns)


def _hostname(item):
    return item.get("requestedHostname", "")
