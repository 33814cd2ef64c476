"""`diagnose` on large logs: time grows with the size, memory does not, and no line makes a pattern backtrack."""

import json
import tempfile
from functools import partial
from pathlib import Path

from tests.bench.timing import Row, at_most, medians, timed
from tests.support.causes import SAMPLES
from tests.support.checkout import ROOT

_LAST_LINE = '\n\nHead "https://quay.io/v2/": Proxy Authentication Required\n'
# Each opens a match of some pattern again and again, and never lets it end.
_OPENINGS = ("a", "1.", "\\", "\x1b[", "https://a", 'Get "https://', "password", "dial tcp a", "a:a", "vm '", "://a:")


def _case(path, block, megabytes):
    with path.open("w") as file:
        for _ in range(megabytes * 10**6 // len(block)):
            file.write(block)
        file.write(_LAST_LINE)
    command = ("ansible", "localhost", "-m", "drover.rancher.diagnose", "-a", json.dumps({"path": str(path)}))
    return partial(timed, *command, expected="proxy/login-refused")


def large():
    starts = "".join(path.read_text() for path in sorted(ROOT.glob("tests/data/logs/healthy/*.log")))
    failures = "".join(f"{sample}\n" for sample in SAMPLES.values())
    hostile = "".join(
        f"error: not found, get https timed out {opening * (8000 // len(opening))} " for opening in _OPENINGS
    )
    with tempfile.TemporaryDirectory() as folder:
        logs = [(starts, 10), (starts, 100), (failures, 10), (hostile, 10)]
        cases = [_case(Path(folder, f"{number}.log"), *log) for number, log in enumerate(logs)]
        small, big, dense, long_line = medians(cases, runs=3)
    yield Row("Diagnose a log of 10 MB", small.seconds, f"{small.megabytes:.0f} MB of memory")
    yield at_most("The same, 100 MB", big, 11, small, "that")
    note = f"{big.megabytes:.0f} MB of memory; at most a tenth more"
    yield Row("The same, its memory", big.seconds, note, big.megabytes <= small.megabytes * 1.1)
    yield at_most("10 MB of nothing but known failures", dense, 5, small, "the first")
    yield at_most("10 MB in one line, made to backtrack", long_line, 5, small, "the first")
