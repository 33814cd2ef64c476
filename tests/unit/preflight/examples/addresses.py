from tests.unit.preflight.example import Example


def vms(*addresses):
    members = [{"name": f"db-{number}", "address": address} for number, address in enumerate(addresses)]
    network = {"node_cidrs": ["172.16.0.0/21"], "gateway": "172.16.0.1"}
    return {"network": network, "pools": [{"name": "db", "roles": ["worker"], "vms": members}]}


SOUND = vms("172.16.2.11/21", "172.16.2.12/21")
EXAMPLES = {
    "cidr/duplicate-address": Example(vms("172.16.2.11/21", "172.16.2.11/21"), SOUND),
    "cidr/outside-node-networks": Example(vms("172.16.12.11/21"), SOUND),
    "cidr/bad-address": Example(vms("172.16.0.0/21"), SOUND),
    "cidr/bad-gateway": Example(vms("172.16.2.11/24"), SOUND),
}
