"""Options that fall back to the environment."""

from __future__ import annotations

import os

from ansible.module_utils.errors import AnsibleFallbackNotFound


def from_env(name: str) -> str:
    """Unlike Ansible's own: CI systems export an unset variable as empty, and a file from Windows adds a line end."""
    value = os.environ.get(name, "").rstrip("\r\n")
    if not value.strip():
        raise AnsibleFallbackNotFound
    return value
