"""Secrets that can be found again, whole or in part, however they were encoded."""

import base64
import contextlib
import re
import zlib

MARKER = "Xmarks"


def secret(name):
    """Marked at both ends, so that masking only as far as a space, a quote or an @ shows."""
    return f'{MARKER}{name}Head @ %41 $HOME "q" & {MARKER}{name}Tail'


def word(name):
    return f"{MARKER}{name}Word"


def leaks(text, *others):
    """The places where `text` shows a marker. Percent and JSON escapes leave its letters alone; base64 does not."""
    wanted = re.compile("|".join(map(re.escape, (MARKER, *others))))
    return [
        reading[max(0, found.start() - 150) : found.end() + 50]
        for reading in (text, *_decoded(text))
        for found in wanted.finditer(reading)
    ]


def _decoded(text):
    for run in set(re.findall(r"[A-Za-z0-9+/]{12,}", text)):
        for start in range(4):
            data = base64.b64decode(run[start : len(run) - (len(run) - start) % 4])
            yield data.decode("latin-1")
            with contextlib.suppress(zlib.error):
                yield zlib.decompressobj(wbits=31).decompress(data).decode("latin-1")
