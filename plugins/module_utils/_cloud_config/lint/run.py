"""Judges a cloud-config as its guest would."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from dataclasses import replace

from ..._core.errors import InputError
from ..._core.findings import ERROR, WARNING, Finding, declare, worst_first
from ..._core.text import decode, unix_lines
from . import envelope
from .load import MAX_SIZE, InvalidYaml, TooBig, compose
from .rules import commands, files, hosts, keys, merge, proxy, rancheros, ssh_keys, syntax, system, users, values
from .tree import FIRST_LINE, FLAVORS, RANCHEROS, CloudConfig, at_line, build, error_if, guest_name

TOO_BIG = declare("cloud-config/too-big", "The file is beyond a limit on size, nesting or number of values.")
SEVERAL_DOCUMENTS = declare("cloud-config/several-documents", "A `---` line starts a second YAML document.")

MAX_FINDINGS = 100

# Within one severity, findings keep this order: what loses most, and is most often the cause, comes first.
_FIRST = (
    syntax.colons_in_brackets,
    syntax.lookalikes,
    syntax.duplicate_keys,
    keys.ignored_keys,
    values.wrong_types,
    commands.bad_items,
)
_SHARED = (
    keys.missing_keys,
    syntax.unrendered_templates,
    syntax.cut_or_joined_values,
    commands.bad_arguments,
    commands.unclosed_quotes,
    files.bad_permissions,
    files.bad_encodings,
    files.bad_contents,
    files.bad_paths,
    files.scripts_that_cannot_run,
    hosts.lost_or_repeated_entries,
    proxy.bad_addresses,
    proxy.bad_exceptions,
    system.bad_certificates,
    system.bad_hostname,
    commands.stalls,
    ssh_keys.unusable_keys,
)
_CLOUD_INIT = (
    files.written_before_users,
    users.bad_entries,
    users.cannot_be_created,
    users.group_clashes,
    users.bad_passwords,
    users.lost_default_user,
    users.shut_out,
    merge.conflicts,
    proxy.set_too_late,
    commands.bash_only,
    commands.no_home,
    system.ineffective_settings,
    system.bad_repositories,
    system.bad_values,
    users.password_surprises,
)
_RANCHEROS = (rancheros.bad_interfaces, rancheros.bad_dns, rancheros.bad_mounts, rancheros.ineffective_settings)


def lint(text: str, flavor: str, *, merged_by_rancher: bool = False) -> list[Finding]:
    """Findings, worst and likeliest first. `merged_by_rancher` adds what Rancher's rewrite for a clone breaks."""
    return lint_bytes(text.encode(errors="surrogatepass"), flavor, merged_by_rancher=merged_by_rancher)


def lint_bytes(data: bytes, flavor: str, *, merged_by_rancher: bool = False) -> list[Finding]:
    """The same for a file as it is stored, which may be compressed or in an encoding that the guest cannot read."""
    flavor = flavor.strip().lower()
    if flavor not in FLAVORS:
        raise InputError(f"flavor must be one of {', '.join(FLAVORS)}.", findings=[])
    # RancherOS fetches its file itself; Rancher never touches it.
    findings = worst_first(_stored(data, flavor, merged_by_rancher and flavor != RANCHEROS))
    if len(findings) > MAX_FINDINGS:
        message = f"{len(findings) - MAX_FINDINGS} more findings are left out."
        findings[MAX_FINDINGS:] = [envelope.NOT_CHECKED.info(FIRST_LINE, message, "Fix these and lint again.")]
    return findings


def _stored(data: bytes, flavor: str, merged: bool, *, outermost: bool = True) -> Iterator[Finding]:
    if merged and data:
        yield from merge.bad_start(data)
    if data.startswith(envelope.GZIP_MAGIC) and len(data) <= MAX_SIZE:
        plain = envelope.gunzip(data)
        if plain is None:
            yield envelope.ENCODING.error(FIRST_LINE, "The file is gzip data, but damaged.", "Compress it again.")
            return
        data = plain
    if len(data) > MAX_SIZE:
        yield _too_big(TooBig(1, f"is larger than {MAX_SIZE // 1024} KiB"))
        return
    text = decode(data, "The file", errors="replace")  # the rest is checked even where the guest would give up
    if data.startswith(codecs.BOM_UTF8):
        text = f"\ufeff{text}"  # to the guest the mark is text, which hides the header
    yield from envelope.encoding_faults(data, text, flavor)
    inner = envelope.inside_base64(text) if outermost else None
    if inner:
        message = f"The file is base64. {guest_name(flavor)} ignores it unless the transport says so and decodes it."
        yield envelope.ENCODING.error(FIRST_LINE, message, "Give the plain text; do not encode it yourself.")
        yield from _stored(inner, flavor, False, outermost=False)
    elif envelope.is_mime(text):
        yield from _multipart(text, flavor)
    else:
        yield from _user_data(text, flavor, merged)


def _multipart(text: str, flavor: str) -> Iterator[Finding]:
    parts = None if flavor == RANCHEROS else envelope.mime_parts(text)
    if parts is None:
        message = f"{guest_name(flavor)} cannot read this MIME archive."
        fix = "Use one plain file." if flavor == RANCHEROS else "Check its MIME-Version header and its boundary lines."
        yield envelope.NOT_CLOUD_CONFIG.error(FIRST_LINE, message, fix)
        return
    for above, part, content_type in parts:
        # This type stands in for the header.
        typed = content_type == envelope.CLOUD_CONFIG_TYPE and not envelope.is_jinja(part)
        for found in _document(part, flavor, False) if typed else _user_data(part, flavor, False, content_type):
            yield replace(found, where=at_line(above + int(found.where.split()[1])))


def _user_data(text: str, flavor: str, merged: bool, content_type: str = "") -> Iterator[Finding]:
    if flavor != RANCHEROS:
        yield from envelope.jinja_faults(text, content_type)
    is_jinja = flavor != RANCHEROS and envelope.is_jinja(text)
    # With loops or conditions, the text that the guest ends up with is a guess.
    is_guess = is_jinja and "{%" in text
    if is_jinja:
        text = envelope.without_jinja(text)
    other = envelope.not_a_cloud_config(text.lstrip() if is_jinja else text, flavor)
    if other:
        yield other
        return
    yield from envelope.header_faults(text, flavor)
    for found in _document(text, flavor, merged, is_jinja):
        yield replace(found, severity=WARNING) if is_guess and found.severity == ERROR else found
    yield from envelope.line_end_faults(text, flavor)


def _document(text: str, flavor: str, merged: bool, is_jinja: bool = False) -> Iterator[Finding]:
    text = unix_lines(text)
    try:
        roots = [build(source, text, flavor) for source in compose(text, inline_tabs=flavor == RANCHEROS)]
    except TooBig as problem:
        yield _too_big(problem)
        return
    except InvalidYaml as problem:
        yield syntax.explain_unreadable(problem, text, flavor)
        return
    if len(roots) > 1:
        effect = "reads only the first" if flavor == RANCHEROS else "discards the whole file"
        message = f"A --- line starts a second YAML document, and {guest_name(flavor)} {effect}."
        loses = flavor != RANCHEROS or any(root.kind != "null" for root in roots[1:])
        line = text.count("\n", 0, text.rfind("\n---", 0, _offset_of(text, roots[1].line + 1)) + 1) + 1
        yield SEVERAL_DOCUMENTS(error_if(loses), at_line(line), message, "Remove it and merge the parts.")
    if not roots or roots[0].kind == "null":
        message = "The file holds no settings" + (", which RancherOS fails to parse." if flavor == RANCHEROS else ".")
        fix = "Put the settings on lines of their own, below the header."
        on_header_line = ":" in text.strip().partition("\n")[0]
        yield envelope.EMPTY(error_if(flavor == RANCHEROS or on_header_line), FIRST_LINE, message, fix)
    elif roots[0].kind != "map":
        message = f"The file is not a mapping of keys to values, so {guest_name(flavor)} discards it."
        fix = "Start each section with key: in the first column, with a space or a line break after the colon."
        yield values.WRONG_TYPE.error(roots[0].where, message, fix)
    else:
        doc = CloudConfig(roots[0], flavor, merged, is_jinja)
        for rule in (*_FIRST, *(_RANCHEROS if doc.rancheros else _CLOUD_INIT), *_SHARED):
            yield from rule(doc)


def _offset_of(text: str, line: int) -> int:
    return sum(len(earlier) + 1 for earlier in text.split("\n")[: line - 1])


def _too_big(problem: TooBig) -> Finding:
    fix = "Make it smaller, and let the node download large files."
    return TOO_BIG.error(at_line(problem.line), f"{problem} It was not checked.", fix)
