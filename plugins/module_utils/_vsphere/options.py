"""The connection options of every vSphere module, named as vmware.vmware names them."""

from __future__ import annotations

from typing import Any

from .._core.runner import from_env


def login_options() -> dict[str, dict[str, Any]]:
    return {
        "hostname": {"type": "str", "fallback": (from_env, ["VMWARE_HOST"])},
        "username": {"type": "str", "aliases": ["admin", "user"], "fallback": (from_env, ["VMWARE_USER"])},
        "password": {
            "type": "str",
            "aliases": ["pass", "pwd"],
            "no_log": True,
            "fallback": (from_env, ["VMWARE_PASSWORD"]),
        },
        "port": {"type": "int", "default": 443, "fallback": (from_env, ["VMWARE_PORT"])},
        "validate_certs": {"type": "bool", "default": True, "fallback": (from_env, ["VMWARE_VALIDATE_CERTS"])},
        "ca_path": {"type": "path", "fallback": (from_env, ["VMWARE_CA_PATH"])},
        "proxy_host": {"type": "str", "fallback": (from_env, ["VMWARE_PROXY_HOST"])},
        "proxy_port": {"type": "int", "fallback": (from_env, ["VMWARE_PROXY_PORT"])},
    }


def vcenter_options() -> dict[str, dict[str, Any]]:
    return {
        **login_options(),
        "datacenter": {"type": "str", "aliases": ["datacenter_name"]},
        "timeout": {"type": "int", "default": 600},
    }
