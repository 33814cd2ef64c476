"""A cloud-config as its guest reads it, with the line and the spelling of every value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..._core.findings import ERROR, WARNING
from ..._core.masking import MASK, Masker
from ..._core.text import shorten
from .load import InvalidYaml, construct

CLOUD_INIT = "cloud-init"
RANCHEROS = "rancheros"
FLAVORS = (CLOUD_INIT, RANCHEROS)
# Stands in for a Jinja expression, whose value only the guest knows.
EXPRESSION = "__expression__"
FIRST_LINE = "line 1"

TRUE_WORDS = ("true", "yes", "on", "y")
FALSE_WORDS = ("false", "no", "off", "n")
_KINDS = {"str": "text", "int": "int", "float": "float", "bool": "bool", "null": "null", "timestamp": "date"}
_GO_INT = re.compile(r"[-+]?(0[xX][0-9a-fA-F_]+|0o?[0-7_]*|[1-9][0-9_]*)")
_GO_FLOAT = re.compile(r"[-+]?([0-9][0-9_]*(\.[0-9_]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_SECRET_KEY = re.compile(
    r"pass(w|_|phrase|$)|secret|pwd|token|private|psk|(_|-|^)(key|auth)$|authorization|credential", re.IGNORECASE
)
_NOT_SECRET = ("lock_passwd", "lock-passwd", "chpasswd")
_PLAIN_KEY = re.compile(r"[\w./*<-]{1,40}|mac=[0-9a-fA-F:*]{1,17}")


@dataclass(eq=False)
class YamlNode:
    """One value. A value that is absent has the kind "missing" and is false, so look-ups can be chained."""

    kind: str = "missing"
    line: int = 1  # of the key, if the value has one
    path: str = ""  # safe to show
    key: str = ""
    text: str = ""  # as typed, without its quotes
    value: Any = None
    style: str = ""  # a quote, | or >; empty when unquoted
    in_brackets: bool = False
    first_line: int = 1
    last_line: int = 1
    comment: str = ""  # what follows a # on the value's last line
    secret: bool = False
    items: list[YamlNode] = field(default_factory=list)
    entries: dict[str, YamlNode] = field(default_factory=dict)
    overridden: list[YamlNode] = field(default_factory=list)  # entries that a later one with the same key hides

    def __bool__(self) -> bool:
        return self.kind != "missing"

    def get(self, *keys: str) -> YamlNode:
        node = self
        for key in keys:
            node = node.entries.get(key) or YamlNode(line=node.line)
        return node

    def option(self, key: str) -> YamlNode:
        """An entry that may also be spelt with dashes."""
        return self.get(key) or self.get(key.replace("_", "-"))

    @property
    def where(self) -> str:
        return at_line(self.line)

    @property
    def string(self) -> str:
        return self.text if self.kind == "text" else ""

    @property
    def is_true(self) -> bool:
        return self.value is True or self.text.lower() in ("true", "yes", "on", "1")

    @property
    def listed(self) -> list[YamlNode]:
        """The items of a list, or a lone text as one item."""
        return [self] if self.kind == "text" else self.items

    def walk(self) -> Iterator[YamlNode]:
        yield self
        for child in (*self.items, *self.entries.values()):
            yield from child.walk()


@dataclass(eq=False)
class CloudConfig:
    """What a rule may know. Rules quote a user's value only through `show`, and never a whole line."""

    root: YamlNode
    flavor: str
    merged_by_rancher: bool
    is_jinja: bool = False
    masker: Masker = field(default_factory=Masker)

    def __post_init__(self) -> None:
        self.masker.add(*(node.string for node in self.root.walk() if node.secret and len(node.string) < 200))

    @property
    def rancheros(self) -> bool:
        return self.flavor == RANCHEROS

    @property
    def guest(self) -> str:
        return guest_name(self.flavor)

    def show(self, value: YamlNode | str) -> str:
        """A user's value, fit for a message: short, on one line, without logins or the file's secrets."""
        if isinstance(value, YamlNode):
            return MASK if value.secret else self.show(value.text)
        if len(value) > 1000:
            return "(a long value)"
        visible = "".join(char if char.isprintable() else " " for char in without_login(value))
        return shorten(self.masker.text(visible).strip(), 50)


def at_line(number: int) -> str:
    return f"line {number}"


def error_if(certain: bool) -> str:
    return ERROR if certain else WARNING


def without_login(text: str) -> str:
    """Everything up to the last @ is dropped, because people leave any character unescaped in a password."""
    return f"{MASK}@{text.rpartition('@')[2]}" if "@" in text and ":" in text else text


def guest_name(flavor: str) -> str:
    return "RancherOS" if flavor == RANCHEROS else "cloud-init"


def key_label(key: str) -> str:
    """A key as it may be shown. Anything but a plain name may be part of a command or a password."""
    return key if _PLAIN_KEY.fullmatch(key) else "(key)"


def build(source: Any, text: str, flavor: str) -> YamlNode:
    """The tree for one of PyYAML's document nodes. Raises InvalidYaml for what the guest's loader refuses."""
    root = _Builder(text, flavor == RANCHEROS).node(source, YamlNode(line=source.start_mark.line + 1))
    construct(source)
    return root


@dataclass
class _Builder:
    text: str
    rancheros: bool

    def node(self, source: Any, node: YamlNode) -> YamlNode:
        node.first_line, node.last_line = source.start_mark.line + 1, source.end_mark.line + 1
        if source.id == "scalar":
            self._scalar(source, node)
        elif source.id == "sequence":
            node.kind = "list"
            for index, item in enumerate(source.value):
                child = YamlNode(line=item.start_mark.line + 1, path=f"{node.path}[{index}]", secret=node.secret)
                child.in_brackets = bool(source.flow_style)
                node.items.append(self.node(item, child))
        else:
            self._mapping(source, node)
        return node

    def _mapping(self, source: Any, node: YamlNode) -> None:
        node.kind = "map"
        inherited: dict[str, YamlNode] = {}
        for key, value in source.value:
            if key.id != "scalar":
                raise InvalidYaml(key.start_mark.line + 1, "found unhashable key")
            child = YamlNode(line=key.start_mark.line + 1, key=key.value, in_brackets=bool(source.flow_style))
            if key.tag.endswith(":merge") and not self.rancheros:
                merged = self.node(value, YamlNode(path=node.path, secret=node.secret))
                for other in merged.items or [merged]:
                    inherited = {**other.entries, **inherited}
                continue
            # In {password: a,b} the tail of the password has become a key without a value.
            label = "(key)" if source.flow_style and value.value == "" and not value.style else key_label(key.value)
            child.path = shorten(f"{node.path}.{label}".lstrip("."), 70)
            child.secret = node.secret or (key.value not in _NOT_SECRET and bool(_SECRET_KEY.search(key.value)))
            child.secret |= child.path in ("chpasswd.list", "rancher.ssh.keys")
            if key.value in node.entries:
                node.overridden.append(node.entries[key.value])
            node.entries[key.value] = self.node(value, child)
        node.entries = {**inherited, **node.entries}

    def _scalar(self, source: Any, node: YamlNode) -> None:
        node.text, node.style = source.value, source.style or ""
        node.kind = _KINDS.get(source.tag.rpartition(":")[2], "binary")
        node.value = node.text if node.kind == "text" else construct(source)
        if EXPRESSION in node.text:
            node.kind = "expression"
        elif self.rancheros and not node.style and node.kind in ("text", "int", "float", "bool"):
            node.kind, node.value = _as_rancheros_reads(node.text)
        after = self.text[source.end_mark.index : source.end_mark.index + 200].partition("\n")[0].strip()
        if not node.style and after.startswith("#"):
            node.comment = after


def _as_rancheros_reads(text: str) -> tuple[str, Any]:
    """Its YAML library knows y, n, 0o17 and 1e3, but no base 60."""
    if text.lower() in TRUE_WORDS + FALSE_WORDS:
        return "bool", text.lower() in TRUE_WORDS
    digits = text.replace("_", "")
    if len(text) < 20 and _GO_INT.fullmatch(text) and not digits.lower().endswith(("x", "o")):
        return "int", int(digits, 8 if re.match(r"[-+]?0[0-7]", digits) else 0)
    if len(text) < 100 and _GO_FLOAT.fullmatch(text):
        number = float(digits)
        return ("int", int(number)) if number.is_integer() and abs(number) < 1e6 else ("float", number)
    return "text", text
