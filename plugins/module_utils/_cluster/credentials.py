"""The logins that a cluster names: cloud credentials, and the Secrets for its registries and its nodes."""

from __future__ import annotations

import base64

from .._core.documents import Document, dig
from .._core.findings import declare
from .._core.wording import listed
from .._rancher import logins
from .._rancher.clusters import machine_pools, rke_config
from .._rancher.server import Server
from .._reconcile.engine import Engine
from .._spec.model import Login
from .node_settings import delivered

OTHER_CREDENTIAL = declare("vsphere/other-credential", "A pool has its own credential of another account.")


def secrets_of(cluster: Document | None) -> set[str]:
    return set(filter(None, [*registry_secrets(cluster).values(), delivered(cluster).get("name")]))


def registry_secrets(cluster: Document | None) -> dict[str, str]:
    configs = rke_config(cluster, "registries", "configs", default={})
    return {host: name for host in configs if (name := dig(configs, host, "authConfigSecretName"))}


def login_in(server: Server, secret: str) -> Login | None:
    """None if this token cannot read it, or it holds more than a user name and a password."""
    data = {key: value for key, value in dig(server.secrets.get(secret), "data", default={}).items() if value}
    if set(data) != {"username", "password"}:
        return None
    return Login(**{key: base64.b64decode(value).decode(errors="replace") for key, value in data.items()})


def credentials_of(cluster: Document | None) -> set[str]:
    paths = (("cloudCredentialSecretName",), ("rkeConfig", "etcd", "s3", "cloudCredentialName"))
    return {dig(cluster, "spec", *path, default="") for path in paths}


def pool_credentials(cluster: Document | None) -> dict[str, str]:
    """Those that pools have in place of the cluster's."""
    own = {name: pool.get("cloudCredentialSecretName") for name, pool in machine_pools(cluster).items()}
    return {name: credential for name, credential in own.items() if credential}


def renew_passwords(
    engine: Engine,
    server: Server,
    cluster: str,
    login: logins.Vcenter,
    by_pool: dict[str, str],
    stored: dict[str, Document],
) -> None:
    """In those of the pools' credentials that are of the same account."""
    for key in sorted(set(by_pool.values())):
        pools = [name for name, credential in by_pool.items() if credential == key]
        config = dig(stored, key, logins.VSPHERE_CONFIG, default={})
        account = (config.get("username"), config.get("vcenter"), config.get("vcenterPort") or "443")
        if account == (login.username, login.host, str(login.port)):
            engine.set_secret(server.credentials, stored[key], (logins.VSPHERE_CONFIG, "password"), login.password)
        elif engine.preview:
            name = listed([dig(stored, key, "name") or key])
            message = f"{listed(pools)} of {cluster} use the credential {name}, which has another login."
            fix = "If that account's password has changed too, edit the cloud credential in Rancher."
            engine.findings.append(OTHER_CREDENTIAL.warning(cluster, message, fix))
