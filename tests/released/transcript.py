"""Turns what was rendered or sent into text that reads well in a diff."""

import difflib
import json
import re

import yaml

_DIGEST = re.compile(r"(pbkdf2-sha256\$\d+)\$[0-9a-f]{16}\$[0-9a-f]{32}")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data):
        return True

    def represent_str(self, data):
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump(document):
    """Sorted, because the order of a JSON object's keys means nothing to its reader."""
    return yaml.dump(document, Dumper=_Dumper, width=10**6, allow_unicode=True)


def unsalted(text):
    return _DIGEST.sub(r"\1$SALT$DIGEST", text)


class Transcript:
    """A long text stands once, at the end: whole, or as its difference from the most similar one before it."""

    def __init__(self):
        self._parts = []
        self._texts = []

    def add(self, title, document):
        self._parts.append(f"=== {title}\n{dump(self._shortened(document))}")

    def _shortened(self, value):
        if isinstance(value, dict):
            return {key: self._shortened(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._shortened(item) for item in value]
        if not isinstance(value, str):
            return value
        value = unsalted(value)
        if len(value) < 300:
            return value
        if value not in self._texts:
            self._texts.append(value)
        return f"text {self._texts.index(value) + 1}"

    def _text(self, index):
        lines = self._texts[index].split("\n")
        forms = [f"=== text {index + 1}\n{self._texts[index]}\n"]
        for number, earlier in enumerate(self._texts[:index], 1):
            changes = list(difflib.unified_diff(earlier.split("\n"), lines, n=0, lineterm=""))[2:]
            forms.append("\n".join([f"=== text {index + 1} is text {number} with", *changes, ""]))
        return min(forms, key=len)

    def __str__(self):
        return "".join([*self._parts, *map(self._text, range(len(self._texts)))])


def replaced(document, names):
    """With each key of `names` replaced by its value, wherever it stands."""
    text = json.dumps(document)
    for old, new in names.items():
        text = text.replace(json.dumps(old)[1:-1], new)
    return json.loads(text)
