"""The options of cloud_config_publish, which its action plugin and its module both read."""

from __future__ import annotations

from typing import Any

ARGUMENT_SPEC: dict[str, dict[str, Any]] = {
    # No suboptions: Ansible's complaints about them quote the value.
    "documents": {"type": "list", "elements": "raw", "required": True, "no_log": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "base_url": {"type": "str"},
    "allow": {"type": "list", "elements": "str", "default": []},
    "controller_networks": {"type": "list", "elements": "str", "default": []},
    "controller_address": {"type": "str"},
    "trusted_proxies": {"type": "list", "elements": "str", "default": []},
    "listen": {"type": "list", "elements": "str", "default": []},
    "port": {"type": "int"},
    "path_prefix": {"type": "str"},
    "tls_cert": {"type": "path"},
    "tls_key": {"type": "path", "no_log": False},
    "dir": {"type": "path"},
    "service": {"type": "str", "choices": ["auto", "systemd", "process"], "default": "auto"},
    "user": {"type": "str"},
    "fetch_back": {"type": "bool", "default": True},
    "ca_path": {"type": "path"},
    "validate_certs": {"type": "bool", "default": True},
}
