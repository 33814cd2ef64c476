"""Progress lines. A module's output arrives only when it exits, so they also go to a file that its action follows."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable

from .masking import Masker

PROGRESS_VARIABLE = "DROVER_PROGRESS_FILE"
_REPEAT_AFTER_SECONDS = 60
_KEPT_LINES = 50


class Progress:
    def __init__(self, masker: Masker, show: Callable[[str], None] | None = None) -> None:
        """`show` takes the file's place for code that runs on the controller."""
        self._show = show or _append_to_file
        self.lines: list[str] = []
        self._masker = masker
        self._started = self._said_at = time.monotonic()
        self._said = ""

    def say(self, message: str) -> None:
        """An unchanged message is repeated once a minute, to show that the run is alive."""
        now = time.monotonic()
        if message == self._said and now - self._said_at < _REPEAT_AFTER_SECONDS:
            return
        self._said, self._said_at = message, now
        minutes, seconds = divmod(int(now - self._started), 60)
        line = f"[{minutes}:{seconds:02}] " + " ".join(self._masker.message(message).split())
        self.lines = [*self.lines[1 - _KEPT_LINES :], line]
        self._show(line)


def _append_to_file(line: str) -> None:
    # The file is missing when the module runs on another host; the lines still come back in its result.
    with contextlib.suppress(KeyError, OSError), open(os.environ[PROGRESS_VARIABLE], "r+b") as file:
        file.seek(0, os.SEEK_END)
        file.write(f"{line}\n".encode(errors="replace"))
