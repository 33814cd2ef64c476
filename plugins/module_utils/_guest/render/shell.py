"""Pieces of POSIX shell for dash, bash and BusyBox. They take only values that the Spec has validated."""

from __future__ import annotations

import shlex
from collections.abc import Mapping

# It rewrites in place, because /etc/hosts may be a bind mount and the file's mode and label must stay.
PUT_BLOCK = r"""# put_block FILE [SECTION]: the marked block on standard input replaces its older self.
put_block() {
  new=$(mktemp) && touch "$1" && awk -v section="$2" '
    NR == FNR { if (NR == 1) first = $0; last = $0; block = block $0 "\n"; next }
    $0 == first { printf "%s", old; old = $0 "\n"; next }
    old != "" { old = ($0 == last) ? "" : old $0 "\n"; next }
    inside && /^\[/ { printf "%s", block; block = "" }
    section != "" && index($0, section) == 1 { inside = 1 }
    { print }
    END { printf "%s%s", old, block }
  ' - "$1" > "$new" && cat "$new" > "$1"
  rm -f "$new"
}
"""


def with_input(command: str, text: str) -> str:
    """The command, reading whole lines of text in which nothing is expanded."""
    return f"{command} <<'END_OF_TEXT'\n{text}END_OF_TEXT\n"


def contained(script: str) -> str:
    """A command that leaves no variable behind and always succeeds, so that whatever follows it still runs."""
    return f"(\n{script}) || true\n"


def export(variables: Mapping[str, str]) -> str:
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())


def text_file(path: str, content: str, mode: int = 0o644) -> dict[str, str]:
    """An item of write_files."""
    return {"path": path, "permissions": f"{mode:04o}", "content": content}
