"""The detached process behind `make lab`: runs every server until it is told to end."""

import contextlib
import json
import os
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path

from tests.lab import nginx, processes, registry, squid, vcsim
from tests.lab.rancher import standin
from tests.lab.rancher.releases import RELEASES

PACE = 0.1


def prefix(version):
    return f"LAB_RANCHER_{version.replace('.', '')}_"


def _start_servers(stack, missing):
    variables = {"LAB_MISSING": " ".join(missing)}
    if "vcsim" in missing:
        # Bound and never listening: the login then points at a port that is ours, and refuses.
        closed = stack.enter_context(socket.socket())
        closed.bind((processes.LOOPBACK, 0))
        variables |= vcsim.Vcsim(*closed.getsockname()).env
    else:
        variables |= stack.enter_context(vcsim.start()).env
    if "nginx" not in missing:
        web = stack.enter_context(nginx.start())
        variables |= {"LAB_WEB_URL": web.url, "LAB_WEB_ROOT": str(web.root)}
    if "squid" not in missing:
        proxy = stack.enter_context(squid.start())
        variables |= {"LAB_PROXY_URL": proxy.url, "LAB_PROXY_LOG": str(proxy.log)}
    variables |= stack.enter_context(registry.start()).env
    for version in RELEASES:
        rancher = stack.enter_context(standin.start(version, "vcsim" not in missing, PACE))
        variables |= {name.replace("RANCHER_", prefix(version)): value for name, value in rancher.env.items()}
    return variables


def main(state_file, *missing):
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    with contextlib.ExitStack() as stack:
        # One folder holds every server's own, so that `stop` can tidy up after a supervisor that was killed.
        tempfile.tempdir = stack.enter_context(tempfile.TemporaryDirectory(prefix="drover-lab-"))
        os.chmod(tempfile.tempdir, 0o711)
        variables = _start_servers(stack, missing)
        own = [(pid, processes.start_time(pid)) for pid in (os.getpid(), *processes.CHILDREN)]
        draft = Path(f"{state_file}.new")
        draft.touch(0o600)
        draft.write_text(json.dumps({"processes": own, "variables": variables, "scratch": tempfile.tempdir}))
        draft.replace(state_file)
        # Deleting the folder, as `git clean` does, would otherwise leave servers that nothing can find.
        while os.path.exists(state_file):
            time.sleep(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
