"""Our block in /etc/hosts, the same from cloud-config and from node_hosts."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping, Sequence

from .._spec.readers import values
from .files.managed_text import without_end
from .files.markers import Markers

MARKERS = Markers("hosts")
PATH = "/etc/hosts"
# With manage_etc_hosts, cloud-init writes /etc/hosts anew at every boot from hosts.<family>.tmpl in this folder.
TEMPLATE_FOLDER = "/etc/cloud/templates"

_WORD = re.compile(r"[^ \t\r\n\v\f]+")


def hosts_lines(entries: Mapping[str, str | Sequence[str]]) -> list[str]:
    """One line a name and address, sorted by name. Both are as `values.host_name` and `values.address` give them."""
    return [
        f"{address} {name}"
        for name, addresses in sorted(entries.items())
        for address in ([addresses] if isinstance(addresses, str) else addresses)
    ]


def hosts_block(entries: Mapping[str, str | Sequence[str]]) -> str:
    """The lines between their markers, to append to a hosts file or to cloud-init's template of it."""
    return MARKERS.block(hosts_lines(entries))


def is_entry(line: str) -> bool:
    """Whether `hosts_lines` could have written this line."""
    words = line.split()
    return len(words) == 2 and values.is_address(words[0]) and bool(re.fullmatch(r"[a-z0-9_.-]+", words[1]))


def entries_of(block: Iterable[str]) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    for address, name in map(str.split, block):
        entries.setdefault(name, []).append(values.address(address))
    return entries


def reconcile(
    lines: Sequence[str], entries: Mapping[str, Sequence[str]]
) -> tuple[dict[int, str], dict[str, list[str]]]:
    """Foreign lines that give a name another address, with what else they say; and the entries that no line gives.

    Later lines count too: the resolver returns every address of a name, and may prefer one of the other family.
    """
    remainders = {}
    missing = {name: list(addresses) for name, addresses in entries.items()}
    for index, line in enumerate(lines):
        words = list(_WORD.finditer(line.partition("#")[0]))
        named = [(word, name) for word in words[1:] if (name := word[0].lower().removesuffix(".")) in entries]
        given = values.ip_or_none(words[0][0]) if named else None
        if given is None:
            continue
        address, wrong = str(given), []
        for word, name in named:
            if address not in entries[name] and not (name == "localhost" and given.is_loopback):
                wrong.append(word)
            elif address in missing[name] and not word[0].endswith("."):  # to glibc, "name." is another name
                missing[name].remove(address)
        if wrong:
            remainders[index] = _without(without_end(line), wrong) if len(wrong) < len(words) - 1 else ""
    return remainders, missing


def is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


def _without(line: str, words: Sequence[re.Match[str]]) -> str:
    for word in reversed(words):
        line = line[: word.start()].rstrip(" \t") + line[word.end() :]
    return line
