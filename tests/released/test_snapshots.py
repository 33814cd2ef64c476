import difflib

import pytest

from tests.lab.tools import MissingTool
from tests.released.files import DATA
from tests.released.snapshots import SNAPSHOTS, take


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_it_is_as_it_was_released(name):
    try:
        now = take(name)
    except MissingTool as missing:
        pytest.skip(str(missing))
    released = (DATA / name).read_bytes().decode()
    if now != released:
        advice = f"If users are meant to see this change, run: python -m tests.released {name}"
        pytest.fail("\n".join([*_differences(released.split("\n"), now.split("\n")), advice]), pytrace=False)


def _differences(released, now):
    """A unified diff in which each hunk names its case."""
    for line in difflib.unified_diff(released, now, "released", "now", lineterm=""):
        if line.startswith("@@"):
            start = int(line.split()[1].lstrip("-").partition(",")[0])
            line += next((f" {title}" for title in reversed(released[: start + 3]) if title.startswith("=== ")), "")
        yield line
