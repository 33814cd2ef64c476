"""Puts our block into someone else's file, and takes it out again byte for byte.

A foreign line that would win over ours is kept behind a mark, and what else it said follows on a line of its own:

    # drover.rancher hosts v1 replaced 481333bf: 10.0.0.1 rancher git
    10.0.0.1 git
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._core.errors import InputError
from .markers import UNDO_PREFIX, VERSION, Markers, Undo

_BOM = "\ufeff"
_UNDO = re.compile(r"( created)?(?: folders=([0-9]{1,2}))?( newline)?(?: mode=([0-7]{4}))?")
_SET_ASIDE = re.compile(r" (?:disabled|replaced ([0-9a-f]{8})):(?: |(?=\r?\n|\Z))(.*)", re.DOTALL)


@dataclass
class Original:
    """A file as it would be without us. `lines` keep their line ends."""

    bom: str = ""
    lines: list[str] = field(default_factory=list)
    block_at: int | None = None
    block: list[str] = field(default_factory=list)
    undo: Undo = field(default_factory=Undo)
    # Line numbers of set-aside lines whose remainder was edited since: the edit stands, and they become comments.
    outdated: list[int] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.bom + "".join(self.lines)


def split_lines(text: str) -> list[str]:
    """Only LF ends a line for the programs that read these files; `str.splitlines` knows nine more ends."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def without_end(line: str) -> str:
    return line.rstrip("\r\n")


def take_apart(text: str, markers: Markers, path: str, is_ours: Callable[[str], object]) -> Original:
    """Lines within the block that fail `is_ours` were added by someone else, and are kept."""
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes, so it is UTF-16 or not text. Save it as UTF-8.")
    original = Original(bom=_BOM if text.startswith(_BOM) else "")
    lines = split_lines(text.removeprefix(_BOM))
    begin, end = _find_block(lines, markers, path)
    index = 0
    while index < len(lines):
        line = lines[index]
        if index == begin:
            original.block_at = len(original.lines)
        elif begin < index < end and line.startswith(UNDO_PREFIX):
            original.undo = _read_undo(line, path, index)
        elif begin < index < end and is_ours(line.strip()):
            original.block.append(line.strip())
        elif line.startswith(f"# {markers.name} "):
            index += _restore(original, lines, index, markers, path)
        elif index != end:
            original.lines.append(line)
        index += 1
    if original.undo.newline and original.lines and original.block_at == len(original.lines):
        original.lines[-1] = original.lines[-1].removesuffix("\n")
    return original


def put_together(
    original: Original,
    markers: Markers,
    remainders: Mapping[int, str],
    block: Sequence[str] = (),
    undo: Undo | None = None,
    at: int | None = None,
) -> str:
    """Set aside the lines that `remainders` names, and put the block at `at`, where it was, or at the end."""
    lines = [
        _set_aside(line, remainders[index], markers) if index in remainders else line
        for index, line in enumerate(original.lines)
    ]
    if block:
        place = next(place for place in (at, original.block_at, len(lines)) if place is not None)
        unended = place > 0 and not lines[place - 1].endswith("\n")
        noted = original.undo.newline and place == original.block_at and place < len(lines)
        # Ours end in LF whatever the others do: a CR would become part of a value.
        lines.insert(place, "\n" * unended + markers.block(block, replace(undo or Undo(), newline=unended or noted)))
    return original.bom + "".join(lines)


def _damaged(path: str, index: int, fault: str) -> InputError:
    return InputError(f"{path}, line {index + 1}: {fault} Nothing was changed.")


def _find_block(lines: Sequence[str], markers: Markers, path: str) -> tuple[int, int]:
    marker = re.compile(rf"\s*#\s*(BEGIN |END )?{re.escape(markers.stem)}([0-9]+)\b")
    found: list[int] = []
    for index, line in enumerate(lines):
        match = marker.match(line)
        if match and match[2] != str(VERSION):
            raise _damaged(path, index, "another release of drover.rancher wrote this mark. Upgrade the collection.")
        if not match or not match[1]:
            continue
        if len(found) == 2:
            raise _damaged(path, index, "this mark follows a complete block. Keep one block and delete the rest.")
        if match[1] == "END " and not found:
            raise _damaged(path, index, f"the block has no start. Put the line '{markers.begin}' back above it.")
        if match[1] == "BEGIN " and found:
            break
        found.append(index)
    if len(found) == 1:
        raise _damaged(path, found[0], f"the block has no end. Put the line '{markers.end}' back below it.")
    return (found[0], found[1]) if found else (-1, -1)


def _read_undo(line: str, path: str, index: int) -> Undo:
    match = _UNDO.fullmatch(line.removeprefix(UNDO_PREFIX).rstrip())
    if not match:
        raise _damaged(path, index, "the note on how to undo the block is damaged. Delete that line.")
    return Undo(bool(match[1]), int(match[2] or 0), bool(match[3]), int(match[4], 8) if match[4] else None)


def _checksum(line: str) -> str:
    # Blind to spacing, which cloud-init changes when it maintains its line in /etc/hosts.
    return f"{zlib.crc32(b' '.join(line.encode(errors='surrogateescape').split())):08x}"


def _set_aside(line: str, remainder: str, markers: Markers) -> str:
    if not remainder:
        return f"# {markers.name} disabled: {line}"
    text = without_end(line)
    return f"# {markers.name} replaced {_checksum(remainder)}: {text}\n{without_end(remainder)}{line[len(text) :]}"


def _restore(original: Original, lines: Sequence[str], index: int, markers: Markers, path: str) -> int:
    """Add the line that was set aside at `index`. Returns how many further lines stood in for it."""
    match = _SET_ASIDE.fullmatch(lines[index].removeprefix(f"# {markers.name}"))
    if not match:
        raise _damaged(path, index, "the mark on this line is damaged. Delete the mark or the whole line.")
    checksum, line = match.groups()
    following = lines[index + 1] if index + 1 < len(lines) else ""
    if not checksum:
        original.lines.append(line)
    elif checksum == _checksum(following):
        original.lines.append(without_end(line) + following[len(without_end(following)) :])
        return 1
    else:
        original.lines.append(f"# {line}")
        original.outdated.append(index + 1)
    return 0
