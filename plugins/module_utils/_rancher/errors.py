"""What can go wrong in a call to Rancher, by what the caller can do about it."""

from __future__ import annotations

from .._core.errors import DroverError


class RancherError(DroverError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class NotFound(RancherError):
    pass


class Forbidden(RancherError):
    pass


class Conflict(RancherError):
    """The object changed, or came to exist, after it was read. Read it again."""


class AlreadyExists(Conflict):
    """The name is taken."""


class InUse(RancherError):
    """Another object still refers to the one to be deleted."""


class Unavailable(RancherError):
    """No usable answer came. A write may or may not have landed."""
