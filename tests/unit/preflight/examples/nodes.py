from plugins.module_utils._node.survey.facts import Agent, Resolver, Socket, Wildcard
from plugins.module_utils._web import facts as seen
from plugins.module_utils._web.facts import ProbeResult, ProbeTarget, Tls
from tests.support.site import PROXIED
from tests.support.surveys import RANCHER, node, side
from tests.unit.preflight.example import Example
from tests.unit.preflight.examples.site_network import PROXY, REGISTRY, TARGET, private

TO_RANCHER = ProbeTarget(f"https://{RANCHER}", "rancher_url", "Rancher", is_rancher=True)
WEAVE = {"distribution": "rke1", "network": {"cni": "weave", "encryption": True, "weave_password": "a-long-password"}}
REGISTERED = {"agent": Agent("a1", RANCHER, "custom-0123456789ab"), "traces": ("/var/lib/rancher/rke2/server/db",)}


def second(**odd):
    return Example(side(node(1), node(2, **odd)), side())


def calling(target, proxy="", **fault):
    def both(**result):
        return side(*(node(number, probe_results=(ProbeResult(proxy, target, **result),)) for number in (1, 2)))

    return Example(both(**fault), both(tls=Tls(target.url, trusted_by=seen.CA_CERTS)))


def searching(*answers):
    resolvers = (Resolver("/etc/resolv.conf", ("172.16.0.2",), ("example.com",)),)
    return side(
        node(1, resolvers=resolvers, wildcards=(Wildcard("example.com", answers),), rancher_addresses=("172.16.1.245",))
    )


EXAMPLES = {
    "node/unreachable": Example(side(facts={"lost": ("node-4",)}), side()),
    "node/no-address": Example(side(network={"interface": "ens224"}), side(network={"interface": "ens192"})),
    "node/bad-hostname": second(hostname="localhost.localdomain"),
    "node/duplicate-hostname": second(hostname="Node-1"),
    "node/duplicate-address": second(address="172.16.0.11"),
    "node/duplicate-machine-id": second(machine_id="id-1"),
    "node/duplicate-uuid": second(product_uuid="uuid-1"),
    "node/leftovers": Example(
        side(node(1, traces=("/var/lib/rancher/k3s/server/db",))),
        side(node(1, **REGISTERED), facts={"members": ("node-1",)}),
    ),
    "node/busy-port": Example(
        side(node(1, sockets=(Socket("tcp", "0.0.0.0", 6443, "haproxy"),))),
        side(node(1, roles=["worker"], sockets=(Socket("tcp", "0.0.0.0", 6443, "haproxy"),))),
    ),
    "cidr/node-outside-ranges": Example(side(node(1, address="172.20.0.5"), **PROXIED), side(**PROXIED)),
    "runtime/cgroup-version": Example(
        side(node(1, cgroup=1), kubernetes_version="v1.35"), side(node(1, cgroup=1), kubernetes_version="v1.30")
    ),
    "time/node-clock-skew": second(ahead=400),
    "dns/resolver-loop": second(resolvers=(Resolver("/etc/resolv.conf", ("127.0.0.1",)),)),
    "dns/wildcard-search": Example(searching("203.0.113.7"), searching()),
    "proxy/unusable-from-node": calling(TARGET, PROXY, fault=seen.LOGIN_REFUSED, detail="HTTP 407"),
    "rancher/unreachable-from-node": calling(TO_RANCHER, fault=seen.SILENT, detail="no answer within 5 s"),
    "runtime/registry-unreachable": calling(TARGET, PROXY, fault=seen.DENIED, detail="HTTP 403"),
    "tls/untrusted-on-node": calling(TARGET, PROXY, tls=private(REGISTRY)),
    "firewall/port-blocked": Example(side(lose=lambda path: (path.target, path.port) == ("node-2", 8472)), side()),
    "firewall/protocol-blocked": Example(side(lose=lambda path: path.protocol == "esp", **WEAVE), side(**WEAVE)),
    "cni/path-mtu": Example(side(size=lambda path: 1400), side(size=lambda path: 1400, network={"mtu": 1400})),
    "cni/mtu-black-hole": Example(
        side(size=lambda path: 1400, network={"mtu": 1400}),
        side(node(1, mtu=1400), node(2, mtu=1400), network={"mtu": 1400}),
    ),
}
