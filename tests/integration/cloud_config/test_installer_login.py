"""The rendered exports, with a real shell, curl and a proxy."""

import base64
import http.server
import os
import subprocess
import threading

import pytest

from tests.support import needs
from tests.support.guest import LOGIN, SITE, settings_of


@pytest.fixture
def proxy():
    """Refuses every tunnel, and notes the login that came with the request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_CONNECT(self):
            self.server.logins.append(
                base64.b64decode(self.headers.get("Proxy-Authorization", "").removeprefix("Basic "))
            )
            self.send_error(403)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.logins = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("export", ["", "export "], ids=["before-2.13.7", "since"])
def test_curl_in_ranchers_installer_gets_the_login_that_the_text_lacks(tmp_path, proxy, export):
    curl = needs.program("curl", "install curl")
    address = f"127.0.0.1:{proxy.server_port}"
    exports = settings_of({"proxy": {"http": address}, "rancher": {"via_proxy": True}}, SITE, login=False)["runcmd"][0]
    installer = tmp_path / "install.sh"
    installer.write_text(
        f'{export}HTTPS_PROXY="http://{LOGIN}@{address}"\n{curl} -qs https://rancher.invalid/healthz\n'
    )
    inherited = {"PATH": os.environ["PATH"], "https_proxy": f"http://{address}"}
    subprocess.run(["sh", "-c", f"{exports}sh {installer}"], env=inherited, timeout=30, check=False)
    assert proxy.logins == [b"svc-k8s:p@ss w$rd"]
