"""Durations as Go prints them. Rancher rewrites any other spelling, which would show as a change on every run."""

from __future__ import annotations

import re
from typing import Any


def go_duration(value: Any) -> Any:
    parts = (
        re.fullmatch(r"(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9})s)?|0", value)
        if isinstance(value, str) and value
        else None
    )
    if not parts:
        return value
    total = sum(int(number or 0) * unit for number, unit in zip(parts.groups(), (3600, 60, 1)))
    hours, minutes, seconds = total // 3600, total // 60 % 60, total % 60
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if total >= 60 else "") + f"{seconds}s"
