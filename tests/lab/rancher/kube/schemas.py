"""What the API server keeps of an object, and what Rancher's Go types make of it when a controller writes it back."""

import re

from tests.lab.rancher import fields

_DRAIN = """+enabled:bool=false +force:bool=false +deleteEmptyDirData:bool=false +disableEviction:bool=false
    +gracePeriod:int=0 +timeout:int=0 +skipWaitForDeleteTimeoutSeconds:int=0 *ignoreDaemonSets:bool ignoreErrors:bool
    preDrainHooks:[any] postDrainHooks:[any]"""

SCHEMAS = fields.parse(
    Secret="type data:{string} stringData:{string} immutable:bool",
    VmwarevsphereConfig=f"{fields.VSPHERE_DRIVER} password= common:any",
    Cluster="spec:spec",
    spec="""agentEnvVars:[variable] cloudCredentialSecretName clusterAPIConfig:any kubernetesVersion rkeConfig:rke
        clusterAgentDeploymentCustomization:any fleetAgentDeploymentCustomization:any webhookDeploymentCustomization:any
        defaultClusterRoleForProjectMembers defaultPodSecurityAdmissionConfigurationTemplateName
        *enableNetworkPolicy:bool +localClusterAuthEndpoint:endpoint redeploySystemAgentGeneration:int""",
    variable="name value",
    endpoint="enabled:bool fqdn caCerts",
    rke="""additionalManifest +chartValues:{any} +dataDirectories:directories etcd:etcd etcdSnapshotCreate:trigger
        etcdSnapshotRestore:restore infrastructureRef:reference +machineGlobalConfig:{any}
        +machinePoolDefaults:poolDefaults machinePools:[pool] machineSelectorConfig:[selectorConfig]
        machineSelectorFiles:[any] networking:networking provisionGeneration:int registries:registries
        rotateCertificates:rotation rotateEncryptionKeys:trigger +upgradeStrategy:upgrade""",
    directories="k8sDistro provisioning systemAgent",
    etcd="disableSnapshots:bool snapshotRetention:int snapshotScheduleCron s3:s3",
    s3="bucket cloudCredentialName endpoint endpointCA folder region retention:int skipSSLVerify:bool",
    trigger="generation:int",
    restore="generation:int name restoreRKEConfig",
    rotation="generation:int services:[string]",
    reference="apiVersion fieldPath kind name namespace resourceVersion uid",
    poolDefaults="hostnameLengthLimit:int",
    pool="""!name !machineConfigRef:reference *quantity:int etcdRole:bool controlPlaneRole:bool workerRole:bool
        *autoscalingMinSize:int *autoscalingMaxSize:int cloudCredentialSecretName displayName drainBeforeDelete:bool
        drainBeforeDeleteTimeout:duration dynamicSchemaSpec hostnameLengthLimit:int labels:{string} taints:[taint]
        machineDeploymentAnnotations:{string} machineDeploymentLabels:{string} machineOS *maxUnhealthy *unhealthyRange
        nodeStartupTimeout:duration unhealthyNodeTimeout:duration paused:bool rollingUpdate:rolling userdata:any""",
    taint="!key !effect value timeAdded",
    rolling="*maxSurge:any *maxUnavailable:any",
    selectorConfig="+config:{any} machineLabelSelector:selector",
    selector="matchLabels:{string} matchExpressions:[any]",
    networking="stackPreference",
    registries="mirrors:{mirror} configs:{registry}",
    mirror="endpoint:[string] rewrite:{string}",
    registry="authConfigSecretName tlsSecretName caBundle insecureSkipVerify:bool",
    upgrade="controlPlaneConcurrency workerConcurrency +controlPlaneDrainOptions:drain +workerDrainOptions:drain",
    drain=_DRAIN,
)
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_WANTED = {"string": "string", "duration": "string", "int": "integer", "bool": "boolean"}
_SECONDS = {"h": 3600, "m": 60, "s": 1}


def prune(value, kind, path, problems):
    """Drop unknown fields and nulls, fill in defaults, and note what has the wrong type."""
    if kind == "any":
        return value
    wanted = _WANTED.get(kind, "array" if kind.startswith("[") else "object")
    found = _JSON_TYPES.get(type(value), "null")
    if found != wanted:
        problems.append(f'{path}: Invalid value: "{found}": {path} in body must be of type {wanted}: "{found}"')
        return value
    if wanted == "array":
        return [prune(item, kind[1:-1], f"{path}[{index}]", problems) for index, item in enumerate(value)]
    if kind.startswith("{"):
        return {key: prune(item, kind[1:-1], f"{path}.{key}", problems) for key, item in value.items()}
    if wanted != "object":
        return value
    kept = {}
    for name, field in SCHEMAS[kind].items():
        place = f"{path}.{name}".lstrip(".")
        if value.get(name) is not None:
            kept[name] = prune(value[name], field.type, place, problems)
        elif "!" in field.marks:
            problems.append(f"{place}: Required value")
        elif field.default is not None and "+" not in field.marks:
            kept[name] = field.default
    return kept


def unknown(value, kind, path=""):
    """The paths of the fields that `prune` would drop."""
    if kind.startswith("[") and isinstance(value, list):
        for index, item in enumerate(value):
            yield from unknown(item, kind[1:-1], f"{path}[{index}]")
    elif isinstance(value, dict) and (kind in SCHEMAS or kind.startswith("{")):
        for key in sorted(value):
            place = f"{path}.{key}".lstrip(".")
            if kind.startswith("{") or key in SCHEMAS[kind]:
                yield from unknown(value[key], kind[1:-1] if kind.startswith("{") else SCHEMAS[kind][key].type, place)
            else:
                yield place


def rewritten(value, kind):
    """After a trip through Go: zero values vanish, bare structs appear and durations are spelt out."""
    if kind == "duration":
        return _duration(value)
    if kind.startswith("["):
        return [rewritten(item, kind[1:-1]) for item in value]
    if kind.startswith("{"):
        return {key: rewritten(item, kind[1:-1]) for key, item in value.items()}
    if kind not in SCHEMAS:
        return value
    kept = {}
    for name, field in SCHEMAS[kind].items():
        item = value.get(name)
        if item is not None and (item or field.type in SCHEMAS or field.marks in ("*", "+")):
            kept[name] = rewritten(item, field.type)
        elif "+" in field.marks:
            kept[name] = rewritten({}, field.type) if field.type in SCHEMAS else field.default
    return kept


def _duration(text):
    if not re.fullmatch(r"(\d+[hms])+", text):
        return text
    minutes, seconds = divmod(sum(int(n) * _SECONDS[unit] for n, unit in re.findall(r"(\d+)([hms])", text)), 60)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if hours or minutes else "") + f"{seconds}s"
