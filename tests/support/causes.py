"""Short ways to ask the diagnosis about a log."""

from plugins.module_utils._core.masking import Masker
from plugins.module_utils._diagnose.diagnosis import diagnose
from plugins.module_utils._spec.cluster_file import load_cluster


def spec_of(**cluster):
    return load_cluster({"name": "prod", **cluster}, None, Masker(), whole=False)


def findings(log, **cluster):
    return diagnose({"": log}, spec_of(**cluster) if cluster else None).findings


def ids(log, **cluster):
    return [finding.id for finding in findings(log, **cluster)]


def alarms(log, **cluster):
    """The ids of the errors and warnings."""
    return [finding.id for finding in findings(log, **cluster) if finding.severity != "info"]
