"""Values of the wrong type, and unquoted values that YAML reads as something else."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ...._core.text import closest
from ..cloud_init_keys import STRICT
from ..shapes import ValueShape
from ..tree import FALSE_WORDS, TRUE_WORDS, CloudConfig, YamlNode, error_if
from .keys import Place, visits

WRONG_TYPE = declare("cloud-config/wrong-type", "A list, a mapping or a scalar stands where another is needed.")
EMPTY_VALUE = declare("cloud-config/empty-value", "A key or a list item has no value.")
BAD_VALUE = declare("cloud-config/bad-value", "The guest cannot use a value.")
UNQUOTED = declare("cloud-config/unquoted-value", "YAML changes a value such as `1.10`, `0755`, `10:30` or `no`.")

KIND_NAMES = {
    "map": "a mapping",
    "list": "a list",
    "text": "a string",
    "bool": "a boolean",
    "int": "an integer",
    "float": "a number",
    "date": "a date",
    "binary": "binary data",
    "null": "empty (null)",
}
DISCARDS = "RancherOS discards the whole file, SSH keys included"
_CONTAINERS = frozenset({"map", "list"})
_BOOLEAN_STRINGS = ("true", "false", "yes", "no", "on", "off", "1", "0")
# cloud-init tests these for truth without reading the word, so any string but "" counts as true.
UNTRANSLATED_FLAGS = (
    *("lock_passwd", "no_create_home", "no_user_group", "system", "create_groups", "ssh_redirect_user"),
    *("remove_defaults", "overwrite"),
)
# Likewise, but a node works with them on.
_MILD_FLAGS = ("no_log_init", "ssh_deletekeys", "command_required")
_HARM_OF_NULL = {
    "hostname": "cloud-init fails on it and the node keeps the template's host name",
    "chpasswd": "cloud-init fails on it, sets no password and ignores ssh_pwauth",
    "ssh_keys": "cloud-init deletes the host keys and then fails, before it installs the top-level authorized keys",
}


def wrong_types(doc: CloudConfig) -> Iterator[Finding]:
    for node, shape, place in visits(doc):
        if not shape.kinds or node.kind == "expression":
            continue
        if node.kind in shape.kinds:
            yield from _wrong_choice(doc, node, shape, place)
        elif node.kind == "null" and not shape.exact:
            yield from _empty(doc, node, place)
        elif node.kind in _CONTAINERS or shape.kinds <= _CONTAINERS or (doc.rancheros and not _converts(node, shape)):
            yield _mismatch(doc, node, shape, place)
        elif "text" in shape.kinds and not shape.choices:
            yield from _needs_quotes(doc, node, place)
        elif not doc.rancheros:
            yield from _loose_scalar(doc, node, shape, place)


def _converts(node: YamlNode, shape: ValueShape) -> bool:
    if shape.exact:
        return False
    if "bool" in shape.kinds:
        return node.text.lower() in TRUE_WORDS + FALSE_WORDS
    return "text" in shape.kinds or (node.text.isascii() and node.text.lstrip("+-").isdigit())


def _mismatch(doc: CloudConfig, node: YamlNode, shape: ValueShape, place: Place) -> Finding:
    wanted = " or ".join(name for kind, name in KIND_NAMES.items() if kind in shape.kinds and kind != "null")
    effect = DISCARDS if doc.rancheros else "cloud-init cannot apply it"
    message = f"{node.path} is {KIND_NAMES[node.kind]} but must be {wanted}, so {effect}."
    certain = doc.rancheros or place[0] in STRICT.keys
    return WRONG_TYPE(error_if(certain), node.where, message, _retype(node, shape))


def _retype(node: YamlNode, shape: ValueShape) -> str:
    if node.path == "ssh_keys":
        return "ssh_keys holds the host's own keys; list the keys of people under ssh_authorized_keys."
    if node.key in shape.keys:
        return f"Indent {node.key} further, under the name that it belongs to."
    if "list" in shape.kinds and node.text.startswith("-"):
        return "Put a space after each dash."
    if node.kind == "map" and "text" in shape.kinds and not node.key:
        return "Quote the whole item: a colon followed by a space makes it a mapping."
    if "list" in shape.kinds and "text" not in shape.kinds:
        return "Write a list: start each item on a line of its own, with a dash and a space."
    if "map" in shape.kinds and "text" not in shape.kinds:
        return "Write indented key: value lines under it, with a space after each colon and no dashes."
    if shape.kinds == {"bool"}:
        return "Write true or false."
    if shape.kinds == {"int"}:
        return "Write a whole number, without a unit."
    if node.key.lower() == "no_proxy":
        return "Write one comma-separated string, as in localhost,127.0.0.1,example.com."
    return "Write one value, in quotes."


def _empty(doc: CloudConfig, node: YamlNode, place: Place) -> Iterator[Finding]:
    fix = "Give it a value, or remove it. Check the indentation of the next line; quote a value that starts with #."
    if not doc.rancheros and not node.key and place[0] in ("write_files", "users", "groups", "packages"):
        message = f"{node.path} is an empty (null) item, which makes cloud-init fail on all of {place[0]}."
        yield EMPTY_VALUE.error(node.where, message, "Remove the dash, also in front of a comment.")
    elif not doc.rancheros and place in (("groups", "NAME"), ("users", "NAME")):
        message = f"{node.path} is a name with a colon and nothing after it, so cloud-init makes no user or group."
        yield EMPTY_VALUE.error(node.where, message, "Write the name as a list item, without the colon.")
    else:
        effect = None if doc.rancheros else _HARM_OF_NULL.get(node.path)
        message = f"{node.path} is empty (null), so {effect or 'it sets nothing'}."
        yield EMPTY_VALUE.warning(node.where, message, fix)


def _wrong_choice(doc: CloudConfig, node: YamlNode, shape: ValueShape, place: Place) -> Iterator[Finding]:
    if not shape.choices or node.kind != "text" or node.text in shape.choices:
        return
    if "bool" in shape.kinds and node.text.lower() in _BOOLEAN_STRINGS:
        return
    choices = (*shape.choices, *(("true", "false") if "bool" in shape.kinds else ()))
    meant = closest(node.text, choices)
    fix = f"Write {meant}." if meant else f"Use one of {', '.join(choices)}."
    message = f"cloud-init does not know the value of {node.path}."
    yield BAD_VALUE(error_if(place[0] in STRICT.keys), node.where, message, fix)


def _loose_scalar(doc: CloudConfig, node: YamlNode, shape: ValueShape, place: Place) -> Iterator[Finding]:
    word, flag = node.text.lower(), place[-1].replace("-", "_")
    if "bool" not in shape.kinds:
        message = f"{node.path} is {KIND_NAMES[node.kind]}, which cloud-init does not expect there."
        fix = f"Use one of {', '.join(shape.choices)}." if shape.choices else _retype(node, shape)
        yield BAD_VALUE.warning(node.where, message, fix)
    elif word not in _BOOLEAN_STRINGS:
        message = f"{node.path} is not a boolean, so cloud-init does not do what it says."
        yield BAD_VALUE(error_if(word not in ("y", "n")), node.where, message, "Write true or false.")
    elif node.kind == "text" and not node.is_true and flag in (*UNTRANSLATED_FLAGS, *_MILD_FLAGS):
        message = f"{node.path} is the string {word} in quotes, and cloud-init takes any string there as true."
        fix = "Write false, without quotes."
        yield BAD_VALUE(error_if(flag in UNTRANSLATED_FLAGS), node.where, message, fix)


def _needs_quotes(doc: CloudConfig, node: YamlNode, place: Place) -> Iterator[Finding]:
    if place[-1] == "permissions" or node.kind == "binary":
        return
    if doc.rancheros and place[-1] in ("bridge", "restart"):
        return
    if is_changed(doc, node) or (node.secret and not doc.rancheros):
        yield unquoted(doc, node)


def read_as(doc: CloudConfig, node: YamlNode) -> str:
    """The text that the guest makes of a scalar."""
    return str(node.value).lower() if doc.rancheros else str(node.value)


def is_changed(doc: CloudConfig, node: YamlNode) -> bool:
    return node.kind in ("int", "float", "bool", "null") and read_as(doc, node) != node.text


def unquoted(doc: CloudConfig, node: YamlNode, *, may_be_secret: bool = False) -> Finding:
    message = f"YAML reads {node.path} as {KIND_NAMES[node.kind]}, not as the text that you typed"
    if not (node.secret or may_be_secret):
        message += f": {doc.show(node)} becomes {doc.show(read_as(doc, node))}"
    return UNQUOTED.warning(node.where, f"{message}.", "Put the value in quotes.")
