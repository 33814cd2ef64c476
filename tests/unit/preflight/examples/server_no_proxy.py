from plugins.module_utils._spec.model import Endpoints
from plugins.module_utils._vsphere.placement.facts import VcenterFacts
from tests.support.site import PROXIED
from tests.unit.preflight.example import Example

VCENTER = {"endpoints": Endpoints(vcenter="vcenter.example.com")}
ESXI = {"vcenter": VcenterFacts("vcenter.example.com", esxi_hosts=("esx1.example.com",))}


def server(no_proxy, **facts):
    return {**PROXIED, "rancher": {"server_no_proxy": no_proxy}, "facts": facts}


EXAMPLES = {
    "proxy/server-no-proxy-spelling": Example(server("localhost;172.16.*"), server("localhost,172.16.0.0/16")),
    "proxy/server-misses-nodes": Example(server("localhost,.example.com"), server("localhost,172.16.0.0/21")),
    "proxy/server-misses-services": Example(server("10.0.0.0/8"), server("10.0.0.0/8,.svc,.cluster.local")),
    "proxy/server-misses-vcenter": Example(server("172.16.0.0/12", **VCENTER), server(".example.com", **VCENTER)),
    "proxy/server-misses-esxi": Example(server("vcenter.example.com", **ESXI), server(".example.com", **ESXI)),
}
