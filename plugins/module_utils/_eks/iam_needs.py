"""The IAM actions that Rancher's login needs for one cluster.

They are the calls of the EKS operator, those that CloudFormation makes for the resources in its templates, and those
that EKS checks the caller for when it is handed a role or a launch template.
"""

from __future__ import annotations

from dataclasses import dataclass

from .._spec.model import Spec
from .payloads import config_of


@dataclass(frozen=True)
class IamActions:
    vital: frozenset[str] = frozenset()  # without one of these the cluster never comes up
    later: frozenset[str] = frozenset()  # to change it, delete it or explain it, or only in some accounts

    def __or__(self, other: IamActions) -> IamActions:
        return IamActions(self.vital | other.vital, self.later | other.later)

    @property
    def all(self) -> list[str]:
        return sorted(self.vital | self.later)


def _needs(service: str, vital: str, later: str = "") -> IamActions:
    return IamActions(*(frozenset(f"{service}:{name}" for name in names.split()) for names in (vital, later)))


_ALWAYS = (
    # The operator looks for the CSI add-on and for running updates on every pass, whatever the cluster has.
    _needs(
        "eks",
        """CreateCluster DescribeCluster ListClusters CreateNodegroup DescribeNodegroup ListNodegroups ListUpdates
        DescribeUpdate DescribeAddon""",
        """UpdateClusterConfig UpdateClusterVersion UpdateNodegroupConfig UpdateNodegroupVersion DeleteCluster
        DeleteNodegroup TagResource UntagResource""",
    )
    | _needs(
        "ec2",
        """CreateLaunchTemplate CreateLaunchTemplateVersion DescribeLaunchTemplates DescribeLaunchTemplateVersions
        CreateTags RunInstances DescribeSubnets""",
        "DeleteLaunchTemplate DeleteLaunchTemplateVersions",
    )
    | _needs("iam", "PassRole GetRole ListAttachedRolePolicies", "CreateServiceLinkedRole")
    | _needs("cloudformation", "", "DescribeStacks DeleteStack")
)
_STACKS = _needs("cloudformation", "CreateStack DescribeStacks", "DescribeStackEvents")
# CloudFormation hands a stack's tags down to its role.
_ROLES = _STACKS | _needs("iam", "CreateRole AttachRolePolicy", "TagRole DetachRolePolicy DeleteRole")
_VPC = _STACKS | _needs(
    "ec2",
    """CreateVpc ModifyVpcAttribute CreateInternetGateway AttachInternetGateway CreateRouteTable CreateRoute
    CreateSubnet ModifySubnetAttribute AssociateRouteTable DescribeVpcs DescribeInternetGateways DescribeRouteTables
    DescribeAvailabilityZones DescribeAccountAttributes""",
    """DeleteVpc DetachInternetGateway DeleteInternetGateway DeleteRouteTable DeleteRoute DeleteSubnet
    DisassociateRouteTable""",
)
_OIDC = _needs("iam", "ListOpenIDConnectProviders CreateOpenIDConnectProvider")
_CSI = _ROLES | _OIDC | _needs("eks", "CreateAddon")


def needs(spec: Spec) -> IamActions:
    """From the payload, so that overrides count."""
    config = config_of(spec)
    groups = config["nodeGroups"]
    makes_role = not config.get("serviceRole") or not all(group.get("nodeRole") for group in groups)
    is_ipv6, makes_vpc = config.get("ipFamily") == "ipv6", not config.get("subnets")
    # The operator makes a group with its instances' tags, and then changes them to the group's own.
    tags = [(set(group.get("resourceTags", ())), set(group.get("tags", ()))) for group in groups]
    parts = (
        (makes_role, _ROLES),
        (makes_vpc, _VPC),
        (config.get("ebsCSIDriver"), _CSI),
        (is_ipv6, _OIDC | _needs("iam", "PutRolePolicy", "DeleteRolePolicy")),
        (is_ipv6 and makes_vpc, _needs("ec2", "AssociateVpcCidrBlock", "DisassociateVpcCidrBlock")),
        (config.get("tags") or any(any(pair) for pair in tags), _needs("eks", "TagResource")),
        (any(first - final for first, final in tags), _needs("eks", "UntagResource")),
        (any(group.get("imageId") for group in groups), _needs("ec2", "DescribeImages")),
        # The key's own policy may grant these instead.
        (config.get("kmsKey"), _needs("kms", "", "DescribeKey CreateGrant")),
    )
    total = _ALWAYS
    for applies, part in parts:
        total |= part if applies else IamActions()
    return IamActions(total.vital, total.later - total.vital)
