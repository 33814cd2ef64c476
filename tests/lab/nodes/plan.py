"""Who is where on a site. Every site has the same plan, in a network namespace of its own."""

from tests.lab.squid import RANCHER_NAME, REGISTRY_NAME

CIDR, SECOND_CIDR = "172.16.0.0/21", "172.17.0.0/24"
GATEWAY = "172.16.0.1"  # also the controller. It forwards nothing
DNS, PROXY, RANCHER = "172.16.0.2", "172.16.0.3", "172.16.0.4"
SECOND_GATEWAY = "172.17.0.1"
INTERFACES = ("ens192", "ens224", "ens256")

PROXY_NAME, PROXY_PORT = "proxy.lab.test", 3128
PROXY_URL = f"http://{PROXY_NAME}:{PROXY_PORT}"
PROXY_USERNAME, PROXY_PASSWORD = "svc-k8s", 'p@ss %40 $HOME "qu0ted" 100%'
RANCHER_URL = f"https://{RANCHER_NAME}"
APT_NAME, APT_PORT = "apt.lab.test", 8080
APT_URL = f"http://{APT_NAME}:{APT_PORT}/"
OUTSIDE = (APT_NAME, REGISTRY_NAME)  # only Squid resolves and reaches these
LOGIN = "ops"
