import pytest
import yaml

from plugins.module_utils._preflight.rules.overrides.rancher_fields import ANY_NAME, PROVISIONED_SPEC
from tests.support import needs
from tests.unit.spec.files import EXTRAS, cluster_payload, file_findings, spec_with


def test_the_table_has_exactly_the_fields_of_the_crd():
    text = needs.shared("data/crds/clusters.provisioning.cattle.io-v2.15.0.yaml").read_text()
    (version,) = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]["versions"]
    pending = [(PROVISIONED_SPEC, version["schema"]["openAPIV3Schema"]["properties"]["spec"])]
    for fields, schema in pending:
        schema = schema.get("items", schema)
        properties = schema.get("properties") or {ANY_NAME: schema["additionalProperties"]}
        assert set(fields) == set(properties)
        pending += [(inner, properties[name]) for name, inner in fields.items() if inner]
    assert len(pending) > 15


@pytest.mark.parametrize("distribution", ["rke2", "k3s", "rke1"])
def test_nothing_that_we_send_counts_as_dropped(distribution):
    change = {"distribution": distribution, "network.mtu": 1400, "network.encryption": True}
    plain = {"vsphere.cloud_provider": None} if distribution == "k3s" else {}
    payload = cluster_payload(spec_with(EXTRAS, change, plain))
    findings = file_findings(spec_with(change, {"rancher_overrides": payload}))
    assert [finding for finding in findings if finding.id == "rancher/field-dropped"] == []


@pytest.mark.parametrize(
    ("distribution", "path", "meant"),
    [
        ("rke2", "spec.rkeConfig.machine_global_config", "machineGlobalConfig"),
        ("rke2", "spec.chartValues", "spec.rkeConfig.chartValues"),
        ("rke2", "rkeConfig", "spec.rkeConfig"),
        ("k3s", "spec.rkeConfig.tls-san", "spec.rkeConfig.machineGlobalConfig.tls-san"),
        ("k3s", "spec.rkeConfig.machineGlobalConfig.kube-apiserver-args", "kube-apiserver-arg"),
        ("rke1", "rancherKubernetesEngineConfig.services.kube-api", "kubeApi"),
        ("rke1", "ingress", "rancherKubernetesEngineConfig.ingress"),
    ],
)
def test_the_fix_names_the_field_that_was_meant(distribution, path, meant):
    (finding,) = file_findings(spec_with({"distribution": distribution, f"rancher_overrides.{path}": []}))
    assert (finding.where, finding.fix) == (f"rancher_overrides.{path}", f"Did you mean {meant}?")
