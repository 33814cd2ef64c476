"""The cluster file of an EKS cluster, IAM documents, and the corners of the AWS rules."""

import json
from dataclasses import replace

import pytest
import yaml

from plugins.module_utils._aws import iam_policy
from plugins.module_utils._aws.facts import Dns, Rights, Route
from plugins.module_utils._aws.iam_policy import ALLOWED, DENIED, LIMITED, MISSING
from plugins.module_utils._core.errors import InputError, Refused
from plugins.module_utils._eks.iam_needs import needs
from plugins.module_utils._eks.store import eks_health
from plugins.module_utils._preflight.catalogue import rules_for
from plugins.module_utils._preflight.eks_catalogue import OWN_RULES
from plugins.module_utils._rule_engine.judge import Skip, judge
from plugins.module_utils._rule_engine.rule import Facts
from plugins.module_utils._spec.parse import parse
from plugins.module_utils._spec.readers.eks_values import is_arm
from tests.support.eks import eks_file
from tests.support.site import cluster_file
from tests.unit.preflight.example import facts_of
from tests.unit.preflight.examples.aws import EVERYTHING, FAILED, LOCAL, NAT, POOL, A, B, side

ROLE = "arn:aws:iam::111122223333:role/nodes"


def found(example):
    return [(finding.id, finding.severity) for finding in judge(OWN_RULES, facts_of(example), Skip()).findings]


def offline(file):
    spec = parse(file)
    return judge(rules_for(spec, file_only=True), Facts(spec), Skip()).findings


def statement(effect="Allow", **keys):
    return {"Effect": effect, **({} if "NotResource" in keys else {"Resource": "*"}), **keys}


@pytest.mark.parametrize(
    ("file", "where"),
    [
        (eks_file(eks={"region": None}), "eks.region"),
        (eks_file(eks={"region": "eu-west-1a"}), "eks.region"),
        (eks_file(eks={"subnets": ["private-a"]}), "eks.subnets[0]"),
        (eks_file(eks={"security_groups": "sg-01"}), "eks.subnets"),
        (eks_file(eks={"public_access": False}), "eks.public_access"),
        (eks_file(eks={"node_role": "nodes"}), "eks.node_role"),
        (eks_file(eks={"tags": {"AWS:team": "a"}}), "eks.tags.AWS:team"),
        (eks_file(eks={"kms_key": "arn:aws:kms:us-east-2:111122223333:key/1234"}), "eks.kms_key"),
        (eks_file(eks={"policy": 7}), "eks.policy"),
        (eks_file(kubernetes_version="v1.33.4"), "kubernetes_version"),
        (eks_file(name="4shop"), "name"),
        (eks_file({"name": "work"}), "pools[0].count"),
        (eks_file({"name": "work", "group": "metal"}), "pools[0].group"),
        (eks_file({**POOL, "min": 4}), "pools[0].min"),
        (eks_file({**POOL, "max": 2}), "pools[0].max"),
        (eks_file({**POOL, "roles": "etcd"}), "pools[0].roles"),
        (eks_file({**POOL, "taints": "a=b:NoSchedule"}), "pools[0].taints"),
        (eks_file({**POOL, "spot": True, "instance_type": "t4g.large"}), "pools[0].spot"),
        (cluster_file(pools=[{**POOL, "roles": "worker", "max": 5}]), "pools[0].min"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_in_the_file_is_named_once(file, where):
    with pytest.raises(Refused) as refusal:
        parse(file)
    assert [finding.where for finding in refusal.value.findings] == [where]


def test_a_forgotten_distribution_is_the_first_advice():
    with pytest.raises(Refused) as refusal:
        parse({**eks_file({**POOL, "roles": "worker"}), "distribution": None})
    assert refusal.value.findings[0].fix == "Set distribution: eks."


def test_spellings_and_a_site_that_both_kinds_share():
    typed = {"region": " EU-West-1", "subnets": "SUBNET-0A; subnet-0b\r\n", "logging": "API, controller_manager"}
    clean = {"subnets": ["subnet-0a", "subnet-0b"], "logging": ["api", "controllerManager"]}
    assert parse(eks_file(eks=typed, distribution="EKS")) == parse(eks_file(eks=clean))
    site = {"eks": {"region": "eu-west-1"}, "vsphere": cluster_file()["vsphere"], "guest": {"flavor": "rancheros"}}
    assert [(item.id, item.severity) for item in offline(eks_file(**site))] == [("aws/ignored-setting", "info")]
    assert offline(cluster_file(eks=site["eks"])) == []


def test_spot_instances_may_be_arm_with_an_image_of_the_users():
    pool = {**POOL, "spot": True, "instance_type": "t4g.large", "machine_overrides": {"imageId": "ami-01"}}
    assert offline(eks_file(pool)) == []


@pytest.mark.parametrize(
    ("own", "current"), [({}, False), ({"imageId": "ami-01"}, True), ({"launchTemplate": {"id": "lt-01"}}, True)]
)
def test_a_groups_version_says_nothing_of_an_image_of_the_users(own, current):
    cluster = {"eksConfig": {"nodeGroups": [{"nodegroupName": "work", "version": "1.33", **own}]}}
    info = {"kubernetes": {"kubeletVersion": "v1.32.9-eks-113cf36"}}
    node = {"id": "c-1:m-1", "labels": {"eks.amazonaws.com/nodegroup": "work"}, "info": info}
    assert [member.current for member in eks_health(cluster, [node]).members] == [current]


def test_arm_is_told_by_the_family():
    kinds = ("a1.large", "t4g.nano", "c7gn.large", "g5g.xlarge", "im4gn.large", "g4dn.xlarge", "m7i-flex.large", "t3.a")
    assert [is_arm(kind) for kind in kinds] == [True] * 5 + [False] * 3


@pytest.mark.parametrize(
    "settings",
    [
        {"rancher_overrides": {"eksConfig": {"nodeGroups": []}}},
        {"rancher_overrides": {"eksConfig": "x"}},
        {"rancher_overrides": {"eksConfig": {"loggingTypes": 3}}},
        {"rancher_overrides": {"spec": {}}},
        {"rancher_overrides": {"eksConfig": {"ipFamily": "IPv6"}}},
        {"pools": [{**POOL, "machine_overrides": {"launchTemplate": {"name": "nodes", "version": 3}}}]},
        {"pools": [{**POOL, "machine_overrides": {"launchTemplate": {"id": "lt-01"}}}]},
        {"pools": [{**POOL, "machine_overrides": {"launchTemplate": {"id": "lt-01", "version": "$Latest"}}}]},
        {"pools": [{**POOL, "machine_overrides": {"desiredSize": 0}}]},
        {"pools": [{**POOL, "machine_overrides": {"tags": {"a": 1}}}]},
        {"pools": [{**POOL, "machine_overrides": {"userData": "#!/bin/sh"}}]},
    ],
    ids=str,
)
def test_a_bad_override_is_an_error_that_stops_the_policy_check(settings):
    assert [item.id for item in offline(eks_file(eks={"policy": EVERYTHING}, **settings))] == ["spec/bad-eks-override"]


@pytest.mark.parametrize(
    ("statements", "verdict"),
    [
        ([statement(Action="EC2:create???")], ALLOWED),
        ([statement(Action="ec2:Describe*")], MISSING),
        ([statement(NotAction="iam:*")], ALLOWED),
        ([statement(NotAction=["iam:*", "ec2:*Vpc"])], MISSING),
        ([statement(Action="*"), statement("Deny", Action="ec2:*")], DENIED),
        ([statement(Action="*"), statement("Deny", NotAction="eks:*")], DENIED),
        ([statement(Action="*"), statement("Deny", Action="*", Condition={"Bool": {"aws:x": "false"}})], LIMITED),
        ([statement("Deny", Action="*", NotResource="arn:aws:s3:::a")], MISSING),
        ([statement(Action="ec2:*", Resource="arn:aws:ec2:*:*:vpc/*")], LIMITED),
        ([statement(Action="ec2:*", Resource="arn:aws:ec2:*:*:vpc/*"), statement(Action="ec2:C*")], ALLOWED),
    ],
)
def test_a_document_is_evaluated_as_iam_does(statements, verdict):
    assert iam_policy.decide(iam_policy.statements({"Statement": statements}), "ec2:CreateVpc") == verdict


def test_a_policy_as_people_paste_it_reads_the_same():
    document = {"Version": "2012-10-17", "Statement": [statement(Action=["ec2:Describe*", "iam:PassRole"])]}
    text = json.dumps(document, indent=2)
    parts = text.split('"')
    curly = "".join(part + "\u201c\u201d"[index % 2] for index, part in enumerate(parts[:-1])) + parts[-1]
    forms = (
        *("\ufeff" + text.replace("\n", "\r\n"), text.replace("  ", "\u00a0\u00a0"), curly, yaml.safe_load(curly)),
        *({"PolicyVersion": {"Document": document}}, {"Statement": document["Statement"][0]}),
    )
    for form in forms:
        [typed] = parse(eks_file(eks={"policy": form})).eks.policy
        assert iam_policy.statements(typed) == iam_policy.statements(document)
    assert (iam_policy.curly_quotes(curly), iam_policy.curly_quotes(text)) == ((20, 2), (0, 0))
    assert iam_policy.curly_quotes(yaml.safe_load(curly)) == (20, 0)


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("policy.json", "not JSON"),
        ("[" * 100_000, "too deeply"),
        ("[]", "no list under Statement"),
        ({"Statement": ["Allow"]}, "Effect"),
        ({"Statement": [statement(Action="*", Principal="*")]}, "Principal"),
        ({"Statement": [{"Effect": "Allow", "Action": "*"}]}, "Resource or NotResource"),
        ({"Statement": [statement(Action="ec2:Run, ec2:Stop")]}, "not an action"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_policy_is_refused_with_its_cause(policy, words):
    with pytest.raises(InputError, match=words):
        iam_policy.statements(policy)


def test_the_actions_follow_what_rancher_must_make():
    def vital(**eks):
        return needs(parse(eks_file(eks=eks))).vital

    given = {"subnets": ["subnet-0a"], "service_role": "eks", "node_role": ROLE}
    least = vital(**given)
    assert not any(action.startswith("cloudformation:") for action in least)
    roles = {"cloudformation:CreateStack", "cloudformation:DescribeStacks", "iam:CreateRole", "iam:AttachRolePolicy"}
    assert vital(**given | {"node_role": None}) - least == roles == vital(**given | {"service_role": None}) - least
    assert {"ec2:CreateVpc", "ec2:ModifySubnetAttribute"} <= vital(**given | {"subnets": None}) - least - roles
    csi = {"eks:CreateAddon", "iam:CreateOpenIDConnectProvider", "iam:ListOpenIDConnectProviders"}
    assert vital(**given, ebs_csi_driver=True) - least == roles | csi


@pytest.mark.parametrize(
    ("settings", "actions"),
    [
        ({}, set()),
        ({"revision": "2"}, {"eks:TagResource", "eks:UntagResource"}),
        ({"machine_overrides": {"tags": {"a": "1"}}}, {"eks:TagResource"}),
        ({"machine_overrides": {"tags": {"a": "1"}, "resourceTags": {"a": "1"}}}, {"eks:TagResource"}),
    ],
    # A set prints in another order in each worker, and the workers must agree on the names.
    ids=["plain", "revision", "tags", "tags-on-instances-too"],
)
def test_a_new_groups_tags_are_put_right_before_the_cluster_is_ready(settings, actions):
    assert needs(parse(eks_file({**POOL, **settings}))).vital & {"eks:TagResource", "eks:UntagResource"} == actions


def test_the_printed_policy_serves_alone_and_beside_the_old_one():
    old = {"Statement": statement(Action="ec2:*")}
    [finding] = offline(eks_file(eks={"policy": old}))
    missing = json.loads(finding.evidence)["Statement"][0]["Action"]
    assert "eks:CreateCluster" in missing and not any(action.startswith("ec2:") for action in missing)
    for policy in (finding.evidence, [old, finding.evidence]):
        assert offline(eks_file(eks={"policy": policy})) == []


def test_an_action_for_later_only_warns():
    policy = {"Statement": statement(NotAction="cloudformation:DescribeStackEvents")}
    assert found(side({"policy": policy})) == [("aws/policy-incomplete", "warning")]


def test_the_simulators_no_is_a_doubt_where_the_policy_names_resources():
    named = tuple(iam_policy.statements({"Statement": statement(Action="iam:PassRole", Resource=ROLE)}))
    assert found(side(rights=Rights({"iam:PassRole": MISSING}, named))) == [("aws/missing-actions", "warning")]
    assert found(side(rights=Rights({"iam:PassRole": DENIED}, named))) == [("aws/missing-actions", "error")]


def test_another_users_keys_say_nothing_of_a_named_credential():
    file, lacking = {"rancher": {"credential": "aws"}}, Rights({"iam:PassRole": MISSING})
    assert found(side(file=file, rights=lacking)) == [("aws/not-checked", "info")]
    same = side(file=file, rancher={"credential_access_key": "AKIAEXAMPLE"}, rights=lacking)
    assert found(same) == [("aws/missing-actions", "error")]


ENDPOINTS = frozenset({"ec2", "ecr.api", "ecr.dkr", "s3"})


@pytest.mark.parametrize(
    ("route", "example", "severity"),
    [
        (Route("0.0.0.0/0", "tgw-01"), {}, None),
        (Route("0.0.0.0/0", "igw-01"), {"subnets": (A, replace(B, public_addresses=True))}, None),
        (Route("0.0.0.0/0", "igw-01"), {}, "error"),
        (replace(NAT, active=False), {}, "error"),
        (LOCAL, {"file": {"pools": [{**POOL, "subnets": A.id}]}}, None),
        (LOCAL, {"endpoints": ENDPOINTS, "eks": {"private_access": True}}, "warning"),
        (LOCAL, {"endpoints": ENDPOINTS}, "error"),
        (LOCAL, {"eks": {"private_access": True}}, "error"),
        (Route("10.0.0.0/8", "tgw-01"), {"eks": {"private_access": True}}, "warning"),
        (Route("pl-01", "pcx-01"), {"eks": {"private_access": True}}, "warning"),
        (Route("10.0.0.0/8", "tgw-01", active=False), {"eks": {"private_access": True}}, "error"),
        (Route("10.0.0.0/8", "tgw-01"), {}, "error"),
        (LOCAL, {"endpoints": ENDPOINTS - {"s3"}, "eks": {"private_access": True}}, "error"),
    ],
)
def test_the_ways_out(route, example, severity):
    findings = found(side(routes={A.id: (NAT,), B.id: (route,)}, **example))
    assert findings == ([("aws/no-route-out", severity)] if severity else [])


@pytest.mark.parametrize(
    ("host", "example", "severity"),
    [
        ("localhost", {}, "error"),
        ("localhost", {"endpoint": "127.0.0.1"}, None),
        ("10.20.0.9", {"eks": {"subnets": None}}, "error"),
        ("172.16.1.2", {"routes": dict.fromkeys((A.id, B.id), (NAT, Route("172.16.0.0/12", "vgw-01")))}, None),
        ("172.16.1.2", {"routes": dict.fromkeys((A.id, B.id), (Route("0.0.0.0/0", "tgw-01"),))}, None),
        ("172.16.1.2", {"routes": dict.fromkeys((A.id, B.id), (NAT, Route("pl-01", "tgw-01")))}, None),
        ("172.16.1.2", {}, "warning"),
        ("rancher.corp", {}, "warning"),
        ("r.example.com", {"rancher_addresses": {"r.example.com": ("172.16.1.2",)}}, "warning"),
        ("r.example.com", {"rancher_addresses": {"r.example.com": ("203.0.113.7",)}}, None),
    ],
)
def test_the_way_to_rancher(host, example, severity):
    findings = found(side(rancher={"server_url": f"https://{host}"}, **example))
    assert findings == ([("aws/rancher-out-of-reach", severity)] if severity else [])


def test_a_running_cluster_has_used_its_addresses_and_host_names_matter_to_a_private_endpoint():
    full = (replace(A, free=0), replace(B, free=1))
    assert found(side(subnets=full, cluster_status="ACTIVE", rancher={"running_version": "v1.33"})) == []
    assert found(side(subnets=(replace(A, free=9), replace(B, free=9)))) == [("aws/few-addresses", "warning")]
    assert found(side(dns=Dns(hostnames=False))) == [("aws/vpc-dns", "warning")]
    assert found(side({"private_access": True}, dns=Dns(hostnames=False))) == [("aws/vpc-dns", "error")]


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({"labels": {"bare": ""}}, "aws/node-group"),
        ({"labels": {"example.com/" + "a" * 52: "1"}}, "aws/node-group"),
        ({"labels": {"example.com/" + "a" * 51: "1", "node.kubernetes.io/tier": "web"}}, None),
        ({"labels": {"eks.amazonaws.com/tier": "web"}}, "aws/node-group"),
        ({"labels": {"node-role.kubernetes.io/worker": "true"}}, "node/reserved-label"),
        ({"disk_gb": 19}, "aws/node-group"),
        ({"disk_gb": 20}, None),
        ({"disk_gb": 8, "machine_overrides": {"imageId": "ami-01"}}, None),
    ],
    ids=str,
)
def test_what_eks_takes_for_a_node_group(settings, rule):
    findings = offline(eks_file({**POOL, **settings}))
    assert [(item.id, item.severity) for item in findings] == ([(rule, "error")] if rule else [])


@pytest.mark.parametrize(("source", "refused"), [("10.20.0.0/16", True), ("0.0.0.0/0", False), ("8.0.0.0/8", False)])
def test_the_public_endpoint_takes_no_private_source(source, refused):
    findings = found(side({"public_access_sources": source, "private_access": True}))
    assert findings == [("aws/endpoint-access", "error")] * refused


def test_zones_without_a_control_plane():
    barred, refused = (A, replace(B, zone_id="use1-az3")), [("aws/unusable-zone", "error")]
    assert found(side(subnets=barred)) == refused
    for_nodes = {"pools": [{**POOL, "subnets": B.id}]}
    other = replace(A, id="subnet-0c", zone="eu-west-1c")
    assert found(side({"subnets": [A.id, other.id]}, for_nodes, subnets=(*barred, other))) == []
    west = {"region": "us-west-1", "subnets": None}
    assert found(side(west)) == refused
    assert found(side(west, cluster_status="ACTIVE", rancher={"running_version": "v1.33"})) == []


@pytest.mark.parametrize(
    ("part", "status", "eks", "finding"),
    [
        ("eks-vpc", "ROLLBACK_COMPLETE", {"subnets": None}, ("aws/stack-blocks", "error")),
        ("eks-vpc", "ROLLBACK_COMPLETE", {}, ("aws/left-over", "warning")),
        ("eks-service-role", "CREATE_FAILED", {"service_role": "eks"}, ("aws/left-over", "warning")),
        ("node-instance-role", "DELETE_FAILED", {}, ("aws/stack-blocks", "error")),
        ("node-instance-role", "DELETE_FAILED", {"node_role": ROLE}, ("aws/left-over", "warning")),
        ("ebs-csi-driver-role", "ROLLBACK_FAILED", {"ebs_csi_driver": True}, ("aws/stack-blocks", "error")),
        ("ebs-csi-driver-role", "ROLLBACK_FAILED", {}, ("aws/left-over", "warning")),
        ("node-instance-role", "CREATE_COMPLETE", {}, ("aws/left-over", "warning")),
        ("node-instance-role", "UPDATE_COMPLETE", {}, ("aws/left-over", "error")),
    ],
)
def test_only_a_stack_that_rancher_would_take_up_is_in_the_way(part, status, eks, finding):
    assert found(side(eks, stacks=(replace(FAILED, name=f"prod-{part}", status=status),))) == [finding]


def test_a_running_clusters_stack_is_not_to_be_deleted_for_a_failed_edit():
    stack, running = replace(FAILED, status="UPDATE_ROLLBACK_FAILED"), {"running_version": "v1.33"}
    assert found(side({"subnets": None}, rancher=running, cluster_status="ACTIVE", stacks=(stack,))) == []
