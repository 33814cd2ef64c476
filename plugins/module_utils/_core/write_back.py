"""Our own masked output, given back as input, would put the mask in place of a password."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .errors import refuse_on_error
from .findings import declare
from .text import shorten

MASKED_VALUE = declare("spec/masked-value", "A value holds `********`, as an export without `reveal` does.")

# Exactly as many stars as the mask has, as typed or as a URL spells them.
_MASK = re.compile(r"(?<!\*)\*{8}(?!\*)|(?<!%2A)(?<!%2A%)(?:%{1,2}2A){8}(?!%{1,2}2A)", re.IGNORECASE)
# Comments, and banners such as ******** WARNING ********.
_ORNAMENT = re.compile(r"^[ \t]*#.*\n|\*{8} [\w !.,]{1,200} \*{8}", re.MULTILINE)


def refuse_masks(document: Mapping[str, Any]) -> None:
    message = "It holds the mask ******** in place of a secret, which would be written over the real value."
    fix = "Give the real value; cluster_info returns it with reveal: true. If you mean stars, use another number."
    refuse_on_error(MASKED_VALUE.error(where, message, fix) for where in _places(document, ""))


def _places(value: Any, where: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            name = shorten(re.split("[:=]", str(key))[0])  # a login may have been typed as a key
            yield from _places(item, f"{where}.{name}" if where else name)
    elif isinstance(value, (list, tuple)):
        for index, item in enumerate(value):
            yield from _places(item, f"{where}[{index}]")
    elif isinstance(value, str) and _MASK.search(value) and _MASK.search(_ORNAMENT.sub("", value)):
        yield where
