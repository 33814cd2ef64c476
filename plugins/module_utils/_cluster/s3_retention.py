"""Whether etcd's snapshots last as long as the file leads one to expect."""

from __future__ import annotations

from .._core.findings import WARNING, Finding
from .._rancher.versions import is_before, numbers
from .._spec.model import Spec

_S3_DEFAULT = 5
# The first releases of RKE2 and K3s in which S3 has a retention of its own, by minor; all from 1.34 on.
_OWN_RETENTION_FROM = {31: 12, 32: 8, 33: 4}
_FIRST_RANCHER_TO_PASS_IT = (2, 14)


def needs_s3_retention(spec: Spec, version: str) -> bool:
    """Whether the release may keep five snapshots in S3, where the file asks for another number."""
    minor, patch = (*numbers(version), 0, 0, 0)[1:3]
    apart = minor > max(_OWN_RETENTION_FROM) or (minor in _OWN_RETENTION_FROM and patch >= _OWN_RETENTION_FROM[minor])
    return apart and bool(spec.etcd.snapshots and spec.etcd.s3.bucket) and spec.etcd.retention != _S3_DEFAULT


def passes_s3_retention(server_version: str) -> bool:
    return not is_before(server_version, _FIRST_RANCHER_TO_PASS_IT)


def s3_retention_lost(spec: Spec, version: str, server_version: str) -> Finding:
    message = (
        f"{version} may keep {_S3_DEFAULT} snapshots in S3 instead of {spec.etcd.retention}: releases from August 2025 "
        f"to March 2026 do, and Rancher {server_version} cannot tell them otherwise."
    )
    fix = "Count those in the bucket. If they are too few, upgrade Rancher to 2.14, or Kubernetes to a later release."
    return Finding("etcd/s3-retention", WARNING, "etcd.retention", message, fix)
