"""The cloud-config of a cluster's nodes. Everything here is a pure function of the Spec."""

from __future__ import annotations

from ..._core.errors import InputError, refuse_on_error
from ..._spec.model import Endpoints, Spec
from ..dump import dump
from ..own.config import own_settings
from ..own.downloads import downloads
from .assemble import assemble
from .findings import guest_findings
from .proxy import has_login


def render(spec: Spec, endpoints: Endpoints, *, login: bool = True) -> str:
    """Equal `guest_inputs` give equal text but for the extras. `login` is the proxy's. Raises Refused."""
    refuse_on_error(guest_findings(spec))
    return dump(assemble(spec, endpoints, own_settings(spec.guest), login=login).merged())


def first_boot_needs_login(spec: Spec) -> bool:
    """Whether the cloud-config must hold the proxy's login, which otherwise reaches the node from Rancher."""
    if spec.guest.proxy_login != "auto":
        return spec.guest.proxy_login == "always"
    if not has_login(spec):
        return False
    try:
        return spec.distribution.docker or downloads(own_settings(spec.guest))
    except InputError:
        return True  # guest_findings reports it, and render refuses
