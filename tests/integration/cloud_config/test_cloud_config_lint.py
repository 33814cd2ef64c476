import base64
import contextlib
import gzip
import json
import os
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from tests.support.ansible import module, tasks

GOOD = "#cloud-config\nhostname: node1\n"
SECRET = "Zq7xSecretValue"
BAD = f"#cloud-config\nhostname: my_node\nusers:\n- name: ops\n  passwd: {SECRET}\n"
PAGES = {
    "/good": (200, {}, GOOD.encode()),
    "/bom": (200, {}, GOOD.encode("utf-8-sig")),
    "/page": (200, {}, b"<html><body>Sign in</body></html>"),
    "/moved": (302, {"Location": "/good"}, b"moved"),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/large": (200, {}, b"#" * 2**21),
    "/bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"#" * 2**23)),
    "/cut": (200, {"Content-Length": "999"}, GOOD.encode()),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        with contextlib.suppress(OSError):
            while self.path == "/trickle" and not self.server.done.wait(0.1):
                self.wfile.write(b"H")
            status, headers, body = PAGES.get(self.path, (404, {}, b"no"))
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def serving(ca=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if ca:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            ca.issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.seen, server.done = [], threading.Event()
        server.url = f"{'https' if ca else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.done.set()
            server.shutdown()


@pytest.fixture
def web():
    with serving() as server:
        yield server


def lint(**params):
    return module("cloud_config_lint", **params)


def ids(result):
    return [finding["id"] for finding in result["findings"]]


def test_an_error_fails_the_task_and_all_findings_come_back_worst_first():
    result = lint(content=BAD)
    assert result["failed"]
    assert result["msg"].startswith("line 5: users[0].passwd must be a password hash")
    assert ids(result) == ["cloud-config/password-not-hashed", "cloud-config/password-locked", "cloud-config/hostname"]
    assert SECRET not in json.dumps(result)


def test_a_warning_does_not_fail_and_rancher_can_make_it_an_error():
    text = GOOD + "runcmd: [reboot]\n"
    result = lint(content=text, check=True)
    assert (result.get("failed"), result["changed"], ids(result)) == (None, False, ["rancher/runcmd-stops"])
    assert lint(content=text, merged_by_rancher=True)["failed"]


def test_flavor_takes_any_letter_case_and_nothing_else():
    text = "#cloud-config\nrancher: {debug: true}\n"
    assert ids(lint(content=text, flavor=" RancherOS ")) == []
    assert ids(lint(content=text)) == ["cloud-config/wrong-flavor"]
    assert lint(content=text, flavor="coreos")["msg"] == "flavor must be one of cloud-init, rancheros."


@pytest.mark.parametrize("params", [{}, {"content": GOOD, "path": "/a"}])
def test_needs_exactly_one_source(params):
    result = lint(**params)
    assert (result["msg"], result["findings"]) == ("Give exactly one of content, path and url.", [])


def test_a_file_is_read_byte_for_byte(tmp_path):
    path = tmp_path / "user-data"
    path.write_text(GOOD)
    assert ids(lint(path=str(path))) == []
    path.write_text(GOOD, encoding="utf-16")
    assert "UTF-16" in lint(path=str(path))["msg"]


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "No such file"), (".", "not a regular"), ("pipe", "not a regular")]
)
def test_an_unreadable_path_is_a_finding(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    result = lint(path=str(tmp_path / name))
    assert ids(result) == ["cloud-config/unreadable"]
    assert cause in result["msg"]


@pytest.mark.parametrize("path", ["/good", "/moved"])
def test_a_url_is_fetched(web, path):
    assert ids(lint(url=web.url + path)) == []


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/bom", "byte order mark"),
        ("/page", "HTML"),
        (f"/{SECRET}?token={SECRET}", "HTTP 404 Not Found"),
        ("/loop", "redirects more than 5 times"),
        ("/large", "limit of 1048576 bytes"),
        ("/bomb", "limit of 1048576 bytes"),
        ("/cut", "cut off"),
    ],
)
def test_a_bad_answer_names_its_cause_and_no_secret(web, path, cause):
    result = lint(url=web.url.replace("//", f"//ops:{SECRET}@") + path)
    assert cause in result["findings"][0]["message"]
    assert SECRET not in json.dumps(result)
    assert web.seen[0][1] == "Basic " + base64.b64encode(f"ops:{SECRET}".encode()).decode()


def test_the_time_limit_covers_a_server_that_trickles(web):
    assert "timed out" in lint(url=web.url + "/trickle", timeout=1)["msg"]


def test_a_closed_port_and_a_bad_url_are_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Connection refused" in lint(url=f"http://127.0.0.1:{closed.getsockname()[1]}/a")["msg"]
    assert "not an http or https URL" in lint(url="files/user-data.yml")["msg"]
    assert "malformed host or port" in lint(url="http://127.0.0.1:port/")["msg"]


def test_the_environments_proxy_and_netrc_count_only_when_asked(web, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login a password b\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with serving() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        lint(url=web.url + "/good")
        assert (web.seen, proxy.seen) == ([("/good", None)], [])
        lint(url=web.url + "/good", use_proxy=True)
        assert proxy.seen == [(web.url + "/good", "Basic YTpi")]


def test_tls_is_verified_unless_turned_off(tmp_path):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving(ca) as server:
        url = server.url + "/good"
        assert "not trusted" in lint(url=url)["msg"]
        assert "does not exist" in lint(url=url, ca_path=str(tmp_path / "absent"))["msg"]
        assert ids(lint(url=url, ca_path=str(tmp_path / "ca.pem"))) == []
        assert ids(lint(url=url, validate_certs=False)) == []


def test_in_a_playbook_findings_are_readable_and_secrets_are_not(tmp_path, web):
    name = "drover.rancher.cloud_config_lint"
    run = tasks(
        tmp_path,
        [
            {name: {"url": web.url + "/good", "flavor": "RancherOS"}},
            {name: {"content": BAD}, "register": "bad", "ignore_errors": True},
            {"ansible.builtin.assert": {"that": ["bad is failed", "bad.findings[0].where == 'line 5'"]}},
        ],
        "-vvv",
        "--check",
    )
    assert run.changed == 0
    assert "The hostname my_node is not" in run.output
    assert SECRET not in run.output
