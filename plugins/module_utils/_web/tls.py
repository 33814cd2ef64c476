"""The TLS context of every client. It verifies as curl does, and alike on every Python."""

from __future__ import annotations

import os
import ssl
from functools import cache

_PARTIAL_CHAIN = 0x80000  # ssl.VERIFY_X509_PARTIAL_CHAIN, from Python 3.10


def without_cas() -> ssl.SSLContext:
    """Not Python's default context: from 3.13 on, that refuses a CA made by a plain `openssl req -x509`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # curl and Go end a chain at any certificate that they were given.
    context.verify_flags |= _PARTIAL_CHAIN
    return context


def verifying(ca_path: str | None = None) -> ssl.SSLContext:
    """By the CAs in that file or folder alone, else by the system's. Raises OSError."""
    context = without_cas()
    if not ca_path:
        context.load_default_certs()
    elif os.path.isdir(ca_path):
        context.load_verify_locations(capath=ca_path)
    else:
        context.load_verify_locations(cafile=ca_path)
    return context


@cache
def unverified() -> ssl.SSLContext:
    context = without_cas()
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context
