"""From the variables `rancher_cluster` and `rancher_site` to a Spec, or to every mistake in them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._core.documents import Document, dig, overlay, plain
from .._core.errors import InputError, refuse_on_error
from .._core.findings import declare
from . import applicability, consistency
from .model import Login, Placement, Proxy, Registries, RoleConfig, Spec
from .readers import values
from .readers.cluster_values import in_lists
from .readers.pool_values import ROLES
from .readers.reading import INVALID_VALUE, Mistakes, Record, mapping, read

TOO_LARGE = declare("spec/too-large", "The cluster file is beyond its limits.")

RESTRICTED = "rancher-restricted"  # the pod security template that Rancher brings for the CIS profile

# A cluster that chooses one side of these drops what the site says of the other.
_ALTERNATIVES = (
    ("guest", ("cloud_config",), ("cloud_config_file",)),
    ("vsphere", ("datastore",), ("datastore_cluster",)),
    ("vsphere", ("template", "content_library"), ("iso_url",)),
)
_LOGIN_VARIABLES = {
    "DROVER_PROXY_USERNAME": values.text,
    "DROVER_PROXY_PASSWORD": values.password,
    "DROVER_REGISTRY_USERNAME": values.text,
    "DROVER_REGISTRY_PASSWORD": values.password,
}
# A rule about the first would judge by the default that stands in for a wrong second.
_DEPENDS_ON = {"guest.flavor": "distribution", "vsphere.iso_url": "guest.flavor"}


def parse(cluster: Any, site: Any = None, environ: Mapping[str, str] | None = None, *, whole: bool = True) -> Spec:
    """Raises Refused. Without `whole`, the name, the pools and their placement may be missing."""
    mistakes = Mistakes(Spec)
    spec = read(Record(Spec), _merged(cluster, site), "", mistakes)
    logins = {
        name: read(reader, (environ or {}).get(name), name, mistakes) or "" for name, reader in _LOGIN_VARIABLES.items()
    }
    spec = _with_defaults(replace(spec, named=frozenset(mistakes.named), emptied=frozenset(mistakes.emptied)), logins)
    found = [*consistency.problems(spec), *(consistency.problems_for_building(spec) if whole else ())]
    found += applicability.problems(spec)
    for problem in [problem for problem in dict.fromkeys(found) if not _is_echo(problem.where, mistakes)]:
        mistakes.add(problem)
    refuse_on_error(mistakes)
    return spec


def _is_echo(where: str, mistakes: Mistakes) -> bool:
    return mistakes.touch(where) or mistakes.touch(_DEPENDS_ON.get(where, where))


def _merged(cluster: Any, site: Any) -> Any:
    layers, mistakes = [], []
    for name, layer in (("rancher_site", site or {}), ("rancher_cluster", cluster)):
        try:
            layers.append(plain(mapping(layer)))
        except InputError as error:
            if isinstance(layer, Mapping):
                mistakes.append(TOO_LARGE.error(name, str(error), "Make it smaller."))
            else:
                mistakes.append(INVALID_VALUE.error(name, str(error), f"Indent its keys under '{name}:'."))
    refuse_on_error(mistakes)
    beneath, above = map(_with_proxy_section, layers)
    for section, first, second in _ALTERNATIVES:
        for chosen, dropped in ((first, second), (second, first)):
            if isinstance(beneath.get(section), dict) and any(dig(above, section, key) for key in chosen):
                beneath[section].update(dict.fromkeys(dropped))
    return overlay(beneath, above)


def _with_proxy_section(layer: Document) -> Document:
    """`proxy: URL` in full, so that it merges with the other layer's keys instead of replacing them."""
    proxy = layer.get("proxy")
    return {**layer, "proxy": {"http": proxy}} if isinstance(proxy, str) and not values.is_blank(proxy) else layer


def _with_defaults(spec: Spec, logins: Mapping[str, str]) -> Spec:
    implied_roles = ("worker",) if spec.distribution.hosted else ()
    pools = tuple(
        replace(
            pool,
            roles=tuple(role for role in ROLES if role in pool.roles) or implied_roles,
            taints=tuple(sorted(pool.taints)),
            vsphere=_placed(spec.vsphere, pool.vsphere),
            disk_gb=-(-pool.disk_mb // 1024) if pool.disk_mb else pool.disk_gb,
            tags=tuple(sorted(pool.tags)),
            config=in_lists(pool.config),
        )
        for pool in spec.pools
    )
    endpoint = spec.rancher.auth_endpoint
    is_implied = bool(endpoint.fqdn) and "rancher.auth_endpoint.enabled" not in spec.named
    return replace(
        spec,
        rancher=replace(spec.rancher, auth_endpoint=replace(endpoint, enabled=endpoint.enabled or is_implied)),
        config=in_lists(spec.config),
        role_config=RoleConfig(**{role: in_lists(config) for role, config in vars(spec.role_config).items()}),
        manifests=(*spec.manifests, *(file.text for file in spec.manifest_files if file.text)),
        pod_security=spec.pod_security or (RESTRICTED if spec.hardened else ""),
        proxy=_proxy_with_login(spec.proxy, logins),
        registries=_registries_with_login(spec.registries, logins),
        network=replace(spec.network, cni=spec.network.cni or spec.distribution.default_cni),
        pools=pools,
    )


def _proxy_with_login(proxy: Proxy, logins: Mapping[str, str]) -> Proxy:
    username = proxy.username or logins["DROVER_PROXY_USERNAME"]
    password = proxy.password or logins["DROVER_PROXY_PASSWORD"]
    http, https = (url and url.with_login(username, password) for url in (proxy.http, proxy.https or proxy.http))
    return replace(proxy, http=http, https=https)


def _registries_with_login(registries: Registries, logins: Mapping[str, str]) -> Registries:
    username, password = (logins[f"DROVER_REGISTRY_{part}"] for part in ("USERNAME", "PASSWORD"))
    if not (registries.default and password):
        return registries
    host = registries.default.partition("/")[0]
    typed = registries.auth.get(host, Login())
    login = Login(typed.username or username, typed.password or password)
    return replace(registries, auth=dict(sorted({**registries.auth, host: login}.items())))


def _placed(shared: Placement, own: Placement) -> Placement:
    """The pool's placement over the cluster's. Choosing one of two alternatives drops the inherited other."""
    inherited = {field.name: getattr(shared, field.name) for field in dataclasses.fields(Placement)}
    given = {name: getattr(own, name) for name in inherited if getattr(own, name)}
    if own.datastore or own.datastore_cluster:
        inherited.update(datastore="", datastore_cluster="")
    if own.iso_url:
        inherited.update(template="", content_library="")
    return Placement(**{**inherited, **given})
