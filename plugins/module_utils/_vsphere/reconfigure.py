"""Writes to a VM's configuration."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from .session import Session
from .tasks import Job

with contextlib.suppress(ImportError):  # connect() reports it
    from pyVmomi import vim


def set_extra_config(session: Session, moid: str, name: str, change_version: str, values: Mapping[str, str]) -> Job:
    """A job that sets these keys and no others, unless the VM changed since it was read. "" removes a key."""

    def start() -> Any:
        options = [vim.option.OptionValue(key=key, value=value) for key, value in values.items()]
        spec = vim.vm.ConfigSpec(changeVersion=change_version or None, extraConfig=options)
        return session.vm(moid).ReconfigVM_Task(spec)

    return Job(f"reconfigure {name}", start)
