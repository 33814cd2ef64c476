"""What the probe of Rancher saw."""

from __future__ import annotations

from dataclasses import dataclass

from .rule import Unknown

_NOT_READ = Unknown("Rancher was not asked.", severity=None)


@dataclass(frozen=True)
class ServerProxy:
    """The proxy settings in the server's own environment. The proxy's address may hold a login, so it is not kept."""

    proxied: bool
    no_proxy: str = ""


@dataclass(frozen=True)
class RancherFacts:
    url: str
    server_url: str = ""  # the address that nodes dial, if the setting could be read
    server_proxy: ServerProxy | Unknown = _NOT_READ
    credential_vcenter: str = ""  # the vCenter of `rancher.credential`
