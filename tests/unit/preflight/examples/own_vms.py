from tests.support.vms import KEY
from tests.unit.preflight.example import Example


def db(vm=None, **changes):
    pool = {"name": "db", "roles": ["worker"], "vms": [{"name": "db-1", "address": "172.16.2.11/21", **(vm or {})}]}
    network = {"gateway": "172.16.0.1", "dns": ["172.16.0.2"]}
    return {
        "pools": [pool | changes.pop("pool", {})],
        "network": network,
        "guest": {"ssh_authorized_keys": KEY},
    } | changes


EXAMPLES = {
    "spec/cannot-clone": Example(db(pool={"vsphere": {"content_library": "images"}}), db()),
    "spec/bad-nics": Example(db({"nics": ["10.0.0.5/24"]}), db()),
    "cidr/static-incomplete": Example(db(network={}), db()),
    "ssh/no-login-key": Example(db(guest={}), db()),
}
