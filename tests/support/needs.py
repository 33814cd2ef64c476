"""What a test needs from the machine: a named skip for a user, a failure in CI (see conftest)."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.checkout import ROOT


def shared(relative):
    """A path in the folder of upstream data files beside the checkout."""
    path = Path(os.environ.get("DROVER_SHARED", ROOT.parent / "shared")) / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}: put the shared folder beside the checkout, or set DROVER_SHARED")
    return path


def program(name, how):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    if not found:
        pytest.skip(f"needs {name}: {how}")
    return found


def root(why):
    if os.geteuid() != 0:
        pytest.skip(f"needs root {why}: run the tests with sudo")
