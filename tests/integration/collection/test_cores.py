"""The tests of TLS and of the clients once more, inside the oldest and the newest ansible-core's own Python."""

import os
import subprocess

import pytest

from tests.support import environments
from tests.support.checkout import ROOT
from tests.support.cores import core_or_skip

# Of the longer files, only what depends on the connection.
CHOSEN = {
    "web/test_tls.py": "",
    "rancher/test_client.py": "",
    "preflight/test_probe_rancher.py": "certificate or tls or upgrade or wrong_ca",
    "guestinfo/test_guestinfo.py": "connection or proxy or playbook",
}


@pytest.mark.parametrize("name", CHOSEN)
@pytest.mark.parametrize("core", [environments.oldest_core, environments.newest_core])
def test_the_clients_pass_their_tests(core, name, tmp_path):
    python = core_or_skip(core).with_name("python")
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}", "-k", CHOSEN[name]]
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    done = subprocess.run(
        [python, "-m", "pytest", *options, f"tests/integration/{name}"],
        cwd=ROOT,
        env=inherited | {"PYTHONPATH": str(environments.tools_for(python))},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
