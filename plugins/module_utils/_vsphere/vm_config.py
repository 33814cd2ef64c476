"""The parts of a VM's configuration that guestinfo depends on: its settings and its adapters."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from . import properties
from .session import Session
from .tasks import Job

with contextlib.suppress(ImportError):  # connect() reports it
    from pyVmomi import vim

_PATHS = (
    "config.extraConfig",
    "config.changeVersion",
    "config.instanceUuid",
    "config.template",
    "runtime.powerState",
    "runtime.connectionState",
)


@dataclass(frozen=True)
class VmConfig:
    moid: str
    instance_uuid: str
    change_version: str
    is_template: bool
    power_state: str
    connection_state: str
    extra_config: dict[str, str]


def read_configs(session: Session, moids: Iterable[str]) -> Iterator[VmConfig]:
    """A VM that has vanished, or whose configuration vCenter cannot read, is left out."""
    for vm, found in properties.of_many(session, [session.vm(moid) for moid in moids], _PATHS):
        if "config.instanceUuid" in found or "config.changeVersion" in found:
            yield VmConfig(
                moid=vm._moId,
                instance_uuid=found.get("config.instanceUuid", ""),
                change_version=found.get("config.changeVersion", ""),
                is_template=bool(found.get("config.template")),
                power_state=str(found["runtime.powerState"]),
                connection_state=str(found["runtime.connectionState"]),
                extra_config=settings_in(found.get("config.extraConfig", ())),
            )


def read_macs(session: Session, moids: Iterable[str]) -> dict[str, list[str]]:
    rows = properties.of(session, [session.vm(moid) for moid in moids], ["config.hardware.device"])
    return {vm._moId: macs_in(found.get("config.hardware.device", ())) for vm, found in rows}


def settings_in(options: Iterable[Any]) -> dict[str, str]:
    return {option.key: str(option.value) for option in options if getattr(option, "value", None) not in (None, "")}


def adapters(devices: Iterable[Any]) -> list[Any]:
    found = (device for device in devices if isinstance(device, vim.vm.device.VirtualEthernetCard))
    return sorted(found, key=lambda adapter: adapter.key)


def macs_in(devices: Iterable[Any]) -> list[str]:
    """In adapter order. ESXi leaves one empty until the first power-on."""
    return [(adapter.macAddress or "").lower() for adapter in adapters(devices)]


def tools_run(found: Mapping[str, Any]) -> bool:
    return found.get("guest.toolsRunningStatus") in ("guestToolsRunning", "guestToolsExecutingScripts")


def set_extra_config(session: Session, moid: str, name: str, change_version: str, values: Mapping[str, str]) -> Job:
    """A job that sets these keys and no others, unless the VM changed since it was read. "" removes a key."""

    def start() -> Any:
        options = [vim.option.OptionValue(key=key, value=value) for key, value in values.items()]
        spec = vim.vm.ConfigSpec(changeVersion=change_version or None, extraConfig=options)
        return session.vm(moid).ReconfigVM_Task(spec)

    return Job(f"reconfigure {name}", start)
