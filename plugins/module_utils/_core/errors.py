"""Errors that the runner turns into a clean module failure."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from .findings import Finding, as_dicts, errors_among, worst_first

_QUOTED_FINDINGS = 10


class DroverError(Exception):
    """A failure whose message names its cause. `result` is returned beside the message."""

    def __init__(self, message: str, **result: Any) -> None:
        super().__init__(message)
        self.result = result


class InputError(DroverError):
    """A value that the user gave cannot be used."""


@contextlib.contextmanager
def naming(subject: str) -> Iterator[None]:
    """A reader of one value does not know which it is. This puts `subject` before its complaint."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject} {error}") from None


class MissingLibrary(DroverError):
    """A Python library is not installed where the module runs."""

    def __init__(self, library: str) -> None:
        super().__init__(f"The Python library {library} is missing.")
        self.library = library


class Refused(DroverError):
    """At least one finding is an error. All findings are returned; the message quotes the first errors."""

    def __init__(self, findings: Iterable[Finding], /, **result: Any) -> None:
        self.findings = worst_first(findings)
        errors = errors_among(self.findings)
        lines = [str(error) for error in errors[:_QUOTED_FINDINGS]]
        if len(errors) > _QUOTED_FINDINGS:
            lines.append(f"{len(errors) - _QUOTED_FINDINGS} more errors are in `findings`.")
        super().__init__("\n".join(lines), **{**result, "findings": as_dicts(self.findings)})


def refuse_on_error(findings: Iterable[Finding], /, **result: Any) -> list[Finding]:
    """Raise if any finding is an error; otherwise return them in order."""
    ordered = worst_first(findings)
    if errors_among(ordered):
        raise Refused(ordered, **result)
    return ordered
