"""Whether a clone of the template can become a node, as far as vCenter shows it."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import INFO, Problem, error, info, warning
from ...._core.text import shorten
from ...._core.unknown import NotChecked, Unknown, known
from ...._core.wording import gigabytes
from ...._rule_engine.rule import Facts
from ...._vsphere.placement.facts import PoolFacts, Template
from ...._vsphere.placement.pool_request import TEMPLATE
from .per_pool import pool_rule

_UNAVAILABLE = Unknown("vCenter cannot read the template.", severity=None)
_NO_TOOLS_STATUS = Unknown("vCenter does not say whether the template has VMware Tools.", severity=INFO)
_NO_GUEST_TYPE = Unknown("vCenter does not show the template's guest type.", severity=INFO)


def _templates(pool: PoolFacts) -> Iterator[tuple[Template, str, str]]:
    """The pool's template, if it has one, with its place in the file and its name."""
    if pool.template:
        template, name = known(pool.template), pool.request.name(TEMPLATE)
        if template.connection != "connected":
            raise NotChecked(_UNAVAILABLE)
        yield template, name.where, shorten(name.text, 120)


@pool_rule("vsphere/vm-unavailable")
def vm_unavailable(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """vCenter lists the template but cannot read it. A lost host or datastore may come back, and is a warning."""
    state = known(pool.template).connection if pool.template else "connected"
    if state != "connected":
        name = pool.request.name(TEMPLATE)
        message = f"The template {shorten(name.text, 120)} is {state}, so vCenter cannot clone it."
        fix = "Bring its host and datastore back, or register it anew."
        yield (error if state in ("orphaned", "invalid") else warning)(name.where, message, fix)


@pool_rule("vsphere/not-a-template")
def not_a_template(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The template is an ordinary VM. The driver clones it all the same, but one that runs hands its identity and its
    cloud-init state to every node."""
    for template, where, name in _templates(pool):
        if template.running:
            message = f"{name} is a running VM. Its clones share its machine id, and cloud-init may skip its work."
            fix = "Run cloud-init clean --machine-id in it, shut it down and make it a template."
            yield warning(where, message, fix)
        elif not template.is_template:
            message = f"{name} is a VM, not a template. Booting it would change the nodes made after that."
            yield info(where, message, "Convert it to a template.")


@pool_rule("vsphere/template-no-tools")
def template_no_tools(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """vCenter has seen no VMware Tools in the template, and without them a VM never gets or reports an address.
    It says the same of a sound image that never booted, so this is a warning."""
    for template, where, name in _templates(pool):
        if template.has_tools is None:
            raise NotChecked(_NO_TOOLS_STATUS)
        if not template.has_tools:
            ours = pool.request.ours
            effect = "cloud-init cannot read guestinfo" if ours else "Rancher waits for an address for ever"
            message = f"vCenter has seen no VMware Tools in {name}. Without them {effect}."
            fix = "Install open-vm-tools. If it is an imported image that has them and never booted, skip this check."
            yield warning(where, message, fix)


@pool_rule("vsphere/template-disk")
def template_disk(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The template has no disk, or its first disk is larger than `disk_gb`. A disk only grows."""
    request = pool.request
    for template, where, name in _templates(pool):
        if not template.disks:
            yield error(where, f"The template {name} has no disk.", "Name a template with an installed system.")
        elif (size := template.disks[0].size) > request.disk:
            message = (
                f"The disk of {name} has {gigabytes(size)}. {request.maker} cannot shrink it to "
                f"{gigabytes(request.disk)}, so each VM of {request.pool} gets {gigabytes(size)}."
            )
            fix = f"Set disk_gb to {-(-size // 2**30)} or more, or use a smaller template."
            fix += "" if request.ours else " In a pool that exists, either replaces its VMs."
            yield warning(f"{request.where}.disk_gb", message, fix)


@pool_rule("vsphere/template-guest-type")
def template_guest_type(facts: Facts, pool: PoolFacts) -> Iterator[Problem]:
    """The template's guest type is Windows for a Linux pool or the reverse, or is not a 64-bit system. The type is
    only a label, so it is an error only if Windows was also seen running."""
    for template, where, name in _templates(pool):
        guest = known(template.guest_id or _NO_GUEST_TYPE)
        lead = f"The guest type of {name} is {shorten(guest, 40)}"
        if guest.startswith("win") != pool.request.windows:
            wanted = "Windows" if pool.request.windows else "Linux"
            seen = not pool.request.windows and template.guest_family == "windowsGuest"
            fix = f"Name a {wanted} template, or correct its guest type in vCenter."
            message = f"{lead}, but {pool.request.maker} will set it up as {wanted}."
            yield (error if seen else warning)(where, message, fix)
        elif not pool.request.windows and "64" not in guest and guest != "genericLinuxGuest":
            message = f"{lead}, not a 64-bit Linux. Clones keep it, and may not get the vmxnet3 NIC that is added."
            fix = "Set the template's real guest type in vCenter, such as Ubuntu Linux (64-bit)."
            yield warning(where, message, fix)
