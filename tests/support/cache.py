"""One cache for all the Pythons that a test run starts; see startup/lab_cache.py. An empty LAB_CACHE does without."""

import contextlib
import os
import tempfile
from pathlib import Path
from unittest import mock

STARTUP = Path(__file__).parent / "startup"
VARIABLES = ("LAB_CACHE", "PYTHONPATH", "PYTEST_XDIST_WORKER")
OFF = {"LAB_CACHE": ""}


def folder():
    return os.environ.get("LAB_CACHE")


@contextlib.contextmanager
def start():
    if folder() is not None:  # switched off, or inherited
        yield
        return
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(STARTUP)]))
    with tempfile.TemporaryDirectory(prefix="lab-cache-") as made:
        os.chmod(made, 0o755)  # a node's users read it too
        with mock.patch.dict(os.environ, LAB_CACHE=made, PYTHONPATH=path):
            yield


def pytest_configure(config):
    stack = contextlib.ExitStack()
    config.add_cleanup(stack.close)
    stack.enter_context(start())
