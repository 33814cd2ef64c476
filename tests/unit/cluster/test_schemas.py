"""Rancher drops an unknown field without a word, so here it counts as a failure."""

import functools
import itertools
import json

import jsonschema
import pytest
import yaml

from plugins.module_utils._rancher import logins
from plugins.module_utils._rke1.payloads import node_pool
from plugins.module_utils._spec.distributions import DISTRIBUTIONS, RKE_CONFIG
from tests.support import needs
from tests.support.checkout import ROOT
from tests.unit.spec.files import EXTRAS, VCENTER, cluster_payload, machine_payload, spec_with

both_crds = pytest.mark.parametrize("release", ["v2.12.0", "v2.15.0"])


def every_spec(distribution):
    choices = (
        DISTRIBUTIONS[distribution].cnis,
        (False, True),
        (None, 1400, 9000),
        ({}, EXTRAS, {"etcd.snapshots": False}),
    )
    for cni, encryption, mtu, extras in itertools.product(*choices):
        if cni in DISTRIBUTIONS[distribution].encrypting_cnis or not encryption:
            password = "long-and-random" if cni == "weave" and encryption else None
            network = {"cni": cni, "encryption": encryption, "mtu": mtu, "weave_password": password}
            yield spec_with({"distribution": distribution, "network": network}, extras)


def _closed(schema):
    """As the API server reads a CRD: only `x-kubernetes-preserve-unknown-fields` lets other fields in."""
    closed = dict(schema)
    if "properties" in schema:
        closed["properties"] = {name: _closed(field) for name, field in schema["properties"].items()}
    closed.update({key: _closed(schema[key]) for key in ("items", "additionalProperties") if key in schema})
    if schema.get("type") == "object" and not schema.get("x-kubernetes-preserve-unknown-fields"):
        closed.setdefault("additionalProperties", False)
    return closed


@functools.cache
def _validator(release):
    text = needs.shared(f"data/crds/clusters.provisioning.cattle.io-{release}.yaml").read_text()
    (version,) = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))["spec"]["versions"]
    schema = _closed(version["schema"]["openAPIV3Schema"])
    schema["properties"]["metadata"] = {"type": "object"}  # the API server's own
    return jsonschema.Draft4Validator(schema)


def misfits(payload, release):
    return [f"{error.json_path}: {error.message}" for error in _validator(release).iter_errors(payload)]


@both_crds
@pytest.mark.parametrize("distribution", ["rke2", "k3s"])
def test_every_cluster_fits_the_crd(distribution, release):
    for spec in every_spec(distribution):
        payload = cluster_payload(spec)
        assert misfits(payload, release) == []
        # The CRD takes anything here, but Rancher passes on only these types.
        assert all(isinstance(value, str) for value in payload["spec"]["rkeConfig"]["machineGlobalConfig"].values())


@both_crds
@pytest.mark.parametrize(
    ("config", "says"),
    [
        ({"chartValue": {}}, "'chartValue' was unexpected"),
        ({"etcd": {"s3": {"endpointCa": "a"}}}, "'endpointCa' was unexpected"),
        ({"registries": {"mirrors": {"a": {"endpoints": []}}}}, "'endpoints' was unexpected"),
        ({"machinePools": [{"name": "cp", "etcd": True}]}, "'etcd' was unexpected"),
        ({"upgradeStrategy": {"workerConcurrency": 1}}, "not of type 'string'"),
    ],
)
def test_the_crd_check_can_fail(release, config, says):
    (misfit,) = misfits(cluster_payload(spec_with({"rancher_overrides.spec.rkeConfig": config})), release)
    assert says in misfit


# What the recordings of v2.4.18 do not describe. Each is a field of the client that Rancher v2.11.16 generates.
UNRECORDED = {
    "cluster.agentEnvVars": "name value",
    "nodePool.drainBeforeDelete": "",
    "nodePool.nodeTaints": "key value effect",
    "rancherKubernetesEngineConfig.privateRegistries": "url user password isDefault",
    "rancherKubernetesEngineConfig.services": """kubeApi.serviceClusterIpRange kubeController.clusterCidr
        kubeController.serviceClusterIpRange kubelet.clusterDnsServer kubelet.clusterDomain etcd.backupConfig.enabled
        etcd.backupConfig.intervalHours etcd.backupConfig.retention """
    + " ".join(
        f"etcd.backupConfig.s3BackupConfig.{name}"
        for name in ("endpoint", "bucketName", "region", "folder", "customCa", "accessKey", "secretKey")
    ),
    "rancherKubernetesEngineConfig.cloudProvider": "name "
    + " ".join(
        f"vsphereCloudProvider.{name}"
        for name in (
            "global.insecure-flag",
            *(f"virtualCenter.{VCENTER.host}.{key}" for key in ("user", "password", "port", "datacenters")),
            *(
                f"workspace.{key}"
                for key in ("server", "datacenter", "folder", "default-datastore", "resourcepool-path")
            ),
        )
    ),
}
SCALARS = {"int": int, "boolean": bool, "map[string]": dict, "array[string]": list}


@functools.cache
def _recorded():
    lines = (ROOT / "tests/data/recordings/v2.4.18/exchanges.jsonl").read_text().splitlines()
    schemas = [json.loads(line)["response"] for line in lines if '"resourceFields"' in line]
    return {schema["id"].lower(): schema["resourceFields"] for schema in schemas if "resourceFields" in schema}


def _leaves(value, path=""):
    if isinstance(value, dict):
        return {leaf for key, item in value.items() for leaf in _leaves(item, f"{path}.{key}".lstrip("."))}
    return {leaf for item in value for leaf in _leaves(item, path)} if isinstance(value, list) else {path} - {""}


def strangers(kind, payload):
    for key, value in payload.items():
        field = _recorded()[kind.lower()].get(key, {})
        if f"{kind}.{key}" in UNRECORDED:
            yield from sorted(_leaves(value) - set(UNRECORDED[f"{kind}.{key}"].split()))
        elif not field.get("create"):
            yield key
        elif field["type"].lower() in _recorded():
            yield from strangers(field["type"], value)
        elif not isinstance(value, SCALARS.get(field["type"], str)):
            yield key


def rke1_objects(spec):
    yield "cluster", cluster_payload(spec)
    yield "cloudCredential", logins.vsphere_credential("prod", VCENTER)
    for pool in spec.pools:
        yield "nodeTemplate", machine_payload(spec, pool)
        yield "nodePool", node_pool(pool, "c-abcde", "nt-a", "prod-a-", pool.count)


def test_rke1_objects_use_only_fields_that_rancher_has():
    for spec in every_spec("rke1"):
        for kind, payload in rke1_objects(spec):
            assert list(strangers(kind, payload)) == []


def test_the_rke1_check_can_fail():
    wrong = {"network": {"weave_network_provider": {}, "mtu": "1"}, "services": {"kube-api": {"image": "a"}}}
    spec = spec_with({"distribution": "rke1", f"rancher_overrides.{RKE_CONFIG}": wrong})
    assert sorted(strangers("cluster", cluster_payload(spec))) == ["kube-api.image", "mtu", "weave_network_provider"]
