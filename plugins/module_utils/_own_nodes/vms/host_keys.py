"""SSH host keys that we give to a VM, so that its very first connection can be checked."""

from __future__ import annotations

import re
from typing import Any

from ..._core.documents import Document
from ..._core.errors import MissingLibrary

try:
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    HAS_CRYPTOGRAPHY = True
except ImportError:
    HAS_CRYPTOGRAPHY = False

_PUBLIC = re.compile(r"(?:ssh|ecdsa)-[a-z0-9-]+ [A-Za-z0-9+/]+=*")


def new_host_keys() -> Document:
    """cloud-init's `ssh_keys`. ECDSA, because a system in FIPS mode refuses Ed25519."""
    if not HAS_CRYPTOGRAPHY:
        raise MissingLibrary("cryptography")
    key = ec.generate_private_key(ec.SECP256R1())
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return {"ecdsa_private": private.decode(), "ecdsa_public": public.decode()}


def public_half(ssh_keys: Any) -> str:
    """One public key of cloud-init's `ssh_keys`, or "" if it names none."""
    named = ssh_keys if isinstance(ssh_keys, dict) else {}
    return next(filter(None, (bare_key(named.get(f"{kind}_public")) for kind in ("ecdsa", "ed25519", "rsa"))), "")


def bare_key(line: Any) -> str:
    """The type and the key, without a comment or anything else that could mean something in known_hosts."""
    found = _PUBLIC.match(line.strip()) if isinstance(line, str) else None
    return found[0] if found else ""
