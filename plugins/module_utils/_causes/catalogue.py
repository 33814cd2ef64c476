"""All causes. Ansible ships only files that are imported by name, so each area is listed here."""

from __future__ import annotations

from .areas import vsphere

_AREAS = (vsphere,)

CAUSES = tuple(cause for area in _AREAS for cause in area.CAUSES)
