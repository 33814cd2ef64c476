"""Every client takes the certificates that curl takes. test_cores.py also runs this on the stricter Python 3.13."""

import contextlib
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import trustme

from plugins.module_utils._cloud_config.server import fetch_back
from plugins.module_utils._core.errors import DroverError
from plugins.module_utils._rancher.client import Client
from plugins.module_utils._spec.readers.proxy_url import parse_proxy_url
from plugins.module_utils._web import dial
from plugins.module_utils._web.fetch import fetch
from tests.lab import fronts, squid
from tests.lab.processes import LOOPBACK
from tests.support import environments, needs
from tests.support.ansible import module, tasks

SETTING = "/v3/settings/server-version"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A CA and a server's certificate as most guides make them: without key usage."""
    folder, openssl = tmp_path_factory.mktemp("plain"), needs.program("openssl", "install openssl")
    (folder / "names").write_text(f"subjectAltName=IP:{LOOPBACK},DNS:{squid.REGISTRY_NAME}\n")
    for command in (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=Corporate -keyout ca.key -out ca.pem",
        "req -newkey rsa:2048 -nodes -subj /CN=server -keyout key.pem -out request",
        "x509 -req -in request -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out server.pem",
    ):
        subprocess.run([openssl, *command.split()], cwd=folder, capture_output=True, check=True)
    leaf = trustme.LeafCert((folder / "key.pem").read_bytes(), (folder / "server.pem").read_bytes(), [])
    return SimpleNamespace(path=str(folder / "ca.pem"), leaf=leaf)


@pytest.fixture
def start(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_ca_bundle")) or name.startswith(("SSL_CERT", "VMWARE_", "RANCHER_")):
            monkeypatch.delenv(name)
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture(params=["rancher", "vcenter", "lint", "hosting"])
def reach(request, start):
    """Has one of the clients talk to a server with that certificate. Gives the error, or ""."""
    if request.param == "vcenter":
        vcsim = request.getfixturevalue("vcsim")
        upstream = f"https://{vcsim.host}:{vcsim.port}"
    else:
        rancher = request.getfixturevalue("rancher")
        upstream = rancher.url

    def reach(certificate, ca_path=None):
        port = start(fronts.balancer(upstream, certificate))
        url = f"https://{LOOPBACK}:{port}"
        try:
            if request.param == "vcenter":
                login = {"hostname": url, "username": vcsim.username, "password": vcsim.password, "ca_path": ca_path}
                return module("vsphere_guestinfo_info", vms=[{"name": "DC0_H0_VM0"}], **login).get("msg", "")
            if request.param == "rancher":
                assert Client(url, rancher.token, ca_path).get(SETTING)["value"]
            elif request.param == "lint":
                assert fetch(f"{url}/ping", max_bytes=9, ca_path=ca_path) == b"pong"
            else:
                assert fetch_back.fetch(f"{url}/ping", fetch_back.tls_context(ca_path, True)).body == b"pong"
        except DroverError as error:
            return str(error)
        return ""

    return reach


def test_a_plain_ca_counts_when_it_is_given_or_the_system_has_it(reach, plain, monkeypatch):
    assert "unable to get local issuer" in reach(plain.leaf)
    assert reach(plain.leaf, plain.path) == ""
    monkeypatch.setenv("SSL_CERT_FILE", plain.path)
    assert reach(plain.leaf) == ""


def test_an_issuing_ca_is_enough_and_the_name_must_still_fit(reach, tmp_path):
    issuing, path = trustme.CA().create_child_ca(), str(tmp_path / "issuing.pem")
    issuing.cert_pem.write_to_path(path)
    assert reach(issuing.issue_cert(LOOPBACK), path) == ""
    assert "mismatch" in reach(issuing.issue_cert("other.test"), path)


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_a_bundle_in_the_environment_takes_the_place_of_the_systems_cas(start, rancher, monkeypatch, variable):
    monkeypatch.setenv(variable, rancher.ca_path)
    assert Client(rancher.url, rancher.token).get(SETTING)["value"]
    monkeypatch.setenv(variable, rancher.wrong_ca_path)
    monkeypatch.setenv("SSL_CERT_FILE", rancher.ca_path)
    with pytest.raises(DroverError, match="was not accepted"):
        Client(rancher.url, rancher.token).get(SETTING)


def test_a_proxy_that_speaks_tls_may_have_a_plain_ca_too(start, rancher, plain, monkeypatch):
    url = f"https://{squid.REGISTRY_NAME}:{start(fronts.balancer(rancher.url, plain.leaf))}"
    proxy = start(fronts.small_proxy(own_certificate=plain.leaf))
    monkeypatch.setenv("https_proxy", f"https://{LOOPBACK}:{proxy.port}")
    assert Client(url, rancher.token, plain.path).get(SETTING)["value"]
    monkeypatch.setenv("SSL_CERT_FILE", plain.path)
    dial.try_connection(dial.Destination(url, 5, proxy=parse_proxy_url(f"https://{LOOPBACK}:{proxy.port}")))
    assert len(proxy.requests) == 2


def test_pyvmomi_8_0_3_reaches_vcenter_through_a_proxy(start, vcsim, plain, tmp_path):
    port = start(fronts.balancer(f"https://{vcsim.host}:{vcsim.port}", plain.leaf))
    proxy = start(fronts.small_proxy())
    login = {"hostname": squid.REGISTRY_NAME, "port": port, "username": vcsim.username, "password": vcsim.password}
    login |= {"ca_path": plain.path, "proxy_host": LOOPBACK, "proxy_port": proxy.port}
    task = {"drover.rancher.vsphere_guestinfo_info": {"vms": [{"name": "DC0_H0_VM0"}], **login}}
    older = environments.packages("pyvmomi-8.0.3", sys.executable, "pyvmomi==8.0.3.0.1")
    assert tasks(tmp_path, [task], env={"PYTHONPATH": str(older)}).changed == 0
    assert {target for target, _headers in proxy.requests} == {f"{squid.REGISTRY_NAME}:{port}"}
