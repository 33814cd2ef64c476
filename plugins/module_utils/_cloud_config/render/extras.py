"""Commands that a node gets if it is made anyway. A cloud-config that differs only in them counts as the same."""

from __future__ import annotations

import re

from ..boot_report.probe import FIRST_LINE as _PROBE
from ..shell import contained

_LABEL = "# drover.rancher extra"
# An item of bootcmd or runcmd as `dump` writes it. This must fit the text of every release.
_ITEM = re.compile(
    rf"^  - \|\n    \(\n    (?:{re.escape(_LABEL)}|{re.escape(_PROBE)}).*\n(?:    .*\n|\n)*?    \) \|\| true\n",
    re.MULTILINE,
)
_EMPTIED = re.compile(r"^bootcmd:\n(?!  )", re.MULTILINE)


def extra(script: str) -> list[str]:
    return [contained(f"{_LABEL}\n{script}")] if script else []


def same_but_for_extras(one: str, other: str) -> bool:
    return without_extras(one) == without_extras(other)


def without_extras(text: str) -> str:
    return _EMPTIED.sub("", _ITEM.sub("", text)).strip()
