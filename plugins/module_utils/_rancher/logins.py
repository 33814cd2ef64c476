"""Objects that hold a login: cloud credentials and registry secrets."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field

from .._aws.keys import AwsKeys
from .._core.documents import Document
from .._core.errors import InputError
from .._spec.model import S3, Login

VSPHERE_CONFIG = "vmwarevspherecredentialConfig"
S3_CONFIG = "s3credentialConfig"
AWS_CONFIG = "amazonec2credentialConfig"


@dataclass(frozen=True)
class Vcenter:
    host: str = ""
    port: int = 443
    username: str = ""
    password: str = field(default="", repr=False)

    def complete(self) -> Vcenter:
        parts = {"VMWARE_HOST": self.host, "VMWARE_USER": self.username, "VMWARE_PASSWORD": self.password}
        missing = [name for name, value in parts.items() if not value]
        if missing:
            variables = ", ".join(name.lower() for name in missing)
            raise InputError(
                f"The vCenter login is incomplete. Set {', '.join(missing)} in the environment, or {variables}."
            )
        return self


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def vsphere_credential(name: str, vcenter: Vcenter) -> Document:
    config = {
        "vcenter": vcenter.host,
        "vcenterPort": str(vcenter.port),
        "username": vcenter.username,
        "password": vcenter.password,
    }
    return {"name": name, VSPHERE_CONFIG: config}


def aws_credential(name: str, keys: AwsKeys, region: str) -> Document:
    config = {"accessKey": keys.for_rancher().access_key, "secretKey": keys.secret_key}
    return {"name": name, AWS_CONFIG: {**config, **({"defaultRegion": region} if region else {})}}


def s3_credential(name: str, s3: S3) -> Document:
    return {"name": name, S3_CONFIG: {"accessKey": s3.access_key, "secretKey": s3.secret_key}}


def registry_secret(name: str, login: Login) -> Document:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name},
        "type": "kubernetes.io/basic-auth",
        "data": {"username": encoded(login.username), "password": encoded(login.password)},
    }
