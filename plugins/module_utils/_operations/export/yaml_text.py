"""A cluster file as YAML that Ansible reads back unchanged."""

from __future__ import annotations

import re

from ..._core.documents import Document
from ..._core.errors import MissingLibrary

try:
    import yaml
except ImportError:
    HAS_YAML = False
else:
    HAS_YAML = True


def file_text(cluster: Document) -> str:
    if not HAS_YAML:
        raise MissingLibrary("PyYAML")

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

    def represent(dumper: Dumper, text: str) -> yaml.ScalarNode:
        # Without the tag, Ansible would take braces in a cloud-config for a template of its own.
        tag = "!unsafe" if re.search(r"\{[{%#]", text) else "tag:yaml.org,2002:str"
        return dumper.represent_scalar(tag, text, style="|" if "\n" in text else None)

    Dumper.add_representer(str, represent)
    return str(yaml.dump({"rancher_cluster": cluster}, Dumper=Dumper, sort_keys=False, explicit_start=True, width=120))
