"""Chooses the server: the stand-in as each version, or the real one that the environment names."""

import contextlib
import os
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._rancher import marks
from tests.contract import recording
from tests.contract.api import Api
from tests.contract.target import Cluster, Target
from tests.lab.rancher import standin
from tests.lab.rancher.releases import RELEASES
from tests.support.site import PLACEMENT

HERE = Path(__file__).resolve().parent
REAL = "real"
DISTRIBUTIONS = ("rke2", "k3s", "rke1")
BUCKET = {"endpoint": "s3.example.com", "bucket": "snapshots", "access_key": "contract", "secret_key": "s3-Secret-77"}


def _is_real(config):
    """Only a run of nothing but this folder counts, so that a login left in a shell never meets a plain `pytest`."""
    paths = [Path(config.invocation_params.dir, arg.partition("::")[0]).resolve() for arg in config.args]
    named = os.environ.get("RANCHER_URL") and os.environ.get("RANCHER_TOKEN")
    return bool(named) and all(path.is_relative_to(HERE) for path in paths)


def pytest_configure(config):
    config.addinivalue_line("markers", "only(*distributions): the distributions that a contract test is about")


def pytest_generate_tests(metafunc):
    if "server" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("only")
    wanted = marker.args if marker else DISTRIBUTIONS
    servers = [REAL] if _is_real(metafunc.config) else list(RELEASES)
    pairs = [(server, kind) for server in servers for kind in wanted]
    pairs = [(server, kind) for server, kind in pairs if kind != "rke1" or server == REAL or RELEASES[server].has_rke1]
    if "distribution" in metafunc.fixturenames:
        metafunc.parametrize(("server", "distribution"), pairs)
    else:
        metafunc.parametrize("server", dict.fromkeys(server for server, kind in pairs))


def _real(env):
    missing = [name for name in ("VMWARE_HOST", "VMWARE_USER", "VMWARE_PASSWORD") if not env.get(name)]
    if missing:
        pytest.exit(f"Against a real Rancher, the contract suite also needs {', '.join(missing)}.", 4)
    url, ca_path, user_token = env["RANCHER_URL"].rstrip("/"), env.get("RANCHER_CA_PATH"), env.get("RANCHER_USER_TOKEN")
    vcenter = {
        "vcenter_host": env["VMWARE_HOST"],
        "vcenter_port": int(env.get("VMWARE_PORT") or 443),
        "vcenter_username": env["VMWARE_USER"],
        "vcenter_password": env["VMWARE_PASSWORD"],
    }
    placement, s3 = (yaml.safe_load(env.get(f"DROVER_CONTRACT_{name}", "")) for name in ("VSPHERE", "S3"))
    user = Api(url, user_token, ca_path, 1, "user") if user_token else None
    return Target(Api(url, env["RANCHER_TOKEN"], ca_path, 1), user, vcenter, placement or PLACEMENT, s3)


def _simulated(rancher):
    admin = Api(rancher.url, rancher.token, rancher.ca_path, 0.01)
    user = Api(rancher.url, rancher.add_user(), rancher.ca_path, 0.01, "user")
    vcenter = {
        "vcenter_host": "vcenter.example.com",
        "vcenter_port": 443,
        "vcenter_username": "svc-rancher",
        "vcenter_password": "vcenter-Pa55word",
    }
    return Target(admin, user, vcenter, PLACEMENT, BUCKET)


@pytest.fixture(scope="package")
def targets():
    """Gives a function from a server's name to its Target. All that the run made is removed at the end."""
    started, env = {}, dict(os.environ)  # as it is before `aws` clears the vCenter's login
    with contextlib.ExitStack() as stack:

        def start(server):
            if server not in started:
                rancher = None if server == REAL else stack.enter_context(standin.start(server, pace="settled"))
                started[server] = _simulated(rancher) if rancher else _real(env)
                stack.callback(started[server].sweep)
            return started[server]

        yield start


@pytest.fixture
def target(targets, server, request, monkeypatch):
    found = targets(server)
    for name in ("PROXY_USERNAME", "PROXY_PASSWORD", "REGISTRY_USERNAME", "REGISTRY_PASSWORD"):
        monkeypatch.delenv(f"DROVER_{name}", raising=False)
    if server != REAL:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "127.0.0.1,localhost")
        # Slow digests would be half of the run's time.
        monkeypatch.setattr(marks, "_pbkdf2", lambda text, salt, rounds, slow=marks._pbkdf2: slow(text, salt, 1))
    marker = request.node.get_closest_marker("only")
    kinds = (request.node.callspec.params.get("distribution"),), marker and marker.args
    if not found.has_rke1 and ("rke1",) in kinds:
        pytest.skip("needs a Rancher with RKE1: v2.11 or older")
    found.api.log.clear()
    return found


@pytest.fixture
def user(target):
    if not target.user:
        pytest.skip("needs RANCHER_USER_TOKEN: the token of a standard user")
    target.user.log = target.api.log
    return target.user


@pytest.fixture
def cluster(target, distribution):
    """A cluster of two pools and no options. Tests share it, as a new one is slow to make and to delete."""
    shared = Cluster(target, target.name(distribution), distribution)
    target.run("cluster", **shared.params(shared.file(), **shared.consent))
    shared.settle()
    return shared


@pytest.fixture
def recorded(target, request):
    folder = os.environ.get("DROVER_CONTRACT_RECORD")
    path = folder and Path(folder, target.version, f"{request.node.originalname.removeprefix('test_')}.jsonl")
    target.api.log.clear()
    yield
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(recording.lines(path.stem, target))
