"""nginx, serving one folder on loopback."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from tests.lab import tools
from tests.lab.processes import LOOPBACK, free_port, listening, running, unprivileged_folder

CONFIG = """daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
    access_log access.log;
    default_type text/plain;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    server {{
        listen {address}:{port};
        root www;
    }}
}}
"""


@dataclass(frozen=True)
class Web:
    url: str
    root: Path
    log: Path


@contextlib.contextmanager
def start():
    program, port = tools.packaged("nginx"), free_port()
    with unprivileged_folder("nginx") as (folder, account):
        root, config = folder / "www", folder / "nginx.conf"
        root.mkdir()
        root.chmod(0o755)
        config.write_text(CONFIG.format(address=LOOPBACK, port=port))
        config.chmod(0o644)
        with running([program, "-p", folder, "-c", config], folder / "output", lambda: listening(port), **account):
            yield Web(f"http://{LOOPBACK}:{port}", root, folder / "access.log")
