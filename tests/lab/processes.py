"""Starts and ends the lab's servers, always on loopback and always by process id."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

LOOPBACK = "127.0.0.1"
START_LIMIT = 60


class LabError(Exception):
    """A part of the lab is missing or would not start; the message says what to do."""


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def wait_until(condition, what, limit=START_LIMIT):
    """Return the condition's first true value."""
    deadline = time.monotonic() + limit
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"Waited {limit} s for {what}.")
        time.sleep(0.01)
    return value


@contextlib.contextmanager
def running(command, log: Path, ready, **options):
    """Run a server for the length of the block; gives the first true value of `ready()`."""
    name = Path(command[0]).name
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT, **options
        )

    def started():
        if process.poll() is not None:
            raise LabError(f"{name} ended with status {process.returncode}:\n{log.read_text()[-2000:]}")
        return ready()

    try:
        yield wait_until(started, f"{name} to start (see {log})")
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def start_time(pid):
    """Tells a process from a later one with the same id; None once it has ended."""
    listed = subprocess.run(
        ["ps", "-o", "stat=,lstart=", "-p", str(pid)], capture_output=True, text=True, check=False
    ).stdout.split()
    return " ".join(listed[1:]) if listed and not listed[0].startswith("Z") else None


def end(pid, started):
    """End a process, unless its id has since gone to another."""
    if start_time(pid) == started:
        os.kill(pid, signal.SIGTERM)
        wait_until(lambda: start_time(pid) != started, f"process {pid} to end")
