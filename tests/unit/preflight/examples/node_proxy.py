from plugins.module_utils._spec.model import Endpoints
from tests.support.site import PROXIED
from tests.unit.preflight.example import Example

VIA_PROXY = {"rancher": {"via_proxy": True}, "facts": {"endpoints": Endpoints("rancher.example.com")}}


def proxy(**settings):
    return {**PROXIED, "proxy": {**PROXIED["proxy"], **settings}}


EXAMPLES = {
    "proxy/no-proxy-spelling": Example(proxy(no_proxy="*.example.com"), proxy(no_proxy="example.com")),
    "proxy/no-proxy-completed": Example(proxy(no_proxy="localhost,example.com"), proxy(no_proxy="example.com")),
    "proxy/tls-scheme": Example(proxy(https="https://proxy.example.com:8080"), proxy()),
    "proxy/no-password": Example(proxy(username="svc"), proxy(username="svc", password="long-and-random")),
    "proxy/rancher-bypassed": Example(
        {**proxy(no_proxy="example.com"), **VIA_PROXY}, {**proxy(no_proxy="git.example.com"), **VIA_PROXY}
    ),
    "proxy/readable-password": Example(proxy(username="svc", password="long-and-random"), proxy()),
}
