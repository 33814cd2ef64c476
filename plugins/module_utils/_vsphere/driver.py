"""A pool's settings as the fields of Rancher's vSphere driver.

One changed byte here replaces every VM of every user's pools. tests/unit/vsphere/test_driver.py pins the
output.
"""

from __future__ import annotations

import re
from typing import Any

from .._core.compare import same
from .._core.documents import Document
from .._core.errors import InputError
from .._core.text import closest, shorten
from .._spec.model import Placement, Pool, Vapp

_TEXTS = (
    *("boot2dockerUrl", "cloneFrom", "cloudConfig", "cloudinit", "contentLibrary", "datacenter", "datastore"),
    *("datastoreCluster", "folder", "hostsystem", "pool", "vappIpallocationpolicy", "vappIpprotocol", "vappTransport"),
)
_LISTS = ("cfgparam", "customAttribute", "network", "tag", "vappProperty")
DRIVER_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(_TEXTS, ""),
    **dict.fromkeys(_LISTS, ()),
    "cpuCount": "2",
    "creationType": "legacy",
    "diskSize": "20480",
    "gracefulShutdownTimeout": "0",
    "memorySize": "2048",
    "os": "linux",
    "sshPassword": "tcuser",
    "sshPort": "22",
    "sshUser": "docker",
    "sshUserGroup": "staff",
    "vcenterPort": "443",
}
DISK_UUIDS = "disk.enableUUID=TRUE"
REVISION_KEY = "guestinfo.drover.revision"
_PLURALS = {"tags": "tag", "customAttributes": "customAttribute", "vappProperties": "vappProperty"}
_INVENTORY_FIELDS = ("datacenter", "datastore", "datastoreCluster", "pool", "hostsystem", "cloneFrom", "network")
# Where an RKE1 node template holds the driver's fields, and those that it has besides.
DRIVER_CONFIG = "vmwarevsphereConfig"
TEMPLATE_FIELDS = (
    *("description", "engineEnv", "engineInsecureRegistry", "engineInstallURL", "engineLabel", "engineOpt"),
    *("engineRegistryMirror", "engineStorageDriver", "labels", "logOpt", "nodeTaints", "storageOpt"),
    "useInternalIpAddress",
)


def driver_fields(pool: Pool, cloud_config: str = "") -> Document:
    """`cloud_config` is the text for a clone and its URL for an ISO. Rancher ignores the wrong field silently."""
    place = pool.vsphere
    fields = {
        **_image(place),
        "cloudinit" if place.iso_url else "cloudConfig": cloud_config,
        "cpuCount": str(pool.cpus),
        "memorySize": str(pool.memory_mb),
        "diskSize": str(pool.disk_mb or pool.disk_gb * 1024),
        "datacenter": place.datacenter,
        "datastore": place.datastore,
        "datastoreCluster": place.datastore_cluster,
        "folder": relative_folder(place.folder),
        "pool": place.resource_pool,
        "hostsystem": place.host,
        "network": list(place.network),
        "tag": list(pool.tags),
        **_vapp(pool.vapp),
        # The CSI driver finds disks by UUID, and turning that on later would replace every VM.
        "cfgparam": [DISK_UUIDS, *([f"{REVISION_KEY}={pool.revision}"] if pool.revision else [])],
    }
    return {key: value for key, value in fields.items() if value}


def _vapp(vapp: Vapp) -> Document:
    """Without a transport the driver passes over the rest."""
    fields = {
        "vappProperty": [f"{key}={value}" for key, value in vapp.properties.items()],
        "vappIpallocationpolicy": vapp.ip_allocation,
        "vappIpprotocol": vapp.ip_protocol,
        "vappTransport": vapp.transport,
    }
    return fields if vapp != Vapp() else {}


def as_adopted(fields: Document, live: Document) -> Document:
    """`fields` without our one precaution, if someone else's machine config does without it."""
    is_lacking = not any(item.lower().startswith("disk.enableuuid=") for item in live.get("cfgparam") or ())
    kept = [item for item in fields.get("cfgparam", ()) if item != DISK_UUIDS or not is_lacking]
    return {key: value for key, value in {**fields, "cfgparam": kept}.items() if key != "cfgparam" or value}


def _image(place: Placement) -> Document:
    if place.iso_url:
        return {"creationType": "legacy", "boot2dockerUrl": place.iso_url}
    kind = "library" if place.content_library else "template"
    return {"creationType": kind, "cloneFrom": place.template, "contentLibrary": place.content_library}


def relative_folder(folder: str) -> str:
    """The driver doubles a full path unless it starts with the datacenter as typed; a relative one always works."""
    return re.sub(r"^/(.+?/)vm(/|$)", "", folder).strip("/")


def with_driver_overrides(fields: Document, overrides: Document) -> Document:
    """`fields` with the user's own over them. `cfgparam` is joined by key, and null leaves a field unset."""
    merged = dict(fields)
    for typed, value in overrides.items():
        key = _PLURALS.get(typed, typed)
        if key not in DRIVER_DEFAULTS:
            meant = closest(key, DRIVER_DEFAULTS)
            hint = f"Did you mean {meant}?" if meant else "Use the names that Rancher's API shows."
            raise InputError(f"The vSphere driver has no field {shorten(typed)}, so Rancher would drop it. {hint}")
        if value is None:
            merged.pop(key, None)
        elif key in _LISTS:
            items = [_text(key, item) for item in (value if isinstance(value, list) else [value])]
            merged[key] = _joined(fields.get(key, []), items) if key == "cfgparam" else items
        else:
            merged[key] = _text(key, value)
    is_iso = merged.get("creationType", "legacy") == "legacy"
    ignored, used = ("cloudConfig", "cloudinit") if is_iso else ("cloudinit", "cloudConfig")
    if merged.get(ignored):
        raise InputError(f"Rancher ignores {ignored} for this kind of VM. It reads only {used}.")
    return merged


def _text(key: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        raise InputError(f"The vSphere driver takes only text for {key}. Put the value in quotes.")
    return str(value)


def _joined(ours: list[str], theirs: list[str]) -> list[str]:
    """A key without "=" only takes ours away."""
    taken = {item.partition("=")[0] for item in theirs}
    return [item for item in ours if item.partition("=")[0] not in taken] + [item for item in theirs if "=" in item]


def changed_fields(live: Document, target: Document) -> list[str]:
    """The driver fields in which VMs made from `target` would differ. A name and its full path are one object."""
    changed = []
    unused = unused_fields(live) & unused_fields(target)
    for key, default in DRIVER_DEFAULTS.items():
        old, new = live.get(key) or default, target.get(key) or default
        if key in unused:
            continue
        if key in ("tag", "vappProperty"):
            old, new = sorted(old), sorted(new)
        if key == "folder":
            old, new = relative_folder(old), relative_folder(new)
        if not (same(old, new) or (key in _INVENTORY_FIELDS and _same_objects(old, new))):
            changed.append(key)
    return changed


def unused_fields(fields: Document) -> set[str]:
    """Those that the driver does not read for this kind of VM. Terraform's users and the UI leave them filled."""
    kind = fields.get("creationType") or DRIVER_DEFAULTS["creationType"]
    return {
        *(() if kind == "legacy" else ("boot2dockerUrl", "cloudinit")),
        *(() if kind == "library" else ("contentLibrary",)),
        *(("datastore",) if fields.get("datastoreCluster") else ()),
    }


def _same_objects(old: Any, new: Any) -> bool:
    if not isinstance(old, str):
        return len(old) == len(new) and all(map(_same_objects, old, new))
    short, full = sorted((old.rstrip("/"), new.rstrip("/")), key=len)
    return short == full or (bool(short) and not short.startswith("/") and full.endswith(f"/{short}"))


def split_overrides(overrides: Document) -> tuple[Document, Document]:
    """A pool's machine_overrides, parted into the node template's own fields and the driver's."""
    own = {key: value for key, value in overrides.items() if key in TEMPLATE_FIELDS}
    driver = {key: value for key, value in overrides.items() if key not in own}
    nested = driver.pop(DRIVER_CONFIG) if isinstance(driver.get(DRIVER_CONFIG), dict) else {}
    return own, {**driver, **nested}
