"""Names are resolved as Rancher's driver resolves them."""

import contextlib

import pytest

from plugins.module_utils._vsphere.placement import globs
from tests.lab import vcsim as simulator
from tests.lab.tools import MissingTool
from tests.support.vcenter_probe import CLUSTER, Admin, brief, check, login_to, placed, verdicts, workers

FOUND, MISSING, SEVERAL, MADE = None, "not-found", "ambiguous", "new-folder"
# Each verdict is that of rancher-machine v0.15.0 with govmomi v0.42.0 on this inventory.
SPELLINGS = [
    ("datacenter", "/DC0", FOUND),
    ("datacenter", "DC0/", FOUND),
    ("datacenter", "dc0", MISSING),
    ("datacenter", "DC?", SEVERAL),
    ("resource_pool", "DC0_C0/Resources", FOUND),
    ("resource_pool", CLUSTER, FOUND),
    ("resource_pool", f"{CLUSTER}/Resources/", FOUND),
    ("resource_pool", "gold", FOUND),
    ("resource_pool", "*/Resources/gold", FOUND),
    ("resource_pool", "DC0_C0", MISSING),
    ("resource_pool", "Resources/gold", MISSING),
    ("resource_pool", "DC0/host/DC0_C0/Resources", MISSING),
    ("resource_pool", f"{CLUSTER}/gold", MISSING),
    ("resource_pool", "Resources", SEVERAL),
    ("resource_pool", f"{CLUSTER}/...", SEVERAL),
    ("resource_pool", None, SEVERAL),
    ("host", "DC0_C0_H1", FOUND),
    ("host", "DC0_C0/DC0_C0_H1", FOUND),
    ("host", "DC0_C0", MISSING),
    ("host", CLUSTER, SEVERAL),
    ("host", "DC0_C0_H[01]", SEVERAL),
    ("folder", "/DC0/vm/kubernetes", FOUND),
    ("folder", "teams/blue", FOUND),
    ("folder", "kube*", FOUND),
    ("folder", None, FOUND),
    ("folder", "blue", MADE),
    ("folder", "DC0/vm/kubernetes", MADE),
    ("folder", "vm/kubernetes", FOUND),
    ("folder", "vm/teams/blue", MADE),
    ("folder", "teams/*", SEVERAL),
    ("network", "DC0_DVPG0", FOUND),
    ("network", "DVS0/DC0_DVPG0", FOUND),
    ("network", f"{CLUSTER}/DC0_DVPG0", FOUND),
    ("network", "/DC0/network/VM Network", FOUND),
    ("network", "/DC0/network/lan [a]", FOUND),
    ("network", "lan \\[a]", FOUND),
    ("network", None, FOUND),
    ("network", "lan [a]", MISSING),
    ("network", "lan [", MISSING),
    ("network", "vm network", MISSING),
    ("network", "network/VM Network", FOUND),
    ("network", "../network/VM Network", MISSING),
    ("network", "DVS0", MISSING),
    ("network", "*", SEVERAL),
    ("datastore", "/DC0/datastore/LocalDS_0", FOUND),
    ("datastore", f"{CLUSTER}/DC0_C0_H0/LocalDS_0", FOUND),
    ("datastore", "datastore/LocalDS_0", FOUND),
    ("datastore", "DC0_POD0", MISSING),
    ("template", "nested", FOUND),
    ("template", "teams/blue/twin", FOUND),
    ("template", "ubuntu-*", FOUND),
    ("template", "blue/twin", MISSING),
    ("template", "*/blue/twin", MISSING),
    ("template", "/DC0/vm/nested", MISSING),
    ("template", "twin", SEVERAL),
]


def furnish(admin):
    admin.content.rootFolder.CreateDatacenter("DC1")
    teams = admin.find("/DC0/vm").CreateFolder("teams")
    for team in ("blue", "red"):
        teams.CreateFolder(team)
        admin.vm("twin", f"/DC0/vm/teams/{team}")
    admin.vm("nested", "/DC0/vm/teams/red")
    admin.resource_pool(f"{CLUSTER}/Resources", "gold")
    hosts = [f"{CLUSTER}/DC0_C0_H{number}" for number in range(3)]
    admin.port_group("lan [a]", "DVS1", hosts)
    admin.port_group("vlan 10.0.0.0%2f24", "DVS2", hosts)


@pytest.fixture(scope="module")
def login():
    with contextlib.ExitStack() as stack:
        try:
            vcsim = stack.enter_context(simulator.start("-pod", 1))
        except MissingTool as missing:
            pytest.skip(str(missing))
        with vcsim.connect() as content:
            furnish(Admin(content))
        yield login_to(vcsim)


def test_each_spelling_gets_the_verdict_of_the_driver(login):
    found = verdicts(login, [placed(**{key: text}) for key, text, verdict in SPELLINGS])
    assert [(key, text, brief(verdict)) for (key, text, slug), verdict in zip(SPELLINGS, found)] == [
        (key, text, [("warning" if slug == MADE else "error", slug, f"vsphere.{key}")] if slug else [])
        for key, text, slug in SPELLINGS
    ]


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("datacenter", "dc0", "DC0"),
        ("resource_pool", "DC0_C0", f"{CLUSTER}/Resources"),
        ("resource_pool", "/DC0/host/DC0_CO/Resources", f"{CLUSTER}/Resources"),
        ("network", "lan [a]", "/DC0/network/lan [a]"),
        ("network", "vlan 10.0.0.0/24", "vlan 10.0.0.0%2f24"),
        ("datastore", "localds0", "LocalDS_0"),
        ("template", "ubuntu-22.04", "ubuntu-24.04"),
        ("template", "ubuntu", "ubuntu-24.04"),
    ],
)
def test_the_first_proposal_works(login, key, typed, meant):
    wrong, mended = verdicts(login, [placed(**{key: typed}), placed(**{key: meant})])
    (finding,) = wrong.findings
    assert f"'{typed}'" in finding.message
    assert finding.fix.startswith(f"Did you mean '{meant}'")
    assert mended.findings == []


@pytest.mark.parametrize(("typed", "meant"), [("kubernets", "kubernetes"), ("blue", "teams/blue")])
def test_a_folder_that_would_be_made_beside_a_likelier_one_is_a_warning(login, typed, meant):
    (finding,) = check(login, placed(folder=typed)).findings
    assert (finding.severity, finding.id) == ("warning", "vsphere/new-folder")
    assert finding.fix.startswith(f"Did you mean '{meant}'")


def test_twins_are_offered_by_their_paths(login):
    (finding,) = check(login, placed(template="twin")).findings
    assert finding.fix == "Write one of '/DC0/vm/teams/blue/twin' or '/DC0/vm/teams/red/twin'."


def test_a_datastore_cluster_under_the_wrong_key_is_recognised(login):
    (finding,) = check(login, placed(datastore="DC0_POD0")).findings
    assert "datastore_cluster" in finding.fix


def test_a_host_brings_its_own_resource_pool(login):
    assert check(login, placed(resource_pool=None, host="DC0_H0")).findings == []


def test_a_port_group_is_found_by_its_id_and_an_nsx_segment_is_left_open(login):
    by_id, segment = verdicts(login, [placed(network="Network:network-6"), placed(network="/infra/segments/web")])
    assert by_id.findings == []
    assert brief(segment) == [("info", "not-checked", "vcenter")]
    assert "vsphere/not-found" in segment.not_run


def test_each_mistake_is_reported_once_at_its_place_in_the_file(login):
    pools = [
        {"name": "cp", "roles": ["etcd", "controlplane"], "count": 1},
        {"name": "a", "roles": ["worker"], "count": 1, "vsphere": {"network": ["VM Network", "gone"]}},
        {"name": "b", "roles": ["worker"], "count": 1, "machine_overrides": {"cloneFrom": "gone"}},
        {"name": "idle", "roles": ["worker"], "count": 0, "vsphere": {"template": "retired"}},
    ]
    verdict = check(login, placed({"pools": pools}, datastore="gone"))
    assert sorted(brief(verdict)) == [
        ("error", "not-found", "pools[1].vsphere.network[1]"),
        ("error", "not-found", "pools[2].machine_overrides.cloneFrom"),
        ("error", "not-found", "vsphere.datastore"),
        ("warning", "not-found", "pools[3].vsphere.template"),
    ]
    assert verdict.findings[0].evidence == "pools: cp, a, b, idle"
    assert "vsphere/template-no-tools" in verdict.not_run


def test_a_full_folder_path_in_overrides_needs_the_datacenter_in_full(login):
    own = workers(machine_overrides={"folder": "/DC0/vm/teams/blue"})
    bare, full = verdicts(login, [placed(own), placed(own, datacenter="/DC0")])
    assert brief(bare) == [("error", "not-found", "pools[0].machine_overrides.folder")]
    assert full.findings == []


def test_unusable_overrides_count_as_not_checked(login):
    verdict = check(login, placed(workers(machine_overrides={"colour": "red"})))
    assert verdict.findings == []
    assert "vsphere/not-found" in verdict.not_run


def test_long_names_keep_the_finding_short(login):
    keys = ("resource_pool", "host", "datastore", "folder", "network", "template")
    assert len(check(login, placed(**dict.fromkeys(keys, "x" * 250))).findings) == len(keys)


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        ("a*b?c*x", "abxbbxdbxebxczzx", True),
        ("a*b?c*x", "abxbbxdbxebxczzy", False),
        ("ab[^e-g]", "abc", True),
        ("ab[!c]", "ab!", True),
        ("[\\]a]", "]", True),
        ("[z-a]", "m", False),
        ("a\\*b", "a*b", True),
        ("a.b", "axb", False),
        ("*a" * 40 + "b", "a" * 80, False),
    ],
)
def test_globs_are_those_of_go(pattern, name, expected):
    assert globs.matches(pattern, name) is expected


@pytest.mark.parametrize("pattern", ["[", "a[]", "[a-]", "a\\"])
def test_a_malformed_glob_is_refused(pattern):
    with pytest.raises(globs.BadPattern):
        globs.matches(pattern, "a")
