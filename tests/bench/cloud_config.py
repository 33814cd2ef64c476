"""A cloud-config that is all secrets, up to its size limit: masking it takes memory in proportion."""

import json
import tempfile
from functools import partial
from pathlib import Path

from tests.bench.timing import Row, medians, timed
from tests.support.private_files import private_files as text_of

_MOST_MEGABYTES = 200
_CASES = (("100 KB of private files", 10, 100), ("1 MB in one file", 1, 1000), ("1 MB in 1,200 files", 1200, 1000))


def _case(path, files, kilobytes):
    path.write_text(text_of(files, kilobytes))
    options = json.dumps({"cluster": {"guest": {"cloud_config_file": str(path)}}})
    return partial(
        timed, "ansible", "localhost", "-m", "drover.rancher.cloud_config", "-a", options, expected="SUCCESS"
    )


def private_files():
    with tempfile.TemporaryDirectory() as folder:
        samples = medians([_case(Path(folder, f"{case[1]}.yml"), *case[1:]) for case in _CASES], runs=3)
    for case, sample in zip(_CASES, samples, strict=True):
        note = f"{sample.megabytes:.0f} MB of memory; at most {_MOST_MEGABYTES}"
        yield Row(f"Render and mask {case[0]}", sample.seconds, note, sample.megabytes <= _MOST_MEGABYTES)
