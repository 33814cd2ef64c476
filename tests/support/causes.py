"""Each cause's sample line and source, and short ways to ask the diagnosis about a log."""

from dataclasses import replace

import yaml

from plugins.module_utils._core.masking import Masker
from plugins.module_utils._diagnose.diagnosis import diagnose
from plugins.module_utils._diagnose.live.state import POWERED_ON, NodeState, VmState
from plugins.module_utils._spec.cluster_file import load_cluster
from tests.support.checkout import ROOT

_FILES = sorted(ROOT.glob("tests/data/causes/*.yml"))
_ENTRIES = {cause_id: entry for path in _FILES for cause_id, entry in yaml.safe_load(path.read_text()).items()}
SAMPLES = {cause_id: entry["sample"] for cause_id, entry in _ENTRIES.items()}
CAUSE_SOURCES = {cause_id: entry["source"] for cause_id, entry in _ENTRIES.items()}


def spec_of(**cluster):
    return load_cluster({"name": "prod", **cluster}, None, Masker(), whole=False)


def findings(log, **cluster):
    return diagnose(log, spec_of(**cluster) if cluster else None).findings


def ids(log, **cluster):
    return [finding.id for finding in findings(log, **cluster)]


def alarms(log, **cluster):
    """The ids of the errors and warnings."""
    return [finding.id for finding in findings(log, **cluster) if finding.severity != "info"]


def running_node(name, report="", has_probe=False, cloned=False, **vm):
    """`has_probe` is of Rancher's cloud-config for the node; `cloned` says that ours had the probe."""
    usual = VmState(power=POWERED_ON, tools_running=True, addresses=("172.16.1.11",), report=report)
    return NodeState(name=name, has_probe=has_probe, vms=(replace(usual, has_probe=cloned, **vm),))
