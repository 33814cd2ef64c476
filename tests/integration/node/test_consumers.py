"""The real readers of the files that the node modules write, and a real Squid that wants an awkward password."""

import ctypes
import http.server
import os
import subprocess
import threading
from urllib.parse import quote

import pytest

from tests.lab import fronts
from tests.lab.processes import LOOPBACK
from tests.support import needs
from tests.support.ansible import module
from tests.support.trees import plant

PASSWORD = 'p@ss "w0rd" 100% $HOME %40'
OUTSIDE, INSIDE = "127.0.0.2", "127.0.0.9"


def output(*command, **env):
    done = subprocess.run(command, env={"PATH": os.environ["PATH"], **env}, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def configure(root, **options):
    options = {"http": "proxy.test:8080", "username": "svc", "password": PASSWORD, **options}
    assert module("node_proxy", root=str(root), **options)["changed"]


@pytest.fixture(scope="module")
def strict_proxy():
    needs.program("squid", "install the package squid")
    with fronts.squid_with_password(f"svc {quote(PASSWORD, safe='@$')}") as proxy:
        yield proxy.url


class Route(http.server.BaseHTTPRequestHandler):
    """Answers with the way that the request came."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "6")
        self.end_headers()
        self.wfile.write(b"proxy\n" if "Via" in self.headers else b"direct")


@pytest.fixture(scope="module")
def sites():
    servers = {address: http.server.HTTPServer((address, 0), Route) for address in (OUTSIDE, INSIDE)}
    for server in servers.values():
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield {address: f"http://{address}:{server.server_port}/" for address, server in servers.items()}
    for server in servers.values():
        server.shutdown()
        server.server_close()


def test_curl_in_a_login_shell(tmp_path, strict_proxy, sites):
    plant(tmp_path, {"/etc/profile.d/proxy.sh": f"export http_proxy=http://{LOOPBACK}:1\n"})
    login = f'for script in {tmp_path}/etc/profile.d/*.sh; do . "$script"; done; "$0" -qs -w " %{{http_code}}" "$1"'
    curl = needs.program("curl", "install the package curl")
    configure(tmp_path, http=strict_proxy, no_proxy=[INSIDE])
    assert output("sh", "-c", login, curl, sites[OUTSIDE]) == "proxy\n 200"
    assert output("sh", "-c", login, curl, sites[INSIDE]) == "direct 200"
    configure(tmp_path, http=strict_proxy, password=PASSWORD[:-1])
    assert output("sh", "-c", login, curl, sites[OUTSIDE]).endswith(" 407")


def test_roots_curl_has_the_login_outside_a_login_shell(tmp_path, strict_proxy, sites):
    curl = (needs.program("curl", "install the package curl"), "-s", "-w", " %{http_code}", sites[OUTSIDE])
    configure(plant(tmp_path), http=strict_proxy)
    assert output(*curl, http_proxy=strict_proxy, HOME=str(tmp_path / "root")) == "proxy\n 200"


def test_apt_without_any_environment(tmp_path, strict_proxy, sites):
    apt_config = needs.program("apt-config", "run the tests on Debian or Ubuntu")
    files = {
        "/etc/apt/apt.conf": f'Acquire {{ Retries "0"; http {{ Proxy "http://{LOOPBACK}:1"; }}; }};\n',
        "/etc/apt/sources.list": f"deb {sites[INSIDE]} stable main\n",
        "/start.conf": f'Dir::Etc "{tmp_path}/etc/apt"; APT::Sandbox::User "root";\n',
    }
    configure(plant(tmp_path, files), http=strict_proxy, no_proxy="127.0.0.8/29,::1")
    config = str(tmp_path / "start.conf")
    assert output(apt_config, "shell", "N", "Acquire::Retries", APT_CONFIG=config) == "N='0'\n"
    assert output(apt_config, "shell", "P", "Acquire::http::Proxy::::1", APT_CONFIG=config) == "P='DIRECT'\n"
    for address, route in ((OUTSIDE, "proxy\n"), (INSIDE, "direct")):
        output("/usr/lib/apt/apt-helper", "download-file", sites[address], tmp_path / address, APT_CONFIG=config)
        assert (tmp_path / address).read_text() == route


def test_systemd_reads_the_drop_in(tmp_path):
    analyze = needs.program("systemd-analyze", "install the package systemd")
    units = "/etc/systemd/system"
    files = {
        f"{units}/docker.service": "[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/bin/true\n",
        f"{units}/docker.service.d/override.conf": '[Service]\nEnvironment="HTTPS_PROXY=old" \\\n  "KEPT=a b"\n',
    }
    configure(plant(tmp_path, files))
    dump = output(
        analyze, "verify", "docker.service", SYSTEMD_UNIT_PATH=f"{tmp_path}{units}", SYSTEMD_LOG_LEVEL="debug"
    )
    found = {line.strip() for line in dump.splitlines() if line.strip().startswith("Environment")}
    assert found == {"Environment: KEPT=a b", f"EnvironmentFile: -{units}/docker.service.d/http-proxy.env"}


def test_pam_reads_the_environment(tmp_path):
    if not os.path.isdir("/etc/pam.d"):
        pytest.skip("needs Linux-PAM")
    stack = f"session required pam_env.so conffile=/dev/null envfile={tmp_path}/etc/environment\n"
    configure(plant(tmp_path, {"/etc/environment": "http_proxy=old\nKEPT=1", "/pam/login": stack}))
    pam, handle, conversation = ctypes.CDLL("libpam.so.0"), ctypes.c_void_p(), (ctypes.c_void_p * 2)()
    pam.pam_getenv.restype = ctypes.c_char_p
    assert pam.pam_start_confdir(b"login", b"nobody", conversation, bytes(tmp_path / "pam"), ctypes.byref(handle)) == 0
    assert pam.pam_open_session(handle, 0) == 0
    found = [pam.pam_getenv(handle, name) for name in (b"http_proxy", b"KEPT")]
    pam.pam_end(handle, 0)
    assert found == [b"http://proxy.test:8080", b"1"]


def test_the_resolver_gives_only_the_new_address(tmp_path):
    needs.root("to mount in a private namespace")
    plant(tmp_path, {"/etc/hosts": "10.0.0.1 Rancher.test git\r\nfd00::1 rancher.test"})
    module("node_hosts", root=str(tmp_path), entries={"rancher.test": "10.0.0.2", "six": "fd00::6"})
    script = f"mount --bind {tmp_path}/etc/hosts /etc/hosts && getent -s files hosts rancher.test git six"
    answers = output(needs.program("unshare", "install util-linux"), "--mount", "--net", "sh", "-c", script)
    assert answers.split() == ["10.0.0.2", "rancher.test", "10.0.0.1", "git", "fd00::6", "six"]
