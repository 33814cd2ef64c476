"""What a certificate says of itself, in words for findings. OpenSSL alone decides what is trusted."""

from __future__ import annotations

import contextlib
import ssl
import warnings
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

from .._core.text import shorten
from .._core.unknown import NotChecked, Unknown
from .facts import OUT_OF_DATE, WRONG_NAME, Tls
from .tls import without_cas

_NO_LIBRARY = Unknown("The Python library cryptography is missing.", "Install it to have certificates read.")


@dataclass(frozen=True)
class Certificate:
    issuer: str
    names: tuple[str, ...]
    not_before: datetime
    not_after: datetime
    subject: str = field(default="", compare=False)


def is_malformed(pem: str) -> bool:
    """By OpenSSL, which takes some old certificates that `read_pem` does not."""
    try:
        without_cas().load_verify_locations(cadata=pem)
    except ssl.SSLError:
        return True
    return False


def read_pem(pem: str) -> Certificate | None:
    try:
        from cryptography import x509  # slow to import, and most runs have no certificate to read
    except ImportError:
        raise NotChecked(_NO_LIBRARY) from None

    def name_of(party: x509.Name) -> str:
        found = {attribute.oid: _printable(attribute.value) for attribute in party}
        return found.get(x509.NameOID.COMMON_NAME) or found.get(x509.NameOID.ORGANIZATION_NAME) or ""

    # Damage raises errors of many kinds, and some public CAs warn of their serial number 0.
    with contextlib.suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        read, hosts = x509.load_pem_x509_certificate(pem.encode()), []
        with contextlib.suppress(x509.ExtensionNotFound, ValueError):
            names = read.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            hosts = [_printable(name.value) for name in names if isinstance(name, (x509.DNSName, x509.IPAddress))]
        start, end = _utc(read, "not_valid_before"), _utc(read, "not_valid_after")
        issued_by = name_of(read.issuer) or "a CA without a name"
        return Certificate(issued_by, tuple(hosts), start, end, name_of(read.subject))
    return None


def _utc(certificate: Any, name: str) -> datetime:
    """Before version 42, cryptography gives times without a zone."""
    moment: datetime = getattr(certificate, f"{name}_utc", None) or getattr(certificate, name)
    return moment.replace(tzinfo=timezone.utc)


def _printable(value: object) -> str:
    return shorten("".join(letter if letter.isprintable() else "?" for letter in str(value)), 64)


def issuer(tls: Tls) -> str:
    shown = read_pem(tls.pem)
    return f'"{shown.issuer}"' if shown else "an unknown CA"


def own_fault(tls: Tls, now: datetime) -> tuple[str, str] | None:
    """The message and fix for a fault that no CA can mend."""
    shown, host = read_pem(tls.pem), shorten(tls.host)
    if tls.fault == WRONG_NAME:
        names = shorten(", ".join(shown.names), 120) if shown and shown.names else "no subjectAltName"
        return f"The certificate of {host} is not for that name; it has {names}.", (
            f"Use a name that it lists, or have one issued for {host}."
        )
    if tls.fault != OUT_OF_DATE:
        return None
    if shown and shown.not_after < now:
        return f"The certificate of {host} expired on {shown.not_after:%Y-%m-%d}.", "Renew it."
    if shown and shown.not_before > now:
        message = f"The certificate of {host} is not valid before {shown.not_before:%Y-%m-%d %H:%M} UTC."
        return message, "Check the clocks of this machine and of the CA."
    return f"A certificate in the chain of {host} is out of date.", "Renew the intermediate or root CA's certificate."
