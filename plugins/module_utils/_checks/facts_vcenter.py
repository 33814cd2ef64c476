"""What the probe of vCenter saw."""

from __future__ import annotations

from dataclasses import dataclass

from .rule import Unknown


@dataclass(frozen=True)
class VcenterFacts:
    host: str
    esxi_hosts: tuple[str, ...] | Unknown = ()  # those that may take an upload for this cluster, as vCenter names them
