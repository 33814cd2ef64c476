"""The cloud-config of the VMs that Rancher makes, which is rendered anew only when its inputs change."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._core.documents import Document
from .._rancher.marks import digest
from .._spec.distributions import RKE2
from .._spec.model import CLOUD_INIT, RANCHEROS, Endpoints, Network, Spec
from .._spec.readers import values
from .own.config import own_settings
from .render.cloud_config import first_boot_needs_login, render
from .render.extras import same_but_for_extras
from .render.proxy import has_login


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


def guest_inputs(spec: Spec, endpoints: Endpoints, *, login: bool) -> dict[str, Any]:
    """The settings on which the text depends: canonical JSON-like data without unset and default values, with secrets.

    Their digest is stored in Rancher, and a digest that differs replaces VMs. So the same cluster file must give the
    same data in every release: never rename a key here, and add one only for a setting that was unset before.
    """
    guest = spec.guest
    return _set_only(
        flavor=_unless(CLOUD_INIT, guest.flavor),
        ca_certs=sorted(set(spec.ca_certs)),
        hosts=dict(sorted(spec.hosts.items())),
        ssh_authorized_keys=sorted(set(guest.ssh_authorized_keys)),
        ssh_user=guest.ssh_user if guest.ssh_authorized_keys and guest.flavor == CLOUD_INIT else "",
        ntp=sorted(guest.ntp),
        cloud_config=own_settings(guest),
        proxy=_proxy(spec, endpoints, login) if spec.proxy.urls else {},
    )


def _proxy(spec: Spec, endpoints: Endpoints, login: bool) -> dict[str, Any]:
    urls = (spec.proxy.http, spec.proxy.https)
    http, https = ((url if login else url.without_login()).url if url else "" for url in urls)
    network, default = spec.network, Network()
    cloud_init = spec.guest.flavor == CLOUD_INIT
    direct = {endpoints.rancher, endpoints.vcenter, *spec.hosts, *spec.hosts.values()}
    if spec.guest.flavor == RANCHEROS and spec.guest.base_url:
        direct.add(values.host_and_port(spec.guest.base_url)[0])
    if spec.rancher.via_proxy:
        direct.discard(endpoints.rancher)
    return _set_only(
        http=http,
        https=_unless(http, https),
        login_from_agent=cloud_init and spec.distribution.provisioned and has_login(spec) and not login,
        distribution=_unless(RKE2.name, spec.distribution.name) if cloud_init else "",
        direct=sorted({*direct, *spec.proxy.no_proxy} - {""}),
        node_cidrs=sorted(network.node_cidrs),
        pod_cidr=_unless(default.pod_cidr, network.pod_cidr),
        service_cidr=_unless(default.service_cidr, network.service_cidr),
        cluster_domain=_unless(default.cluster_domain, network.cluster_domain),
    )


def _unless(default: str, value: str) -> str:
    return "" if value == default else value


def _set_only(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in sorted(settings.items()) if value}
