"""What the distribution can do with the cloud provider, the registries, etcd's snapshots and the version."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._core.findings import Problem, error, info, warning
from ..._core.text import shorten
from ..._rancher.versions import provider_removed_in
from ..._rke1.payloads import snapshot_interval_hours
from ..._rule_engine.rule import Facts, rule
from ..._rule_engine.versions import version_to_run
from ..._spec.distributions import DISTRIBUTIONS, K3S, RKE1, RKE2

_PROVIDER = "vsphere.cloud_provider"


def _has_charts(facts: Facts) -> bool:
    return bool(facts.spec.vsphere.cloud_provider.username) and facts.spec.distribution.charts


@rule("rancher/other-distribution")
def other_distribution(facts: Facts) -> Iterator[Problem]:
    """`kubernetes_version` names a release of another distribution."""
    version, distribution = facts.spec.kubernetes_version, facts.spec.distribution
    for owner in DISTRIBUTIONS.values():
        if (mark := owner.release_mark) and mark in version and owner is not distribution:
            message = f"{shorten(version)} is a release of {owner}, not of {distribution}."
            yield error("kubernetes_version", message, f"Write {version.partition(mark)[0]}, or distribution: {owner}.")


@rule("vsphere/no-cloud-provider")
def no_cloud_provider(facts: Facts) -> Iterator[Problem]:
    """Rancher sets up no vSphere cloud provider on K3s, nor on RKE1 from Kubernetes 1.30."""
    spec = facts.spec
    if spec.vsphere.cloud_provider.username and spec.distribution is K3S:
        message = "Rancher installs the vSphere CPI and CSI only on RKE2."
        yield error(_PROVIDER, message, "Use rke2, or remove cloud_provider.")
    elif spec.vsphere.cloud_provider.username and spec.distribution is RKE1:
        yield from provider_removed_in(version_to_run(facts))


@rule("tls/cloud-provider-certificate")
def cloud_provider_certificate(facts: Facts) -> Iterator[Problem]:
    """The CPI and CSI verify vCenter's certificate against public authorities only."""
    if _has_charts(facts) and facts.spec.vsphere.cloud_provider.validate_certs:
        message = "The CPI and CSI trust only public authorities; with another certificate on vCenter, no node starts."
        fix = "Unless vCenter's certificate is a public one, set validate_certs: false."
        yield warning(f"{_PROVIDER}.validate_certs", message, fix)


@rule("vsphere/user-without-domain")
def user_without_domain(facts: Facts) -> Iterator[Problem]:
    """The CSI driver refuses a vCenter user name without a domain."""
    username = facts.spec.vsphere.cloud_provider.username
    if _has_charts(facts) and not re.search(r".[@\\].", username):
        message = f"The CSI driver refuses a user name without a domain, such as {shorten(username)}."
        yield warning(f"{_PROVIDER}.username", message, "Write it as user@vsphere.local.")


@rule("vsphere/readable-password")
def readable_password(facts: Facts) -> Iterator[Problem]:
    """The password of the CPI and CSI must stay readable in the Cluster object."""
    if _has_charts(facts):
        message = "The CPI and CSI password is readable by whoever can read the Cluster object."
        yield info(_PROVIDER, message, "Use a vCenter account with only the privileges that they need.")


@rule("runtime/mirror-ignored")
def mirror_ignored(facts: Facts) -> Iterator[Problem]:
    """On RKE1, Docker can mirror only docker.io."""
    for name in facts.spec.registries.mirrors if facts.spec.distribution.docker else ():
        if name != "docker.io":
            message = f"Docker can mirror only docker.io, not {shorten(name)}."
            yield warning(f"registries.mirrors.{shorten(name)}", message, "Use registries.default, or rke2.")


@rule("runtime/registry-path")
def registry_path(facts: Facts) -> Iterator[Problem]:
    """A registry is named with a path where RKE2 or containerd takes only a host."""
    registries, distribution = facts.spec.registries, facts.spec.distribution
    if "/" in registries.default and distribution is RKE2:
        default = shorten(registries.default, 150)
        message = f"Only recent RKE2 releases start with a path in the default registry, as in {default}."
        fix = f"For an older one, mirror docker.io to https://{default.replace('/', '/v2/', 1)}."
        yield warning("registries.default", message, fix)
    for key, names in (("mirrors", registries.mirrors), ("auth", registries.auth)) if distribution.provisioned else ():
        for name in (shorten(name) for name in names if "/" in name):
            message = f"containerd looks a registry up by its host, not as {name}."
            yield warning(f"registries.{key}.{name}", message, "Remove the path.")


@rule("etcd/schedule")
def schedule(facts: Facts) -> Iterator[Problem]:
    """RKE1 takes snapshots only at an interval of whole hours."""
    if facts.spec.distribution is RKE1 and snapshot_interval_hours(facts.spec.etcd.schedule) is None:
        message = "RKE1 takes snapshots at an interval of whole hours."
        yield error("etcd.schedule", message, "Write it as '0 */6 * * *'.")


@rule("tls/ignored-setting")
def ignored_setting(facts: Facts) -> Iterator[Problem]:
    """RKE1 always verifies the certificate of S3, whatever `etcd.s3.validate_certs` says."""
    if facts.spec.distribution is RKE1 and not facts.spec.etcd.s3.validate_certs:
        message, fix = "RKE1 always verifies the certificate of S3.", "Give its authority in etcd.s3.ca_certs."
        yield warning("etcd.s3.validate_certs", message, fix)
