"""What lies between the controller and Rancher: proxies, ingresses, certificates and slow lines."""

import contextlib
import socket
import socketserver
import threading
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime

import pytest

from plugins.module_utils._rancher import client
from plugins.module_utils._rancher.errors import NotFound, RancherError, Unavailable
from tests.support.journeys import without_waiting
from tests.support.site import cluster_file, passed

SETTING = "/v3/settings/server-version"
PAGE = "<html><head><title>Access Denied</title></head><body><h1>Blocked by policy 12</h1></body></html>"
NOT_RANCHER = {
    "login page": (200, PAGE),
    "empty": (200, ""),
    "403 page": (403, PAGE),
    "404 page": (404, PAGE),
    "empty 404": (404, ""),
    "ingress-nginx": (404, "default backend - 404"),
    "traefik": (404, "404 page not found\n"),
    "gateway 403": (403, {"message": "Forbidden"}),
    "gateway 404": (404, {"message": "no Route matched with those values"}),
}


@pytest.fixture
def clock(site, monkeypatch):
    site.rancher.pace = "settled"
    return without_waiting(monkeypatch)


@pytest.fixture
def api(rancher, clock):
    return client.Client(rancher.url, rancher.token, rancher.ca_path)


@contextlib.contextmanager
def listening(talk):
    """A server on loopback that calls `talk(connection, closed)`. Gives its port, and what it was sent."""
    heard, closed = [], threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                heard.append(self.request.recv(65536))
                talk(self.request, closed)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1], heard
        finally:
            closed.set()
            server.shutdown()


def failure(result):
    assert result.get("failed"), result
    assert not result["msg"].startswith("Unexpected"), result
    return result["msg"]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_429_is_tried_again_after_the_time_that_rancher_asks_for(rancher, api, clock, method):
    rancher.faults.answer(429, "Too many requests", {"Retry-After": "7"}, times=2)
    api.call(method, "/v3/tokens", {} if method == "POST" else None)
    assert clock.pauses == [7, 7]
    assert [request.landed for request in rancher.requests] == [False, False, True]


def test_retry_after_may_be_a_date_or_nonsense_and_has_a_limit(rancher, api, clock):
    tomorrow = format_datetime(datetime.now(timezone.utc) + timedelta(days=1), usegmt=True)
    for nth, asked in enumerate((tomorrow, "86400", "\u00b2"), 1):
        rancher.faults.answer(429, "", {"Retry-After": asked}, nth=nth)
    assert api.get(SETTING)["value"]
    assert clock.pauses == [30, 30, client._PAUSES[2]]


@pytest.mark.parametrize("status", [429, 500, 502, 503, 504])
def test_a_read_outlasts_a_short_outage_and_names_a_long_one(rancher, api, status):
    rancher.faults.answer(status, "<h1>upstream is away</h1>", times=3)
    assert api.get(SETTING)["value"]
    rancher.faults.answer(status, "<h1>upstream is away</h1>", times=None)
    with pytest.raises(Unavailable, match=f"HTTP {status}.*upstream is away"):
        api.get(SETTING)


@pytest.mark.parametrize("status", [502, 503, 504])
def test_a_write_that_may_have_landed_is_not_sent_again_blindly(rancher, api, status):
    rancher.faults.answer(status, PAGE, landed=True)
    with pytest.raises(Unavailable):
        api.call("POST", "/v3/tokens", {})
    assert len(rancher.writes()) == 1


@pytest.mark.parametrize("answer", NOT_RANCHER.values(), ids=NOT_RANCHER)
def test_a_page_from_a_proxy_is_never_taken_for_an_absent_object(site, clock, answer):
    rancher, file = site.rancher, cluster_file()
    site.create(file)
    mark = rancher.mark()
    rancher.faults.answer(*answer, times=None)
    for params in ({}, {"state": "absent", "confirm": "prod"}):
        assert "not Rancher's API" in failure(site.attempt(file, **params))
    assert rancher.writes(since=mark) == []

    # The same page at any one read: the run may stop or get past it, but never acts on it.
    rancher.faults.clear()
    mark = rancher.mark()
    site.assert_unchanged(file)
    for nth in range(1, rancher.mark() - mark + 1):
        page = rancher.faults.answer(*answer, nth=nth)
        result = site.attempt(file)
        assert page.struck
        if result.get("failed"):
            assert "not Rancher's API" in result["msg"]
        else:
            assert answer in (NOT_RANCHER["traefik"], NOT_RANCHER["empty 404"]), page.struck
            assert not result["changed"]
    assert rancher.writes(since=mark) == []


def test_an_api_that_rancher_lacks_is_absent(api):
    with pytest.raises(NotFound):
        api.get("/v9/anything")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_redirect_is_not_followed(site, clock, status, method):
    with listening(lambda connection, closed: None) as (port, heard):
        elsewhere = f"http://localhost:{port}/login"
        site.rancher.faults.answer(status, "", {"Location": f"{elsewhere}?state=nonce"}, method=method)
        message = failure(site.attempt(cluster_file()))
    assert f"redirected to {elsewhere}. " in message
    assert heard == []


def test_a_link_to_the_next_page_on_another_host_is_asked_of_rancher(site, clock):
    with listening(lambda connection, closed: None) as (port, heard):
        page = {"data": [], "pagination": {"next": f"http://localhost:{port}/v3/cloudcredentials?limit=999"}}
        site.rancher.faults.answer(200, page, path="/v3/cloudcredentials")
        site.create(cluster_file())
    assert heard == []
    assert "/v3/cloudcredentials?limit=999" in [request.target for request in site.rancher.requests]


def test_pages_that_never_end_are_given_up(site, clock, monkeypatch):
    monkeypatch.setattr("plugins.module_utils._rancher.stores._MAX_PAGES", 5)
    page = {"data": [], "pagination": {"next": "?marker=again"}}
    site.rancher.faults.answer(200, page, path="/v3/cloudcredentials", times=None)
    assert "did not end after 5 pages" in failure(site.attempt(cluster_file()))


def test_a_netrc_entry_does_not_replace_the_token(site, clock, tmp_path, monkeypatch):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login me password other\ndefault login me password other\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("NETRC", raising=False)
    site.create(cluster_file())
    sent = {request.headers["authorization"] for request in site.rancher.requests}
    assert sent == {f"Bearer {site.rancher.token}"}


def test_a_wrong_ca_stops_the_run_before_the_token_is_sent(site, clock, monkeypatch):
    rancher = site.rancher
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", rancher.ca_path)  # ca_path wins over it
    message = failure(site.attempt(cluster_file(), ca_path=rancher.wrong_ca_path))
    assert "certificate verify failed" in message and "RANCHER_CA_PATH" in message
    assert (rancher.requests, clock.pauses) == ([], [])
    passed(site.attempt(cluster_file(), ca_path=rancher.wrong_ca_path, validate_certs=False))


def test_a_ca_file_without_a_certificate_is_named(site, clock, tmp_path):
    (tmp_path / "ca.pem").write_text("<html>Sign in</html>")
    assert "ca.pem for Rancher holds no PEM" in failure(site.attempt(cluster_file(), ca_path=str(tmp_path / "ca.pem")))


def test_a_port_that_speaks_no_tls_is_not_blamed_on_the_certificate(site, clock):
    with listening(lambda connection, closed: connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")) as (port, _):
        assert "does not speak TLS" in failure(site.attempt(cluster_file(), rancher_url=f"https://127.0.0.1:{port}"))


def test_a_closed_port_is_named(site, clock):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"https://127.0.0.1:{closed.getsockname()[1]}"
        message = failure(site.attempt(cluster_file(), rancher_url=url))
    assert url in message and "refused" in message


def test_a_stalled_connection_is_given_up(site, clock):
    site.rancher.faults.stall(times=None)
    message = failure(site.attempt(cluster_file(), request_timeout=0.3))
    assert "did not answer GET /apis/provisioning.cattle.io" in message and "within 0.3 s" in message


@pytest.mark.parametrize(
    ("scheme", "opening"),
    [
        ("http", b"HTTP/1.1 200 OK\r\nContent-Length: 9999999\r\n\r\n"),
        ("http", b"HTTP/1.1 200 OK\r\nServer: "),
        ("https", b"\x16\x03\x03\x3f\xff"),
    ],
    ids=["body", "headers", "handshake"],
)
def test_a_dripping_connection_is_given_up(site, clock, scheme, opening):
    def drip(connection, closed):
        connection.sendall(opening)
        for _ in range(1000):  # without a limit of its own, the client fails on the hang-up, with other words
            if not closed.wait(0.02):
                connection.sendall(b" ")

    with listening(drip) as (port, _):
        result = site.attempt(cluster_file(), rancher_url=f"{scheme}://127.0.0.1:{port}", request_timeout=0.3)
    assert "within 0.3 s" in failure(result)


def test_a_reply_that_breaks_off_is_read_again(rancher, api):
    rancher.faults.answer(200, '{"value": "v2', {"Content-Length": 99, "Connection": "close"})
    assert api.get(SETTING)["value"] == "v2.15.0"


def test_a_reply_has_a_size_limit(rancher, api, monkeypatch):
    monkeypatch.setattr(client, "_LARGEST_REPLY", 2**20)
    rancher.faults.answer(200, {"value": "x" * 2**20})
    with pytest.raises(RancherError, match="larger than 1 MiB"):
        api.get(SETTING)


@pytest.mark.parametrize("option", ["timeout", "request_timeout", "poll_interval"])
@pytest.mark.parametrize("value", ["inf", "nan"])
def test_a_limit_that_is_no_limit_is_refused(site, clock, option, value):
    assert failure(site.attempt(cluster_file(), **{option: value})).startswith(f"{option} must be")


def test_one_connection_serves_a_whole_run(site, clock):
    site.create(cluster_file())
    assert site.rancher.connections == 1
