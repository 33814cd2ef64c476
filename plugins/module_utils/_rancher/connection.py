"""The options by which modules reach Rancher and name vCenter or AWS."""

from __future__ import annotations

import math
from typing import Any

from .._aws.keys import AwsKeys
from .._core.errors import InputError, naming
from .._core.runner import Task, from_env
from .._spec.readers import values
from .client import Client, seconds
from .logins import Vcenter
from .server import Server

RANCHER_OPTIONS: dict[str, Any] = {
    "rancher_url": {"type": "str", "fallback": (from_env, ["RANCHER_URL"])},
    "rancher_token": {"type": "str", "no_log": True, "fallback": (from_env, ["RANCHER_TOKEN"])},
    "ca_path": {"type": "path", "fallback": (from_env, ["RANCHER_CA_PATH"])},
    "validate_certs": {"type": "bool", "default": True, "fallback": (from_env, ["RANCHER_VALIDATE_CERTS"])},
    "request_timeout": {"type": "float", "default": 30},
}
VCENTER_OPTIONS: dict[str, Any] = {
    "vcenter_host": {"type": "str", "fallback": (from_env, ["VMWARE_HOST"])},
    "vcenter_port": {"type": "int", "fallback": (from_env, ["VMWARE_PORT"])},
    "vcenter_username": {"type": "str", "fallback": (from_env, ["VMWARE_USER"])},
    "vcenter_password": {"type": "str", "no_log": True, "fallback": (from_env, ["VMWARE_PASSWORD"])},
}
VCENTER_TRUST_OPTIONS: dict[str, Any] = {
    "vcenter_validate_certs": {"type": "bool", "default": True, "fallback": (from_env, ["VMWARE_VALIDATE_CERTS"])},
    "vcenter_ca_path": {"type": "path", "fallback": (from_env, ["VMWARE_CA_PATH"])},
}
AWS_OPTIONS: dict[str, Any] = {
    "aws_access_key": {"type": "str", "no_log": False, "fallback": (from_env, ["AWS_ACCESS_KEY_ID"])},
    "aws_secret_key": {"type": "str", "no_log": True, "fallback": (from_env, ["AWS_SECRET_ACCESS_KEY"])},
    "aws_session_token": {"type": "str", "no_log": True, "fallback": (from_env, ["AWS_SESSION_TOKEN"])},
}
WAIT_OPTIONS: dict[str, Any] = {
    "timeout": {"type": "float", "default": 3600},
    "poll_interval": {"type": "float", "default": 5},
}


def connect(task: Task) -> Server:
    return Server(Client(*client_settings(task)))


def client_settings(task: Task) -> tuple[Any, ...]:
    params = task.params
    task.masker.add_token(params["rancher_token"])
    for name in ("request_timeout", "poll_interval"):
        seconds(name, params.get(name, 1))
    if not math.isfinite(params.get("timeout", 0)):
        raise InputError("timeout must be a number of seconds: every wait has a limit.")
    return tuple(params[key] for key in RANCHER_OPTIONS)


def vcenter_login(task: Task) -> Vcenter:
    params = task.params
    with naming("The vCenter login cannot be used."):
        host, port = values.host_and_port(params["vcenter_host"]) if params["vcenter_host"] else ("", None)
        username = values.text(params["vcenter_username"] or "")
        password = values.password(params["vcenter_password"] or "")
    return Vcenter(host, port or params["vcenter_port"] or 443, username, password)


def aws_keys(task: Task) -> AwsKeys:
    with naming("The AWS login cannot be used."):
        keys = AwsKeys(*(values.text(task.params.get(name) or "") for name in AWS_OPTIONS))
    task.masker.add(keys.secret_key, keys.session_token)
    return keys
