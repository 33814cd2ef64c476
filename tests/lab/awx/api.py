"""Stores what the awx.awx modules send. It judges nothing: the modules' argument specs do."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.lab.processes import LOOPBACK


class Awx:
    def __init__(self):
        self.objects = []
        self.add("organizations", {"name": "Default"})
        self.add("credential_types", {"name": "VMware vCenter", "managed": True})

    def add(self, kind, fields):
        number = len(self.objects) + 1
        url = f"/api/v2/{kind}/{number}/"
        own = {"id": number, "kind_": kind, "type": kind[:-1], "url": url, "scm_revision": "", "summary_fields": {}}
        self.objects.append(fields | own | {"related": {"survey_spec": f"{url}survey_spec/"}})
        return self.objects[-1]

    def get(self, number):
        return self.objects[int(number) - 1]

    def find(self, kind, **filters):
        stored = (item for item in self.objects if item["kind_"] == kind.removeprefix("unified_"))
        return [item for item in stored if all(str(item.get(key)) == str(filters[key]) for key in filters)]

    def named(self, kind, name):
        (found,) = self.find(kind, name=name)
        return found

    def answer(self, method, target, body):
        url = urlsplit(target)
        kind, number, part = [*url.path.strip("/").split("/")[2:], "", ""][:3]
        if not number:
            if method == "POST":
                return 201, self.add(kind, body)
            return 200, _page(self.find(kind, **dict(parse_qsl(url.query))))
        item = self.get(number)
        if part == "create_approval_template":
            item["unified_job_template"] = self.add("workflow_approval_templates", body)["id"]
            return 201, self.objects[-1]
        if part == "survey_spec":
            item.update({part: body} if method == "POST" else {})
            return 200, item.get(part, {})
        if part and method == "POST":
            item.setdefault(part, []).append(body["id"])
            return 204, None
        if part:
            return 200, _page([self.get(linked) for linked in item.get(part, [])])
        item.update(body or {})
        return 200, item


def _page(results):
    return {"count": len(results), "next": None, "results": results}


@contextlib.contextmanager
def start():
    """Gives the store, and the environment in which the modules reach it."""
    awx = Awx()

    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
            status, document = awx.answer(self.command, self.path, json.loads(sent) if sent else None)
            self.send_response(status)
            self.send_header("X-API-Product-Name", "AWX")
            self.end_headers()
            self.wfile.write(b"" if document is None else json.dumps(document).encode())

        do_GET = do_POST = do_PATCH = serve

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield awx, {"CONTROLLER_HOST": f"http://{LOOPBACK}:{server.server_port}", "CONTROLLER_OAUTH_TOKEN": "lab"}
        finally:
            server.shutdown()
