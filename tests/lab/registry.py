"""The front door of an image registry, under a name that only the lab's Squid resolves. It holds no image."""

import contextlib
import ssl
import tempfile
from dataclasses import dataclass
from pathlib import Path

import trustme

from tests.lab.rancher.messages import Reply
from tests.lab.rancher.server import Server
from tests.lab.squid import REGISTRY_NAME


@dataclass(frozen=True)
class Registry:
    name: str  # host and port, as `registries.default` takes them
    ca_path: str

    @property
    def ca(self):
        return Path(self.ca_path).read_text()

    @property
    def env(self):
        return {"LAB_REGISTRY": self.name, "LAB_REGISTRY_CA_PATH": self.ca_path}


def authority():
    return trustme.CA(organization_name="Drover lab registry")


def _answer(request):
    if request.path == "/v2/":
        return Reply(200, {}, {"Docker-Distribution-Api-Version": "registry/2.0"})
    return Reply(404, "404 page not found\n")


@contextlib.contextmanager
def start(**certificate):
    """Keywords go to trustme's issue_cert, as `not_after` does."""
    issuer = authority()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert(REGISTRY_NAME, **certificate).configure_cert(context)
    with (
        tempfile.TemporaryDirectory(prefix="registry-") as folder,
        contextlib.closing(Server(_answer, context)) as server,
    ):
        ca_path = str(Path(folder) / "ca.pem")
        issuer.cert_pem.write_to_path(ca_path)
        yield Registry(f"{REGISTRY_NAME}:{server.server_address[1]}", ca_path)
