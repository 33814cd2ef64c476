"""Chooses our settings by the guest's flavor."""

from __future__ import annotations

from ..._core.documents import Document
from ..._spec.model import RANCHEROS, Endpoints, Spec
from .cloud_init import settings_for_cloud_init
from .merge import Ours
from .normalise import normalised
from .rancheros import settings_for_rancheros


def assemble(spec: Spec, endpoints: Endpoints, own: Document, *, login: bool) -> Ours:
    build = settings_for_rancheros if spec.guest.flavor == RANCHEROS else settings_for_cloud_init
    return build(spec, endpoints, normalised(own, spec.guest.flavor), login=login)
