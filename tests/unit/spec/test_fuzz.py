"""Any junk anywhere in the file ends in findings or in payloads, never in a crash or a leak."""

import copy
import json

from hypothesis import example, given
from hypothesis import strategies as st

from plugins.module_utils._core.errors import Refused
from plugins.module_utils._core.findings import errors_among
from plugins.module_utils._spec.model import Spec
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._spec.readers.reading import ListOf, Record, keys_of
from tests.support.fuzz import examples
from tests.unit.spec.files import ENDPOINTS, EXTRAS, SECRET, cluster_payload, file_findings, file_with, machine_payload


def _paths(model, above=()):
    for field in keys_of(model):
        reader, path = field.metadata["reader"], (*above, field.name)
        yield path
        if isinstance(reader, Record):
            yield from _paths(reader.model, path)
        elif isinstance(reader, ListOf) and isinstance(reader.item, Record):
            yield from _paths(reader.item.model, (*path, 0))


RKE, CONFIG = "rancherKubernetesEngineConfig", ("spec", "rkeConfig")
OVERRIDES = [
    *(("rancher_overrides", *path) for path in (("metadata",), ("spec",), CONFIG, ("spec", "agentEnvVars"), (RKE,))),
    *(("rancher_overrides", *CONFIG, key) for key in ("machinePools", "additionalManifest", "machineGlobalConfig")),
    *(("rancher_overrides", *CONFIG, key) for key in ("machineSelectorConfig", "registries", "upgradeStrategy")),
    *(("rancher_overrides", RKE, key) for key in ("addons", "dns", "network", "services")),
    *(("rancher_overrides", RKE, "dns", key) for key in ("stubdomains", "upstreamnameservers", "provider")),
    *(
        ("pools", 0, "machine_overrides", key)
        for key in ("creationType", "cloudinit", "cloudConfig", "cfgparam", "vmwarevsphereConfig", "engineEnv", "a. b")
    ),
]
WORDS = [
    *("", " ", "*", ".", "/", ":", "@", "[", "[::1", "::1", "fe80::1%x", "://", "http://", "\0", "\ud800", "\u0663"),
    *("name", "cp", "key", "effect", "legacy", "template", "weave", "rancheros", "true", "0", "9000", "v1.30", "a. b"),
    *("10.0.0.1", "10.", "0.0.0.0/0", "10.0.0.0/31", "fd00::/48", "::/0", "a:NoSchedule", "@daily", "0 */99 * * *"),
]
words = st.sampled_from(WORDS)
texts = words | st.lists(words, max_size=4).map("".join) | st.text(max_size=12)
# Where a login may really turn up by a slip of the hand or of the indentation.
leaks = st.sampled_from([{"password": SECRET}, {f"password:{SECRET}": None}])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | st.binary(max_size=3) | texts
junk = st.recursive(
    scalars | leaks,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts | st.integers(), inner, max_size=3),
    max_leaves=5,
)
edits = st.lists(
    st.tuples(st.sampled_from(list(_paths(Spec))) | st.sampled_from(OVERRIDES), texts | junk), min_size=1, max_size=2
)


def _put(document, path, value):
    if not path:
        return copy.deepcopy(value)
    if path[0] == 0:
        items = document if isinstance(document, list) and document else [None]
        return [_put(items[0], path[1:], value), *items[1:]]
    entries = document if isinstance(document, dict) else {}
    return {**entries, path[0]: _put(entries.get(path[0]), path[1:], value)}


def _judge(cluster, site=None):
    try:
        spec = parse(cluster, site)
    except Refused as refusal:
        return refusal.findings
    findings = file_findings(spec, ENDPOINTS)
    # Every other error can be skipped, and then the payloads are built all the same.
    if not any(finding.id.startswith("spec/") for finding in errors_among(findings)):
        json.dumps([cluster_payload(spec), *(machine_payload(spec, pool) for pool in spec.pools)], allow_nan=False)
    return findings


@examples(500)
@given(st.sampled_from(["rke2", "k3s", "rke1"]), edits)
@example("rke2", [(("hosts",), {"password": SECRET})])
@example("rke1", [(("rancher_overrides", RKE, "addons"), {"kind": "Secret"})])
@example("rke2", [(("pools", 0, "machine_overrides", "creationType"), None)])
@example("rke2", [(("rancher_overrides", "spec", "a"), float("nan"))])
def test_junk_in_a_good_file(distribution, changes):
    cluster = file_with(EXTRAS, {"distribution": distribution})
    for path, value in changes:
        cluster = _put(cluster, path, value)
    for finding in _judge(cluster):
        assert SECRET not in repr(finding)
        assert finding.message and finding.fix
        assert len(finding.message + finding.fix) <= 500


@examples(100)
@given(junk, junk)
def test_nothing_but_junk(cluster, site):
    findings = _judge(cluster, site)
    assert errors_among(findings)
    assert SECRET not in repr(findings)
