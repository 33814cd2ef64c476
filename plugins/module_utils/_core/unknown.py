"""A fact that a probe could not get."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

from .findings import WARNING

T = TypeVar("T")


@dataclass(frozen=True)
class Unknown:
    """Stands for a fact that could not be had. It is reported once, however many rules needed it.

    `severity` is None where another rule reports the cause, such as a refused login.
    """

    reason: str
    fix: str = ""
    severity: str | None = WARNING


class NotChecked(Exception):
    def __init__(self, unknown: Unknown) -> None:
        super().__init__(unknown.reason)
        self.unknown = unknown


def known(fact: T | Unknown) -> T:
    """The fact. Without it the rule ends here, and does not count as passed."""
    if isinstance(fact, Unknown):
        raise NotChecked(fact)
    return fact
