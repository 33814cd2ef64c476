"""Rancher's API without the product's client, so that the suite sees for itself what was stored."""

import os
import time
from dataclasses import dataclass, field

import requests

NAMESPACE = "namespaces/fleet-default"
CLUSTERS = f"/apis/provisioning.cattle.io/v1/{NAMESPACE}/clusters"
CONFIGS = f"/apis/rke-machine-config.cattle.io/v1/{NAMESPACE}/vmwarevsphereconfigs"
TEMPLATES = f"/apis/rke-machine.cattle.io/v1/{NAMESPACE}/vmwarevspheremachinetemplates"
PLANES = f"/apis/rke.cattle.io/v1/{NAMESPACE}/rkecontrolplanes"
SECRETS = f"/api/v1/{NAMESPACE}/secrets"
RKE = "rancherKubernetesEngineConfig"
PATIENCE = int(os.environ.get("DROVER_CONTRACT_TIMEOUT", "300"))


@dataclass
class Api:
    url: str
    token: str = field(repr=False)
    ca_path: str
    pause: float
    who: str = "admin"
    log: list = field(default_factory=list, repr=False)

    def __post_init__(self):
        self.session = requests.Session()
        self.session.trust_env = not self.url.startswith("https://127.")

    def _authorize(self, request):
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def call(self, method, path, body=None):
        """Gives (status, body)."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        reply = self.session.request(
            method,
            self.url + path,
            json=body,
            headers={"Accept": "application/json", "Content-Type": kind},
            auth=self._authorize,
            verify=self.ca_path or True,
            allow_redirects=False,
            timeout=120,
        )
        answer = reply.json() if reply.content and "json" in reply.headers.get("Content-Type", "") else reply.text
        request = {"method": method, "path": path, "body": body}
        self.log.append({"who": self.who, "request": request, "status": reply.status_code, "response": answer or None})
        return reply.status_code, answer

    def ok(self, method, path, body=None):
        status, answer = self.call(method, path, body)
        assert status < 300, (method, path, status, answer)
        return answer

    def get(self, path):
        return self.ok("GET", path)

    def status(self, path):
        return self.call("GET", path)[0]

    def listed(self, path):
        """Every object, unpaged as far as Rancher allows; none if the server lacks the kind."""
        status, answer = self.call("GET", path + ("?limit=-1" if path.startswith("/v3") and "?" not in path else ""))
        assert status in (200, 404), (path, status, answer)
        return [] if status == 404 else answer.get("data") or answer.get("items") or []

    def until(self, look):
        """The first true value of `look()`. Only the last look stays in the log."""
        deadline, start = time.monotonic() + PATIENCE, len(self.log)
        while not (value := look()):
            assert time.monotonic() < deadline, f"Rancher never got there; last seen: {self.log[-1]}"
            del self.log[start:]
            time.sleep(self.pause)
        return value

    def once(self, path, reached=lambda found: True):
        """The object, once it can be read and `reached` holds for it."""

        def look():
            status, found = self.call("GET", path)
            return status == 200 and reached(found) and found

        return self.until(look)


def name_of(found):
    return found.get("metadata", found).get("name") or ""


def condition(found, kind):
    conditions = found.get("status", {}).get("conditions", [])
    return next((item for item in conditions if item["type"] == kind), {})
