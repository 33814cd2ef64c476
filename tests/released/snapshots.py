"""Each file of tests/data/released, and what writes it."""

import contextlib
import os
from unittest import mock

from tests.released import findings, names, sent, written
from tests.support.registry import meanings

SNAPSHOTS = {
    "names.txt": names.public_names,
    "finding-ids.txt": lambda: "".join(f"{finding_id}\n" for finding_id in meanings()),
    "sent-count-pools.txt": sent.count_pools,
    "sent-custom-clusters.txt": sent.custom_clusters,
    "sent-eks.txt": sent.eks,
    "sent-guestinfo.txt": sent.guestinfo,
    "written-nodes.txt": written.node_files,
    "written-hosting.txt": written.hosted,
    "findings-preflight.txt": findings.preflight,
    "findings-lint.txt": findings.lint,
    "findings-diagnose.txt": findings.diagnose,
}


@contextlib.contextmanager
def neutral_process():
    """The caller's logins, proxy and umask would show in the bytes, and could point a module at a real site."""
    foreign = ("RANCHER_", "VMWARE_", "AWS_", "DROVER_PROXY", "DROVER_REGISTRY")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(foreign) and not k.lower().endswith("_proxy")}
    umask = os.umask(0o022)
    try:
        with mock.patch.dict(os.environ, kept, clear=True):
            yield
    finally:
        os.umask(umask)


def take(name):
    with neutral_process():
        return SNAPSHOTS[name]()
