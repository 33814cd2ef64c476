import json

import pytest

from plugins.module_utils._core.compare import differences
from plugins.module_utils._core.free_form import shown
from tests.unit.spec.files import EXTRAS, SECRET, cluster_payload, machine_payload, spec_with

SECRETS_AND_FILES = {"password", "secretKey", "cloudConfig", "additionalManifest", "addons"}


@pytest.mark.parametrize(
    ("distribution", "cni"),
    [*(("rke2", cni) for cni in ("canal", "calico", "cilium", "flannel")), ("k3s", "flannel"), ("rke1", "canal")],
)
def test_what_our_own_keys_set_stays_readable(distribution, cni):
    network = {"network.cni": cni, "network.mtu": 1400, "network.encryption": True}
    spec = spec_with(EXTRAS, {"distribution": distribution, "pools.0.taints": ["a=b:NoSchedule"], **network})
    for payload in (cluster_payload(spec), machine_payload(spec, spec.pools[1])):
        changed = differences(payload, shown((), payload))
        hidden = {path[-1] for path, old, new in changed if SECRET not in json.dumps(old)}
        assert hidden <= SECRETS_AND_FILES, changed


def test_no_name_is_harmless_in_a_strangers_chart():
    values = {"app": {"name": "a", "labels": {"b": "c"}, "plugins": [{"name": "d"}], "password": 1234, "port": 80}}
    assert shown(("spec", "rkeConfig", "chartValues"), values)["app"] == {
        "name": "********",
        "labels": {"b": "********"},
        "plugins": [{"name": "********"}],
        "password": "********",
        "port": 80,
    }
