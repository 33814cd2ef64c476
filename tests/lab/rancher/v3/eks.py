"""What /v3 checks of an eksConfig. It is little: a missing field is accepted, and fails in the operator."""

from tests.lab.rancher.documents import clone, dig
from tests.lab.rancher.messages import ApiError
from tests.lab.rancher.v3.credentials import Credentials
from tests.lab.rancher.v3.schemas import SCHEMAS

EKS = "eksConfig"


def validate(clusters, config, old=None):
    credential = config.get("amazonCredentialSecret")
    if credential is not None and credential != dig(old, "amazonCredentialSecret"):
        try:
            Credentials(clusters.call).find(credential)
        except ApiError:
            raise ApiError(404, "NotFound", "error accessing cloud credential") from None
    for problem in _problems(clusters, config, old):
        raise ApiError(422, "InvalidBodyContent", problem)


def _problems(clusters, config, old):
    importing = old is None and config.get("imported")
    if not importing:
        yield from _setting_problems(config)
    if old is not None:
        return
    identity = ("displayName", "region", "amazonCredentialSecret")
    for other in clusters.stored(clusters.world).values():
        if other.get(EKS) and all(other[EKS].get(key) == config.get(key) for key in identity):
            yield f"cluster already exists for EKS cluster [{config['displayName']}] in region [{config['region']}]"
    if not importing and config.get("securityGroups") and not config.get("subnets"):
        yield "subnets must be provided if security groups are provided"


def _setting_problems(config):
    groups = config.get("nodeGroups") or ()
    if config.get("kubernetesVersion") == "":
        yield "cluster kubernetes version cannot be empty string"
    if not all(group.get("nodegroupName") for group in groups):
        yield "nodegroupName cannot be an empty"
    if blank := [group["nodegroupName"] for group in groups if group.get("version") == ""]:
        yield ";".join(f"nodegroup [{name}] version cannot be empty string" for name in blank)
    if config.get("publicAccess") is False and config.get("privateAccess") is False:
        yield "public access, private access, or both must be enabled"


def through_go(config):
    """As the Go struct holds it: every field but ipFamily is there, and those that are no pointers have their zero."""
    whole = {key: clone(config.get(key)) for key in SCHEMAS["eksClusterConfigSpec"]}
    if whole["ipFamily"] is None:
        del whole["ipFamily"]
    if whole["nodeGroups"] is not None:
        groups = ({key: group.get(key) for key in SCHEMAS["nodeGroup"]} for group in whole["nodeGroups"])
        whole["nodeGroups"] = [group | {"instanceType": group["instanceType"] or ""} for group in groups]
    return whole | {"imported": bool(whole["imported"])}
