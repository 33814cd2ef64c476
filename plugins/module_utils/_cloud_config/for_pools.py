"""The cloud-config of the VMs that Rancher makes, which is rendered anew only when its inputs change."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .._core.errors import InputError
from .._rancher.marks import digest
from .._spec.distributions import RKE2
from .._spec.model import CLOUD_INIT, RANCHEROS, Endpoints, Guest, Network, Pool, Spec
from .._spec.readers import values
from .dump import FOOTER
from .node_settings.baked import same_but_for_settings
from .node_settings.loader import loading_cloud_config
from .own.config import for_pool, own_settings
from .own.normalise import normalised
from .render.cloud_config import first_boot_needs_login, render
from .render.extras import same_but_for_extras
from .render.proxy import has_login

# Before a digest of only those inputs that cannot change in place.
_WITHOUT_SETTINGS = "2:"


@dataclass
class PoolCloudConfig:
    spec: Spec
    endpoints: Endpoints
    in_place: bool = False  # the proxy, hosts, CAs, keys and time servers come by another way

    @cached_property
    def baked(self) -> str:
        """The text that holds those settings itself."""
        return render(self.spec, self.endpoints, login=first_boot_needs_login(self.spec))

    @cached_property
    def text(self) -> str:
        return loading_cloud_config(self.spec, self.endpoints) if self.in_place else self.baked

    def of(self, pool: Pool) -> PoolCloudConfig:
        return replace(self, spec=for_pool(self.spec, pool)) if pool.cloud_config else self

    def text_beside(self, stored: str, previous: str = "", *, is_adopted: bool = True) -> str:
        """`stored` if it may stay: as an earlier release rendered the same inputs, or with other extras."""
        is_exact = previous.startswith(_WITHOUT_SETTINGS)
        if (previous and self._digest(stored, previous, is_exact) == previous) or same_but_for_extras(
            stored, self.text
        ):
            return stored
        if is_adopted and self._is_the_users_own(stored):
            return stored
        if self.in_place and not is_exact:
            own = normalised(own_settings(self.spec.guest), CLOUD_INIT)
            # Only the one with the loader makes ssh_user while there are no keys.
            if any(same_but_for_settings(stored, text, own) for text in (self.baked, self.text)):
                return stored
        return self.text

    def _is_the_users_own(self, stored: str) -> bool:
        """That of an adopted pool, which has nothing of ours. Its proxy comes with the agents' variables."""
        spec, guest = self.spec, self.spec.guest
        has_settings = spec.hosts or spec.ca_certs or guest.ssh_authorized_keys or guest.ntp
        if FOOTER in stored or guest.ssh_user or (has_settings and not self.in_place) or spec.distribution.docker:
            return False
        try:
            return own_settings(Guest(cloud_config=stored)) == own_settings(guest)
        except InputError:
            return False

    def digest(self, text: str, previous: str) -> str:
        """Of the text together with the inputs that it came from, so that a change of either shows."""
        return self._digest(text, previous, self.in_place)

    def _digest(self, text: str, previous: str, without_settings: bool) -> str:
        salt_from, guest = previous.removeprefix(_WITHOUT_SETTINGS), self.spec.guest
        if without_settings:
            inputs = _set_only(ssh_user=guest.ssh_user, cloud_config=own_settings(guest))
            return _WITHOUT_SETTINGS + digest([inputs, text.strip()], salt_from)
        inputs = guest_inputs(self.spec, self.endpoints, login=first_boot_needs_login(self.spec))
        return digest([inputs, text.strip()], salt_from)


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
