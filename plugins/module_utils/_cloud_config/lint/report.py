"""Makes the lint's findings. Rules quote a user's value only through Document.show, and never a whole line."""

from __future__ import annotations

from ..._core.findings import ERROR, INFO, WARNING, Finding


def finding(severity: str, name: str, line: int, message: str, fix: str) -> Finding:
    return Finding(name, severity, f"line {line}", message, fix)


def error(name: str, line: int, message: str, fix: str) -> Finding:
    return finding(ERROR, name, line, message, fix)


def warning(name: str, line: int, message: str, fix: str) -> Finding:
    return finding(WARNING, name, line, message, fix)


def info(name: str, line: int, message: str, fix: str) -> Finding:
    return finding(INFO, name, line, message, fix)


def error_if(certain: bool, name: str, line: int, message: str, fix: str) -> Finding:
    return finding(ERROR if certain else WARNING, name, line, message, fix)
