"""YAML that does not load, or that loads as something else than it looks."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ..load import InvalidYaml
from ..tree import CloudConfig, YamlNode, at_line, error_if, guest_name, key_label
from .values import DISCARDS

SYNTAX = declare("cloud-config/syntax", "The guest's YAML parser refuses the file.")
TAB = declare("cloud-config/tab", "A tab stands where YAML forbids one.")
DUPLICATE_KEY = declare("cloud-config/duplicate-key", "A key or a user appears twice, and one is lost.")
LOOKALIKE = declare("cloud-config/lookalike-character", "A quote, a space or a dash is a typographic one.")
CUT_BY_COMMENT = declare("cloud-config/cut-by-comment", "A space and `#` cut a command or a password short.")
JOINED_LINES = declare("cloud-config/joined-lines", "Lines that were meant to stay apart are folded into one.")
UNRENDERED = declare("cloud-config/unrendered-template", "Nothing expands a template expression or a variable.")

_LOOKALIKES = {
    "a curly quote": "\u2018\u2019\u201c\u201d\u201e",
    "a non-breaking space": "\u00a0\u2007\u202f",
    "a typographic dash": "\u2010\u2011\u2013\u2014\u2212",
    "an invisible character": "\u200b\u200e\u200f\u2060\ufeff",
}
_RETYPE = "Retype it in a plain text editor: straight quotes, ordinary spaces and dashes."
_QUOTE = "Put the whole value in single quotes, or in a block that starts with |."
_INDENT = "Line it up with its neighbours: items of one list, and keys of one mapping, start in the same column."
# PyYAML's own words can quote the file, so they are recognised here and never shown.
_PROBLEMS = (
    ("special characters", "it has a control character", "Remove it; binary content needs base64."),
    ("escape", "a backslash in double quotes starts an unknown escape", "Use single quotes, or double the backslash."),
    ("quoted scalar", "a quote is never closed", "Close the quote."),
    ("mapping values are not", "a colon and a space stand inside a value, or a key is indented wrongly", ""),
    ("could not find expected ':'", "a line is neither key: value nor a list item", "Add the colon and a space, or "
     "indent the line if it continues the value above."),
    ("alias", "a value starts with *, or names an anchor that does not exist", _QUOTE),
    ("anchor", "a value starts with &, or an anchor is defined twice", _QUOTE),
    ("tag", "a value starts with !, or is a lone = sign", _QUOTE),
    ("cannot start any token", "a value starts with a reserved character such as @, % or a backtick", _QUOTE),
    ("block scalar", "text follows | or > on the same line", "Start the text on the next line, indented."),
    ("flow", "a [ or { is not closed, or an item inside it needs quotes", "Close it, and quote items with ? : [ or {."),
    ("unhashable", "a value starts with { or [ but is not meant as a mapping or list", _QUOTE),
    ("impossible value", "a value looks like a date or a number but is none", _QUOTE),
    ("found '<scalar>'", "text follows a closing quote or bracket, or a line is indented wrongly", ""),
    ("block", "the indentation is wrong, or a list item and a key stand side by side", _INDENT),
)  # fmt: skip
_JINJA = re.compile(r"\{\{-?\s*[A-Za-z_][\w.\[\]'\"-]{0,80}\s*(\||-?\}\})|\{%-?\s*(if|for|set)\b")
_INSTANCE_DATA = re.compile(r"\{[{%][^{}\n]{0,40}\b(ds|v1)\.\w")
_OTHER_VARIABLE = re.compile(r"\$\{[\w.]{1,60}\}|<%=|^\$[A-Za-z_]\w*$|\$\([^)]")
_NEVER_EXPANDED = re.compile(
    r"(hostname|fqdn|timezone|ssh_authorized_keys|users\[\d+\]\.(name|ssh.authorized.keys)|write_files\[\d+\]\.path"
    r"|apt\.\w*proxy|ntp\.(servers|pools)|rancher\.network\.(\w+_proxy|dns\.\w+|interfaces\..*\.(address|gateway)))"
    r"(\[\d+\])?"
)


def _lookalike_in(text: str) -> str | None:
    return next((name for name, chars in _LOOKALIKES.items() if any(char in text for char in chars)), None)


def explain_unreadable(problem: InvalidYaml, text: str, flavor: str) -> Finding:
    lines = text.split("\n")
    at_start = any(word in problem.problem for word in ("simple key", "quoted scalar", "flow"))
    number = min(problem.opened if at_start and "escape" not in problem.problem else problem.line, len(lines))
    line = lines[number - 1]
    lost = f"so {guest_name(flavor)} discards the whole file"
    if "'\\t'" in problem.problem:
        message = f"This line has a tab where YAML forbids one, {lost}."
        return TAB.error(at_line(problem.line), message, "Replace the tabs with spaces.")
    if number > 1 and ":\u00a0" in lines[number - 2]:  # the parser notices only one line later
        number, line = number - 1, lines[number - 2]
    if line.startswith("```"):
        message = f"This line is a Markdown code fence, {lost}."
        return SYNTAX.error(at_line(number), message, "Remove both fence lines.")
    lookalike = _lookalike_in(line)
    if lookalike:
        message = f"This line has {lookalike} and is not valid YAML, {lost}."
        return LOOKALIKE.error(at_line(number), message, _RETYPE)
    if _JINJA.search(line) or line.lstrip().startswith(("%{", "${", "<%")):
        return _template(number, f"This line holds a template expression that nothing rendered, {lost}.", True, flavor)
    cause, fix = next(((cause, fix) for word, cause, fix in _PROBLEMS if word in problem.problem), ("", _INDENT))
    message = f"The file is not valid YAML, {lost}" + (f": {cause}." if cause else ".")
    fix = fix or f"{_QUOTE} If it is a key, check its indentation and the colon of the line above."
    return SYNTAX.error(at_line(number), message, fix)


def colons_in_brackets(doc: CloudConfig) -> Iterator[Finding]:
    for node in doc.root.walk() if doc.rancheros else ():
        if node.in_brackets and not node.style and ":" in node.text:
            message = f"{node.path} has an unquoted colon inside brackets. {DISCARDS}: its YAML parser forbids that."
            yield SYNTAX.error(node.where, message, "Put the item in quotes.")


def duplicate_keys(doc: CloudConfig) -> Iterator[Finding]:
    for node in doc.root.walk():
        for lost in node.overridden:
            last = node.entries[lost.key]
            effect = "Only the last one counts"
            if doc.merged_by_rancher:
                effect += ", and Rancher 2.15 refuses the file"
            name = doc.show(key_label(lost.key))
            message = f"The key {name} appears twice (duplicate of line {lost.line}). {effect}."
            fix = "Merge both under one key." if node.key or not node.path else "Start each entry with its own dash."
            harmless = lost.kind == "null" or _same(lost, last)
            yield DUPLICATE_KEY(error_if(doc.merged_by_rancher or not harmless), last.where, message, fix)


def _same(first: YamlNode, second: YamlNode) -> bool:
    pairs = itertools.zip_longest(first.walk(), second.walk(), fillvalue=YamlNode())
    return all((one.kind, one.key, one.text) == (other.kind, other.key, other.text) for one, other in pairs)


def lookalikes(doc: CloudConfig) -> Iterator[Finding]:
    for node in doc.root.walk():
        in_key = _lookalike_in(node.key)
        is_prose = node.key in ("content", "final_message", "gecos", "message") or "authorized" in node.path
        # Inside prose only the quotes around the whole value can be meant as syntax.
        is_deliberate = node.style and (node.secret or is_prose)
        in_value = None if is_deliberate else _lookalike_in(node.text[:1] if is_prose else node.text)
        if in_key or in_value:
            subject = "The key on this line" if in_key else node.path
            message = f"{subject} has {in_key or in_value}, which YAML and the shell take as an ordinary letter."
            yield LOOKALIKE(error_if(bool(in_key)), node.where, message, _RETYPE)


def cut_or_joined_values(doc: CloudConfig) -> Iterator[Finding]:
    for node in doc.root.walk():
        if (node.secret or node.key == "content") and node.comment[1:2].strip():
            message = f"YAML takes everything from the # as a comment, which cuts {node.path} short."
            yield CUT_BY_COMMENT.warning(node.where, message, _QUOTE)
        if not node.style and not node.key and node.last_line > node.first_line and " - " in node.string:
            message = f"The next item is indented further than {node.path}, so YAML joins them into one line."
            yield JOINED_LINES.warning(node.where, message, "Put the dashes in the same column.")


def unrendered_templates(doc: CloudConfig) -> Iterator[Finding]:
    for node in doc.root.walk() if not doc.is_jinja else ():
        fixed = bool(_NEVER_EXPANDED.fullmatch(node.path))
        if node.key == "template" or node.secret:
            continue
        if _INSTANCE_DATA.search(node.string):
            message = f"{node.path} uses cloud-init's Jinja variables, but the file is not rendered as a template."
            yield _template(node.line, message, fixed, doc.flavor)
        elif _JINJA.search(node.string) and node.key != "content":
            message = f"{node.path} holds a Jinja expression that nothing rendered; the guest takes it literally."
            yield _template(node.line, message, fixed, doc.flavor)
        elif fixed and _OTHER_VARIABLE.search(node.string) and not re.match(r"\$(public|private)_ipv", node.string):
            message = f"{node.path} holds a variable or command that nothing expands; {doc.guest} takes it literally."
            yield UNRENDERED.warning(node.where, message, "Write the value itself.")


def _template(line: int, message: str, certain: bool, flavor: str) -> Finding:
    fix = "Render the template first."
    if flavor == "cloud-init":
        fix += " For cloud-init's own variables, make ## template: jinja the first line, above #cloud-config."
    return UNRENDERED(error_if(certain), at_line(line), message, fix)
