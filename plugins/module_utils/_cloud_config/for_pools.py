"""The cloud-config of the VMs that Rancher makes, which is rendered anew only when its inputs change."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from .._core.documents import Document
from .._rancher.marks import digest
from .._spec.model import Endpoints, Spec
from .render.cloud_config import first_boot_needs_login, render
from .render.extras import same_but_for_extras
from .render.inputs import guest_inputs


@dataclass
class PoolCloudConfig:
    spec: Spec
    endpoints: Endpoints

    @cached_property
    def _inputs(self) -> Document:
        return guest_inputs(self.spec, self.endpoints, login=first_boot_needs_login(self.spec))

    @cached_property
    def text(self) -> str:
        return render(self.spec, self.endpoints, login=first_boot_needs_login(self.spec))

    def text_beside(self, stored: str) -> str:
        """The probe of the boot report and the other extras are no reason for a change."""
        return stored if same_but_for_extras(stored, self.text) else self.text

    def digest(self, text: str, previous: str) -> str:
        """Of the text together with the inputs that it came from, so that a change of either shows."""
        return digest([self._inputs, text.strip()], previous)
