"""What a pool of vms may ask beyond its template: a new folder, more disks, and a cloud-config of its own."""

import pytest

from tests.support.site import PLACEMENT
from tests.support.vcenter_front import Front, serving
from tests.support.vms import VmSite, disks, documents, steps, vm_file

GB = 2**30


@pytest.fixture
def vms(vcsim):
    with serving(Front(vcsim)) as front, vcsim.connect() as content:
        yield VmSite(front, content)


def test_a_missing_folder_is_in_the_plan_and_is_made(vms):
    file = vm_file(vsphere={**PLACEMENT, "folder": "kubernetes/north/db"})
    result = vms.predicted(file)
    assert steps(result)[0] == ("/DC0/vm/kubernetes/north/db", "create", "in place")
    assert vms.find("/DC0/vm/kubernetes/north/db/db-1")
    assert vms.run(file)["plan"] == []


def test_extra_disks_come_with_the_clone_go_with_it_and_change_only_with_consent(vms):
    file = vm_file(pool={"extra_disks_gb": [100, 100]})
    vms.predicted(file)
    assert [disk.capacityInKB * 1024 // GB for disk in disks(vms.vm("db-1"))] == [40, 100, 100]
    assert vms.run(file)["plan"] == []

    file["pools"][0]["extra_disks_gb"] = [50]
    assert list(vms.refused(file)) == ["rancher/replace-needs-consent"]
    result = vms.run(file, replace=["prod/db-1"])
    assert result["findings"] == []  # which would name a disk that is kept as someone else's
    assert [disk.capacityInKB * 1024 // GB for disk in disks(vms.vm("db-1"))] == [40, 50]


def test_each_pool_gets_its_own_cloud_config(vms):
    file = vm_file(pool={"cloud_config": {"runcmd": ["mount-data"]}})
    file["pools"].append({"name": "web", "roles": ["worker"], "vms": [{"name": "web-1", "address": "127.0.0.21/8"}]})
    vms.run(file)
    assert ["mount-data" in documents(vms.vm(name))[1]["runcmd"] for name in ("db-1", "web-1")] == [True, False]
    assert vms.run(file)["findings"] == []
