"""Judges the user's own cloud-config, alone and beside our settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..._core.documents import Document
from ..._core.errors import InputError
from ..._core.findings import WARNING, Finding, declare, errors_among, worst_first
from ..._core.text import shorten, unix_lines
from ..._spec.model import CLOUD_INIT, Endpoints, Guest, Spec
from ..dump import HEADER, dump
from ..lint.rules.syntax import DUPLICATE_KEY
from ..lint.rules.users import RANCHERS_USER, USER_NOT_CREATED
from ..lint.rules.values import EMPTY_VALUE
from ..lint.run import TOO_BIG, lint
from ..lint.tree import key_label
from ..own.config import for_pool, own_settings
from ..own.normalise import fragile_places, normalised
from .assemble import assemble
from .cloud_init import sets_apt_proxy, with_ssh_access
from .merge import Merge

NOT_MERGEABLE = declare("cloud-config/not-mergeable", "Your own user-data is no plain cloud-config.")
CONFLICT = declare("cloud-config/conflict", "Your own cloud-config undoes a setting of the cluster file.")
OWN_APT_PROXY = declare("cloud-config/own-apt-proxy", "Your own cloud-config gives apt another proxy.")
HOLDS_PROXY_LOGIN = declare("cloud-config/holds-proxy-login", "The cloud-config carries the proxy's login.")
GARBLED_TEXT = declare("rancher/garbled-text", "Rancher's rewrite of the YAML would change a text.")
RESERVED_USER = declare("ssh/reserved-user", "`guest.ssh_user` is the user that Rancher makes for itself.")

_OTHER_FORMAT = re.compile(
    r"\s*(#(!|# *template:|include|cloud-boothook|part-handler|cloud-config-|compose\n)|content-type:|mime-version:)",
    re.IGNORECASE,
)
# Merging and dumping may mend these, so they count only if the merged text has them too.
_CURABLE = (
    *("rancher/not-a-list", "rancher/word-boolean", "cloud-config/permissions", "cloud-config/empty-value"),
    *("ssh/no-default-user", "proxy/too-late", "proxy/no-proxy-missing"),
)
# The harm that these name is done by Rancher's driver, which never sees the cloud-config of a VM that we clone.
_OF_THE_DRIVER = ("rancher/", RESERVED_USER.id, HOLDS_PROXY_LOGIN.id)


def guest_findings(spec: Spec) -> list[Finding]:
    """Worst first. `render` refuses if any is an error."""
    if spec.distribution.hosted:  # its nodes get no cloud-config
        return []
    cloned_by_us = _has_own_vms(spec)
    findings = _all_findings(spec)
    if not errors_among(findings):
        findings = worst_first(dict.fromkeys([*findings, *_of_pools(spec)]))
    return [found for found in findings if not (cloned_by_us and found.id.startswith(_OF_THE_DRIVER))]


def _of_pools(spec: Spec) -> Iterator[Finding]:
    """Each one's own text, whose lines the user knows. Then the errors that only the two together have."""
    for index, pool in enumerate(spec.pools):
        if pool.cloud_config:
            pool = replace(pool, cloud_config_file=pool.cloud_config_file or f"pools[{index}].cloud_config")
            alone = _all_findings(for_pool(replace(spec, guest=replace(spec.guest, cloud_config={})), pool))
            yield from alone
            if spec.guest.cloud_config and not errors_among(alone):
                yield from errors_among(_all_findings(for_pool(spec, pool)))


def _has_own_vms(spec: Spec) -> bool:
    return any(pool.vms for pool in spec.pools)


def _all_findings(spec: Spec) -> list[Finding]:
    guest = spec.guest
    findings = list(_ssh_user(guest))
    if isinstance(guest.cloud_config, str) and _OTHER_FORMAT.match(unix_lines(guest.cloud_config)):
        message = "This is a script, a Jinja template or another kind of user-data, and cannot be merged."
        fix = "Give a plain cloud-config. A script goes under write_files, with a line in runcmd that runs it."
        return [*findings, NOT_MERGEABLE.error(_source(guest), message, fix)]
    try:
        own = own_settings(guest)
    except InputError as error:
        explained = errors_among(_lint_text(spec)) if isinstance(guest.cloud_config, str) else []
        fallback = NOT_MERGEABLE.error(_source(guest), str(error), "Correct the YAML.")
        return [*findings, *(explained or [fallback])]
    if own:
        merge = assemble(spec, Endpoints(), own, login=True)
        alone = _lint_text(spec) if isinstance(guest.cloud_config, str) else _lint_mapping(spec, own)
        findings += _still_true(alone, merge, spec)
        findings += _beside_ours(spec, merge)
        findings += _dropped_users(guest, own)
    if not any(found.id == USER_NOT_CREATED.id for found in findings):
        findings += _uncreatable_ssh_user(spec, own)
    return worst_first(findings)


def _source(guest: Guest) -> str:
    return guest.cloud_config_file or "guest.cloud_config"


def _lint(text: str, spec: Spec) -> list[Finding]:
    return lint(text, spec.guest.flavor, merged_by_rancher=not _has_own_vms(spec))


def _lint_text(spec: Spec) -> list[Finding]:
    guest = spec.guest
    text = unix_lines(str(guest.cloud_config))
    added = int(text.partition("\n")[0].rstrip() != HEADER)

    def renumbered(words: str) -> str:
        return re.sub(r"\b(?<=[Ll]ine )\d+", lambda number: str(max(int(number[0]) - added, 1)), words)

    text = f"{HEADER}\n" * added + text
    findings = _lint(text, spec)
    if any(found.id == DUPLICATE_KEY.id for found in findings):  # Rancher gets each key once
        findings = [found for found in findings if found.id != DUPLICATE_KEY.id]
        findings += [found for found in lint(text, guest.flavor) if found.id == DUPLICATE_KEY.id]
    return [
        replace(
            found,
            where=f"{_source(guest)}, {renumbered(found.where)}",
            message=renumbered(found.message),
            fix=renumbered(found.fix),
        )
        for found in findings
    ]


def _lint_mapping(spec: Spec, own: Document) -> list[Finding]:
    """The user never saw the lines that are judged, so a finding names the top-level key."""
    text = dump(normalised(own, spec.guest.flavor))
    lines = text.split("\n")

    def key_at(where: str) -> str:
        above = reversed(lines[: int(re.sub(r"\D", "", where) or 0)])
        return next((f".{line.partition(':')[0]}" for line in above if line[:1].isalpha()), "")

    return [replace(found, where=_source(spec.guest) + key_at(found.where)) for found in _lint(text, spec)]


def _still_true(alone: list[Finding], merge: Merge, spec: Spec) -> Iterator[Finding]:
    merged = _lint(dump(merge.merged()), spec)
    remaining = {(found.id, found.severity) for found in merged}
    yield from (found for found in alone if (found.id, found.severity) in remaining or found.id not in _CURABLE)
    yield from (replace(found, where=_source(spec.guest)) for found in merged if found.id == TOO_BIG.id)


def _beside_ours(spec: Spec, merge: Merge) -> Iterator[Finding]:
    where, own = _source(spec.guest), merge.own
    for message, fix in merge.clashes():
        yield CONFLICT.error(where, message, fix)
    for place in fragile_places(own) if spec.guest.flavor == CLOUD_INIT else ():
        message = f"Rancher rewrites the YAML and would garble the text of {shorten(place)}."
        fix = "Start several lines without white space. Spell a lone = or <<, a long 0x number or a date differently."
        yield GARBLED_TEXT.error(where, message, fix)
    if spec.proxy.urls and spec.guest.flavor == CLOUD_INIT and sets_apt_proxy(own):
        message = "It gives apt a proxy, so apt uses that one and not the cluster's proxy and exceptions."
        yield OWN_APT_PROXY.warning(where, message, "Remove it, unless apt has its own cache.")
    text = dump(own)
    if any(url.password and f":{url.password}@" in text for url in spec.proxy.urls):
        message = "It holds the proxy's password, so a new password will replace every VM."
        fix = "Remove the proxy's address from it: commands in runcmd get it in their environment."
        yield HOLDS_PROXY_LOGIN.warning(where, message, fix)


def _dropped_users(guest: Guest, own: Document) -> Iterator[Finding]:
    users = own.get("users")
    for name, settings in users.items() if isinstance(users, dict) else ():
        if settings is None:
            message = f"users.{key_label(name)} is empty (null), so that user is left out."
            yield EMPTY_VALUE.warning(_source(guest), message, "Write users as a list.")


def _ssh_user(guest: Guest) -> Iterator[Finding]:
    if guest.flavor == CLOUD_INIT and guest.ssh_user == RANCHERS_USER and guest.ssh_authorized_keys:
        message = f"Rancher makes the user {RANCHERS_USER} itself, and keys given to that user displace Rancher's key."
        yield RESERVED_USER.error("guest.ssh_user", message, "Choose another name, or leave it out.")


def _uncreatable_ssh_user(spec: Spec, own: Document) -> Iterator[Finding]:
    """Only a warning, as the template may have the user already."""
    guest = spec.guest
    if guest.flavor != CLOUD_INIT or not guest.ssh_user:
        return
    accounts = {key: value for key, value in normalised(own, CLOUD_INIT).items() if key in ("users", "groups")}
    for found in _lint(dump(Merge(*with_ssh_access(guest, accounts)).merged()), spec):
        if found.id == USER_NOT_CREATED.id:
            fix = f"Choose another name, or declare the user in your own cloud-config. {found.fix}"
            yield replace(found, severity=WARNING, where="guest.ssh_user", fix=fix)
