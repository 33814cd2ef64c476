"""All preflight rules. Ansible ships only files that are imported by name, so each area is listed here."""

from __future__ import annotations

from .rule import Rule
from .rules import vsphere_access, vsphere_names, vsphere_placement, vsphere_template

_AREAS = (vsphere_access, vsphere_names, vsphere_placement, vsphere_template)

RULES = tuple(value for area in _AREAS for value in vars(area).values() if isinstance(value, Rule))
