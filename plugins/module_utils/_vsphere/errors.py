"""What can go wrong with vCenter, one type a cause."""

from __future__ import annotations

from typing import Any

from .._core.errors import DroverError


class VsphereError(DroverError):
    """vCenter did not do what was asked. `cause` is what a connection failed with, without our advice."""

    def __init__(self, message: str, cause: str = "", **result: Any) -> None:
        super().__init__(message, **result)
        self.cause = cause or message


class Unreachable(VsphereError):
    """No usable answer came. A request that was sent may still have been carried out."""


class UntrustedCertificate(VsphereError):
    """The certificate could not be verified, so nothing was sent."""


class LoginRefused(VsphereError):
    """The login is wrong, or the session has ended."""


class MissingPrivilege(VsphereError):
    """The account may not do this."""


class NotFound(VsphereError):
    """The object does not exist, or the account cannot see it."""
