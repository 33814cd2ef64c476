import pytest

from plugins.module_utils._core.errors import Refused
from plugins.module_utils._rancher.versions import choose, satisfies, version_findings
from plugins.module_utils._spec.distributions import RKE2
from tests.unit.spec.files import PROVIDER, spec_with

WEAVE = {"distribution": "rke1", "network": {"cni": "weave", "encryption": True, "weave_password": "long-and-random"}}
OFFERED = ["v1.33.10+rke2r1", "v1.33.9+rke2r2", "v1.33.9+rke2r1", "v1.34.0-rc1+rke2r1", "v1.30.14+rke2r1"]


@pytest.mark.parametrize(
    ("asked", "default", "chosen"),
    [
        ("", "v1.30.14+rke2r1", "v1.30.14+rke2r1"),
        ("", "", "v1.33.10+rke2r1"),
        ("v1.33", "v1.33.9+rke2r1", "v1.33.10+rke2r1"),
        ("v1.33.9", "", "v1.33.9+rke2r2"),
        ("v1.33.9+rke2r1", "", "v1.33.9+rke2r1"),
    ],
)
def test_choosing_a_version(asked, default, chosen):
    assert choose(asked, OFFERED, default, RKE2) == chosen
    assert satisfies(chosen, asked)


@pytest.mark.parametrize("asked", ["v1.3", "v1.33.1", "v1.34", "v1.33.9+k3s1"])
def test_a_version_that_is_not_offered(asked):
    with pytest.raises(Refused, match=r"Use one of v1.30.14\+rke2r1, v1.33.10\+rke2r1, or"):
        choose(asked, OFFERED, "", RKE2)


@pytest.mark.parametrize(
    ("change", "running", "target", "expected"),
    [
        ({}, "", "v1.33.1+rke2r1", []),
        ({}, "v1", "v1.33.1+rke2r1", []),
        ({}, "v1.32.9+rke2r1", "v1.33.1+rke2r1", []),
        ({}, "v1.33.10+rke2r1", "v1.33.9+rke2r2", ["rancher/downgrade"]),
        ({}, "v1.31.1+rke2r1", "v1.33.1+rke2r1", ["rancher/skipped-minor"]),
        ({**WEAVE, **PROVIDER}, "", "v1.29.9-rancher1-1", []),
        ({**WEAVE, **PROVIDER}, "", "v1.30.1-rancher1-1", ["cni/weave-removed", "vsphere/no-cloud-provider"]),
    ],
)
def test_what_a_version_forbids(change, running, target, expected):
    assert [finding.id for finding in version_findings(spec_with(change), running, target)] == expected
