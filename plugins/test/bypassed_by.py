# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError
from jinja2 import Undefined

from ..module_utils._core.errors import InputError
from ..module_utils._spec.bypass import bypasses


def bypassed_by(url: Any, no_proxy: Any, client: Any = "go") -> bool:
    if no_proxy is None:
        no_proxy = []
    entries = no_proxy if isinstance(no_proxy, (list, tuple)) else [no_proxy]
    try:
        joined = ",".join(_text(entry, "no_proxy, or each of its entries,") for entry in entries)
        return bypasses(_text(url, "The URL"), joined, _text(client, "client").strip().lower())
    except InputError as error:
        raise AnsibleFilterError(f"bypassed_by: {error}") from None


def _text(value: Any, what: str) -> str:
    # str() makes an undefined variable raise Ansible's own error, and decrypts a vaulted value.
    if isinstance(value, (str, Undefined)) or hasattr(value, "__ENCRYPTED__"):
        return str(value)
    raise InputError(f"{what} must be text, not {type(value).__name__}.")


class TestModule:
    def tests(self) -> dict[str, Callable[..., bool]]:
        return {"bypassed_by": bypassed_by}
