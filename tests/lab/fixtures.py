"""The lab as pytest fixtures. Every server is private to its test, so parallel workers cannot meet."""

import contextlib

import pytest

from tests.lab import vcsim as simulator
from tests.lab.tools import MissingTool


@contextlib.contextmanager
def _or_skip(server):
    with contextlib.ExitStack() as stack:
        try:
            started = stack.enter_context(server)
        except MissingTool as missing:
            pytest.skip(str(missing))
        yield started


@pytest.fixture
def vcsim():
    with _or_skip(simulator.start()) as started:
        yield started
