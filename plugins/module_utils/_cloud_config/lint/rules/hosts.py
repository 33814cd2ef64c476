"""Ways of adding to /etc/hosts that lose entries or repeat them."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ..shell import ShellStatement, script
from ..tree import CloudConfig, error_if
from .commands import SECTIONS
from .files import entries

DUPLICATED = declare("dns/hosts-duplicated", "A command appends to `/etc/hosts` at every boot.")
ERASED = declare("dns/hosts-erased", "`manage_etc_hosts: true` erases an entry of `/etc/hosts`.")
OVERWRITTEN = declare("dns/hosts-overwritten", "`/etc/hosts` is replaced instead of added to.")

HOSTS = "/etc/hosts"
_GUARDED = "grep -qF 'ADDRESS NAME' /etc/hosts || echo 'ADDRESS NAME' >> /etc/hosts"


def lost_or_repeated_entries(doc: CloudConfig) -> Iterator[Finding]:
    managed = doc.root.get("manage_etc_hosts")
    regenerated = not doc.rancheros and (managed.is_true or managed.string == "template")
    if "/etc/cloud/templates/hosts" in " ".join(node.string for node in doc.root.walk()):
        regenerated = False  # the entries are in the template too
    for entry in entries(doc):
        if entry.get("path").string != HOSTS:
            continue
        if regenerated:
            yield _erased(entry.where, at_once=not entry.get("defer").is_true)
        elif doc.rancheros:
            message = "/etc/hosts is a bind mount on RancherOS, which write_files cannot replace."
            yield OVERWRITTEN.warning(entry.where, message, f"Append in runcmd: {_GUARDED}")
        elif not (entry.get("append").is_true or entry.get("encoding") or "localhost" in entry.get("content").text):
            yield _overwritten(entry.where, "Add append: true.")
    for section in SECTIONS:
        cleaned = False
        for statement in script(doc, section).statements:
            where, mode = statement.node.where, _write_mode(statement)
            cleaned |= mode == ">" or (statement.program == "sed" and HOSTS in statement.words)
            if mode and regenerated:
                yield _erased(where, at_once=section == "bootcmd")
            elif mode == ">" and _drops_localhost(statement):
                yield _overwritten(where, f"Append instead: {_GUARDED}")
            elif mode == ">>" and (doc.rancheros or section == "bootcmd") and not (statement.conditional or cleaned):
                message = f"{section} runs at every boot, so >> appends a duplicate line to /etc/hosts each time."
                yield DUPLICATED.warning(where, message, f"Guard it: {_GUARDED}")


def _write_mode(statement: ShellStatement) -> str | None:
    if statement.program == "tee" and HOSTS in statement.words:
        return ">>" if {"-a", "--append"} & set(statement.words) else ">"
    return next((sign for sign, target in statement.redirections if target == HOSTS and sign in (">", ">>")), None)


def _drops_localhost(statement: ShellStatement) -> bool:
    is_literal = statement.program in ("echo", "printf", "tee") or bool(statement.here_document)
    seen = statement.here_document + "".join(node.text for node in statement.node.walk())
    return is_literal and "localhost" not in seen and not any("$" in word for word in statement.words)


def _erased(where: str, *, at_once: bool) -> Finding:
    when = "in the same boot" if at_once else "at the next boot"
    message = f"manage_etc_hosts: true rewrites /etc/hosts from a template, which erases this entry {when}."
    fix = "Set manage_etc_hosts: localhost, or add the entry to /etc/cloud/templates/hosts.*.tmpl."
    return ERASED(error_if(at_once), where, message, fix)


def _overwritten(where: str, fix: str) -> Finding:
    return OVERWRITTEN.warning(where, "This overwrites /etc/hosts, and localhost is lost with it.", fix)
