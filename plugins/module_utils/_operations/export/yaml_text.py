"""Vars files that Ansible reads back unchanged."""

from __future__ import annotations

import re

from ..._core.documents import Document
from ..._core.errors import MissingLibrary


class Template(str):
    """A text that Ansible is to fill in."""


def as_yaml(variables: Document) -> str:
    try:
        import yaml
    except ImportError:
        raise MissingLibrary("PyYAML") from None

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

    def represent(dumper: Dumper, text: str) -> yaml.ScalarNode:
        # Without the tag, Ansible would take braces in a cloud-config for a template of its own.
        is_unsafe = re.search(r"\{[{%#]", text) and not isinstance(text, Template)
        style = "|" if "\n" in text else '"' if isinstance(text, Template) else None
        return dumper.represent_scalar("!unsafe" if is_unsafe else "tag:yaml.org,2002:str", str(text), style=style)

    for kind in (str, Template):
        Dumper.add_representer(kind, represent)
    return str(yaml.dump(variables, Dumper=Dumper, sort_keys=False, explicit_start=True, width=4096))
