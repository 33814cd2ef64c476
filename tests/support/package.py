"""Installs the collection as a user does."""

import subprocess
from pathlib import Path

from tests.support.checkout import ansible_environment

HOME = Path("ansible_collections/drover/rancher")


def run(*command, cwd=None, env=None):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, cwd=cwd, env=ansible_environment() | (env or {}), check=False, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def installed(source, core, folder):
    """Gives the environment in which a playbook sees that installation alone."""
    (folder / "ansible.cfg").write_text("[connection]\npipelining = true\n")
    env = {"ANSIBLE_COLLECTIONS_PATH": str(folder), "ANSIBLE_CONFIG": str(folder / "ansible.cfg")}
    env["ANSIBLE_HOME"] = str(folder / "home")
    run(core.with_name("ansible-galaxy"), "collection", "install", source, cwd=folder, env=env)
    assert not (folder / HOME / "tests").exists()
    return env
