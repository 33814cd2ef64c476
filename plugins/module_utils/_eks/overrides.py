"""Overrides of an EKS cluster that cannot be sent, or that would go behind the plan's back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._core.documents import dig
from .._core.findings import Problem, error
from .._core.text import closest
from .._core.unknown import NotChecked, Unknown
from .._core.wording import key_name
from .._spec.distributions import EKS_CONFIG, RKE_CONFIG
from .._spec.model import Spec

# The type of each field of the operator's API. None: the plan must see it, so only the file's own key may set it.
_CONFIG = {
    **dict.fromkeys(("amazonCredentialSecret", "displayName", "region", "imported", "kubernetesVersion", "nodeGroups")),
    **dict.fromkeys(("subnets", "securityGroups", "serviceRole")),
    **dict.fromkeys(("secretsEncryption", "publicAccess", "privateAccess", "ebsCSIDriver"), bool),
    **{"ipFamily": str, "kmsKey": str, "tags": dict, "publicAccessSources": list, "loggingTypes": list},
}
_GROUP = {
    **dict.fromkeys(("nodegroupName", "version", "desiredSize", "minSize", "maxSize", "subnets")),
    **dict.fromkeys(("gpu", "arm", "requestSpotInstances"), bool),
    **dict.fromkeys(("imageId", "instanceType", "ec2SshKey", "userData", "nodeRole"), str),
    **dict.fromkeys(("labels", "tags", "resourceTags", "launchTemplate"), dict),
    **{"diskSize": int, "spotInstanceTypes": list},
}
_WORDS = {bool: "true or false", str: "text", int: "a number", list: "a list of texts", dict: "a mapping of texts"}
_BEHIND_THE_PLAN = "It would change the cluster without the plan's checks.", "Use the cluster file's own key."


def override_problems(spec: Spec) -> Iterator[Problem]:
    overrides, config = spec.rancher_overrides, spec.rancher_overrides.get(EKS_CONFIG, {})
    if "name" in overrides:
        yield error("rancher_overrides.name", *_BEHIND_THE_PLAN)
    for key in sorted({"spec", "metadata", RKE_CONFIG} & set(overrides)):
        message = f"An EKS cluster's object has no {key}."
        yield error(f"rancher_overrides.{key}", message, "Use its own fields, such as eksConfig and agentEnvVars.")
    if isinstance(config, dict):
        yield from _fields(config, _CONFIG, f"rancher_overrides.{EKS_CONFIG}")
        if isinstance(config.get("ipFamily"), str) and config["ipFamily"] not in ("", "ipv4", "ipv6"):
            message = "AWS knows the families ipv4 and ipv6, and reports them in lower case."
            yield error(f"rancher_overrides.{EKS_CONFIG}.ipFamily", message, "Write one of the two.")
    else:
        yield error(f"rancher_overrides.{EKS_CONFIG}", "This must be a mapping.", "Indent its keys under it.")
    for index, pool in enumerate(spec.pools):
        where, user_data = f"pools[{index}].machine_overrides", pool.machine_overrides.get("userData")
        yield from _fields(pool.machine_overrides, _GROUP, where)
        template = pool.machine_overrides.get("launchTemplate")
        is_complete = dig(template, "id") and type(dig(template, "version")) is int
        if template and isinstance(template, dict) and not is_complete:
            message = "Rancher needs a launch template's id, and its version as a number."
            yield error(f"{where}.launchTemplate", message, "Write it as {id: lt-0a1b2c3d, version: 1}.")
        if isinstance(user_data, str) and user_data and "Content-Type: multipart/mixed" not in user_data:
            fix = "Wrap it in a MIME document with the header Content-Type: multipart/mixed."
            yield error(f"{where}.userData", "Rancher takes a node group's user data only in several parts.", fix)


def applicable(spec: Spec) -> Spec:
    """For a rule that works from the payload. Another reports why there is none."""
    if any(override_problems(spec)):
        raise NotChecked(Unknown("An override cannot be applied.", severity=None))
    return spec


def _fields(given: dict[str, Any], known: dict[str, Any], where: str) -> Iterator[Problem]:
    for key, value in given.items():
        place = f"{where}.{key_name(key)}"
        if key not in known:
            meant = closest(key, known)
            fix = f"Did you mean {meant}?" if meant else "Remove it, or use the name that Rancher's API shows."
            yield error(place, f"Rancher has no {key_name(key)} here, and would drop it silently.", fix)
        elif known[key] is None:
            yield error(place, *_BEHIND_THE_PLAN)
        elif value is not None and not _is(value, known[key], numbers=key == "launchTemplate"):
            yield error(place, f"This must be {_WORDS[known[key]]}.", "Correct it; numbers that are text need quotes.")


def _is(value: Any, kind: type, numbers: bool) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, kind) and all(isinstance(item, (str, int) if numbers else str) for item in items)
