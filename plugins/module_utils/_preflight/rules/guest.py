"""SSH keys, authorities and the image. The user's own cloud-config has the lint."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from ..._cloud_config.dump import dump
from ..._cloud_config.lint.run import lint
from ..._core.findings import ERROR, WARNING, Problem, error, info, warning
from ..._core.text import shorten
from ..._rule_engine.rule import Facts, rule
from ..._spec.model import CLOUD_INIT, RANCHEROS
from ..._vsphere.placement.pool_request import vsphere_key
from ..._web.certificates import Certificate, is_malformed, read_pem

_SOON = timedelta(days=30)
_RANCHEROS = r"rancher[-_ ]?os|burmilla"
_WITHOUT_CLOUD_INIT = re.compile(
    rf"(?<![a-z])({_RANCHEROS}|flatcar|coreos|fcos|rhcos|talos|bottlerocket|windows|win-?(?:2k|20)\d\d)(?![a-z])"
)
_OTHER_LINUX = re.compile(r"ubuntu|debian|centos|rocky|alma|rhel|sles|suse|fedora|photon|flatcar|coreos|talos")


@rule("ssh/key-damaged")
def key_damaged(facts: Facts) -> Iterator[Problem]:
    """A key of `guest.ssh_authorized_keys` is cut short, wrapped, a placeholder or joined to another.

    It is an error only if a real key was wrapped and the file gives no other way in.
    """
    guest = facts.spec.guest
    verdicts = [lint(dump({"ssh_authorized_keys": [key]}), CLOUD_INIT) for key in guest.ssh_authorized_keys]
    faults = [[found for found in verdict if found.id.startswith("ssh/")] for verdict in verdicts]
    locked_out = not guest.cloud_config and all(fault and fault[0].severity == ERROR for fault in faults)
    for index, fault in enumerate(faults):
        for found in fault:
            message = found.message.replace("ssh_authorized_keys[0]", f"Key {index + 1} of {len(faults)}")
            yield (error if locked_out else warning)(f"guest.ssh_authorized_keys[{index}]", message, found.fix)


@dataclass(frozen=True)
class _Authority:
    where: str
    label: str
    dates: Certificate | None
    is_malformed: bool
    severity: str  # of a fault in it: an error if no certificate of its list can be used


def _authorities(facts: Facts) -> Iterator[_Authority]:
    for where, texts in (("ca_certs", facts.spec.ca_certs), ("etcd.s3.ca_certs", facts.spec.etcd.s3.ca_certs)):
        read = [(read_pem(text), is_malformed(text)) for text in texts]
        usable = any(not malformed and (not dates or dates.not_after >= facts.now) for dates, malformed in read)
        for number, (dates, malformed) in enumerate(read, 1):
            label = f"Certificate {number} of {len(read)}" + (f" ({dates.subject})" if dates and dates.subject else "")
            yield _Authority(where, label, dates, malformed, WARNING if usable else ERROR)


@rule("tls/bad-certificate")
def bad_certificate(facts: Facts) -> Iterator[Problem]:
    """An entry of `ca_certs` is not an X.509 certificate. It is an error if the list has no usable one."""
    for authority in _authorities(facts):
        if authority.is_malformed:
            message = f"{authority.label} is malformed: lines are missing, or it is something else. Nothing trusts it."
            fix = "Copy the whole PEM text again; openssl x509 -noout -subject must be able to read it."
            yield Problem(authority.severity, authority.where, message, fix)


@rule("tls/ca-expired")
def ca_expired(facts: Facts) -> Iterator[Problem]:
    """An authority of `ca_certs` has expired, or will within 30 days. It is an error if the list has no usable one."""
    for authority in _authorities(facts):
        end = authority.dates.not_after if authority.dates else None
        if end and end < facts.now:
            message = f"{authority.label} expired on {end.date()}, so what it signed is no longer trusted."
            fix = "Replace it with the authority's current certificate."
            yield Problem(authority.severity, authority.where, message, fix)
        elif end and end < facts.now + _SOON:
            yield info(authority.where, f"{authority.label} expires on {end.date()}.", "Add its successor.")


@rule("tls/ca-not-yet-valid")
def ca_not_yet_valid(facts: Facts) -> Iterator[Problem]:
    """An authority of `ca_certs` is valid only from a later date."""
    for authority in _authorities(facts):
        if authority.dates and authority.dates.not_before > facts.now:
            message = f"{authority.label} is not valid before {authority.dates.not_before:%Y-%m-%d %H:%M} UTC."
            yield warning(authority.where, message, "Add the certificate in use today, or correct this clock.")


@rule("cloud-config/wrong-flavor")
def wrong_flavor(facts: Facts) -> Iterator[Problem]:
    """By its name, the template or ISO is of a system that does not read the cloud-config of `guest.flavor`."""
    spec = facts.spec
    for index, pool in enumerate(spec.pools):
        key = "iso_url" if spec.guest.flavor == RANCHEROS else "template"
        image = getattr(pool.vsphere, key)
        if pool.group or not image:
            continue
        where = vsphere_key(spec, pool, f"pools[{index}]", key)
        name = image.partition("?")[0].rpartition("/")[2]
        if key == "template" and _WITHOUT_CLOUD_INIT.search(name.lower()):
            message = f"By its name, {shorten(name)} has no cloud-init, so it would get no user, key or agent."
            fix = "Use a Linux template with cloud-init. RancherOS needs flavor: rancheros, its ISO and rke1."
            yield warning(where, message, fix)
        elif key == "iso_url" and _OTHER_LINUX.search(name.lower()) and not re.search(_RANCHEROS, name.lower()):
            message = f"By its name, {shorten(name)} is not RancherOS, so it would not read this cloud-config."
            yield warning(where, message, "Use rancheros-vmware.iso, or a template with flavor: cloud-init.")
