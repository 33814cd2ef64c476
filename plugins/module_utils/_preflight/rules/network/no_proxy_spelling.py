"""Spellings of NO_PROXY that some client ignores."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...._core.errors import InputError
from ...._spec.readers.no_proxy_entries import portable_entries


@dataclass(frozen=True)
class Fault:
    pattern: str
    reason: str
    advice: str


_FAULTS = (
    Fault(
        r".*[^\s/]\s*[;|].*|.*[^\s/,]\s+[^\s/,].*",
        "only commas separate entries; with semicolons, bars or spaces it is one name that matches nothing",
        "Separate the entries with commas",
    ),
    Fault(".*[\"'\u201c\u201d\u2018\u2019].*", "a quote counts as part of the name", "Remove the quotes"),
    Fault(r".*(://|@).*", "a URL matches nothing, with its scheme or path", "Write the bare host name"),
    Fault(
        r"(\d{1,3}\.){1,3}([*x](\.[*x]){0,2})?|\d{1,3}(\.\d{1,3}){1,2}\*?",
        "a partial address or wildcard matches nothing, because entries match as suffixes, never as a prefix",
        "Use a CIDR range",
    ),
    Fault(r"[\d.]+-[\d.]+", "a range with a dash matches nothing", "Use a CIDR range"),
    Fault(r"\*\.[^*]+", "only Go takes a star for a wildcard; curl, git, wget and Python do not", "Drop the star"),
    Fault(r".+\*.*|\*.+", "no client takes this star for a wildcard", "Write the domain suffix, without a star"),
    Fault(r"[\d.]+/\d+\.[\d.]+", "a netmask in place of a prefix length matches nothing", "Use CIDR form"),
    Fault(r"\[.*\]", "most clients do not match an IPv6 address in brackets", "Remove the brackets"),
    Fault(r"([^:]+|\[.*\]):\d+", "Go then exempts that port alone, and curl and wget nothing", "Remove the port"),
    Fault(r".+\.", "Go and wget do not match a name with a trailing dot", "Remove the dot"),
    Fault(r"<.*>", "only Windows knows this word", "List the names or their domain"),
)
_BAD_RANGE = Fault("", "this is neither a host name nor a CIDR range, and matches nothing", "Correct it")
_LONGEST_JUDGED = 300


def fault_of(entry: str) -> Fault | None:
    """Of what stands between two commas."""
    entry = entry.strip()[:_LONGEST_JUDGED]
    fault = next((fault for fault in _FAULTS if re.fullmatch(fault.pattern, entry, re.DOTALL)), None)
    return fault or (_BAD_RANGE if "/" in entry and not as_network(entry) else None)


def by_fault(entries: Iterable[str]) -> dict[Fault, list[str]]:
    faulty: dict[Fault, list[str]] = {}
    for entry in entries:
        if fault := fault_of(entry):
            faulty.setdefault(fault, []).append(entry.strip())
    return faulty


def meant_by(entries: Iterable[str]) -> list[str]:
    """The portable spelling, where one can be told."""
    meant: list[str] = []
    for entry in entries:
        with contextlib.suppress(InputError):
            meant += portable_entries(entry)
    return meant


def as_network(entry: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return None
