"""Reads YAML as cloud-init does (PyYAML's safe loader), within limits on size, nesting and alias expansion."""

from __future__ import annotations

from typing import Any

from ..._core.errors import InputError, MissingLibrary

try:
    import yaml
except ImportError:
    HAS_YAML = False
else:
    HAS_YAML = True

MAX_SIZE = 1024 * 1024
MAX_DEPTH = 40
MAX_VALUES = 20_000
_MAX_DIGITS = 1000


class InvalidYaml(InputError):
    """The text is not YAML that the guest can load. `problem` may quote the text, so the message leaves it out."""

    def __init__(self, line: int, problem: str, opened: int | None = None) -> None:
        super().__init__(f"The cloud-config is not valid YAML (line {line}). cloud_config_lint tells why.")
        self.line = line
        self.problem = problem
        self.opened = opened or line


class TooBig(InputError):
    """The text is beyond one of our limits."""

    def __init__(self, line: int, limit: str) -> None:
        super().__init__(f"The cloud-config {limit}.")
        self.line = line


def load_document(text: str) -> dict[Any, Any]:
    """The settings in a cloud-config. One that holds only comments gives an empty mapping."""
    documents = compose(text, inline_tabs=True)
    if any(construct(extra) is not None for extra in documents[1:]):
        raise InputError("The cloud-config holds several YAML documents. Remove the --- lines between them.")
    settings = construct(documents[0]) if documents else None
    if settings is not None and not isinstance(settings, dict):
        raise InputError("The cloud-config is not a mapping of keys to values.")
    return settings or {}


def compose(text: str, *, inline_tabs: bool) -> list[Any]:
    """PyYAML's node for each document. `inline_tabs` allows tabs after a line's indentation, as RancherOS does."""
    if not HAS_YAML:
        raise MissingLibrary("PyYAML")
    if len(text) > MAX_SIZE:
        raise TooBig(1, f"is larger than {MAX_SIZE // 1024} KiB")
    loader = _bounded_loader()
    try:
        return list(yaml.compose_all(text, Loader=_with_inline_tabs(loader) if inline_tabs else loader))
    except yaml.reader.ReaderError as error:
        raise InvalidYaml(text.count("\n", 0, error.position) + 1, "special characters are not allowed") from None
    except yaml.MarkedYAMLError as error:
        raise _unreadable(error) from None


def construct(node: Any) -> Any:
    """The Python value of a node. This folds `<<` merge keys into their mappings, in place."""
    try:
        return yaml.SafeLoader("").construct_document(node)
    except yaml.MarkedYAMLError as error:
        raise _unreadable(error) from None
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
        # PyYAML lets these escape for a date such as 2026-13-01, or a tag that does not fit its value.
        raise InvalidYaml(node.start_mark.line + 1, "impossible value") from None


def _unreadable(error: Any) -> InvalidYaml:
    line, opened = (mark.line + 1 if mark else None for mark in (error.problem_mark, error.context_mark))
    return InvalidYaml(line or opened or 1, f"{error.context or ''}: {error.problem or ''}", opened)


def _bounded_loader() -> Any:
    class Loader(yaml.SafeLoader):
        """Counts what the document becomes once its aliases are expanded."""

        def __init__(self, stream: str) -> None:
            super().__init__(stream)
            self.depth = self.deepest = self.count = self.size = 0
            self.weights: dict[int, tuple[int, int, int]] = {}

        def compose_node(self, parent: Any, index: Any) -> Any:
            event = self.peek_event()
            line = event.start_mark.line + 1
            if isinstance(event, yaml.AliasEvent):
                node = super().compose_node(parent, index)
                if id(node) not in self.weights:
                    raise TooBig(line, "has an alias that contains itself")
                self.add(line, *self.weights[id(node)])
                return node
            count, size, deepest = self.count, self.size, self.deepest
            self.deepest = self.depth
            scalar = getattr(event, "value", "")
            self.add(line, 1, len(scalar), 1)
            self.depth += 1
            node = super().compose_node(parent, index)
            self.depth -= 1
            if node.tag.endswith((":int", ":float")) and len(scalar) > _MAX_DIGITS:
                raise TooBig(line, f"has a number of more than {_MAX_DIGITS} digits")
            self.weights[id(node)] = (self.count - count, self.size - size, self.deepest - self.depth)
            self.deepest = max(deepest, self.deepest)
            return node

        def add(self, line: int, count: int, size: int, height: int) -> None:
            self.count += count
            self.size += size
            self.deepest = max(self.deepest, self.depth + height)
            if self.deepest > MAX_DEPTH:
                raise TooBig(line, f"is nested more than {MAX_DEPTH} levels deep")
            if self.count > MAX_VALUES:
                raise TooBig(line, f"has more than {MAX_VALUES} values, counting each use of an alias")
            if self.size > 4 * MAX_SIZE:
                raise TooBig(line, f"grows beyond {4 * MAX_SIZE // 1024} KiB when its aliases are expanded")

        def fetch_more_tokens(self) -> None:
            try:
                super().fetch_more_tokens()
            except (ValueError, OverflowError):  # an escape such as "\UFFFFFFFF"
                raise InvalidYaml(self.line + 1, "found unknown escape character") from None

    return Loader


def _with_inline_tabs(base: Any) -> Any:
    class Loader(base):
        def scan_to_next_token(self) -> None:
            super().scan_to_next_token()
            while self.peek() == "\t" and (self.flow_level or not self.allow_simple_key):
                self.forward()
                super().scan_to_next_token()

        def scan_plain_spaces(self, indent: int, start_mark: Any) -> Any:
            length = 0
            while self.peek(length) in " \t":
                length += 1
            blanks = self.prefix(length)
            if "\t" in blanks:
                self.forward(length)
                if self.peek() not in "\r\n":
                    return [blanks]
            return super().scan_plain_spaces(indent, start_mark)

    return Loader
