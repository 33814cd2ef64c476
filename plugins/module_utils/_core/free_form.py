"""Overrides, and whatever Rancher holds in their place, may be anything. So a value is secret until shown harmless."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from .compare import NAMED_LISTS, Path
from .documents import Document
from .masking import DISTINCTIVE_LENGTH, MASK, is_secret_key

# The kinds of object that overrides go into.
KINDS = ("cluster", "machine config", "node template")
_RKE1 = "rancherKubernetesEngineConfig"
_PLACEMENT = """boot2dockerUrl cloneFrom contentLibrary cpuCount creationType datacenter datastore datastoreCluster
    diskSize folder gracefulShutdownTimeout hostsystem memorySize network os pool sshPort sshUser sshUserGroup tag
    vappIpallocationpolicy vappIpprotocol vappTransport vcenterPort cfgparam/guestinfo.drover.revision"""
# By parent, the fields that our own keys set, and others that cannot hold a secret. A * stays within one step.
_HARMLESS = {
    "": f"""apiVersion kind name metadata/name cloudCredentialId labels/* nodeTaints/* agentEnvVars/*/name
        agentEnvVars/*_PROXY/value engineEnv/*_PROXY engineRegistryMirror engineInsecureRegistry engineOpt/bip
        {_PLACEMENT}""",
    "vmwarevsphereConfig": _PLACEMENT,
    "spec": """kubernetesVersion cloudCredentialSecretName agentEnvVars/*/name agentEnvVars/*_PROXY/value
        agentEnvVars/*_proxy/value localClusterAuthEndpoint/*""",
    "spec/rkeConfig": """etcd/* etcd/s3/* etcdSnapshotRestore/* networking/* upgradeStrategy/*
        registries/mirrors/*/endpoint
        registries/configs/*/*SecretName machineSelectorConfig/machineLabelSelector/*/*
        machineSelectorFiles/*/*/* machineSelectorFiles/fileSources/*/items/*""",
    "spec/rkeConfig/machinePools/*": """*Timeout cloudCredentialSecretName labels/* machineConfigRef/* machineOS
        name taints/*""",
    **dict.fromkeys(
        ("spec/rkeConfig/machineGlobalConfig", "spec/rkeConfig/machineSelectorConfig/config"),
        """cloud-provider-name cluster-cidr cluster-dns cluster-domain cni disable flannel-backend flannel-conf
        flannel-iface ingress-controller profile service-cidr system-default-registry tls-san""",
    ),
    "spec/rkeConfig/chartValues": """*/*/tolerations/* rke2-canal/flannel/backend rke2-canal/flannel/iface
        rke2-canal/calico/clusterType rke2-cilium/devices rke2-cilium/encryption/type rke2-flannel/flannel/args
        rke2-calico/installation/controlPlaneTolerations/* rke2-calico/installation/calicoNetwork/*/interface""",
    "spec/rkeConfig/chartValues/rke2-coredns/servers": "zones/zone plugins/*/name",
    **{
        f"spec/rkeConfig/chartValues/rke2-coredns/servers/plugins/{name}": "configBlock parameters"
        for name in ("cache", "forward", "health", "hosts", "kubernetes", "prometheus")
    },
    "spec/rkeConfig/chartValues/rancher-vsphere-c[ps]i": """vCenter/host vCenter/datacenters vCenter/username
        vCenter/insecureFlag storageClass/* csiController/dnsPolicy""",
    _RKE1: """kubernetesVersion */provider network/plugin network/options/*_iface privateRegistries/url
        privateRegistries/user cloudProvider/name nodes/*ddress nodes/hostnameOverride nodes/nodeId nodes/role""",
    f"{_RKE1}/services": "*/serviceClusterIpRange */clusterCidr */clusterDnsServer */clusterDomain",
    f"{_RKE1}/services/etcd/backupConfig/s3BackupConfig": "accessKey bucketName customCa endpoint folder region",
    f"{_RKE1}/cloudProvider/vsphereCloudProvider": """virtualCenter/*/user virtualCenter/*/port
        virtualCenter/*/datacenters workspace/*""",
    "eksConfig": """amazonCredentialSecret displayName ipFamily kmsKey kubernetesVersion loggingTypes
        publicAccessSources region securityGroups serviceRole subnets tags/*""",
    "eksConfig/nodeGroups/*": """ec2SshKey imageId instanceType labels/* launchTemplate/* nodegroupName nodeRole
        resourceTags/drover.rancher?revision spotInstanceTypes subnets version""",
}
# Lists whose items have a name, which counts as a step of the path.
_NAMED = {**NAMED_LISTS, "plugins": "name"}
_ARGUMENTS = re.compile(r".*-arg|.*-extra-env|args|extraEnv|cfgparam|vappProperty|customAttribute")
_ASSIGNMENT = re.compile(r"([\w.-]+)=([^=].*)", re.DOTALL)
# Whoever knows the path of a hosted cloud-config can read it.
_UNGUESSABLE = re.compile(r"[0-9a-f]{16,}|(?<=\?).+")
_MANIFEST_DATA = re.compile(r"^(?:data|stringData):[ \t]*\n((?:[ \t].*\n?)+)", re.MULTILINE)
_HARMLESS_LINE = re.compile(
    r"""(?:-\ )?(?:[\w.-]+:(?:\ (?:\|-?|true|false|[0-9]+))?|(?:path|permissions|owner|timezone|locale):\ \S+)
    |(?:export\ )?(?:https?|no)_proxy=\S+|[0-9a-f]*[.:][0-9a-f.:]+\ [\w.-]+|-\ "?(?:ssh|ecdsa)-\S+\ AAAA.*|""",
    re.IGNORECASE | re.VERBOSE,
)


def shown_cloud_config(text: str, ours: str) -> str:
    """`ours` is the text without the user's own settings. Of any other line, only its key shows."""
    known = set(map(str.strip, ours.splitlines()))
    return "".join(
        line
        if line.strip() in known or _HARMLESS_LINE.fullmatch(line.strip())
        else re.sub(r"^(\s*(?:- )?(?:[\w.-]+: )?).*", rf"\g<1>{MASK}", line, count=1)
        for line in re.findall(r".*\n|.+", text)
    )


def shown(path: Path, value: Any) -> Any:
    """`value` with the mask for all that is not known to be harmless. `path` starts at the top of Rancher's object."""
    if isinstance(value, Mapping):
        return {key: shown((*path, key), item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [shown(_of_item(path, item), item) for item in value]
    if value is None or str(value).lower() in ("", "true", "false") or _is_listed(path):
        return value
    if not isinstance(value, str):
        return MASK if any(map(is_secret_key, path[-2:])) and path[-3:-2] != ("machinePools",) else value
    if path[-1:] == ("cloudinit",):
        return _UNGUESSABLE.sub(MASK, value)
    if path and _ARGUMENTS.fullmatch(path[-1]) and (parts := _ASSIGNMENT.fullmatch(value)):
        is_number = path[-1].endswith("-arg") and re.fullmatch("0|[1-9][0-9]{0,9}", parts[2])
        return f"{parts[1]}={shown((*path, parts[1]), int(parts[2]) if is_number else parts[2])}"
    return MASK


def hidden_texts(kind: str, wanted: Document, live: Document | None) -> set[str]:
    """What an error must not quote of an object. A name that it also holds in a harmless place is no secret."""
    settings = {key: value for key, value in (live or {}).items() if key in wanted and key != "metadata"}
    pairs = [pair for side in (wanted, settings) if kind in KINDS for pair in _texts(side, shown((), side))]
    harmless = "\n".join(seen for text, seen in pairs if seen == text)
    hidden = {text[len(seen) - len(MASK) :] for text, seen in pairs if seen != text and seen.endswith(MASK)}
    blocks = [block for text in hidden for block in _MANIFEST_DATA.findall(text)]
    hidden |= {line.split(": ", 1)[-1].strip(" \"'") for block in blocks for line in block.splitlines()}
    return {text for text in hidden if len(text) >= DISTINCTIVE_LENGTH and text not in harmless}


def _texts(value: Any, seen: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield value, seen
    elif isinstance(value, Mapping):
        yield from (pair for key, item in value.items() for pair in _texts(item, seen[key]))
    elif isinstance(value, (list, tuple)):
        yield from (pair for items in zip(value, seen) for pair in _texts(*items))


def _of_item(path: Path, item: Any) -> Path:
    is_named = path and path[-1] in _NAMED and isinstance(item, Mapping)
    return (*path, str(item.get(_NAMED[path[-1]]))) if is_named else path


@cache
def _patterns(steps: int) -> list[list[str]]:
    paths = (f"{parent}/{field}".lstrip("/") for parent, fields in _HARMLESS.items() for field in fields.split())
    return [path.split("/") for path in paths if path.count("/") == steps - 1]


def _is_listed(path: Path) -> bool:
    return any(all(map(fnmatchcase, map(str, path), pattern)) for pattern in _patterns(len(path)))
