"""Finds other people's proxy settings in the lines of a file, one function a syntax.

Each returns, by index, the lines to set aside and what else they said.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from ..files.managed_text import without_end
from .files import READS_PRIVATE_FILE

_VARIABLE = r"(?:https?|no)_proxy"
_ASSIGNMENT = re.compile(rf"\s*(?:export\s+)?({_VARIABLE}|PROXY_ENABLED)\s*=(.*)", re.IGNORECASE)
_NEW_STATEMENT = re.compile(r"\s*(#|$|(export\s+)?\w+=)")
_SECTION = re.compile(r"\s*\[([^\]]*)\]")
_UNIT_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\S)+""")
_APT_TOKEN = re.compile(
    r'(?P<comment>//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z))|"[^"\n]*"|[{};]|(?:[^\s{};"#/]|/(?![/*]))+', re.DOTALL
)
_OURS = re.compile(
    rf"""(export |Environment=")?({_VARIABLE}|PROXY_ENABLED)=|proxy=|Acquire::https?::Proxy|\[(Service|main)\]$"""
    rf"|Defaults env_keep|proxy-user = |-U |{READS_PRIVATE_FILE.pattern}",
    re.IGNORECASE,
)


def is_proxy_line(line: str) -> bool:
    """Whether we write lines of this kind."""
    return bool(_OURS.match(line))


def assigned_values(lines: Sequence[str]) -> dict[str, str]:
    matches = filter(None, map(_ASSIGNMENT.match, lines))
    return {match[1]: match[2].strip().strip("\"'") for match in matches}


def in_assignments(lines: Sequence[str]) -> dict[int, str]:
    """NAME=value, as pam_env, systemd's EnvironmentFile and sysconfig read it."""
    found = {}
    continued = quoted = False
    for index, line in enumerate(lines):
        if _ASSIGNMENT.match(line) and not continued:
            quoted = False
        elif not (index - 1 in found and (continued or (quoted and not _NEW_STATEMENT.match(line)))):
            continue
        found[index] = ""
        continued = without_end(line).endswith("\\")
        quoted ^= len(re.findall(r'(?<!\\)"', line)) % 2 == 1
    return found


def sections(lines: Sequence[str]) -> list[str | None]:
    """The section that each line is in."""
    names: list[str | None] = []
    for line in lines:
        header = _SECTION.match(line)
        names.append(header[1] if header else names[-1] if names else None)
    return names


def orphans_at(lines: Sequence[str], index: int) -> bool:
    """Whether settings follow `index` with no section header between."""
    following = next((line for line in lines[index:] if line.strip()[:1] not in ("", "#", ";")), None)
    return following is not None and not _SECTION.match(following)


def in_dnf(lines: Sequence[str]) -> dict[int, str]:
    """Only in [main]: a repository's own proxy is deliberate."""
    return {
        index: ""
        for index, (line, section) in enumerate(zip(lines, sections(lines)))
        if section == "main" and re.match(r"\s*proxy(_username|_password)?\s*=", line)
    }


def in_unit(lines: Sequence[str]) -> dict[int, str]:
    found = {}
    for indexes, statement in _unit_statements(lines):
        setting = re.match(r"\s*Environment\s*=(.*)", statement)
        words = _UNIT_WORD.findall(setting[1]) if setting else []
        others = [word for word in words if not re.match(rf"""["']?{_VARIABLE}=""", word, re.IGNORECASE)]
        if others != words:
            found.update(dict.fromkeys(indexes, ""))
            found[indexes[-1]] = f"Environment={' '.join(others)}" if others else ""
    return found


def _unit_statements(lines: Sequence[str]) -> Iterator[tuple[list[int], str]]:
    indexes, statement = [], ""
    for index, line in enumerate(map(without_end, lines)):
        if line.lstrip().startswith(("#", ";")):
            continue
        indexes.append(index)
        statement += line.removesuffix("\\") + " "
        if not line.endswith("\\") or index == len(lines) - 1:
            yield indexes, statement
            indexes, statement = [], ""


def apt_settings(lines: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each setting's full name in lower case, through any nesting in braces, and its span in the joined lines."""
    scopes: list[str] = []
    words: list[re.Match[str]] = []
    for token in _APT_TOKEN.finditer("".join(lines)):
        if token["comment"]:
            continue
        if token[0] not in ("{", "}", ";"):
            words.append(token)
            continue
        name = words[0][0].strip('"').lower() if words else ""
        if token[0] == "{":
            scopes.append(name)
        elif len(words) > 1:
            yield "::".join([*scopes, name]), words[0].start(), token.end() if token[0] == ";" else words[-1].end()
        if token[0] == "}":
            del scopes[-1:]
        words = []


def in_apt(lines: Sequence[str], names: Collection[str]) -> dict[int, str]:
    spans = [(start, end) for name, start, end in apt_settings(lines) if name in names]
    found = {}
    offset = 0
    for index, line in enumerate(lines):
        text = rest = without_end(line)
        for start, end in reversed(spans):
            rest = rest[: max(start - offset, 0)] + rest[max(end - offset, 0) :]
        if rest != text:
            found[index] = rest if rest.strip() else ""
        offset += len(line)
    return found
