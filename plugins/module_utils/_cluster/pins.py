"""A pool whose overrides pin its cloud-config gets that text in place of ours."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .._cloud_config.node_settings.loader import has_loader
from .._core.compare import same
from .._core.documents import Document
from .._core.findings import Finding, declare
from .._core.wording import listed
from .._spec.model import Pool, Spec
from .._vsphere.driver import split_overrides

LACKS_SETTINGS = declare("cloud-config/pin-lacks-settings", "A pinned cloud-config lacks the proxy, CAs or hosts.")


def pin_of(pool: Pool) -> tuple[str, str] | None:
    """The driver's field and its text. A pin of null is an empty one."""
    field, driver = "cloudinit" if pool.vsphere.iso_url else "cloudConfig", split_overrides(pool.machine_overrides)[1]
    return (field, str(driver[field] or "")) if field in driver and pool.count is not None else None


def lacking_routes(spec: Spec, text: str) -> list[str]:
    """What of the file a node needs to reach anything, and this text does not mention."""
    if has_loader(text):
        return []
    lines = [set(re.findall(r"[\w.:-]+", line)) for line in re.split(r"\n|\\n", text.lower())]
    packed = _packed(text)
    return [
        *(f"the proxy {url.host}" for url in spec.proxy.urls if url.host not in text.lower()),
        *(f"ca_certs[{index}]" for index, pem in enumerate(spec.ca_certs) if _packed(pem) not in packed),
        *(f"hosts.{name}" for name, address in spec.hosts.items() if not any(map({name, address}.issubset, lines))),
    ]


def lacking_extras(spec: Spec, text: str) -> list[str]:
    guest = replace(spec.guest, ssh_authorized_keys=(), ntp=()) if has_loader(text) else spec.guest
    return [
        *("guest.ssh_authorized_keys" for key in guest.ssh_authorized_keys if max(key.split(), key=len) not in text),
        *("guest.ntp" for server in guest.ntp if server not in text),
        *(["guest.cloud_config"] if guest.cloud_config else []),
    ]


def new_pin_findings(spec: Spec, live: Mapping[str, Document | None]) -> Iterator[Finding]:
    """`live` has the driver's fields by pool. One that already runs with its pin has another way out, and may stay."""
    for index, pool in enumerate(spec.pools):
        pin, running = pin_of(pool), live.get(pool.name)
        if pin and not (running and same(running.get(pin[0]), pin[1])) and (lacking := lacking_routes(spec, pin[1])):
            message = f"This replaces our cloud-config for the pool {pool.name}, and lacks {listed(lacking, 200)}."
            fix = "Move your settings to guest.cloud_config, which is merged with ours; or add these to the text."
            yield LACKS_SETTINGS.error(f"pools[{index}].machine_overrides.{pin[0]}", message, fix)


def _packed(text: str) -> str:
    return re.sub(r"\\n|\s", "", text)
