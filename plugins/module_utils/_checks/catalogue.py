"""All preflight rules. Ansible ships only files that are imported by name, so each area is listed here."""

from __future__ import annotations

from .rule import Rule

_AREAS = ()

RULES = tuple(value for area in _AREAS for value in vars(area).values() if isinstance(value, Rule))
