"""ansible-playbook is killed, and nothing else. What it started must end by itself."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import yaml

from tests.support import environments
from tests.support.ansible import tasks
from tests.support.checkout import ansible_environment
from tests.support.cores import core_or_skip
from tests.support.site import cluster_file
from tests.support.vcenter_front import Front, serving

LOOKS = 300


@pytest.fixture(params=["installed", "oldest_core", "newest_core"])
def play(request, tmp_path):
    """Gives a function that runs a task and kills the run at an event. It returns when no process of it is left."""
    installed = Path(sys.executable).with_name("ansible-playbook")
    program = installed if request.param == "installed" else core_or_skip(getattr(environments, request.param))
    mark = f"KILLED_RUN={tmp_path}".encode()

    def left():
        for path in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if mark in path.read_bytes().split(b"\0"):
                    yield int(path.parent.name)

    def killed_at(event, task, env, number=signal.SIGKILL):
        variables = {"ansible_python_interpreter": "{{ ansible_playbook_python }}"}
        plays = [{"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": [task]}]
        (tmp_path / "play.yml").write_text(yaml.safe_dump(plays))
        env = ansible_environment() | env | {"KILLED_RUN": str(tmp_path), "ANSIBLE_LOCAL_TEMP": str(tmp_path / "tmp")}
        with (tmp_path / "log").open("w") as log:
            run = subprocess.Popen(
                [program, "play.yml"], cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        while not event.wait(0.1):
            assert run.poll() is None, (tmp_path / "log").read_text()
        run.send_signal(number)
        run.wait()
        for _ in range(LOOKS):
            if not list(left()):
                return
            time.sleep(0.1)
        pytest.fail("A worker or its module lives on.")

    yield killed_at
    for pid in left():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_roll_goes_no_further_and_the_next_run_finishes_it(play, site, number):
    rancher, written, file = site.rancher, threading.Event(), cluster_file()
    site.create(file)
    for pool in file["pools"]:
        pool["memory_mb"] = 12288
    rancher.hold("machines")
    rancher.faults.before(lambda request: written.set(), method="PUT", path="/clusters/prod")
    arguments = {"cluster": file, "replace": ["prod/cp", "prod/work"], "poll_interval": 0.1, **site.vcenter}
    play(written, {"drover.rancher.cluster": arguments}, rancher.env, number)
    rancher.resume()
    assert site.create(file, replace=["prod/cp", "prod/work"])["changed"]


@pytest.mark.parametrize("keywords", [{}, {"environment": {"AS": "a module"}}], ids=["in the worker", "as a module"])
def test_vcenter_is_left_alone(play, vcsim, keywords):
    asked, over = threading.Event(), threading.Event()
    with serving(Front(vcsim)) as front:
        front.answer = lambda *request: asked.set() or (over.wait() and None)
        arguments = {
            "port": front.server_port,
            "validate_certs": False,
            "vms": [{"name": "DC0_H0_VM0", "settings": {"a.b": "c"}}],
        }
        try:
            play(asked, {"drover.rancher.vsphere_guestinfo": arguments, **keywords}, vcsim.env)
        finally:
            over.set()


def test_an_async_task_outlives_the_worker_that_started_it(site, tmp_path):
    arguments = {"cluster": cluster_file(), "poll_interval": 0.1, **site.vcenter}
    task = {"drover.rancher.cluster": arguments, "async": 300, "poll": 1}
    task["vars"] = {"ansible_python_interpreter": "{{ ansible_playbook_python }}", "ansible_async_dir": str(tmp_path)}
    assert tasks(tmp_path, [task], env=site.rancher.env).changed == 1
