"""Which CAs accept a server's certificate, judged as the Go programs on a node judge it."""

from __future__ import annotations

import contextlib
import re
import ssl
from collections.abc import Iterable, Sequence
from functools import cache

from .._core.errors import MissingLibrary
from .dial import Destination, DialError, NotVerified, certificate_of
from .facts import CA_CERTS, CACERTS, OUT_OF_DATE, PUBLIC, UNKNOWN_CA, WRONG_NAME, Tls
from .tls import unverified, without_cas

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----", re.ASCII)
_FAULTS = {9: OUT_OF_DATE, 10: OUT_OF_DATE, 62: WRONG_NAME, 64: WRONG_NAME}  # by OpenSSL's code


def _strict() -> ssl.SSLContext:
    context = without_cas()
    context.hostname_checks_common_name = False  # Go reads no name from the subject
    return context


@cache
def trusting(pem: str) -> ssl.SSLContext:
    context = _strict()
    for certificate in _PEM.findall(pem):
        with contextlib.suppress(ssl.SSLError):  # Go, too, passes over one that it cannot read
            context.load_verify_locations(cadata=certificate)
    return context


@cache
def public() -> ssl.SSLContext:
    """Mozilla's list. This machine's own store may hold a company's CA, which a new node does not have."""
    try:
        import certifi
    except ImportError:
        raise MissingLibrary("requests") from None
    context = _strict()
    context.load_verify_locations(certifi.where())
    return context


def context_of(name: str, cacerts: str = "", ca_certs: Sequence[str] = ()) -> ssl.SSLContext:
    return public() if name == PUBLIC else trusting({CACERTS: cacerts, CA_CERTS: "".join(ca_certs)}[name])


def examine(route: Destination, order: Iterable[str], cacerts: str = "", ca_certs: Sequence[str] = ()) -> Tls:
    """One handshake for each named set of CAs, until one knows the issuer. One of them must not be empty."""
    refusals = []
    for name in order:
        if not {CACERTS: cacerts, CA_CERTS: ca_certs, PUBLIC: True}[name]:
            continue
        try:
            pem = certificate_of(route, context_of(name, cacerts, ca_certs))
        except NotVerified as refusal:
            refusals.append(refusal)
            if refusal.code in _FAULTS:
                break
        else:
            return Tls(route.host, pem, trusted_by=name)
    return refused(route, refusals[-1])


def refused(route: Destination, refusal: NotVerified) -> Tls:
    """A failed handshake does not show the certificate, so this makes one more, in which nothing is sent."""
    try:
        pem = certificate_of(route, unverified())
    except DialError:
        pem = ""
    return Tls(route.host, pem, fault=_FAULTS.get(refusal.code, UNKNOWN_CA), detail=str(refusal))
