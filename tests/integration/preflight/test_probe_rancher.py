"""The probe of Rancher and its rules, against the stand-in and real nginx with each fault present."""

import contextlib
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from plugins.module_utils._core.unknown import Unknown
from plugins.module_utils._preflight.catalogue import RULES
from plugins.module_utils._preflight.probes.network import probe_proxies
from plugins.module_utils._preflight.probes.rancher import RancherLogin, probe_rancher
from plugins.module_utils._preflight.probes.rancher_reads import ProbingClient, token_expiry
from plugins.module_utils._rancher.facts import ServerProxy
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._rule_engine.rule import Facts
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._web import trust
from tests.lab import fronts
from tests.lab.processes import LOOPBACK
from tests.lab.squid import RANCHER_NAME
from tests.lab.tools import MissingTool
from tests.support.probes import PATIENT, found, only, spec_of, verdict_on
from tests.support.site import PROXIED, cluster_file

NOW = datetime.now(UTC)
BY_HOSTS = {"hosts": {RANCHER_NAME: LOOPBACK}}


@pytest.fixture(autouse=True)
def _no_proxy_of_this_machine(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "127.0.0.1,localhost")


def probe(rancher, specs, timeout=PATIENT, **login):
    login = {"url": rancher.url, "token": rancher.token, "ca_path": rancher.ca_path, **login}
    return probe_rancher(RancherLogin(**login), specs, timeout)


def check(rancher, settings=None, **login):
    spec = spec_of(**settings or {})
    return verdict_on(spec, rancher=probe(rancher, [spec], **login)[0])


@pytest.fixture
def company(tmp_path):
    authority = trustme.CA(organization_name="Company root")
    authority.path = str(tmp_path / "company.pem")
    authority.cert_pem.write_to_path(authority.path)
    return authority


@pytest.fixture
def balanced(each_rancher):
    """Puts nginx in front of Rancher, and gives its URL."""
    with contextlib.ExitStack() as stack:

        def start(certificate, host=LOOPBACK, **options):
            try:
                return (
                    f"https://{host}:{stack.enter_context(fronts.balancer(each_rancher.url, certificate, **options))}"
                )
            except MissingTool as missing:
                pytest.skip(str(missing))

        yield start


one_version = pytest.mark.parametrize("each_rancher", ["2.15"], indirect=True)


@pytest.mark.parametrize("role", ["admin", "user"])
def test_a_healthy_server_passes_every_rule_and_is_only_read(each_rancher, role):
    token = each_rancher.token if role == "admin" else each_rancher.add_user()
    for distribution in ("rke2", "k3s", *["rke1"] * each_rancher.release.has_rke1):
        verdict = check(each_rancher, {"distribution": distribution}, token=token)
        assert (verdict.findings, verdict.not_run) == ([], {})
    assert {request.method for request in each_rancher.requests} == {"GET"}


def test_clusters_share_what_they_can(rancher):
    facts = probe(rancher, [spec_of(name=f"c{number}") for number in range(5)])
    assert len(facts) == 5
    targets = [request.target for request in rancher.requests]
    assert len(targets) == len(set(targets))


def test_a_closed_port_is_one_error_and_nothing_else_passes_for_checked(rancher):
    with fronts.closed() as port:
        verdict = check(rancher, url=f"https://{LOOPBACK}:{port}")
    assert "the-prober" in only(verdict, "rancher/unreachable")
    assert {"rancher/token-refused", "tls/rancher-certificate", "rancher/no-websocket"} <= set(verdict.not_run)


def test_a_server_that_hangs_is_asked_once(rancher):
    rancher.faults.stall(times=None)
    assert "within 1 s" in only(check(rancher, timeout=1), "rancher/unreachable")
    assert len(rancher.requests) <= 1


@pytest.mark.parametrize(("status", "headers"), [(503, {}), (302, {"Location": "/elsewhere"}), (200, {})])
def test_a_page_in_ranchers_place_is_neither_retried_nor_followed(rancher, status, headers):
    rancher.faults.answer(status, "<html>Sign in</html>", headers, times=None)
    only(check(rancher), "rancher/unreachable")
    assert len(rancher.requests) == 1


@pytest.mark.parametrize("login", [{"token": "half"}, {"url": "ftp://127.0.0.1"}, {"ca_path": "/no/such.pem"}])
def test_an_unusable_login_is_an_error_before_any_request(rancher, login):
    only(check(rancher, **login), "rancher/not-checked")
    assert rancher.requests == []


@pytest.mark.parametrize("path", ["tokens/", "releases", "schemas", "nodedrivers", "cacerts", "clusters/prod"])
def test_a_read_that_fails_is_told_and_the_rest_goes_on(rancher, path):
    rancher.faults.answer(502, "<html>Bad Gateway</html>", path=path, times=None)
    verdict = check(rancher)
    assert found(verdict) == {"rancher/not-checked": "warning"}
    assert "time/clock-skew" in verdict.passed


def test_an_answer_of_the_wrong_form_is_told(rancher):
    rancher.faults.answer(200, {"data": [7], "expiresAt": 7}, path="releases|tokens/", times=None)
    assert found(check(rancher)) == {"rancher/not-checked": "warning"}


def test_an_expired_token(rancher):
    rancher.expire_token()
    only(check(rancher), "rancher/token-refused")


def test_an_expiring_token(each_rancher):
    token = each_rancher.call("POST", "/v3/tokens", {"ttl": 3 * 3600 * 1000})[1]["token"]
    assert "in 3 hours" in only(check(each_rancher, token=token), "rancher/token-expiring", "warning")


def test_a_token_of_the_newer_api_is_looked_up_there(rancher):
    """The stand-in has no such tokens, so this only shows which answer is read."""
    soon = f"{NOW + timedelta(days=3):%Y-%m-%dT%H:%M:%SZ}"
    rancher.faults.answer(200, {"status": {"expiresAt": soon}}, path="^/apis/ext.cattle.io/v1/tokens/token-a$")
    expiry = token_expiry(ProbingClient(rancher.url, "ext/token-a:secret", rancher.ca_path))
    assert expiry == datetime.fromisoformat(soon)


@pytest.mark.parametrize(("distribution", "part"), [("rke2", "machine configs"), ("rke1", "node templates")])
def test_a_user_without_rights(rancher_211, distribution, part):
    verdict = check(rancher_211, {"distribution": distribution}, token=rancher_211.add_user(role="user-base"))
    assert found(verdict) == {"rancher/missing-rights": "error", "rancher/not-checked": "info"}
    assert f"may not create clusters, nor create {part}" in verdict.findings[0].message


def test_an_owner_needs_no_right_to_create(site):
    site.rancher.pace = "settled"
    token = site.rancher.add_user()
    site.create(cluster_file(), rancher_token=token)
    site.rancher.installation.base_users.update(user.id for user in site.rancher.world.users.values() if not user.admin)
    assert "rancher/missing-rights" in check(site.rancher, token=token).passed


def test_a_server_without_schemas_is_not_taken_for_a_lack_of_rights(rancher):
    rancher.faults.answer(404, {"type": "error", "code": "NotFound"}, path="schemas", times=None)
    assert found(check(rancher)) == {"rancher/not-checked": "info"}


def test_an_inactive_driver(rancher):
    rancher.installation.driver_active = False
    only(check(rancher), "rancher/driver-inactive")


def test_rke1_on_a_new_server(rancher):
    assert "v2.15.0" in only(check(rancher, {"distribution": "rke1"}), "rancher/rke1-removed")


def test_a_version_that_is_not_offered_is_fine_only_for_a_cluster_that_runs_it(site):
    old = {"kubernetes_version": "v1.29"}
    assert "v1.36" in only(check(site.rancher, old), "rancher/version-not-offered")
    site.create(cluster_file())
    site.rancher.edit("clusters", "prod", {"spec": {"kubernetesVersion": "v1.29.3+rke2r1"}})
    assert check(site.rancher, old).findings == []
    only(check(site.rancher, {"kubernetes_version": "v1.34"}), "rancher/skipped-minor")


def test_weave_against_the_servers_default(rancher_211):
    spec = spec_of(distribution="rke1", network={"cni": "weave"})
    verdict = judge(RULES, Facts(spec, rancher=probe(rancher_211, [spec])[0]), Skip.of(["vsphere", "proxy"]))
    assert rancher_211.settings["k8s-version"] in only(verdict, "cni/weave-removed")


def test_a_named_credential(rancher):
    config = {"vcenter": "vc7.lab.test", "username": "u", "password": "p"}
    body = {"name": "shared", "vmwarevspherecredentialConfig": config}
    rancher.call("POST", "/v3/cloudcredentials", body)
    named = {"rancher": {"credential": "shared"}}
    assert [facts.credential_vcenter for facts in probe(rancher, [spec_of(**named), spec_of()])] == ["vc7.lab.test", ""]
    assert check(rancher, named).findings == []
    misspelt = check(rancher, {"rancher": {"credential": "shraed"}})
    assert "Did you mean shared?" in only(misspelt, "rancher/credential-not-found")
    rancher.call("POST", "/v3/cloudcredentials", body)
    assert "cattle-global-data:" in only(check(rancher, named), "rancher/credential-not-found")


@pytest.mark.parametrize(("seconds", "words"), [(3 * 3600, "3 hours ahead"), (-1800, "30 minutes behind")])
def test_a_skewed_clock(rancher, seconds, words):
    rancher.skew_clock(seconds)
    assert words in only(check(rancher), "time/clock-skew", "warning")


def variables(**values):
    return {"env": [{"name": name, **(v if isinstance(v, dict) else {"value": v})} for name, v in values.items()]}


SECRET = {"valueFrom": {"secretKeyRef": {"name": "proxy", "key": "value"}}}


@pytest.mark.parametrize(
    ("container", "expected"),
    [
        (variables(HTTPS_PROXY="http://svc:Pr0xy-pw@p:3128", NO_PROXY=".svc"), ServerProxy(True, ".svc")),
        (variables(http_proxy="http://p:3128", no_proxy="a", NO_PROXY="b"), ServerProxy(True, "b")),
        (variables(HTTP_PROXY=SECRET), ServerProxy(True, "")),
        (variables(NO_PROXY=".svc"), ServerProxy(False)),
        (variables(HTTP_PROXY="http://p:3128", NO_PROXY=SECRET), None),
        ({"envFrom": [{"configMapRef": {"name": "proxy"}}]}, None),
        (None, None),
    ],
)
def test_the_servers_own_proxy(rancher, container, expected):
    rancher.installation.container = container
    (facts,) = probe(rancher, [spec_of()])
    assert facts.server_proxy == expected if expected else facts.server_proxy.severity == "info"
    assert "Pr0xy-pw" not in repr(facts)
    assert isinstance(probe(rancher, [spec_of()], token=rancher.add_user())[0].server_proxy, Unknown)


@pytest.mark.parametrize("url", ["", "http://127.0.0.1", "127.0.0.1", "https://127.0.0.1:port"])
def test_a_server_url_that_nodes_cannot_use(rancher, url):
    rancher.settings["server-url"] = url
    only(check(rancher), "rancher/bad-server-url")


@pytest.mark.parametrize(("dead", "words"), [(fronts.closed, "refused"), (fronts.hanging, "within 3 s")])
def test_a_dead_server_url_only_warns(rancher, dead, words):
    with dead() as port:
        rancher.settings["server-url"] = f"https://{RANCHER_NAME}:{port}"
        told = only(check(rancher, BY_HOSTS, timeout=3), "rancher/server-url-unreachable", "warning")
    assert words in told
    assert "127.0.0.1, by hosts" in told


@pytest.mark.parametrize("websockets", [True, False])
def test_nginx_must_pass_upgrade_on(each_rancher, balanced, company, websockets):
    url = balanced(company.issue_cert(RANCHER_NAME), RANCHER_NAME, websockets=websockets)
    each_rancher.settings.update({"server-url": url, "cacerts": fronts.pem(company)})
    assert found(check(each_rancher, BY_HOSTS)) == ({} if websockets else {"rancher/no-websocket": "error"})


def faulty(authority, fault):
    """The certificate, nginx's options, and words that the finding must hold."""
    if fault == "chain":
        return authority.create_child_ca().issue_cert(LOOPBACK), {"whole_chain": False}, "intermediate CA"
    if fault == "name":
        return authority.issue_cert("other.lab.test"), {}, "it has other.lab.test"
    end = NOW - timedelta(days=2)
    return authority.issue_cert(LOOPBACK, not_after=end), {}, f"expired on {end:%Y-%m-%d}"


@one_version
@pytest.mark.parametrize("fault", ["chain", "name", "expired"])
def test_a_bad_certificate_stops_the_controller_before_the_token_is_sent(each_rancher, balanced, company, fault):
    certificate, options, words = faulty(company, fault)
    verdict = check(each_rancher, url=balanced(certificate, **options), ca_path=company.path)
    assert words in only(verdict, "tls/rancher-certificate")
    assert each_rancher.requests == []


@one_version
@pytest.mark.parametrize("fault", ["chain", "name", "expired"])
def test_nodes_refuse_it_even_if_the_controller_verifies_nothing(each_rancher, balanced, company, fault):
    certificate, options, words = faulty(company, fault)
    url = balanced(certificate, **options)
    each_rancher.settings.update({"server-url": url, "cacerts": fronts.pem(company)})
    assert words in only(check(each_rancher, url=url, validate_certs=False), "tls/agents-refuse-rancher")
    assert not any("subscribe" in request.path for request in each_rancher.requests)


@one_version
def test_a_whole_chain_passes_until_it_nears_its_end(each_rancher, balanced, company):
    url = balanced(company.create_child_ca().issue_cert(LOOPBACK, not_after=NOW + timedelta(days=3)))
    each_rancher.settings.update({"server-url": url, "cacerts": fronts.pem(company)})
    only(check(each_rancher, url=url, ca_path=company.path), "tls/rancher-expiring", "warning")


def test_a_wrong_ca_file_names_the_issuer(rancher):
    assert '"Drover lab"' in only(check(rancher, ca_path=rancher.wrong_ca_path), "tls/rancher-certificate")


REFUSED = "tls/agents-refuse-rancher"


@pytest.mark.parametrize(
    ("mode", "cacerts", "known_to", "expected"),
    [
        ("strict", "empty", "public", {"tls/no-cacerts": "error"}),
        ("strict", "wrong", "nobody", {REFUSED: "error"}),
        ("strict", "wrong", "ca_certs", {REFUSED: "error"}),
        ("strict", "wrong", "public", {REFUSED: "error"}),
        ("strict", "garbage", "nobody", {REFUSED: "error"}),
        ("system-store", "empty", "nobody", {REFUSED: "error"}),
        ("system-store", "empty", "ca_certs", {REFUSED: "warning"}),
        ("system-store", "wrong", "public", {}),
        ("system-store", "right", "nobody", {}),
    ],
)
def test_agent_tls_mode_against_cacerts(rancher, company, monkeypatch, mode, cacerts, known_to, expected):
    right = rancher.settings["cacerts"]
    value = {"empty": "", "wrong": fronts.pem(company), "garbage": "-----BEGIN \u00e9", "right": right}[cacerts]
    rancher.settings.update({"agent-tls-mode": mode, "cacerts": value})
    if known_to == "public":  # no public CA signs for loopback
        monkeypatch.setattr(trust, "public", lambda: trust.trusting(right))
    assert found(check(rancher, {"ca_certs": [right]} if known_to == "ca_certs" else {})) == expected


@one_version
@pytest.mark.parametrize("inspects", [False, True])
def test_via_proxy_judges_the_certificate_that_the_proxy_shows(each_rancher, balanced, company, inspects):
    url = balanced(company.issue_cert(RANCHER_NAME), RANCHER_NAME)
    each_rancher.settings.update({"server-url": url, "cacerts": fronts.pem(company)})
    inspector = trustme.CA(organization_name="Inspector")
    with fronts.small_proxy(inspector if inspects else None) as proxy:
        settings = {"proxy": f"{LOOPBACK}:{proxy.port}", "registries": {"default": LOOPBACK}}
        spec = spec_of(**PROXIED | settings, rancher={"via_proxy": True}, ca_certs=[fronts.pem(inspector)])
        (through,) = probe_proxies([(spec, Endpoints(RANCHER_NAME), url)], PATIENT)
    verdict = verdict_on(spec, rancher=probe(each_rancher, [spec])[0], proxy=through)
    if inspects:
        assert '"Inspector"' in only(verdict, REFUSED)
    else:
        assert (verdict.findings, verdict.not_run) == ([], {})


def test_the_controllers_own_proxy_is_used_for_its_own_way(rancher, proxy, monkeypatch):
    url = rancher.url.replace(LOOPBACK, RANCHER_NAME)
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    assert "it has 127.0.0.1, localhost" in only(check(rancher, url=url), "tls/rancher-certificate")
