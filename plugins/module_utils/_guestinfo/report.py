"""A VM's guestinfo as the info module returns it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from .codec import decode
from .keys import CHANNELS, shown


def settings(current: Mapping[str, str], patterns: Sequence[str], reveal: bool) -> dict[str, str]:
    return {
        key: value if reveal else shown(key, value)
        for key, value in sorted(current.items())
        if any(fnmatchcase(key.lower(), pattern.strip().lower()) for pattern in patterns)
    }


def documents(current: Mapping[str, str], reveal: bool) -> list[dict[str, Any]]:
    folded = {key.lower(): value for key, value in current.items()}
    found = []
    for channel in CHANNELS:
        if channel.key not in folded:
            continue
        report: dict[str, Any] = {"name": channel.document, "flavor": channel.flavor, "key": channel.key}
        if channel.is_redacted(folded[channel.key]):
            report["state"] = "redacted"
        elif (content := decode(channel, folded[channel.key], folded.get(channel.encoding_key, ""))) is None:
            report["state"] = "unreadable"
        else:
            report.update(state="present", size=len(content))
            if reveal:
                report["content"] = content.decode(errors="replace")
        found.append(report)
    return found
