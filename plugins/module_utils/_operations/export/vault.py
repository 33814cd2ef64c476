"""Takes the secrets out of a cluster file, and puts a variable in the place of each."""

from __future__ import annotations

import re
from typing import Any

from ..._cloud_config.own.secrets import own_secrets
from ..._core.documents import Document
from ..._core.masking import Masker, is_secret_key, secrets_in
from ..._spec.model import Guest
from ..._spec.readers.manifests import secrets_in_manifest
from .yaml_text import Template

_FREE_FORM = ("chart_values", "config", "role_config", "agent_env", "vapp", "rancher_overrides", "machine_overrides")
_SECRET_NAME = re.compile(
    r"(?i)(key|auth|credentials?|creds|dsn|license|(?<![a-z])pass|pwd|webhook.?url|provider-config|userdata)$"
)
# A setting inside a text, as in a file, a flag or YAML.
_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]+)["']?[ \t]*[:=][ \t]*["']?(?=([^\s"']{1,64}))""")
# One long word of letters and digits, as keys and tokens are.
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+/=_-]{20,}")
_REFERENCES = ("authConfigSecretName", "tlsSecretName", "cloudCredentialName", "caBundle", "name", "topologyKey")


def without_secrets(file: Document, owner: str) -> tuple[Document, dict[str, Any]]:
    """The file, and the values of its variables."""
    secrets: dict[str, Any] = {}

    def visit(value: Any, path: tuple[str, ...], name: str) -> Any:
        if isinstance(value, dict):
            title = str(value.get("name", name))
            is_pair = is_secret_key(title) or title == "secret" or bool(_SECRET_NAME.search(title))
            return {
                key: visit(item, (*path, key), "secret" if is_pair and key == "value" else key)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [visit(item, (*path, _title(item, index)), name) for index, item in enumerate(value)]
        is_text = isinstance(value, str)
        is_pin = type(value) in (int, float) and is_secret_key(name)
        if not (is_pin or (is_text and value and _is_secret(path, name, value))):
            return value
        variable = re.sub(r"\W+", "_", "_".join(("vault", owner, *path)), flags=re.ASCII).lower().strip("_")
        while variable in secrets:
            variable += "_"
        secrets[variable] = value
        # Without the filter, ansible-core 2.16 reads a text such as [1] as a list.
        return Template(f"{{{{ {variable} | string }}}}" if is_text else f"{{{{ {variable} }}}}")

    return visit(file, (), ""), secrets


def _title(item: Any, index: int) -> str:
    return str(item.get("name", index) if isinstance(item, dict) else index)


def _assigns_a_secret(text: str) -> bool:
    settings = (pair for pair in _ASSIGNMENT.findall(text) if pair[1].rstrip(",").lower() not in ("true", "false"))
    return any(is_secret_key(name) or (_SECRET_NAME.search(name) and _OPAQUE.match(value)) for name, value in settings)


def _is_secret(path: tuple[str, ...], name: str, text: str) -> bool:
    if is_secret_key(name) or Masker().text(text) != text or any(secrets_in(text)):
        return True
    if name not in _REFERENCES and _assigns_a_secret(text):
        return True
    if name in ("manifests", "additionalManifest", "addons"):
        return bool(secrets_in_manifest(text))
    if name in ("cloud_config", "cloudConfig"):
        return bool(own_secrets(Guest(cloud_config=text)))
    if "cloud_config" in path:  # a mapping, of which one text may be a file or a command
        is_file = name == "content"
        return is_file or bool(own_secrets(Guest(cloud_config={name: text}))) or "chpasswd" in path
    is_free_form = not set(_FREE_FORM).isdisjoint(path) and name not in _REFERENCES
    is_toleration = any(step.endswith("olerations") or step == "matchExpressions" for step in path)
    return is_free_form and not is_toleration and bool(_SECRET_NAME.search(name) or _OPAQUE.fullmatch(text))
