from dataclasses import replace

from plugins.module_utils._spec.parse import parse
from plugins.module_utils._vsphere.placement.facts import (
    NO_SESSION,
    REFUSED,
    UNREACHABLE,
    UNTRUSTED,
    Attempt,
    Compute,
    Datastore,
    Disk,
    EsxiHost,
    Lookup,
    PoolFacts,
    Storage,
    Template,
    VcenterFacts,
)
from plugins.module_utils._vsphere.placement.pool_request import FOLDER, NETWORK, TEMPLATE, pool_requests
from tests.support.site import cluster_file
from tests.unit.preflight.example import Example

GB = 2**30
ORDER = pool_requests(parse(cluster_file()))[1]
UBUNTU = Template((Disk(10 * GB),), guest_id="ubuntu64Guest")
SOUND = PoolFacts(
    ORDER,
    tuple(Lookup(name, "/DC0", (name.text,)) for name in ORDER.names),
    Compute("/DC0/host/DC0_C0", (EsxiHost("esx1"), EsxiHost("esx2")), drs=True),
    Storage("/DC0/datastore/LocalDS_0", (Datastore("LocalDS_0", 500 * GB),)),
    UBUNTU,
)


def seen(pool=SOUND, failure="", cause=""):
    login = Attempt("svc@vsphere.local", failure, cause)
    return {"facts": {"vcenter": VcenterFacts("vcenter.example.com", login=login, pools=(pool,))}}


def login(failure, cause=""):
    return Example(seen(NO_SESSION, failure, cause), seen())


def pool(**changes):
    return Example(seen(replace(SOUND, **changes)), seen())


def lookup(kind, **changes):
    return pool(lookups=tuple(replace(each, **changes) if each.name.kind == kind else each for each in SOUND.lookups))


def hosts(**changes):
    return pool(compute=replace(SOUND.compute, hosts=(EsxiHost("esx1", **changes),)))


def datastore(free, **changes):
    return pool(storage=replace(SOUND.storage, datastores=(Datastore("LocalDS_0", free, **changes),)))


def template(**changes):
    return pool(template=replace(UBUNTU, **changes))


EXAMPLES = {
    "vsphere/unreachable": login(UNREACHABLE, "no answer within 5 s"),
    "vsphere/certificate-untrusted": login(UNTRUSTED, "self-signed certificate"),
    "vsphere/login-refused": login(REFUSED),
    "vsphere/no-privilege": lookup(NETWORK, denied=frozenset({"Network.Assign"})),
    "vsphere/not-found": lookup(FOLDER, matches=(), near=("Kubernetes",)),
    "vsphere/new-folder": lookup(FOLDER, to_make="/DC0/vm/kubernets", near=("kubernetes",)),
    "vsphere/ambiguous": lookup(TEMPLATE, matches=("/DC0/vm/new/ubuntu-24.04", "/DC0/vm/old/ubuntu-24.04")),
    "vsphere/host-unusable": hosts(usable=False),
    "vsphere/drs-off": pool(compute=replace(SOUND.compute, drs=False)),
    "vsphere/not-attached": hosts(has_datastore=False),
    "vsphere/datastore-unavailable": datastore(500 * GB, usable=False),
    "vsphere/low-space": datastore(50 * GB),
    "vsphere/vm-unavailable": template(connection="orphaned"),
    "vsphere/not-a-template": template(is_template=False, running=True),
    "vsphere/template-no-tools": template(has_tools=False),
    "vsphere/template-disk": template(disks=(Disk(100 * GB),)),
    "vsphere/template-guest-type": template(guest_id="windows2019srv_64Guest"),
}
