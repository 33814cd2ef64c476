from plugins.module_utils._rancher.facts import Offer, Settings
from tests.support.site import cluster_file
from tests.unit.preflight.example import Example
from tests.unit.preflight.examples.site_rancher import side

VERSION = "v1.32.10+rke2r1"
OFFER = Offer((VERSION,), VERSION, {VERSION: {"version": VERSION, "serverArgs": {"tls-san": {"type": "array"}}}})
SERVERS, WORKERS = cluster_file()["pools"]
SCALED = {"pools": [SERVERS, {**WORKERS, "min": 1, "max": 3, "autoscaler": "rancher"}]}
SAN = {"config": {"tls-san": ["k8s.example.com"]}}

EXAMPLES = {
    "spec/misspelt-argument": Example({"config": {"tls-sans": ["k8s.example.com"]}}, SAN),
    "rancher/unknown-argument": Example(side({"config": {"node-ip": "10.0.0.1"}}, offer=OFFER), side(SAN, offer=OFFER)),
    "spec/derived-value": Example({"config": {"cni": "multus,cilium"}}, {"config": {"cni": "multus,canal"}}),
    "spec/profile-without-user": Example(
        {"config": {"profile": "cis"}}, {"config": {"profile": "cis"}, "hardened": True}
    ),
    "rancher/no-autoscaler": Example(side(SCALED), side(SCALED, settings=Settings("v2.13.0"))),
}
