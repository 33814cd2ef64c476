"""The stand-in over a real connection: TLS, the request log, faults, tokens and seeding."""

import pytest
import requests

from tests.integration.lab.builders import CLUSTERS, CONFIGS, config_body, ok, rke2, status
from tests.lab.processes import LabError
from tests.lab.rancher import standin

CREDENTIAL = {"name": "vc", "vmwarevspherecredentialConfig": {"username": "u", "password": "p"}}


def client(rancher):
    session = requests.Session()
    session.trust_env = False
    session.verify = rancher.ca_path
    session.headers["Authorization"] = f"Bearer {rancher.token}"
    return session


@pytest.fixture
def http(rancher):
    with client(rancher) as session:
        yield lambda method, path, **options: session.request(method, rancher.url + path, **{"timeout": 30} | options)


def post(http, **options):
    return http("POST", "/v3/cloudcredentials", json=CREDENTIAL, **options)


def test_one_connection_serves_many_requests(rancher, http):
    assert [http("GET", "/ping").text for _ in range(5)] == ["pong"] * 5
    assert rancher.connections == 1


def test_another_ca_is_refused(rancher, http):
    with pytest.raises(requests.exceptions.SSLError):
        http("GET", "/ping", verify=rancher.wrong_ca_path)
    assert rancher.requests == []


def test_the_log_gives_writes_since_a_mark(rancher, http):
    post(http)
    mark = rancher.mark()
    http("GET", "/v3/clusters?name=x")
    ok(rancher, "POST", "/v3/cloudcredentials", CREDENTIAL)
    assert rancher.writes(since=mark) == []
    post(http)
    assert [(r.path, r.body, r.status) for r in rancher.writes(mark)] == [("/v3/cloudcredentials", CREDENTIAL, 201)]


@pytest.mark.parametrize(("fault", "made"), [("drop", 0), ("lose_reply", 1)])
def test_a_hang_up_before_or_after_landing(rancher, http, fault, made):
    getattr(rancher.faults, fault)(method="POST")
    assert http("GET", "/ping").ok
    with pytest.raises(requests.ConnectionError):
        post(http)
    assert len(rancher.objects("v3/cloudcredentials")) == made
    assert (rancher.requests[-1].landed, rancher.requests[-1].status) == (bool(made), None)
    assert post(http).status_code == 201


def test_an_answer_strikes_from_the_nth_match(rancher, http):
    fault = rancher.faults.answer(429, "<html>slow</html>", {"Retry-After": "3"}, path="^/ping", nth=2, times=2)
    replies = [http("GET", path) for path in ("/ping", "/cacerts", "/ping", "/ping", "/ping")]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 429, 200]
    assert (replies[2].headers["Retry-After"], replies[2].headers["Content-Type"]) == ("3", "text/html")
    assert len(fault.struck) == 2


def test_a_gateway_can_fail_after_the_work_is_done(rancher, http):
    rancher.faults.answer(502, landed=True)
    assert post(http).status_code == 502
    assert len(rancher.objects("v3/cloudcredentials")) == 1


def test_a_stalled_request_never_lands_and_blocks_no_other(rancher, http):
    rancher.faults.stall(method="POST")
    with pytest.raises(requests.ReadTimeout):
        post(http, timeout=(30, 0.2))
    assert http("GET", "/v3/cloudcredentials").json()["data"] == []


def test_a_callback_can_win_a_race(rancher, http):
    rancher.faults.before(lambda request: ok(rancher, "POST", CONFIGS, request.body), method="POST")
    assert http("POST", CONFIGS, json=config_body("nc")).json()["reason"] == "AlreadyExists"


def test_a_crash_is_not_mistaken_for_an_answer():
    with pytest.raises(LabError, match="ZeroDivisionError"), standin.start() as rancher, client(rancher) as session:
        rancher.faults.before(lambda request: 1 / 0)
        with pytest.raises(requests.ConnectionError):
            session.get(f"{rancher.url}/ping")


def test_reset_forgets_all_but_the_login(rancher, http):
    post(http)
    rancher.expire_token()
    assert http("GET", CLUSTERS).json() == {"type": "error", "status": "401", "message": "must authenticate"}
    rancher.faults.drop()
    rancher.reset()
    assert http("GET", "/v3/cloudcredentials").json()["data"] == []
    assert len(rancher.requests) == 1


def test_pace_request_moves_one_step_at_a_time_unless_held(rancher, http):
    rke2(rancher)
    rancher.pace = "request"
    rancher.hold()
    assert not any("status" in http("GET", f"{CLUSTERS}/prod").json() for _ in range(5))
    rancher.resume()
    assert ["status" in http("GET", f"{CLUSTERS}/prod").json() for _ in range(2)] == [False, True]
    rancher.pace = "settled"
    http("GET", "/ping")
    assert status(rancher, "Ready")["status"] == "True"


@pytest.mark.parametrize("rancher", ["2.11"], indirect=True)  # later, /v1 ignores `limit`
def test_five_thousand_objects_come_in_pages(rancher, http):
    rancher.seed("v3/cloudcredentials", 5000)
    rancher.seed("vmwarevsphereconfigs", 5000)
    target, names = "/v3/cloudcredentials", []
    while target:
        page = http("GET", target).json()
        assert len(page["data"]) == 1000
        names += [item["name"] for item in page["data"]]
        target = page["pagination"].get("next", "").removeprefix(rancher.url)
    assert len(set(names)) == 5000
    for path, key in ((CONFIGS, "items"), ("/v1/rke-machine-config.cattle.io.vmwarevsphereconfigs", "data")):
        token, pages = "", []
        while token or not pages:
            page = http("GET", path, params={"limit": 2000, "continue": token}).json()
            pages.append({item["metadata"]["name"] for item in page[key]})
            token = page.get("metadata", page).get("continue")
        assert (len(pages), len(set().union(*pages))) == (3, 5000)
