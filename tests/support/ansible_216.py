"""An environment with the oldest ansible-core that we support. `python -m tests.support.ansible_216` prepares it."""

import fcntl
import shutil
import subprocess
import sys

from tests.support.checkout import ROOT

HOME = ROOT / ".build" / "ansible-2.16"
CORE = "ansible-core>=2.16,<2.17"
PYTHONS = ((3, 12), (3, 11), (3, 10))


class NoPython(Exception):
    pass


def _python():
    if sys.version_info[:2] in PYTHONS:
        return sys.executable
    for major, minor in PYTHONS:
        found = shutil.which(f"python{major}.{minor}")
        # A version manager's shim is on PATH even when its Python is not selected.
        if found and subprocess.run([found, "-c", "import ensurepip"], capture_output=True).returncode == 0:
            return found
    raise NoPython("needs Python 3.10 to 3.12 for ansible-core 2.16: put python3.12 on PATH")


def prepare():
    """The path of its ansible-playbook. The environment is made on first use, and when the requirements change."""
    wanted = [CORE, "-r", str(ROOT / "requirements.txt")]
    recipe, stamp = f"{CORE}\n{(ROOT / 'requirements.txt').read_text()}", HOME / "installed"
    HOME.parent.mkdir(exist_ok=True)
    with open(f"{HOME}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (stamp.exists() and stamp.read_text() == recipe and (HOME / "bin" / "python").exists()):
            subprocess.run([_python(), "-m", "venv", "--clear", HOME], check=True)
            subprocess.run([HOME / "bin" / "pip", "install", "-q", "--disable-pip-version-check", *wanted], check=True)
            stamp.write_text(recipe)
    return HOME / "bin" / "ansible-playbook"


if __name__ == "__main__":
    try:
        print(prepare())
    except NoPython as missing:
        print(f"Left out: {missing}. Its tests will be skipped.", file=sys.stderr)
