"""Samples the process list of a site, as `ps` would: its controller's, and so also those of its nodes."""

import contextlib
import os
import threading

PACE = 0.025
YOUNG = 20  # samples. Older processes are read less often, as few of them change their arguments


@contextlib.contextmanager
def command_lines(site):
    """Gives a set that fills with every command line that was seen."""
    seen, stop, proc = set(), threading.Event(), site.seen_from_outside("/proc")

    def sample():
        ages = {}
        while not stop.wait(PACE):
            ages = {pid: ages.get(pid, 0) + 1 for pid in os.listdir(proc) if pid.isdigit()}
            for pid, age in ages.items():
                if age < YOUNG or age % YOUNG == 0:
                    with contextlib.suppress(OSError), open(f"{proc}/{pid}/cmdline", "rb", buffering=0) as file:
                        seen.add(file.read().replace(b"\0", b" ").decode(errors="replace").strip())

    thread = threading.Thread(target=sample, daemon=True)
    thread.start()
    try:
        yield seen
    finally:
        stop.set()
        thread.join()
