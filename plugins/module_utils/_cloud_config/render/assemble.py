"""Chooses our settings by the guest's flavor."""

from __future__ import annotations

from ..._core.documents import Document
from ..._spec.model import RANCHEROS, Endpoints, Spec
from ..boot_report.probe import probe_command
from ..own.normalise import normalised
from .cloud_init import settings_for_cloud_init
from .merge import Merge
from .proxy import has_login
from .rancheros import settings_for_rancheros


def assemble(spec: Spec, endpoints: Endpoints, own: Document, *, login: bool, login_follows: bool = False) -> Merge:
    """`login_follows`: the proxy has a login that `spec` lacks, and the node role will bring it."""
    own = normalised(own, spec.guest.flavor)
    if spec.guest.flavor == RANCHEROS:
        return settings_for_rancheros(spec, endpoints, own, login=login)
    probe = [probe_command(spec, endpoints, login_follows or has_login(spec))] if spec.guest.boot_report else []
    return settings_for_cloud_init(spec, endpoints, own, probe, login=login)
