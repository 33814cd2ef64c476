"""A short notation for the fields of an object, shared by both kinds of API.

A schema is a string of words `name[:type][=default]`. The type is string unless given: int, bool, password, label (a
DNS label), duration, any, another schema's name, [type] for a list or {type} for a map. Marks before the name:

    !  required
    ^  cannot be changed after creation
    +  present even when empty (a Go struct or a field without omitempty)
    *  a Go pointer, so an explicit zero survives
"""

import re
from typing import NamedTuple

_WORD = re.compile(r"(?P<marks>[!^+*]*)(?P<name>[\w-]+)(?::(?P<type>[^=]+))?(?:=(?P<default>.*))?")
_DEFAULTS = {"int": int, "bool": "true".__eq__, "string": str}


class Field(NamedTuple):
    type: str
    default: object
    marks: str


def parse(**schemas):
    return {name: dict(map(_field, text.split())) for name, text in schemas.items()}


def _field(word):
    marks, name, kind, default = _WORD.fullmatch(word).groups()
    kind = kind or "string"
    return name, Field(kind, None if default is None else _DEFAULTS[kind](default), marks)


VSPHERE_DRIVER = """boot2dockerUrl= cfgparam:[string] cloneFrom= cloudConfig= cloudinit= contentLibrary= cpuCount=2
    creationType=legacy customAttribute:[string] datacenter= datastore= datastoreCluster= diskSize=20480 folder=
    gracefulShutdownTimeout=0 hostsystem= memorySize=2048 network:[string] os=linux pool= sshPassword=tcuser sshPort=22
    sshUser=docker sshUserGroup=staff tag:[string] username= vappIpallocationpolicy= vappIpprotocol=
    vappProperty:[string] vappTransport= vcenter= vcenterPort=443"""
