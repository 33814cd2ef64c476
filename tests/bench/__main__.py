"""`make bench`: whole playbooks side by side against the lab, as medians of interleaved runs."""

import contextlib
import json
import os
import platform
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

from ansible.release import __version__ as ansible_version

from tests.lab import registry, squid, vcsim
from tests.lab.rancher import standin
from tests.support.ansible import playbook
from tests.support.checkout import ROOT
from tests.support.examples import lab_endpoints

RUNS = 7
PROBE_TIMEOUT = 5
MOST_EMPTY_PLAYBOOKS = 4


def timed(name, *arguments, env, expected):
    started = time.monotonic()
    run = playbook(name, *arguments, env=env, probes=True)
    if expected not in run.output:
        sys.exit(f"The run did not do the work that is being measured:\n{run.output}")
    return time.monotonic() - started


def cases(stack, folder):
    vcenter = stack.enter_context(vcsim.start())
    rancher = stack.enter_context(standin.start("2.15", True, "manual"))
    proxy, images = stack.enter_context(squid.start()), stack.enter_context(registry.start())
    # It takes connections and never answers.
    silent = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=512)).getsockname()[1]
    (folder / "empty.yml").write_text("- hosts: localhost\n  gather_facts: false\n  tasks: []\n")

    def preflight(proxy_url):
        variables = lab_endpoints({"LAB_PROXY_URL": proxy_url, **images.env})
        return "drover.rancher.preflight", "-e", f"@{ROOT}/examples/rke2-encrypted.yml", "-e", json.dumps(variables)

    healthy = rancher.env | vcenter.env
    hanging = healthy | {"RANCHER_URL": f"https://127.0.0.1:{silent}", "VMWARE_PORT": str(silent)}
    return {
        "empty": lambda: timed(folder / "empty.yml", env={}, expected="PLAY RECAP"),
        "full": lambda: timed(*preflight(proxy.url), env=healthy, expected="errors=0 warnings=0"),
        "hanging": lambda: timed(*preflight(f"http://127.0.0.1:{silent}"), env=hanging, expected="errors=1 warnings=2"),
    }


def main():
    with contextlib.ExitStack() as stack:
        measured = cases(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        rounds = [{name: case() for name, case in measured.items()} for _ in range(RUNS + 1)][1:]
    empty, full, hanging = (statistics.median(times[name] for times in rounds) for name in measured)
    rows = [
        ("An empty playbook", empty, "", True),
        (
            "A full preflight",
            full,
            f"{full / empty:.1f} times that; at most {MOST_EMPTY_PLAYBOOKS}",
            full <= MOST_EMPTY_PLAYBOOKS * empty,
        ),
        (
            "The same, every endpoint hanging",
            hanging,
            f"{hanging - full:.2f} s more; one timeout is {PROBE_TIMEOUT} s",
            hanging - full <= PROBE_TIMEOUT,
        ),
    ]
    print(
        f"ansible-core {ansible_version}, Python {platform.python_version()}, {os.cpu_count()} cores, median of {RUNS}"
    )
    for title, seconds, note, holds in rows:
        print(f"{title:<36}{seconds:6.2f} s  {note}{'' if holds else '  MISSED'}")
    return 0 if all(row[3] for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
