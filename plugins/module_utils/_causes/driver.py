"""Errors of the vSphere driver that Rancher retries for ever, and that no retry can heal."""

from __future__ import annotations

from .diagnosis import lasting_cause

__all__ = ["lasting_cause"]
