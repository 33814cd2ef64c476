"""What the probe of Rancher saw."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class RancherFacts:
    url: str
    server_url: str = ""  # the address that nodes dial, if the setting could be read
