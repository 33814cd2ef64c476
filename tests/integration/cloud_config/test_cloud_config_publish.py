"""The module and the fetch-back against real nginx, in this process."""

import os
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest
import trustme

from plugins.module_utils._cloud_config.server import publish as hosting
from plugins.module_utils._cloud_config.server import service
from plugins.module_utils._cloud_config.server.fetch_back import publish_and_fetch
from plugins.module_utils._cloud_config.server.site import ARGUMENT_SPEC
from tests.support import needs
from tests.support.ansible import module
from tests.support.hosting import CONTENT, NODE, PASSWORD, STRANGER, free_port, request, server_in


@pytest.fixture
def server(tmp_path):
    with server_in(tmp_path / 'a "b" $c; %d') as running:
        yield running


@pytest.fixture
def certificate(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    return {"tls_cert": str(tmp_path / "cert.pem"), "tls_key": str(tmp_path / "key.pem")}


def round_trip(server, check=False, **params):
    given = server.params(**params)

    def publish(address):
        found = {"controller_address": address} if address else {}
        return module("cloud_config_publish", check=check, diff=True, **given | found)

    defaults = {name: option.get("default") for name, option in ARGUMENT_SPEC.items()}
    return publish_and_fetch(defaults | given, publish, check)


def test_serves_nodes_only_and_nothing_but_the_document(server):
    url = server.publish()
    assert request(url) == (200, CONTENT)
    assert request(url, method="HEAD") == (200, "")
    assert request(url, STRANGER)[0] == 403
    assert request(url, STRANGER, headers={"X-Forwarded-For": NODE})[0] == 403
    assert {request(url, method=method)[0] for method in ("POST", "PUT", "DELETE", "OPTIONS")} == {405}
    others = ("", "/", "/prod", "/../nginx.conf", "/../documents/", "/../drover-site.json")
    assert {request(server.base_url + path)[0] for path in others} | {request(url + "/")[0]} == {404}
    logs = "".join(path.read_text() for path in (server.folder / "logs").iterdir())
    assert f"{STRANGER} GET prod 403" in logs
    assert url.rpartition("/")[2] not in logs
    private = [server.folder, *server.files()]
    assert [path for path in private if path.stat().st_mode & 0o007 and path.name != "nginx.pid"] == []


def test_url_survives_new_content_and_differs_between_servers(server, tmp_path):
    url, pid = server.publish(), server.pid
    assert not server.attempt()["changed"]
    result = server.attempt(content=CONTENT + "x: 1\n", diff=True)
    assert (result["changed"], result["urls"], server.pid) == (True, {"prod": url}, pid)
    assert result["diff"]["before"] != result["diff"]["after"]
    assert PASSWORD not in str(result)
    assert request(url) == (200, CONTENT + "x: 1\n")
    with server_in(tmp_path / "other") as other:
        assert urlsplit(other.publish()).path != urlsplit(url).path


def test_each_document_has_its_own_networks_and_the_last_takes_everything(server):
    prod = server.publish()
    test = server.publish("test", "#cloud-config\n", allow=["127.0.9.0/24"])
    assert request(test, STRANGER)[0] == 200
    assert [request(prod)[0], request(prod, STRANGER)[0], request(test)[0]] == [200, 403, 403]
    assert server.attempt("test", None, state="absent", base_url=None, allow=[])["changed"]
    assert not server.attempt("test", state="absent")["changed"]
    assert request(test, STRANGER)[0] == 404
    assert request(prod) == (200, CONTENT)
    assert len(os.listdir(server.folder / "documents")) == 1
    assert server.attempt(state="absent")["changed"]
    assert not server.folder.exists()
    with pytest.raises(ConnectionRefusedError):
        request(prod)
    assert not server.attempt(state="absent")["changed"]


def test_check_mode_predicts_and_writes_nothing(server, monkeypatch):
    with monkeypatch.context() as blank:
        blank.setattr(hosting.Machine, "find", lambda machine, program: None)
        preview = server.attempt(check=True)
    assert (preview["changed"], preview["urls"]) == (True, {"prod": f"{server.base_url}/not-published-yet"})
    assert not server.folder.exists()
    server.publish()
    before = server.files()
    assert not server.attempt(check=True)["changed"]
    assert server.attempt(check=True, state="absent")["changed"]
    assert server.attempt(check=True, allow=["10.0.0.0/8"])["changed"]
    predicted = server.publish("test", check=True)
    assert server.files() == before
    assert server.publish("test") == predicted


def test_user_text_stays_text(server):
    base_url = f'http://127.0.0.1:{server.port}//a b/";}} $uri\\/%25/\u00e9/'
    url = server.publish('../x"; } $host \\', base_url=f" {base_url}\r\n")
    assert url.startswith(f"http://127.0.0.1:{server.port}/a%20b/%22%3B%7D%20%24uri%5C/%25/%C3%A9/")
    assert request(url) == (200, CONTENT)


@pytest.mark.parametrize("damage", ["stopped", "config", "document", "mode", "stale pid"])
def test_repairs_drift_and_keeps_the_url(server, damage):
    url = server.publish()
    (document,) = (server.folder / "documents").iterdir()
    if damage in ("stopped", "stale pid"):
        server.stop()
    {
        "stopped": lambda: None,
        "config": lambda: (server.folder / "nginx.conf").write_text("nonsense"),
        "document": document.unlink,
        "mode": lambda: document.chmod(0o644),
        "stale pid": lambda: (server.folder / "run/nginx.pid").write_text(str(os.getpid())),
    }[damage]()
    assert [server.attempt()["changed"], server.attempt()["changed"]] == [True, False]
    assert request(url) == (200, CONTENT)


def test_resumes_a_run_that_died_after_the_reload(server, monkeypatch):
    server.publish()
    elsewhere = f"http://127.0.0.1:{free_port()}"
    with monkeypatch.context() as dying:
        dying.setattr(hosting.SiteStore, "save", lambda store, site: 1 / 0)
        assert server.attempt("test", base_url=elsewhere)["failed"]
    assert request(server.publish("test", base_url=elsewhere)) == (200, CONTENT)


def test_a_new_base_url_moves_the_document(server):
    old = server.publish()
    new = server.publish(base_url=f"http://127.0.0.1:{free_port()}/other")
    assert request(new) == (200, CONTENT)
    assert new.rpartition("/")[2] == old.rpartition("/")[2]
    assert server.port not in {port for address, port in hosting.SiteStore(server.folder).load().sockets()}


def test_a_config_that_nginx_rejects_never_replaces_a_good_one(server, certificate):
    url, before = server.publish(), server.files()
    trustme.CA().private_key_pem.write_to_path(certificate["tls_key"])
    with open(certificate["tls_cert"], "w") as file:
        file.write("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    result = server.attempt(content="new", base_url=f"https://127.0.0.1:{free_port()}", **certificate)
    assert "nginx rejects the new configuration" in result["msg"]
    assert server.files() == before
    assert request(url) == (200, CONTENT)


def test_a_reload_that_fails_silently_is_noticed_and_undone(server, monkeypatch):
    url, before = server.publish(), server.files()
    monkeypatch.setattr(service, "refuse_unbindable", lambda address, port: None)
    with socket.socket() as taken, monkeypatch.context() as impatient:
        impatient.setattr(service, "_WAIT_SECONDS", 0)
        taken.bind(("127.0.0.1", 0))
        result = server.attempt("test", base_url=f"http://127.0.0.1:{taken.getsockname()[1]}")
    assert "did not load the new configuration" in result["msg"]
    assert server.files() == before
    assert request(url) == (200, CONTENT)


@pytest.mark.parametrize("check", [False, True])
def test_a_taken_port_is_refused_and_leaves_nothing(server, check):
    with socket.create_server(("127.0.0.1", server.port)):
        assert "Another program has it" in server.attempt(check=check)["msg"]
    assert not server.folder.exists()


def test_a_foreign_folder_is_never_taken_over(server):
    server.folder.mkdir()
    (server.folder / "nginx.conf").write_text("theirs")
    assert "not ours" in server.attempt()["msg"]
    assert not server.attempt(state="absent")["changed"]
    assert list(server.files().values()) == [b"theirs"]


@pytest.mark.parametrize(("record", "cause"), [("{", "is damaged"), ('{"format": 2}', "newer drover.rancher")])
def test_an_unreadable_record_never_gets_a_new_secret(server, record, cause):
    server.publish()
    (server.folder / "drover-site.json").write_text(record)
    assert cause in server.attempt()["msg"]
    assert (server.folder / "drover-site.json").read_text() == record


def test_tls_is_verified_and_files_may_come_from_windows(server, certificate, tmp_path):
    secure = certificate | {"base_url": server.base_url.replace("http", "https")}
    assert "certificate is not trusted" in round_trip(server, **secure)["msg"]
    context = ssl.create_default_context(cafile=tmp_path / "ca.pem")
    result = round_trip(server, ca_path=str(tmp_path / "ca.pem"), **secure)
    assert request(result["urls"]["prod"], context=context) == (200, CONTENT)
    for name, encoding in (("ca.pem", "utf-16"), ("cert.pem", "utf-8-sig"), ("key.pem", "utf-16")):
        path = tmp_path / name
        path.write_bytes(path.read_text().replace("\n", " \r\n").strip().encode(encoding))
    again = round_trip(server, ca_path=str(tmp_path / "ca.pem"), **secure)
    assert (again["changed"], again["urls"]) == (False, result["urls"])
    assert not round_trip(server, validate_certs=False, **secure).get("failed")
    assert "already serves the document 'prod' with TLS" in server.attempt("test")["msg"]


def test_the_controller_is_let_in_and_replaces_its_predecessor(server):
    url = server.publish(controller_address=STRANGER)
    assert request(url, STRANGER)[0] == 200
    assert round_trip(server, check=True)["diff"]["after"]["prod"]["controller_address"] == "127.0.0.1"
    assert request(url, "127.0.0.1")[0] == 403
    assert [round_trip(server)["changed"], round_trip(server)["changed"]] == [True, False]
    assert request(url, "127.0.0.1")[0] == 200
    assert request(url, STRANGER)[0] == 403


def test_named_controller_networks_are_the_only_way_in(server):
    result = round_trip(server, controller_networks=["127.0.0.0/24"])
    assert result["controller_addresses"] == {"prod": ""}
    assert request(result["urls"]["prod"], "127.0.0.77")[0] == 200
    refused = round_trip(server, controller_networks=["192.0.2.0/24"])
    assert "sees as 127.0.0.1. Add its network to controller_networks" in refused["msg"]


@pytest.mark.parametrize(
    ("status", "cause"), [(200, "differs from the document (5 bytes"), (302, "HTTP 302"), (None, "was refused")]
)
def test_the_fetch_back_names_what_went_wrong(server, status, cause):
    class Impostor(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"other")

    with HTTPServer(("127.0.0.1", 0), Impostor) as impostor:
        threading.Thread(target=impostor.serve_forever, args=(0.01,)).start()
        port = impostor.server_port if status else free_port()
        try:
            result = round_trip(server, base_url=f"http://127.0.0.1:{port}/drover", port=server.port)
        finally:
            impostor.shutdown()
    assert result["failed"]
    assert cause in result["msg"]
    assert "/drover/..." in result["msg"]


def test_behind_the_sites_own_nginx(server, tmp_path):
    front, port = tmp_path / "front", free_port()
    front.mkdir()
    temporary = "".join(f"{kind}_temp_path t;" for kind in ("client_body", "proxy", "fastcgi", "scgi", "uwsgi"))
    (front / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid pid; error_log stderr; events {{}}
        http {{ {temporary} access_log off; server {{ listen 127.0.0.1:{port}; location /public/ {{
            proxy_bind 127.0.0.2; proxy_pass http://127.0.0.1:{server.port}/;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for; }} }} }}""")
    behind = {"base_url": f"http://127.0.0.1:{port}/public", "port": server.port, "path_prefix": "/"}
    with subprocess.Popen([needs.program("nginx", "install it"), "-p", front, "-c", "nginx.conf"]) as theirs:
        try:
            assert service.wait_until((front / "pid").exists)
            assert "reverse proxy at 127.0.0.2" in round_trip(server, **behind)["msg"]
            url = round_trip(server, trusted_proxies=["127.0.0.2"], **behind)["urls"]["prod"]
            assert request(url) == (200, CONTENT)
            assert request(url, STRANGER, headers={"X-Forwarded-For": NODE})[0] == 403
            server.publish(state="absent")
            assert request(url)[0] == 502
        finally:
            theirs.terminate()
