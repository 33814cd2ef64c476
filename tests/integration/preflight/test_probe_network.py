"""The probes of the proxy and of the cloud-config's address, against real Squid and nginx with each fault present."""

import contextlib
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from plugins.module_utils._preflight.probes.network import probe_hosting, probe_proxies
from plugins.module_utils._preflight.rules.network import proxy_site
from plugins.module_utils._rancher.facts import RancherFacts, Settings
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._rule_engine.rule import Facts
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._web import trust
from tests.lab import fronts, squid
from tests.lab import registry as image_registry
from tests.lab.processes import LOOPBACK, wait_until
from tests.lab.tools import MissingTool
from tests.support.probes import PATIENT, found, only, spec_of, verdict_on
from tests.support.site import PROXIED

LOGIN = {"username": "CORP\\svc", "password": "p@ss:w rd%41"}
ESCAPED = "CORP%5Csvc p@ss:w%20rd%2541"
WRONG = {**LOGIN, "password": "Wr0ng-password"}


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:

        def enter(server):
            try:
                return stack.enter_context(server)
            except MissingTool as missing:
                pytest.skip(str(missing))

        yield enter


def behind(url, registry, login=None, **settings):
    usual = {
        "proxy": {"http": url, **(login or {})},
        "registries": {"default": registry.name},
        "ca_certs": [registry.ca],
    }
    return spec_of(**PROXIED | usual | settings)


def check_all(specs, timeout=PATIENT):
    facts = probe_proxies([(spec, Endpoints(), "") for spec in specs], timeout)
    return [verdict_on(spec, proxy=seen) for spec, seen in zip(specs, facts, strict=True)]


def check(spec, timeout=PATIENT):
    return check_all([spec], timeout)[0]


def logged(proxy, words):
    return wait_until(lambda: proxy.log.read_text().count(words), f"Squid to log {words}")


def mirrored(*urls):
    return {"mirrors": {"docker.io": list(urls)}}


def test_a_healthy_proxy_passes_every_rule(proxy, registry):
    verdict = check(behind(proxy.url, registry))
    assert (verdict.findings, verdict.not_run) == ([], {})
    assert logged(proxy, f"CONNECT {registry.name}")


def test_without_a_proxy_there_is_nothing_to_ask():
    assert probe_proxies([(spec_of(), Endpoints(), "")], PATIENT)[0].results == ()


def test_the_proxy_is_dialled_at_the_address_in_hosts(proxy, registry):
    url = proxy.url.replace(LOOPBACK, "proxy.lab.test")
    assert check(behind(url, registry, hosts={"proxy.lab.test": LOOPBACK})).findings == []


@pytest.mark.parametrize(("dead", "words"), [(fronts.closed, "refused"), (fronts.hanging, "within 0.5 s")])
def test_a_dead_proxy_only_warns_and_nothing_passes_for_checked(start, registry, dead, words):
    verdict = check(behind(f"{LOOPBACK}:{start(dead())}", registry), timeout=0.5)
    told = only(verdict, "proxy/unreachable", "warning")
    assert words in told
    assert "the-prober" in told
    assert {"proxy/login-refused", "proxy/denied", "tls/registry-certificate"} <= set(verdict.not_run)


def test_squid_with_a_password(start, registry):
    proxy = start(fronts.squid_with_password(ESCAPED))
    right, wrong, none = check_all([behind(proxy.url, registry, login) for login in (LOGIN, WRONG, {})])
    assert (right.findings, right.not_run) == ([], {})
    assert "refused the login (HTTP 407" in only(wrong, "proxy/login-refused")
    assert "none is set" in only(none, "proxy/login-refused")
    assert WRONG["password"] not in repr(wrong)


def test_a_wrong_login_is_tried_once_for_all_clusters_targets_and_proxies(start, registry):
    # This Squid denies one target before it asks for a login, so that answer proves nothing about the login.
    first = f"acl early dstdomain -n {squid.RANCHER_NAME}\nhttp_access deny early"
    proxy, other = start(fronts.squid_with_password(ESCAPED, first)), start(fronts.small_proxy())
    urls = [squid.RANCHER_NAME, registry.name, f"{squid.REGISTRY_NAME}:1"]
    specs = [behind(proxy.url, registry, WRONG, name=name, registries=mirrored(*urls)) for name in ("one", "two")]
    *sharing, elsewhere = check_all([*specs, behind(f"{LOOPBACK}:{other.port}", registry, WRONG)])
    assert all(found(verdict)["proxy/login-refused"] == "error" for verdict in sharing)
    assert logged(proxy, "/407") == 1
    assert other.requests == []
    only(elsewhere, "proxy/not-checked", "warning")


def test_the_login_is_tried_even_if_no_registry_needs_the_proxy(start, registry):
    proxy = start(fronts.squid_with_password(ESCAPED))
    direct = {"default": registry.name.replace(squid.REGISTRY_NAME, LOOPBACK)}
    right, wrong = check_all([behind(proxy.url, registry, login, registries=direct) for login in (LOGIN, WRONG)])
    assert right.findings == []
    only(wrong, "proxy/login-refused")


@pytest.mark.parametrize("barred", [True, False])
def test_no_alarm_if_the_proxy_has_no_way_to_a_registry_that_is_exempt(start, registry, barred):
    port = start(fronts.small_proxy(answer=b"HTTP/1.1 403 No\r\n\r\n")).port if barred else start(fronts.hanging())
    spec = behind(f"{LOOPBACK}:{port}", registry, {**LOGIN, "no_proxy": squid.REGISTRY_NAME})
    verdict = check(spec, timeout=PATIENT if barred else 1)
    only(verdict, "proxy/not-checked", "info")
    assert "proxy/login-refused" in verdict.not_run


def test_squid_with_ntlm_alone(start, registry):
    proxy = start(fronts.squid_with_ntlm())
    assert "offers only NTLM" in only(check(behind(proxy.url, registry, LOGIN)), "proxy/login-scheme")


@pytest.mark.parametrize(
    ("head", "finding"),
    [
        ('401 Unauthorized\r\nServer: tinyproxy/1.11.1\r\nWWW-Authenticate: Basic realm="Tinyproxy"', "login-refused"),
        ('407 Login\r\nProxy-Authenticate: Negotiate, Basic realm="a, b"', "login-refused"),
        (
            '407 Login\r\nProxy-Authenticate: Digest realm="x, Basic y", qop=auth\r\nProxy-Authenticate: NTLM',
            "login-scheme",
        ),
        ("302 Found\r\nLocation: /blocked", "denied"),
    ],
)
def test_other_proxies_answers(start, registry, head, finding):
    proxy = start(fronts.small_proxy(answer=f"HTTP/1.0 {head}\r\n\r\n".encode()))
    only(check(behind(f"{LOOPBACK}:{proxy.port}", registry, LOGIN)), f"proxy/{finding}")
    assert len(proxy.requests) == 1


def test_a_port_that_speaks_no_http(start, registry):
    proxy = start(fronts.small_proxy(answer=b"SSH-2.0-OpenSSH\r\n"))
    assert "not HTTP" in only(check(behind(f"{LOOPBACK}:{proxy.port}", registry)), "proxy/unreachable", "warning")


def test_squid_that_allows_connect_to_port_443_alone(start, registry):
    proxy = start(squid.start("acl tls port 443\nhttp_access deny CONNECT !tls"))
    assert f"{registry.name} (HTTP 403" in only(check(behind(proxy.url, registry)), "proxy/denied")
    exempt = behind(proxy.url, registry, {"no_proxy": squid.REGISTRY_NAME})
    assert "proxy/denied" in check(exempt).passed


def test_one_mirror_that_works_is_enough(start, registry, web):
    proxy = start(squid.start(f"acl barred dstdomain -n {squid.RANCHER_NAME}\nhttp_access deny barred"))
    barred, plain = squid.RANCHER_NAME, web.url.replace(LOOPBACK, squid.REGISTRY_NAME)
    lists = [(barred, registry.name), (barred, plain), (barred, f"http://{barred}")]
    verdicts = check_all([behind(proxy.url, registry, registries=mirrored(*urls)) for urls in lists])
    assert [found(verdict) for verdict in verdicts] == [{"proxy/denied": s} for s in ("warning", "warning", "error")]
    assert "docker" not in proxy.log.read_text()


@pytest.mark.parametrize(("dead", "finding"), [(fronts.closed, "no-route"), (fronts.hanging, "unreachable")])
def test_a_registry_that_the_proxy_cannot_reach(start, proxy, registry, dead, finding):
    name = f"{squid.REGISTRY_NAME}:{start(dead())}"
    verdict = check(behind(proxy.url, registry, registries={"default": name}), timeout=3)
    assert name in only(verdict, f"proxy/{finding}", "warning")


def test_tls_inspection_needs_its_ca_in_ca_certs(start, registry, monkeypatch, tmp_path):
    inspector = trustme.CA(organization_name="Acme inspection")
    # That the controller trusts it, as it usually does, is no help to a node.
    inspector.cert_pem.write_to_path(tmp_path / "system.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    trust.public.cache_clear()
    url = f"{LOOPBACK}:{start(fronts.small_proxy(inspector)).port}"
    without, with_it = check_all([behind(url, registry), behind(url, registry, ca_certs=[fronts.pem(inspector)])])
    assert '"Acme inspection"' in only(without, "tls/registry-certificate")
    assert (with_it.findings, with_it.not_run) == ([], {})


def test_an_expired_registry(start, proxy):
    registry = start(image_registry.start(not_after=datetime.now(UTC) - timedelta(days=1)))
    assert "expired on" in only(check(behind(proxy.url, registry)), "tls/registry-certificate")


def test_a_proxy_that_speaks_tls_gets_the_login_only_once_it_is_trusted(start, registry):
    authority = trustme.CA(organization_name="Proxy CA")
    proxy = start(fronts.small_proxy(own_certificate=authority.issue_cert(LOOPBACK)))
    url = f"https://{LOOPBACK}:{proxy.port}"
    assert '"Proxy CA"' in only(check(behind(url, registry, LOGIN)), "tls/proxy-certificate")
    assert proxy.requests == []
    verdict = check(behind(url, registry, LOGIN, ca_certs=[registry.ca, fronts.pem(authority)]))
    assert (verdict.findings, verdict.not_run) == ([], {})
    only(check(behind(url, registry, LOGIN, ca_certs=[fronts.pem(authority)])), "tls/registry-certificate")


def test_docker_hub_counts_unless_rancher_has_a_registry_of_its_own(start, registry):
    proxy = start(fronts.small_proxy(answer=b"HTTP/1.1 403 Forbidden\r\n\r\n"))
    spec = behind(f"{LOOPBACK}:{proxy.port}", registry, registries={})
    (seen,) = probe_proxies([(spec, Endpoints(), "")], PATIENT)
    vital, doubt = verdict_on(spec, proxy=seen).findings
    assert (vital.severity, doubt.severity) == ("error", "warning")
    assert "registry-1.docker.io, auth.docker.io, index.docker.io" in vital.message
    rancher = RancherFacts("", settings=Settings("v2.15.0", default_registry=registry.name))
    verdict = judge([proxy_site.denied], Facts(spec, proxy=seen, rancher=rancher), Skip())
    assert registry.name in only(verdict, "proxy/not-checked", "info")


def hosted(url, timeout=PATIENT, **settings):
    guest = {"flavor": "rancheros", "server": "files1", "base_url": url}
    vsphere = {"datacenter": "DC0", "datastore": "LocalDS_0", "iso_url": f"http://{LOOPBACK}/os.iso"}
    settings.setdefault("network", PROXIED["network"])
    spec = spec_of(distribution="rke1", guest=guest, vsphere=vsphere, **settings)
    return verdict_on(spec, hosting=probe_hosting([spec], timeout)[0])


def test_nothing_need_listen_at_base_url_yet(start, web):
    port = start(fronts.closed())
    for url in (web.url, f"http://{LOOPBACK}:{port}/drover"):
        verdict = hosted(url)
        assert (verdict.findings, verdict.not_run) == ([], {})
    only(hosted(f"https://{LOOPBACK}:{port}"), "cloud-config/not-checked", "info")


def test_base_url_is_dialled_without_any_proxy(start, monkeypatch):
    proxy = start(fronts.small_proxy())
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://{LOOPBACK}:{proxy.port}")
    settings = PROXIED | {"proxy": f"{LOOPBACK}:{proxy.port}"}
    only(
        hosted(f"https://{LOOPBACK}:{start(fronts.hanging())}", 0.5, **settings),
        "cloud-config/url-unreachable",
        "warning",
    )
    assert proxy.requests == []


def test_a_name_from_hosts_is_refused():
    told = only(hosted("http://Files.lab.test", hosts={"files.lab.test": "127.0.0.9"}), "cloud-config/url-needs-hosts")
    assert "Write 127.0.0.9" in told


def test_ca_certs_comes_too_late_for_base_url(start, web, monkeypatch):
    authority = trustme.CA(organization_name="Company root")
    url = f"https://{LOOPBACK}:{start(fronts.balancer(web.url, authority.issue_cert(LOOPBACK)))}"
    assert '"Company root"' in only(hosted(url, ca_certs=[fronts.pem(authority)]), "tls/hosting-certificate")
    monkeypatch.setattr(trust, "public", lambda: trust.trusting(fronts.pem(authority)))
    assert hosted(url).findings == []
