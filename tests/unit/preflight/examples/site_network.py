from datetime import UTC, datetime

from plugins.module_utils._rancher.facts import LiveChange, RancherFacts
from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._web import facts as seen
from plugins.module_utils._web.facts import HostingFacts, ProbeResult, ProbeTarget, ProxyFacts, Tls
from tests.support.site import PROXIED
from tests.unit.preflight.authorities import server_certificate
from tests.unit.preflight.example import Example

PROXY, TLS_PROXY = "http://proxy.example.com:8080", "https://proxy.example.com:8443"
REGISTRY = "registry.example.com"
TARGET = ProbeTarget(f"https://{REGISTRY}", "registries.default", need=REGISTRY)
FILES = "files.example.com"


def private(host):
    certificate = server_certificate(
        "Example CA", host, datetime(2026, 1, 1, tzinfo=UTC), datetime(2036, 1, 1, tzinfo=UTC)
    )
    return Tls(host, certificate, fault=seen.UNKNOWN_CA)


def through(proxy=PROXY, **fault):
    def side(**result):
        facts = {"proxy": ProxyFacts((ProbeResult(proxy, TARGET, **result),)), "origin": "awx-1"}
        return {**PROXIED, "proxy": proxy, "registries": {"default": REGISTRY}, "facts": facts}

    return Example(side(**fault), side(tls=Tls(REGISTRY, trusted_by=seen.PUBLIC)))


def hosted(url, hosts=None, **hosting):
    return {
        "distribution": "rke1",
        "guest": {"flavor": "rancheros", "server": "files1", "base_url": url},
        "vsphere": {"datacenter": "DC0", "datastore": "LocalDS_0", "iso_url": f"http://{FILES}/rancheros.iso"},
        "hosts": hosts or {},
        "facts": {"hosting": HostingFacts(**hosting), "origin": "awx-1", "endpoints": Endpoints("", "vc.example.com")},
    }


def on_a_running_cluster(side):
    rancher = RancherFacts("https://rancher.example.com", live_change=LiveChange(frozenset([TARGET.url])))
    return {**side, "facts": {**side["facts"], "rancher": rancher}}


DEAD = through(fault=seen.UNREACHABLE, detail="the connection was refused")
EXAMPLES = {
    "rancher/cuts-nodes-off": Example(on_a_running_cluster(DEAD.failing), on_a_running_cluster(DEAD.passing)),
    "proxy/unreachable": DEAD,
    "proxy/login-refused": through(fault=seen.LOGIN_REFUSED, detail="HTTP 407", schemes=("NTLM", "Basic")),
    "proxy/login-scheme": through(fault=seen.LOGIN_REFUSED, detail="HTTP 407", schemes=("Negotiate", "NTLM")),
    "proxy/denied": through(fault=seen.DENIED, detail="HTTP 403"),
    "proxy/no-route": through(fault=seen.NO_ROUTE, detail="HTTP 503 ERR_DNS_FAIL"),
    "tls/registry-certificate": through(tls=private(REGISTRY)),
    "tls/proxy-certificate": through(TLS_PROXY, fault=seen.PROXY_UNTRUSTED, tls=private("proxy.example.com")),
    "cloud-config/url-needs-hosts": Example(
        hosted(f"http://{FILES}", {FILES: "172.16.1.9"}), hosted("http://172.16.1.9", {FILES: "172.16.1.9"})
    ),
    "cloud-config/no-node-networks": Example(
        hosted(f"http://{FILES}"), {**hosted(f"http://{FILES}"), "network": {"node_cidrs": ["172.16.0.0/21"]}}
    ),
    "cloud-config/url-loopback": Example(hosted("http://127.0.0.1:8080"), hosted(f"http://{FILES}:8080")),
    "cloud-config/url-unreachable": Example(
        hosted(f"http://{FILES}", unreachable=f"the name {FILES} does not resolve"), hosted(f"http://{FILES}")
    ),
    "tls/hosting-certificate": Example(
        hosted(f"https://{FILES}", tls=private(FILES)),
        hosted(f"https://{FILES}", tls=Tls(FILES, trusted_by=seen.PUBLIC)),
    ),
}
