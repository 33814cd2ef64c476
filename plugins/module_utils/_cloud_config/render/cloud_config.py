"""The cloud-config of a cluster's nodes. Everything here is a pure function of the Spec."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core.errors import InputError, refuse_on_error
from ..._spec.model import Endpoints, Guest, Spec
from ..dump import dump
from ..own.config import own_settings
from ..own.downloads import downloads
from ..own.secrets import own_secrets
from .assemble import assemble
from .findings import guest_findings
from .inputs import guest_inputs
from .proxy import has_login

__all__ = ["first_boot_needs_login", "guest_findings", "guest_inputs", "render", "user_secrets"]


def render(spec: Spec, endpoints: Endpoints, *, login: bool = True) -> str:
    """Equal `guest_inputs` give equal text but for the extras. `login` is the proxy's. Raises Refused."""
    refuse_on_error(guest_findings(spec))
    return dump(assemble(spec, endpoints, own_settings(spec.guest), login=login).merged())


def user_secrets(spec: Spec) -> Iterable[str]:
    """The secrets in the user's own cloud-configs, even if they are malformed."""
    pins = {str(pool.machine_overrides.get("cloudConfig") or "") for pool in spec.pools} - {""}
    return [
        secret for guest in (spec.guest, *(Guest(cloud_config=pin) for pin in pins)) for secret in own_secrets(guest)
    ]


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
