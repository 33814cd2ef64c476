"""Squid as the site's proxy. It connects to loopback only, and never asks DNS."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from tests.lab import tools
from tests.lab.processes import LOOPBACK, free_port, listening, running, unprivileged_folder

REGISTRY_NAME, RANCHER_NAME = "registry.lab.test", "rancher.lab.test"
NAMES = f"localhost {REGISTRY_NAME} {RANCHER_NAME}"

# -n keeps a rule from resolving what it judges. The names that are allowed come from the hosts file.
CONFIG = """visible_hostname lab-proxy
http_port {address}:{port}
acl loopback dst -n 127.0.0.0/8
acl loopback_name dstdomain -n {names}
{rules}
http_access allow loopback
http_access allow loopback_name
http_access deny all
hosts_file {folder}/hosts
dns_nameservers {address}
udp_incoming_address {address}
pinger_enable off
cache deny all
cache_mem 0
access_log stdio:{folder}/access.log
cache_log {folder}/cache.log
pid_filename none
netdb_filename none
shutdown_lifetime 0 seconds
"""


@dataclass(frozen=True)
class Proxy:
    url: str
    log: Path


@contextlib.contextmanager
def start(rules="", files=None):
    """`rules` come before those that allow. In them, {folder} is where `files`, a dict of texts, are put."""
    program, port = tools.packaged("squid"), free_port()
    with unprivileged_folder("squid") as (folder, account):
        own = rules.format(folder=folder)
        config = CONFIG.format(address=LOOPBACK, port=port, folder=folder, names=NAMES, rules=own)
        for name, text in {"squid.conf": config, "hosts": f"{LOOPBACK} {NAMES}\n", **(files or {})}.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o644)
        # The service name keeps its shared memory apart from any other Squid's.
        command = [program, "-N", "-n", f"lab{port}", "-f", folder / "squid.conf"]
        with running(command, folder / "output", lambda: listening(port), **account):
            yield Proxy(f"http://{LOOPBACK}:{port}", folder / "access.log")
