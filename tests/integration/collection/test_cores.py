"""The tests of TLS and of the clients once more, inside the oldest and the newest ansible-core's own Python."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import cache, environments
from tests.support.checkout import ROOT
from tests.support.cores import core_or_skip

# Of the longer files, only what depends on the connection.
CHOSEN = {
    "web/test_tls.py": "",
    "rancher/test_client.py": "",
    "preflight/test_probe_rancher.py": "certificate or tls or upgrade or wrong_ca",
    "guestinfo/test_guestinfo.py": "connection or proxy or playbook",
}


@pytest.mark.parametrize("core", [environments.oldest_core, environments.newest_core])
def test_the_clients_pass_their_tests(core, tmp_path):
    python = core_or_skip(core).with_name("python")
    chosen = " or ".join(f"({Path(name).name} and ({words or 'test_'}))" for name, words in CHOSEN.items())
    options = ["-v", "-p", "no:cacheprovider", f"--basetemp={tmp_path}", "-k", chosen]
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    done = subprocess.run(
        [python, "-m", "pytest", *options, *(f"tests/integration/{name}" for name in CHOSEN)],
        cwd=ROOT,
        env=inherited | {"PYTHONPATH": f"{environments.tools_for(python)}{os.pathsep}{cache.STARTUP}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [name for name in CHOSEN if f"{name}::" not in done.stdout] == []
