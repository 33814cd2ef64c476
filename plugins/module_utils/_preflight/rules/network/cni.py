"""The CNI against the distribution, the Kubernetes version and the rest of `network`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...._core.documents import dig
from ...._core.findings import Problem, error, warning
from ...._core.wording import key_name
from ...._rancher.versions import weave_removed_in
from ...._rule_engine.rule import Facts, rule
from ...._rule_engine.versions import version_to_run
from ...._spec.distributions import RKE1, RKE_CONFIG
from ...._spec.model import Spec
from ...._spec.readers.values import quoted
from ..overrides.rancher_fields import folded

_RKE1_NETWORK = (RKE_CONFIG, "network")
# The last is where RKE itself puts the password.
_WEAVE_IS_READ_AT = (
    (*_RKE1_NETWORK, "weaveNetworkProvider"),
    (*_RKE1_NETWORK, "plugin"),
    (*_RKE1_NETWORK, "options", "WeavePassword"),
)
_IPV6_MINIMUM, _IPV6_VXLAN, _IPV6_WIREGUARD, _VSPHERE_MAXIMUM = 1280, 70, 80, 9000


def _overridden_plugins(spec: Spec) -> list[str]:
    path = spec.distribution.fields.get("network.cni")
    value = dig(spec.rancher_overrides, *path) if path else None
    items = value if isinstance(value, list) else [value]
    return [name for item in items if isinstance(item, str) for name in re.findall(r"[^,\s]+", item)]


@rule("cni/unsupported")
def unsupported(facts: Facts) -> Iterator[Problem]:
    """The distribution has no such CNI. Rancher would accept the name and wait for ever."""
    cni, distribution = facts.spec.network.cni, facts.spec.distribution
    fix = f"Use {' or '.join(distribution.cnis)}."
    if cni not in distribution.cnis:
        yield error("network.cni", f"{distribution} has no {cni}.", fix)
    for name in _overridden_plugins(facts.spec):
        if name not in (*distribution.cnis, *distribution.cnis_by_override):
            where = ".".join(("rancher_overrides", *distribution.fields["network.cni"]))
            yield error(where, f"{distribution} has no CNI {quoted(name)}.", fix)


@rule("cni/no-encryption")
def no_encryption(facts: Facts) -> Iterator[Problem]:
    """Encryption is asked of a CNI that has none on this distribution."""
    network, distribution = facts.spec.network, facts.spec.distribution
    if network.encryption and network.cni in distribution.cnis and network.cni not in distribution.encrypting_cnis:
        elsewhere = ", or canal on rke2" if distribution is RKE1 else ""
        fix = f"Use {' or '.join(distribution.encrypting_cnis)}{elsewhere}."
        yield error("network.encryption", f"{network.cni} on {distribution} does not support encryption.", fix)


@rule("cni/weave-removed")
def weave_removed(facts: Facts) -> Iterator[Problem]:
    """RKE refuses Weave from Kubernetes 1.30. Without `kubernetes_version`, the server's default counts."""
    spec = facts.spec
    if spec.distribution is RKE1 and "weave" in (_overridden_plugins(spec) or [spec.network.cni]):
        yield from weave_removed_in(version_to_run(facts))


def _weave_settings(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for key, item in value.items() if isinstance(value, dict) else ():
        is_plugin = folded(key) == "plugin" and (item == "weave" or path[-1:] == ("options",))
        if folded(key) in ("weavenetworkprovider", "weavepassword") or is_plugin:
            yield from [(*path, key)] if item is not None else []
        elif key != "chartValues":
            yield from _weave_settings(item, (*path, key))


@rule("cni/weave-misplaced")
def weave_misplaced(facts: Facts) -> Iterator[Problem]:
    """`rancher_overrides` has Weave's settings at the wrong depth or in snake_case, where Rancher ignores them."""
    for path in _weave_settings(facts.spec.rancher_overrides, ()):
        if path not in _WEAVE_IS_READ_AT:
            place = key_name(path[-2]) if path[1:] else "rancher_overrides"
            message = (
                f"Rancher ignores {key_name(path[-1])} under {place}, so the cluster would not get this Weave setting. "
                f"RKE1 reads plugin and weaveNetworkProvider only directly under {RKE_CONFIG}.network, beside options."
            )
            fix = "Remove it, and set cni: weave, encryption: true and weave_password under network."
            yield error(".".join(("rancher_overrides", *map(key_name, path))), message, fix)


@rule("cni/weave-password")
def weave_password(facts: Facts) -> Iterator[Problem]:
    """Weave's password is missing, is set without Weave and encryption, or has characters that RKE garbles."""
    network, where = facts.spec.network, "network.weave_password"
    encrypts = network.cni == "weave" and network.encryption
    if encrypts and not network.weave_password:
        yield error(where, "Weave encrypts only with a password.", "Add a long, random one.")
    if network.weave_password and not encrypts:
        message = "A Weave password is set, but not Weave with encryption."
        yield error(where, message, "Set cni: weave and encryption: true, or remove it.")
    if any(text in network.weave_password for text in ('"', "\\", "$(", "$$")):
        message = "RKE pastes the Weave password into YAML unescaped."
        yield error(where, message, 'Choose one without ", \\, $( and $$.')


@rule("cni/mtu")
def mtu(facts: Facts) -> Iterator[Problem]:
    """`network.mtu` leaves the pods too little after the tunnel's headers, or is more than vSphere's switches carry."""
    network, where = facts.spec.network, "network.mtu"
    fix = "Give the MTU of the nodes' own network, usually 1500; the CNI's is derived from it."
    if not network.mtu:
        return
    left = network.mtu - (_IPV6_WIREGUARD if network.encryption else _IPV6_VXLAN)
    if ":" in network.pod_cidr and left < _IPV6_MINIMUM:
        yield error(where, f"{network.mtu} leaves the pods {left} bytes, and IPv6 needs {_IPV6_MINIMUM}.", fix)
    elif network.mtu < _IPV6_MINIMUM:
        yield warning(where, f"{network.mtu} is less than almost any network has, and the pods get less still.", fix)
    elif network.mtu > _VSPHERE_MAXIMUM and not any(pool.group for pool in facts.spec.pools):
        message = f"Most vSphere switches carry at most {_VSPHERE_MAXIMUM}, and would drop packets of {network.mtu}."
        yield warning(where, message, fix)


@rule("cni/ignored-setting")
def ignored_setting(facts: Facts) -> Iterator[Problem]:
    """The CNI cannot follow `network.interface` or `network.mtu` on this distribution."""
    network, on_rke1 = facts.spec.network, facts.spec.distribution is RKE1
    if on_rke1 and network.interface and network.cni not in ("canal", "flannel"):
        message = f"RKE1 cannot tell {network.cni} which interface to use."
        yield warning("network.interface", message, "Use canal, or remove the key.")
    if network.interface and network.cni == "cilium":
        message = f"Cilium attaches to {network.interface}, but tunnels between the nodes' own addresses."
        yield warning("network.interface", message, "Make sure that those are on this interface, or use canal.")
    if on_rke1 and network.mtu and network.cni == "flannel":
        message = "RKE1's flannel takes its MTU from the node's interface."
        yield warning("network.mtu", message, "Set it there, or use canal.")
