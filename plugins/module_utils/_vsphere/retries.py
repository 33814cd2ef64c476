"""Repeats a read that a busy vCenter, or something in front of it, did not answer."""

from __future__ import annotations

import re
import ssl
import time
from collections.abc import Callable
from http.client import HTTPException, IncompleteRead
from typing import TypeVar
from xml.parsers.expat import ExpatError

_PAUSES = (0.3, 1.0, 3.0)
_BUSY = re.compile(r"\b(429|50[0234]) ")

T = TypeVar("T")


def retried(read: Callable[[], T], reached: bool = True) -> T:
    """A timeout is final. So is a closed port until vCenter has been `reached`: the address is more likely wrong."""
    for pause in _PAUSES:
        try:
            return read()
        except (OSError, HTTPException, ExpatError) as error:
            broken = isinstance(error, (ConnectionError, ssl.SSLEOFError, IncompleteRead, ExpatError))
            if not (broken or _BUSY.search(str(error))) or (isinstance(error, ConnectionRefusedError) and not reached):
                raise
        time.sleep(pause)
    return read()
