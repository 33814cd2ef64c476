"""The site's CAs in the system's trust store, under the names that cloud-config gives them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..._core.errors import DroverError
from ..files.tree import explained
from ..guard import refuse_unless_named
from ..system import DEBIAN, RHEL, SUSE
from ..system_files import TRUST_STORES
from .host import ManagedHost
from .restarts import CLUSTER_SERVICES

_BUNDLES = {
    DEBIAN: "/etc/ssl/certs/ca-certificates.crt",
    RHEL: "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    SUSE: "/var/lib/ca-certificates/ca-bundle.pem",
}
_BUILT = "ca_bundle_built"
_UNBUILT = "ca_bundle_outdated"


def ensure_trust(host: ManagedHost, certificates: Iterable[str]) -> None:
    wanted = sorted(set(certificates)) if host.present else []
    family = host.family
    if not family:
        if wanted:
            raise DroverError(
                "ca_certs: This system is not of the Debian, RHEL or SUSE family. Skip the part ca_certs."
            )
        return
    folder, update = TRUST_STORES[family]
    old = [path for path in host.tree.files_in(folder) if re.search(r"/drover-ca-\d+\.crt$", path)]
    new = {f"{folder}/drover-ca-{number}.crt": pem for number, pem in enumerate(wanted, 1)}
    if old and not new:
        refuse_unless_named(host.task, "ca_certs", "the CAs that it trusts")
    changes = host.whole_files({**dict.fromkeys(old), **new})
    if not host.live:
        host.write(changes)
        if changes:
            host.warn(
                f"The CA bundle under {host.tree.root} is not rebuilt. Run {update} in it, or this after it boots."
            )
        return
    bundle = "".join(host.tree.peek(_BUNDLES[family]).split())
    # p11-kit leaves a certificate that is no CA out of the bundle, so one that was tried is not tried again.
    untried = not host.state.get(_BUILT) and any("".join(pem.split()) not in bundle for pem in wanted)
    if not (changes or untried or host.state.get(_UNBUILT)):
        return
    host.state.put(_UNBUILT, True)
    host.write(changes)
    if not host.has(update):
        host.install("ca-certificates")
    if family == DEBIAN and not host.task.check_mode:
        _drop_links(host)
    host.run(update)
    host.note_restarts(CLUSTER_SERVICES)  # Go reads the bundle once
    host.state.put(_BUILT, bool(new))
    host.state.put(_UNBUILT, False)


def _drop_links(host: ManagedHost) -> None:
    """Debian's program notices neither a file that is gone nor new content under an old name, and keeps their links."""
    with explained("remove old links in /etc/ssl/certs"):
        for link in host.tree.resolve("/etc/ssl/certs").glob("*"):
            if link.is_symlink() and re.fullmatch(r"drover-ca-\d+\.(crt|pem)", link.readlink().name):
                link.unlink()
