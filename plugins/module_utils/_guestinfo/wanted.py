"""One entry of `vms`, as the keys that its VM should have."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from .._core.errors import InputError
from .._core.text import shorten, unix_lines
from . import documents, keys, network
from .codec import AUTO
from .keys import CHANNELS, CLOUD_INIT, IGNITION, METADATA, RANCHEROS, RANCHEROS_DATA, Channel

_OPTIONS = {
    CLOUD_INIT: ("userdata", "metadata", "vendordata", "redact", "hostname", *network.OPTIONS),
    RANCHEROS: ("userdata", "url", "hostname", *network.OPTIONS),
    IGNITION: ("userdata",),
}
_ALL_OPTIONS = tuple(dict.fromkeys(option for options in _OPTIONS.values() for option in options))
_KEY = re.compile(r'[^\s="#|\x00-\x1f\ud800-\udfff]{1,256}')
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class WantedKeys:
    encoding: str = AUTO
    documents: dict[Channel, bytes] = field(default_factory=dict)
    values: dict[str, str | bool] = field(default_factory=dict)  # "" removes the key
    owned_prefixes: tuple[str, ...] = ()  # other keys that start so are removed
    metadata_is_redacted: bool = False

    def remove(self, *names: str) -> None:
        self.values.update(dict.fromkeys(names, ""))


def present(entry: Mapping[str, Any], macs: Sequence[str] = ()) -> WantedKeys:
    flavor = _flavor(entry)
    wanted = WantedKeys(entry.get("encoding") or AUTO)
    given = {channel: entry.get(channel.document) for channel in CHANNELS if channel.flavor == flavor}
    if flavor == CLOUD_INIT:
        given[METADATA] = _metadata(entry, macs, wanted)
    for channel, document in given.items():
        if document is not None:
            wanted.documents[channel] = documents.to_bytes(channel, document)
    if flavor == RANCHEROS:
        _add_rancheros(entry, macs, wanted)
    taken = {*wanted.values, *(key for channel in wanted.documents for key in channel.all_keys)}
    for key, value in _settings(entry).items():
        if key.lower() in taken:
            raise InputError(f"settings has {key}, which another option of this VM also sets. Keep one.")
        wanted.values[key] = _setting(key, value)
    return wanted


def absent(entry: Mapping[str, Any]) -> WantedKeys:
    """Remove what the entry would set. One that sets nothing stands for every key of its flavor."""
    flavor, wanted = _flavor(entry), WantedKeys()
    named = {option for option in _ALL_OPTIONS if entry.get(option) is not None}
    if not named and entry.get("settings") is None:
        named = set(_OPTIONS[flavor])
    if flavor == CLOUD_INIT and named & {"redact", "hostname", *network.OPTIONS}:
        named.add("metadata")
    for channel in CHANNELS:
        if channel.flavor == flavor and channel.document in named:
            wanted.remove(*channel.all_keys)
    if flavor == RANCHEROS:
        if "url" in named:
            wanted.remove(keys.RANCHEROS_URL)
        if "hostname" in named:
            wanted.remove(keys.RANCHEROS_HOSTNAME)
        if named.intersection(network.OPTIONS):
            wanted.owned_prefixes = keys.RANCHEROS_NETWORK_PREFIXES
    wanted.remove(*_settings(entry))
    return wanted


def _flavor(entry: Mapping[str, Any]) -> str:
    flavor: str = entry.get("flavor") or CLOUD_INIT
    foreign = [option for option in _ALL_OPTIONS if entry.get(option) and option not in _OPTIONS[flavor]]
    if foreign:
        raise InputError(f"A guest of flavor {flavor} does not read {', '.join(foreign)}. Remove it, or change flavor.")
    return flavor


def _metadata(entry: Mapping[str, Any], macs: Sequence[str], wanted: WantedKeys) -> Any:
    """The user's metadata as it is, unless other options add to it."""
    given = entry.get("metadata")
    own = {} if given is None else documents.read_metadata(given)
    added: dict[str, Any] = {}
    if entry.get("hostname"):
        added["local-hostname"] = network.dns_name(entry["hostname"], "hostname")
    if network.is_wanted(entry):
        added["network"] = network.for_cloud_init(network.parse(entry, macs))
    if entry.get("redact"):
        added["redact"] = sorted(set(entry["redact"]))
    for key, value in added.items():
        if own.get(key, value) != value:
            raise InputError(f"metadata has {key}, which another option of this VM also sets. Keep one.")
    merged = own | added
    redact = merged.get("redact")
    wanted.metadata_is_redacted = "metadata" in (redact if isinstance(redact, list) else [redact])
    return merged if added else given


def _add_rancheros(entry: Mapping[str, Any], macs: Sequence[str], wanted: WantedKeys) -> None:
    url = (entry.get("url") or "").strip()
    if url and RANCHEROS_DATA in wanted.documents:
        raise InputError("url and userdata exclude each other: RancherOS would ignore the URL. Keep one.")
    if url:
        # Data beats the URL, and the encoding is applied to the download too.
        wanted.remove(*RANCHEROS_DATA.all_keys)
        wanted.values[keys.RANCHEROS_URL] = _web_address(url)
    elif RANCHEROS_DATA in wanted.documents:
        wanted.remove(keys.RANCHEROS_URL)
    if entry.get("hostname"):
        wanted.values[keys.RANCHEROS_HOSTNAME] = network.dns_name(entry["hostname"], "hostname")
    if network.is_wanted(entry):
        wanted.values.update(network.for_rancheros(network.parse(entry, macs)))
        wanted.owned_prefixes = keys.RANCHEROS_NETWORK_PREFIXES


def _web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or " " in url or not url.isprintable():
        raise InputError("url must be an http:// or https:// address without spaces.")
    return url


def _settings(entry: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    seen = set()
    for typed, value in (entry.get("settings") or {}).items():
        key = str(typed).strip()
        if not _KEY.fullmatch(key):
            # Only up to the first odd character: what follows may be a value.
            start = re.split(r"[^\w.-]", key, maxsplit=1)[0]
            raise InputError(f"The key of settings that starts with {shorten(start)!r} is not like guestinfo.role.")
        if key.lower() in seen:
            raise InputError(f"settings has {key} twice: vSphere ignores the case of keys.")
        seen.add(key.lower())
        settings[key] = value
    return settings


def _setting(key: str, value: Any) -> str | bool:
    if value is None:
        return ""
    if isinstance(value, bool):
        return value
    if isinstance(value, float):
        raise InputError(f"The value of {key} is a decimal number, and YAML reads 1.10 as 1.1. Quote it.")
    if not isinstance(value, (str, int)):
        raise InputError(f"The value of {key} must be text, an integer or a boolean, not {type(value).__name__}.")
    if _NOT_IN_XML.search(str(value)):
        raise InputError(f"The value of {key} has a control character or is not UTF-8. Encode it, as with b64encode.")
    # The API's XML would turn CRLF into LF anyway, and the value would differ on every run.
    return unix_lines(str(value))
