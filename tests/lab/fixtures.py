"""The lab as pytest fixtures. Every server is private to its test, so parallel workers cannot meet."""

import contextlib

import pytest

from tests.lab import nginx, squid
from tests.lab import registry as image_registry
from tests.lab import vcsim as simulator
from tests.lab.nodes import hypervisor as guests
from tests.lab.nodes import site as sites
from tests.lab.rancher import standin
from tests.lab.rancher.releases import RELEASES
from tests.lab.tools import MissingTool


@contextlib.contextmanager
def or_skip(server):
    with contextlib.ExitStack() as stack:
        try:
            started = stack.enter_context(server)
        except MissingTool as missing:
            pytest.skip(str(missing))
        yield started


@pytest.fixture
def vcsim(monkeypatch):
    monkeypatch.setenv("DROVER_WATCH_VMS", "true")
    with or_skip(simulator.start()) as started:
        yield started


@pytest.fixture
def web():
    with or_skip(nginx.start()) as started:
        yield started


@pytest.fixture
def proxy():
    with or_skip(squid.start()) as started:
        yield started


@pytest.fixture
def registry():
    with image_registry.start() as started:
        yield started


@pytest.fixture
def node_site():
    with or_skip(sites.start()) as started:
        yield started


@pytest.fixture
def hypervisor(node_site, vcsim):
    with guests.start(node_site, vcsim) as started:
        yield started


def _rancher(request, version):
    """Machines get VMs if the test also uses the fixture `vcsim`."""
    has_vcenter = "vcsim" in request.fixturenames
    if has_vcenter:
        request.getfixturevalue("vcsim")  # first up, last down
    with standin.start(version, has_vcenter) as started:
        yield started


@pytest.fixture
def rancher(request):
    yield from _rancher(request, getattr(request, "param", "2.15"))


@pytest.fixture
def rancher_211(request):
    yield from _rancher(request, "2.11")


@pytest.fixture(params=list(RELEASES))
def each_rancher(request):
    yield from _rancher(request, request.param)
