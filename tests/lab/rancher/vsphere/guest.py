"""What reaches a guest: Rancher's merge of the cloud-config, or the file that RancherOS fetches."""

import base64
import copy
import functools
import gzip
import http.client
import ssl
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import yaml

from tests.lab.rancher.vsphere.vcenter import DriverError, loopback_address

URL_KEY = "guestinfo.cloud-init.config.url"
INSTALLER = "/usr/local/custom_script/install.sh"
DRIVER_KEY = "ssh-rsa AAAAB3NzaC1yc2E rancher-machine"
FETCH_LIMIT = 5
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_parse = functools.lru_cache(yaml.load)  # a pool's machines all get one text


@dataclass
class Guest:
    name: str
    address: str = ""
    extra_config: dict = field(default_factory=dict)
    user_data: str = None  # None if nothing arrived
    fetch_error: str = None
    has_agent: bool = False  # RKE2 and K3s: the installer is in the user data
    accepts_driver_key: bool = True

    @property
    def cloud_config(self):
        return yaml.safe_load(self.user_data or "") or {}


class _Yaml12(yaml.SafeLoader):
    """As yaml.v3 reads: `yes` and `no` are strings, and a repeated key is an error."""

    def construct_mapping(self, node, deep=False):
        keys = [key.value for key, value in node.value]
        for index, key in enumerate(keys):
            if key in keys[:index]:
                raise yaml.YAMLError(f'unmarshal errors: mapping key "{key}" already defined')
        return super().construct_mapping(node, deep)

    def construct_boolean(self, node):
        return {"true": True, "false": False}.get(node.value.lower(), node.value)


_Yaml12.add_constructor("tag:yaml.org,2002:bool", _Yaml12.construct_boolean)


def prepare(name, config, installer, strict_yaml):
    """Each creation type reads one delivery field and ignores the other without a word."""
    guest = Guest(name, extra_config=dict(item.partition("=")[::2] for item in config.get("cfgparam") or []))
    text = config.get("cloudConfig", "")
    loader = _Yaml12 if strict_yaml else yaml.SafeLoader
    document = _with_installer(name, text, loader, installer) if installer else None
    if config["creationType"] == "legacy":
        location = config.get("cloudinit", "")
        if location.startswith("/") or (urlsplit(location).scheme and "\n" not in location):
            guest.extra_config[URL_KEY] = location
        return guest
    document = document or _load(text, loader)
    guest.has_agent = bool(installer)
    guest.accepts_driver_key = _add_user(document, config["sshUser"], config["sshUserGroup"])
    guest.user_data = "#cloud-config\n" + yaml.dump(document, Dumper=_DUMPER)
    return guest


def _load(text, loader):
    try:
        document = copy.deepcopy(_parse(text, loader)) or {}
    except yaml.YAMLError as error:
        raise DriverError(f"yaml: {error}") from None
    if not isinstance(document, dict):
        raise DriverError("yaml: unmarshal errors: cannot unmarshal into map[interface {}]interface {}")
    return document


def _with_installer(name, text, loader, script):
    if text.startswith("#!"):
        document, script = {}, text.partition("\n")[2] + "\n\n" + script
    elif not text or text.startswith("#cloud-config"):
        document = _load(text, loader)
    else:
        raise DriverError("existing userdata file does not begin with '#!' or '#cloud-config'")
    document.setdefault("hostname", name)
    content = base64.b64encode(gzip.compress(script.encode(), mtime=0)).decode()
    file = {"path": INSTALLER, "encoding": "gzip+b64", "content": content, "permissions": "0600"}
    for key, item in (("write_files", file), ("runcmd", f"sh {INSTALLER}")):
        if not isinstance(document.setdefault(key, []), list):
            raise DriverError(f"unable to get {key} from cloud-config YAML")
        document[key].append(item)
    return document


def _add_user(document, user, group):
    """False if the user's own entry of that name hides the driver's key: cloud-init takes the first."""
    users, groups = document.setdefault("users", []), document.setdefault("groups", [])
    if not isinstance(users, list) or not isinstance(groups, list):
        raise DriverError("panic: interface conversion: interface {} is not []interface {}")
    hidden = any(isinstance(u, dict) and u.get("name") == user and "ssh_authorized_keys" in u for u in users)
    rights = {"sudo": "ALL=(ALL) NOPASSWD:ALL", "lock_passwd": True, "create_groups": False, "no_user_group": True}
    users.append({"name": user, "groups": group, "ssh_authorized_keys": [DRIVER_KEY], **rights})
    if group not in groups:
        groups.append(group)
    return not hidden


def boot(guest, config):
    if config["creationType"] == "legacy" and URL_KEY in guest.extra_config:
        try:
            guest.user_data = _fetch(guest.extra_config[URL_KEY])
        except (OSError, ValueError, http.client.HTTPException) as error:
            guest.fetch_error = str(error)


def _fetch(url):
    """Without a proxy or redirects, and trusting only the system's CAs, as a guest has no others yet."""
    parts = urlsplit(url)
    address = loopback_address(parts.hostname or "")
    if not address or parts.scheme not in ("http", "https"):
        raise OSError(f"{url} is unreachable: the lab's guests reach loopback only")
    if parts.scheme == "https":
        trust = ssl.create_default_context()
        connection = http.client.HTTPSConnection(address, parts.port, timeout=FETCH_LIMIT, context=trust)
    else:
        connection = http.client.HTTPConnection(address, parts.port, timeout=FETCH_LIMIT)
    try:
        connection.request("GET", parts._replace(scheme="", netloc="").geturl() or "/", headers={"Host": parts.netloc})
        response = connection.getresponse()
        if response.status != 200:
            raise OSError(f"{url} answered {response.status}")
        return response.read().decode()
    finally:
        connection.close()
