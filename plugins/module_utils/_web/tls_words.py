"""Words for a certificate that was not accepted."""

from __future__ import annotations

from datetime import datetime

from .._core.text import shorten
from .facts import OUT_OF_DATE, WRONG_NAME, Tls


def issuer(tls: Tls) -> str:
    return f'"{tls.certificate.issuer}"' if tls.certificate else "an unknown CA"


def own_fault(tls: Tls, now: datetime) -> tuple[str, str] | None:
    """The message and fix for a fault that no CA can mend."""
    shown, host = tls.certificate, shorten(tls.host)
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
