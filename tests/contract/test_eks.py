"""What Rancher's API does with an EKS cluster. No operator takes part, and the keys are made up."""

import pytest

from tests.lab.aws import ACCESS_KEY, REGION
from tests.support.eks import eks_file
from tests.support.site import PROXIED

WORK = {"name": "work", "count": 2}
NOT_NULL = {"tags": {}, "subnets": [], "securityGroups": [], "loggingTypes": [], "publicAccessSources": []}
NOT_NULL_IN_GROUP = {"subnets": [], "tags": {}, "labels": {}, "resourceTags": {}, "ec2SshKey": "", "gpu": False}
pytestmark = pytest.mark.usefixtures("aws")


def stored(target, cluster_id):
    config = target.api.get(f"/v3/clusters/{cluster_id}")["eksConfig"]
    return config, {group["nodegroupName"]: group for group in config["nodeGroups"]}


def part(document, wanted):
    return {key: document.get(key) for key in wanted}


def test_an_aws_credential(target):
    login = {"name": target.name("aws"), "provider": "aws", "aws_region": REGION}
    path = f"/v3/cloudcredentials/{target.changes_once('cloud_credential', **login)['id']}"
    assert target.api.get(path)["amazonec2credentialConfig"] == {"accessKey": ACCESS_KEY, "defaultRegion": REGION}
    target.changes_once("cloud_credential", **login, aws_secret_key="rotated-Secret-2")
    target.changes_once("cloud_credential", name=login["name"], state="absent")


@pytest.mark.parametrize("who", ["admin", "user"])
def test_an_eks_cluster_is_stored_with_its_empty_fields_changed_and_removed(target, who, request):
    api, name = target.api if who == "admin" else request.getfixturevalue("user"), target.name(f"eks-{who}")

    def changes_to(*pools, delete=(), **settings):
        file = eks_file(*pools, name=name, **settings)
        result = target.changes_once("eks_cluster", api=api, cluster=file, wait=False, delete=list(delete))
        return stored(target, result["id"])

    config, groups = changes_to(WORK)
    assert part(config, NOT_NULL) == NOT_NULL
    assert part(groups["work"], NOT_NULL_IN_GROUP) == NOT_NULL_IN_GROUP
    assert [config[key] for key in ("secretsEncryption", "privateAccess", "kubernetesVersion")] == [
        False,
        False,
        "1.32",
    ]
    # Rancher names no provider before the cluster is ready.
    assert target.run("cluster_info", api=api, name=name)["cluster"]["distribution"] == "eks"

    settings = {"private_access": True, "logging": "audit", "tags": {"a": "1"}, "public_access_sources": "192.0.2.0/24"}
    idle = {"name": "idle", "count": 0, "spot": True}
    config, groups = changes_to({**WORK, "count": 3, "labels": {"a": "1"}}, idle, eks=settings, **PROXIED)
    assert (config["tags"], config["loggingTypes"], groups["work"]["desiredSize"]) == ({"a": "1"}, ["audit"], 3)
    assert part(groups["idle"], NOT_NULL_IN_GROUP) == NOT_NULL_IN_GROUP
    assert [groups["idle"][key] for key in ("minSize", "desiredSize", "maxSize")] == [0, 0, 1]

    lost = ("proxy", "eks.private_access", "eks.logging", "eks.public_access_sources")
    config, groups = changes_to({**WORK, "count": 3}, idle, delete=[f"{name}/{key}" for key in lost])
    assert (part(config, NOT_NULL), groups["work"]["labels"]) == (NOT_NULL, {})
    target.run("eks_cluster", api=api, cluster={"name": name}, state="absent", confirm=name, poll_interval=api.pause)
    assert target.leftovers(name) == []


def test_rancher_checks_little_and_ignores_a_change_of_a_fixed_field(target):
    api, name = target.api, target.name("eks-raw")
    credential = target.run("cloud_credential", name=name, provider="aws")["id"]
    config = {"amazonCredentialSecret": credential, "displayName": name, "region": REGION, "subnets": ["subnet-0a"]}

    def refusal(cluster_name=name, **fields):
        status, answer = api.call("POST", "/v3/clusters", {"name": cluster_name, "eksConfig": config | fields})
        return status, answer["message"]

    assert refusal(publicAccess=False, privateAccess=False) == (
        422,
        "public access, private access, or both must be enabled",
    )
    assert refusal(subnets=[], securityGroups=["sg-01"]) == (
        422,
        "subnets must be provided if security groups are provided",
    )
    assert refusal(amazonCredentialSecret="cattle-global-data:cc-none") == (404, "error accessing cloud credential")
    blank = [{"nodegroupName": group, "version": ""} for group in "ab"]
    assert refusal(nodeGroups=blank) == (
        422,
        "nodegroup [a] version cannot be empty string;nodegroup [b] version cannot be empty string",
    )
    assert refusal(nodeGroups=[{"nodegroupName": ""}]) == (422, "nodegroupName cannot be an empty")
    assert refusal(nodeGroups=[{}]) == (422, "nodeGroups=InvalidFormat 422: nodegroupName=MissingRequired 422: ")
    imported = config | {"displayName": f"{name}-0", "imported": True, "publicAccess": False, "privateAccess": False}
    api.ok("POST", "/v3/clusters", {"name": f"{name}-0", "eksConfig": imported})
    config["loggingTypes"] = ["audit"]
    path = f"/v3/clusters/{api.ok('POST', '/v3/clusters', {'name': name, 'eksConfig': config})['id']}"
    assert refusal(f"{name}-2") == (422, f"cluster already exists for EKS cluster [{name}] in region [{REGION}]")
    # A controller's write spells out what was left out.
    assert api.once(path, lambda found: "tags" in found["eksConfig"])["eksConfig"]["tags"] is None

    def edited():
        cluster = api.get(path)
        cluster["eksConfig"]["loggingTypes"] = None  # a null clears it
        cluster["eksConfig"] |= {"region": "us-east-2", "subnets": ["subnet-0b"], "tags": {"a": "1"}}
        return api.call("PUT", path, cluster)[0] == 200

    api.until(edited)
    after = api.get(path)["eksConfig"]
    assert [after.get(key) for key in ("region", "subnets", "tags", "loggingTypes")] == [
        REGION,
        ["subnet-0a"],
        {"a": "1"},
        None,
    ]
    assert api.call("DELETE", f"/v3/cloudcredentials/{credential}")[0] < 300  # although the cluster needs it
