"""Pieces of POSIX shell for dash, bash and BusyBox. They take only values that the Spec has validated."""

from __future__ import annotations

import shlex
from collections.abc import Mapping

from .._node.hosts_file import MARKERS as HOSTS

# It rewrites in place, because /etc/hosts may be a bind mount and the file's mode and label must stay.
_REWRITE = r"""rewrite() {
  target=$1
  shift
  new=$(mktemp) && touch "$target" && awk "$@" "$target" > "$new" && cat "$new" > "$target"
  rm -f "$new"
}
"""
REPLACE_BLOCK = r"""# put_block FILE [SECTION]: the marked block on standard input replaces its older self.
put_block() {
  rewrite "$1" -v section="${2-}" '
    NR == FNR { if (NR == 1) first = $0; last = $0; block = block $0 "\n"; next }
    $0 == first { printf "%s", old; old = $0 "\n"; next }
    old != "" { old = ($0 == last) ? "" : old $0 "\n"; next }
    inside && /^\[/ { printf "%s", block; block = "" }
    section != "" && index($0, section) == 1 { inside = 1 }
    { print }
    END { printf "%s%s", old, block }
  ' -
}
"""

PUT_BLOCK = _REWRITE + REPLACE_BLOCK
PUT_HOSTS = rf"""# put_hosts FILE: also sets aside the lines that give one of our names another address.
put_hosts() {{
  put_block "$1"
  rewrite "$1" -v mark='{HOSTS.name}' '
    $0 == "# BEGIN " mark {{ ours = 1 }}
    $0 == "# END " mark {{ ours = 0 }}
    NR == FNR {{ if (ours) address[$2, $1 ~ /:/] = $1; next }}
    ours || $1 ~ /^#/ {{ print; next }}
    {{
      rest = ""; stale = 0
      for (i = 2; i <= NF && $i !~ /^#/; i++) {{
        wanted = address[tolower($i), $1 ~ /:/]
        if (wanted != "" && wanted != $1) stale = 1; else rest = rest " " $i
      }}
      if (!stale) {{ print; next }}
      print "# " mark " disabled: " $0
      if (rest != "") print $1 rest
    }}
  ' "$1"
}}
"""
FIND_TRUST_STORE = """\
if [ -d /etc/pki/ca-trust/source/anchors ]; then
  anchors=/etc/pki/ca-trust/source/anchors update=update-ca-trust
elif [ -d /etc/pki/trust/anchors ]; then
  anchors=/etc/pki/trust/anchors update=update-ca-certificates
else
  anchors=/usr/local/share/ca-certificates update=update-ca-certificates
fi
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
