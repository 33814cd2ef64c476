import sys
from pathlib import Path

import pytest

from tests.e2e.cluster import Cluster
from tests.lab import vcsim as simulator
from tests.lab.fixtures import or_skip
from tests.lab.kubernetes import programs
from tests.lab.nodes import hypervisor
from tests.lab.nodes import site as sites
from tests.lab.rancher import standin
from tests.support.checkout import ROOT
from tests.support.package import installed


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    """A site whose nodes can run Kubernetes, before `create`."""
    folder = tmp_path_factory.mktemp("e2e")
    with (
        or_skip(sites.start(programs.path)) as site,
        or_skip(simulator.start()) as vcsim,
        standin.start("2.15", has_vcenter=True) as rancher,
        hypervisor.start(site, vcsim, rancher),
        site.connected(rancher, vcsim) as logins,
    ):
        collection = installed(ROOT, Path(sys.executable), folder)
        yield Cluster(site, rancher, collection | logins | {"DROVER_WATCH_VMS": "true"}, folder)
