from dataclasses import replace

from plugins.module_utils._aws.facts import AwsFacts, Dns, Rights, Route, Subnet
from plugins.module_utils._aws.iam_policy import MISSING
from plugins.module_utils._aws.stacks import Stack
from tests.unit.preflight.example import Example
from tests.unit.preflight.examples.site_rancher import HEALTHY

A = Subnet("subnet-0a1b2c3d", "vpc-07e1", "eu-west-1a", 250)
B = Subnet("subnet-0e4f5a6b", "vpc-07e1", "eu-west-1b", 250)
LOCAL, NAT = Route("10.20.0.0/16", "local"), Route("0.0.0.0/0", "nat-0c9d")
SOUND = AwsFacts(
    caller="arn:aws:iam::111122223333:user/rancher",
    access_key="AKIAEXAMPLE",
    endpoint="sts.eu-west-1.amazonaws.com",
    rights=Rights({"eks:CreateCluster": "allowed"}),
    subnets=(A, B),
    routes={A.id: (LOCAL, NAT), B.id: (LOCAL, NAT)},
    endpoints=frozenset(),
    dns=Dns(),
    security_groups={"sg-0f1e": A.vpc},
    role_trusts=("eks.amazonaws.com",),
    versions=("1.32", "1.33"),
    stacks=(),
    cluster_status="",
    has_launch_template=False,
)
EVERYTHING = {"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*"}}
NO_ROLES = {"Statement": {"Effect": "Allow", "NotAction": ["iam:Create*", "cloudformation:*"], "Resource": "*"}}
POOL = {"name": "work", "count": 3}
FAILED = Stack("prod-eks-vpc", "eu-west-1", "ROLLBACK_COMPLETE", "The maximum number of VPCs has been reached.", "VPC")


def side(eks=None, file=None, rancher=None, **seen):
    settings = {"region": "eu-west-1", "subnets": [A.id, B.id], **(eks or {})}
    cluster = {"distribution": "eks", "kubernetes_version": "v1.33", "vsphere": None, "pools": [POOL], "eks": settings}
    facts = {"aws": replace(SOUND, **seen), "rancher": replace(HEALTHY, **(rancher or {}))}
    return {**cluster, **(file or {}), "facts": facts}


def fault(eks=None, **seen):
    return Example(side(eks, **seen), side(eks))


def policy(failing):
    return Example(side({"policy": failing}), side({"policy": EVERYTHING}))


def pool(**settings):
    return Example(side(file={"pools": [{**POOL, **settings}]}), side())


EXAMPLES = {
    "aws/login-refused": fault(login_refused="AWS answered sts:GetCallerIdentity with InvalidClientTokenId."),
    "aws/temporary-keys": fault(access_key="ASIAEXAMPLE"),
    "aws/curly-quotes": policy("{\u201cStatement\u201d: []}"),
    "aws/policy-unreadable": policy('{"Statement": [],}'),
    "aws/policy-incomplete": policy(NO_ROLES),
    "aws/missing-actions": fault(rights=Rights({"eks:CreateCluster": MISSING, "iam:PassRole": MISSING})),
    "aws/service-role": fault({"service_role": "eks"}, role_trusts=("ec2.amazonaws.com",)),
    "aws/subnet-not-found": fault(subnets=(A,)),
    "aws/one-zone": fault(subnets=(A, replace(B, zone=A.zone))),
    "aws/unusable-zone": fault(subnets=(A, replace(B, zone="us-east-1e", zone_id="use1-az3"))),
    "aws/several-vpcs": fault(subnets=(A, replace(B, vpc="vpc-0b52"))),
    "aws/security-group": fault({"security_groups": ["sg-0f1e"]}, security_groups={"sg-0f1e": "vpc-0b52"}),
    "aws/few-addresses": fault(subnets=(A, replace(B, free=3))),
    "aws/no-route-out": fault(routes={A.id: (LOCAL, NAT), B.id: (LOCAL,)}),
    "aws/vpc-dns": fault(dns=Dns(resolution=False)),
    "aws/rancher-out-of-reach": Example(
        side(rancher={"server_url": "https://172.16.1.245"}), side(rancher={"server_url": "https://10.20.0.9"})
    ),
    "spec/bad-eks-override": pool(machine_overrides={"ec2SSHKey": "ops"}),
    "aws/ignored-setting": pool(cpus=8),
    "aws/node-group": pool(labels={"batch": ""}),
    "aws/no-nodes": pool(count=0),
    "aws/endpoint-access": Example(
        side({"public_access_sources": "198.51.100.0/24"}),
        side({"public_access_sources": "198.51.100.0/24", "private_access": True}),
    ),
    "aws/version-not-offered": fault(versions=("1.31", "1.32")),
    "aws/stack-blocks": fault({"subnets": None}, stacks=(FAILED,)),
    "aws/left-over": Example(
        side(has_launch_template=True), side(has_launch_template=True, rancher={"running_version": "v1.33"})
    ),
    "aws/name-taken": Example(
        side(cluster_status="ACTIVE"), side(cluster_status="ACTIVE", rancher={"running_version": "v1.33"})
    ),
}
