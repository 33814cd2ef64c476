"""Times whole commands side by side."""

import statistics
import subprocess
import sys
from dataclasses import dataclass

from tests.support.checkout import ansible_environment

RUNS = 7
# A process of its own, because a child's peak memory starts at its parent's, and this one holds a whole lab.
_STOPWATCH = """
import os, sys, time
started = time.monotonic()
usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)[2]
print("", time.monotonic() - started, usage.ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Sample:
    seconds: float
    megabytes: float  # the peak of the largest process


@dataclass(frozen=True)
class Row:
    title: str
    seconds: float
    note: str = ""
    holds: bool = True

    def __str__(self):
        return f"{self.title:<58}{self.seconds:7.2f} s  {self.note}{'' if self.holds else '  MISSED'}"


def timed(*command, env=None, expected):
    """`expected` is output that shows that the work was done."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    measured = [sys.executable, "-IS", "-c", _STOPWATCH, *map(str, command)]
    output = subprocess.run(measured, env=ansible_environment() | (env or {}), text=True, check=True, **streams).stdout
    sample = Sample(*map(float, output.split()[-2:]))
    require(expected in output, f"The run did not do the work that is being measured:\n{output}")
    return sample


def require(condition, complaint):
    if not condition:
        sys.exit(complaint)


def medians(cases, runs=RUNS):
    """The cases take turns, so that a busy moment falls on all. Memory is the highest seen."""
    rounds = [[case() for case in cases] for _ in range(runs)]
    return [
        Sample(statistics.median(sample.seconds for sample in samples), max(sample.megabytes for sample in samples))
        for samples in zip(*rounds)
    ]


def at_most(title, sample, times, base, what):
    note = f"{sample.seconds / base.seconds:.1f} times {what}; at most {times}"
    return Row(title, sample.seconds, note, sample.seconds <= times * base.seconds)
