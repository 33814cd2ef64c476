"""The part of a VM's configuration that guestinfo depends on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from . import properties
from .session import Session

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
            options = found.get("config.extraConfig", ())
            yield VmConfig(
                moid=vm._moId,
                instance_uuid=found.get("config.instanceUuid", ""),
                change_version=found.get("config.changeVersion", ""),
                is_template=bool(found.get("config.template")),
                power_state=str(found["runtime.powerState"]),
                connection_state=str(found["runtime.connectionState"]),
                extra_config={option.key: str(option.value) for option in options if option.value not in (None, "")},
            )


def read_macs(session: Session, moids: Iterable[str]) -> dict[str, list[str]]:
    """Each VM's MAC addresses in adapter order. ESXi leaves one empty until the first power-on."""
    macs = {}
    for vm, found in properties.of(session, [session.vm(moid) for moid in moids], ["config.hardware.device"]):
        adapters = [device for device in found.get("config.hardware.device", ()) if hasattr(device, "macAddress")]
        macs[vm._moId] = [(nic.macAddress or "").lower() for nic in sorted(adapters, key=lambda nic: nic.key)]
    return macs
