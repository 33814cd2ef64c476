"""Rancher replaces every VM of a pool when one byte of its machine config changes.

A failure here means that upgrading the collection would do that to its users. Change the code, not these values.
"""

import pytest

from plugins.module_utils._core.errors import InputError
from plugins.module_utils._vsphere.driver import DRIVER_DEFAULTS, changed_fields, driver_fields, with_driver_overrides
from tests.unit.spec.files import machine_payload, spec_with

SMALLEST = {
    "creationType": "template",
    "cloneFrom": "ubuntu",
    "cloudConfig": "#cloud-config\n",
    "cpuCount": "2",
    "memorySize": "4096",
    "diskSize": "40960",
    "datacenter": "DC0",
    "datastore": "DS0",
    "cfgparam": ["disk.enableUUID=TRUE"],
}


def fields(*changes):
    spec = spec_with(*changes)
    return machine_payload(spec, spec.pools[0])


def test_a_pool_with_nothing_but_defaults():
    assert fields() == SMALLEST


def test_a_pool_with_everything():
    pool = {
        "name": "cp",
        "roles": "etcd controlplane",
        "count": 3,
        "cpus": 4,
        "memory_mb": 8192,
        "disk_gb": 60,
        "revision": "2026-12",
        "labels": {"zone": "a"},
        "taints": "a:NoSchedule",
        "vsphere": {
            "datacenter": "/EU/DC1",
            "resource_pool": "/EU/DC1/host/C0/Resources",
            "host": "esx1",
            "datastore_cluster": "Pod",
            "folder": "/EU/DC1/vm/k8s/prod/",
            "network": ["Storage", "Front", "Storage"],
            "content_library": "Images",
        },
        "machine_overrides": {"tags": ["urn:b", "urn:a"], "cfgparam": "a=b", "gracefulShutdownTimeout": 30},
    }
    assert fields({"pools.0": pool}) == {
        "creationType": "library",
        "cloneFrom": "ubuntu",
        "contentLibrary": "Images",
        "cloudConfig": "#cloud-config\n",
        "cpuCount": "4",
        "memorySize": "8192",
        "diskSize": "61440",
        "datacenter": "/EU/DC1",
        "datastoreCluster": "Pod",
        "folder": "k8s/prod",
        "pool": "/EU/DC1/host/C0/Resources",
        "hostsystem": "esx1",
        "network": ["Storage", "Front", "Storage"],
        "cfgparam": ["disk.enableUUID=TRUE", "guestinfo.drover.revision=2026-12", "a=b"],
        "tag": ["urn:b", "urn:a"],
        "gracefulShutdownTimeout": "30",
    }


def test_a_pool_that_boots_an_iso():
    guest = {"flavor": "rancheros", "server": "files1", "base_url": "http://files"}
    iso = {"distribution": "rke1", "guest": guest, "pools.0.vsphere.iso_url": "http://files/os.iso"}
    spec = spec_with(iso, {"pools.1.vsphere.iso_url": "http://files/os.iso"})
    assert driver_fields(spec.pools[0], "http://files/a.yml") == {
        **{key: value for key, value in SMALLEST.items() if key not in ("cloneFrom", "cloudConfig")},
        "creationType": "legacy",
        "boot2dockerUrl": "http://files/os.iso",
        "cloudinit": "http://files/a.yml",
    }


@pytest.mark.parametrize(
    ("overrides", "key", "value"),
    [
        ({"cfgparam": ["disk.enableUUID=FALSE"]}, "cfgparam", ["disk.enableUUID=FALSE"]),
        ({"cfgparam": ["disk.enableUUID"]}, "cfgparam", []),
        ({"datastore": None}, "datastore", None),
    ],
)
def test_an_override_can_take_ours_away(overrides, key, value):
    assert with_driver_overrides(SMALLEST, overrides).get(key) == value


def test_an_override_that_rancher_would_drop_is_refused():
    with pytest.raises(InputError, match="Did you mean memorySize"):
        with_driver_overrides(SMALLEST, {"memory_size": "1"})


def test_only_a_real_difference_counts_as_a_change():
    ours = {**SMALLEST, "folder": "k8s", "network": ["Front"]}
    paths = {"datacenter": "/DC0", "datastore": "/DC0/datastore/DS0", "network": ["/DC0/network/Front"]}
    stored = {**DRIVER_DEFAULTS, **ours, **paths, "folder": "/DC0/vm/k8s"}
    assert changed_fields(stored, ours) == []
    other = {"datastore": "S0", "network": ["Front", "Front"], "cpuCount": "4"}
    assert sorted(changed_fields(stored, {**ours, **other})) == sorted(other)
