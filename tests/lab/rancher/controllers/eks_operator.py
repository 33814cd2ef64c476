"""rancher/eks-operator: one change in AWS at a time, retried without limit. Each takes a few steps."""

from tests.lab.rancher.documents import clone
from tests.lab.rancher.kube.kinds import GLOBAL_DATA, SECRET
from tests.lab.rancher.kube.store import name_of, uid_of

BUSY_STEPS = 2
REMOVAL_STEPS = 4
NOT_NIL = (
    *("kubernetesVersion", "privateAccess", "publicAccess", "secretsEncryption", "tags", "subnets", "securityGroups"),
    *("loggingTypes", "publicAccessSources"),
)
NOT_NIL_IN_GROUP = ("version", "minSize", "maxSize", "desiredSize", "gpu", "subnets", "tags", "labels")
NOT_NIL_WITHOUT_TEMPLATE = ("ec2SshKey", "resourceTags", "diskSize")
IN_TEMPLATE = ("userData", "ec2SshKey", "diskSize", "imageId", "instanceType", "resourceTags")
SIZES = ("minSize", "desiredSize", "maxSize")
OPEN = ["0.0.0.0/0"]
GENERATED_SUBNETS = ["subnet-0c03", "subnet-0a01", "subnet-0b02"]


class Failure(Exception):
    pass


def reconcile(world, config):
    status = config["status"]
    if status.get("_busy"):
        status["_busy"] -= 1
        return
    if status["phase"] == "active" and status.get("_seen") == config["spec"]:
        return  # it wakes for a change of its object, not for one in AWS
    try:
        _require_credential(world, config)
        if not status["phase"]:
            _create(world.aws, config)
            status.update(phase="creating", _busy=BUSY_STEPS)
        elif _update(world.aws, config):
            status.update(phase="updating", _busy=BUSY_STEPS)
        else:
            status.update(phase="active", _seen=clone(config["spec"]))
        status["failureMessage"] = ""
    except Failure as failure:
        status.update(failureMessage=str(failure), phase=status["phase"] and "updating")


def dismantle(world, config):
    """True once the finalizer is gone. Each attempt reads the credential anew."""
    aws, spec = world.aws, config["spec"]
    name = spec["displayName"]
    if not world.waited(uid_of(config), "removal", REMOVAL_STEPS):
        return False
    try:
        _require_credential(world, config)
    except Failure:
        return False
    # Stacks that were made before the creating phase stay behind.
    if config["status"]["phase"] and not spec["imported"]:
        aws.calls.append(("DeleteCluster", name))
        aws.clusters.pop(name, None)
        aws.launch_templates.discard(f"rancher-managed-lt-{name}")
        for part in ("eks-vpc", "eks-service-role", "node-instance-role", "ebs-csi-driver-role"):
            aws.stacks.pop(f"{name}-{part}", None)
    return True


def _require_credential(world, config):
    name = config["spec"]["amazonCredentialSecret"].rpartition(":")[2]
    if not world.store.get(SECRET, name, GLOBAL_DATA):
        problem = f'error getting secret {GLOBAL_DATA}/{name}: secrets "{name}" not found'
        raise Failure(f"error creating new AWS services: {problem}")


def _stack(aws, name, context):
    """One of that name is taken as it is, failed or not."""
    if name not in aws.stacks:
        aws.stacks[name] = next((why for end, why in aws.failing_stacks.items() if name.endswith(end)), None)
    if aws.stacks[name]:
        raise Failure(f"{context}: stack failed to create: {aws.stacks[name]}")


def _validate(aws, config):
    spec = config["spec"]
    title = f"[{spec['displayName']} (id: {name_of(config)})]"
    if spec["displayName"] in aws.clusters:
        raise Failure(f"cannot create cluster {title} because a cluster in EKS exists with the same name")
    for key in (key for key in NOT_NIL if spec[key] is None):
        raise Failure(f"field [{key}] cannot be nil for non-import cluster {title}")
    for group in spec["nodeGroups"] or ():
        name, spot = group["nodegroupName"], group["requestSpotInstances"]
        needed = (
            *NOT_NIL_IN_GROUP,
            "requestSpotInstances",
            *(() if group["launchTemplate"] else NOT_NIL_WITHOUT_TEMPLATE),
        )
        absent = [key for key in needed if group[key] is None]
        if not (group["launchTemplate"] or group["instanceType"]) and (group["arm"] or not spot):
            absent.append("instanceType")
        if absent:
            raise Failure(f"field [{absent[0]}] cannot be nil for nodegroup [{name}] in non-nil cluster {title}")
        if spot and (group["instanceType"] or not group["spotInstanceTypes"]):
            raise Failure(f"nodegroup [{name}] in cluster {title}: spotInstanceTypes must be specified")
        if group["version"] != spec["kubernetesVersion"]:
            raise Failure(f"nodegroup [{name}] version must match cluster {title} version on create")


def _create(aws, config):
    _validate(aws, config)
    spec = config["spec"]
    name = spec["displayName"]
    if not spec["subnets"]:
        _stack(
            aws, f"{name}-eks-vpc", "error generating and setting networking: error creating stack with VPC template"
        )
    if not spec["serviceRole"]:
        context = "error creating or getting service role: error creating stack with service role template"
        _stack(aws, f"{name}-eks-service-role", context)
    if len(spec["subnets"]) == 1:
        problem = "InvalidParameterException: Subnets specified must be in at least two different AZs"
        raise Failure(f"error creating cluster: {problem}")
    aws.calls.append(("CreateCluster", name))
    aws.clusters[name] = clone(spec) | {
        "subnets": spec["subnets"][::-1] or GENERATED_SUBNETS,
        "publicAccessSources": spec["publicAccessSources"][::-1] or OPEN,
        "loggingTypes": spec["loggingTypes"][::-1],
        "ebsCSIDriver": False,
        "ipFamily": spec.get("ipFamily") or "ipv4",
        "nodeGroups": [],
    }


def _update(aws, config):
    """True if it began a change."""
    spec = config["spec"]
    name, live = spec["displayName"], aws.clusters[spec["displayName"]]
    if _minor(spec["kubernetesVersion"]) > _minor(live["kubernetesVersion"]):
        if _minor(spec["kubernetesVersion"]) > _minor(live["kubernetesVersion"]) + 1:
            raise Failure("error updating cluster version: InvalidParameterException: Unsupported Kubernetes minor")
        return _set(aws, live, "UpdateClusterVersion", name, kubernetesVersion=spec["kubernetesVersion"])
    wanted = {
        key: spec[key] for key in ("publicAccess", "privateAccess", "tags", "loggingTypes", "publicAccessSources")
    }
    if wanted["publicAccessSources"] == []:
        wanted["publicAccessSources"] = OPEN
    for key, value in wanted.items():
        if value is not None and _unordered(value) != _unordered(live[key]):
            return _set(aws, live, "UpdateClusterConfig", name, **{key: value})
    if spec["nodeGroups"] is not None and (_add_and_remove(aws, config, live) or _change_groups(aws, spec, live)):
        return True
    if spec["ebsCSIDriver"] and not live["ebsCSIDriver"]:  # and it is never removed
        _stack(aws, f"{name}-ebs-csi-driver-role", "error enabling ebs csi driver addon")
        return _set(aws, live, "CreateAddon", name, ebsCSIDriver=True)
    return False


def _add_and_remove(aws, config, live):
    spec, before = config["spec"], len(aws.calls)
    wanted, present = ({group["nodegroupName"]: group for group in side["nodeGroups"]} for side in (spec, live))
    for name in (name for name in wanted if name not in present):
        group, template = wanted[name], f"rancher-managed-lt-{spec['displayName']}"
        if template in aws.launch_templates and not config["status"].get("managedLaunchTemplateID"):
            problem = "InvalidLaunchTemplateName.AlreadyExistsException: Launch template name already in use."
            raise Failure(f"error getting or creating launch template: {problem}")
        aws.launch_templates.add(template)
        config["status"]["managedLaunchTemplateID"] = "lt-0a1b2c3d"
        if not group["nodeRole"]:
            _stack(aws, f"{spec['displayName']}-node-instance-role", "error creating nodegroup")
        _check_sizes(group)
        aws.calls.append(("CreateNodegroup", name))
        live["nodeGroups"].insert(0, _as_aws_tells(group, live))
    for name in (name for name in present if name not in wanted):
        aws.calls.append(("DeleteNodegroup", name))
        live["nodeGroups"].remove(present[name])
    return len(aws.calls) > before


def _as_aws_tells(group, live):
    told = clone(group) | {
        "version": live["kubernetesVersion"],
        "subnets": (group["subnets"] or live["subnets"])[::-1],
        "nodeRole": group["nodeRole"] or f"arn:aws:iam::111122223333:role/{live['displayName']}-NodeInstanceRole-1X",
        "labels": group["labels"] or {},
        "tags": group["resourceTags"] or {},
        "ec2SshKey": group["ec2SshKey"] or None,
        "_generation": 1,
    }
    if group["launchTemplate"]:
        told |= dict.fromkeys(IN_TEMPLATE) | {"instanceType": ""}
    # Both are read from the image's type, and each type tells of one.
    custom = group["launchTemplate"] or group["imageId"]
    return told | {
        "arm": None if custom else group["arm"] or None,
        "gpu": None if custom or group["arm"] else group["gpu"],
    }


def _change_groups(aws, spec, live):
    """All groups at once. Their subnets, role, capacity type and kind of image are never compared."""
    wanted, before, rolling = {group["nodegroupName"]: group for group in spec["nodeGroups"]}, len(aws.calls), 0
    for present in live["nodeGroups"]:
        name = present["nodegroupName"]
        group = wanted[name]
        keys = (
            ("launchTemplate",)
            if present["launchTemplate"]
            else (*IN_TEMPLATE, *(["version"] * bool(group["version"])))
        )
        rolled = {key: group[key] for key in keys if (group[key] or None) != (present[key] or None)}
        resized = {key: group[key] for key in (*SIZES, "labels") if group[key] not in (None, present[key])}
        if rolled:
            rolling += _set(
                aws, present, "UpdateNodegroupVersion", name, _generation=present["_generation"] + 1, **rolled
            )
        elif resized:
            _check_sizes(present | resized)
            _set(aws, present, "UpdateNodegroupConfig", name, **resized)
        elif group["tags"] not in (None, present["tags"]):
            _set(aws, present, "TagResource", name, tags=group["tags"])
    aws.most_rolling = max(aws.most_rolling, rolling)
    return len(aws.calls) > before


def _check_sizes(group):
    sizes = [group[key] for key in SIZES]
    if None in sizes or sizes != sorted(sizes) or sizes[-1] < 1:
        raise Failure(f"InvalidParameterException: the sizes {sizes} are out of order")


def _set(aws, target, operation, name, **values):
    aws.calls.append((operation, name))
    target.update(clone(values))
    return True


def _minor(version):
    return int((version or "0.0").split(".")[1])


def _unordered(value):
    return sorted(value) if isinstance(value, list) else value
