"""Rancher's EKS operator, and the answers of AWS that it passes on."""

from __future__ import annotations

from ..cause import Cause, Link, Nature, likely, sure

_FAILED_STACKS = "aws cloudformation list-stacks --stack-status-filter CREATE_FAILED ROLLBACK_COMPLETE ROLLBACK_FAILED"
_GROUP_HEALTH = "aws eks describe-nodegroup --cluster-name CLUSTER --nodegroup-name POOL --query nodegroup.health"
_FIXED = "The subnets cannot be changed, so destroy the cluster and create it again."

CAUSES = (
    Cause(
        "aws/keys-refused",
        Link.AWS,
        [
            sure(
                "security token included in the request is invalid|security token included in the request is expired"
                "|invalidclienttokenid|unrecognizedclientexception|invalid aws cloud credential"
                "|aws was not able to validate the provided access credentials|check your aws secret access key"
            )
        ],
        "AWS refused the keys of Rancher's cloud credential: they are wrong, deleted or temporary, or the account has "
        "not enabled the region.",
        "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to a live key of an IAM user, and run create again.",
        "aws sts get-caller-identity",
        Nature.LASTING,
    ),
    Cause(
        "aws/action-denied",
        Link.AWS,
        [sure("not authorized to perform & <action>")],
        "IAM does not allow <action> for the login or role that the line names.",
        "Add it to that IAM policy. It is rarely the only one: for Rancher's login, preflight lists all that is "
        "missing. If a CloudFormation stack failed on it, delete the stack too.",
        "aws iam simulate-principal-policy --policy-source-arn USER_ARN --action-names <action>",
        Nature.LASTING,
        reads={"action": r"perform:? ([A-Za-z0-9-]{2,40}:[A-Za-z]{2,80})"},
    ),
    Cause(
        "aws/operation-denied",
        Link.AWS,
        [likely("unauthorizedoperation|you are not authorized to perform this operation|not authorized to launch", 10)],
        "EC2 denied a call: the IAM policy of Rancher's login lacks an action, or an organisation policy forbids it.",
        "Run preflight, which lists the missing actions as a policy. AWS names this one in its encoded message.",
        "aws sts decode-authorization-message --encoded-message MESSAGE",
    ),
    Cause(
        "aws/stack-failed",
        Link.AWS,
        [
            sure("resource creation cancelled|resource creation canceled"),
            sure("stack failed to create & reason unknown|following resource|rollback requested"),
        ],
        "A CloudFormation stack failed, and this is only the echo of its first failed event: mostly a missing IAM "
        "permission or a quota. The failed stack now blocks every retry.",
        "Find that event; diagnose with the cluster's name and an AWS login does. Mend it, check the IAM policy and "
        "the subnets' routes with preflight, then delete the stack.",
        _FAILED_STACKS,
        Nature.LASTING,
        echo=True,
    ),
    Cause(
        "aws/stack-exists",
        Link.AWS,
        [likely("already exists & <stack>", 20)],
        "The CloudFormation stack <stack> is left from an earlier attempt. That it already exists is noise from a "
        "retry; the cause is that attempt's first failed event, often a missing IAM permission.",
        "Read the stack's events and mend that cause. Then delete the stack, which blocks every retry.",
        "aws cloudformation describe-stack-events --stack-name <stack>",
        echo=True,
        reads={"stack": r"[Ss]tack \[([A-Za-z][A-Za-z0-9-]{0,127})\] already"},
    ),
    Cause(
        "aws/vpc-quota",
        Link.AWS,
        [sure("vpclimitexceeded|internetgatewaylimitexceeded|maximum number of vpcs|number of internet gateways")],
        "The region's quota of VPCs or internet gateways, five by default, is used up, often by earlier attempts.",
        "Delete unused VPCs or raise the quota, then delete the failed stack. Or give eks.subnets of an existing VPC.",
        "aws ec2 describe-vpcs --query Vpcs[].VpcId",
        Nature.LASTING,
    ),
    Cause(
        "aws/subnets-in-one-zone",
        Link.AWS,
        [sure("at least two different azs")],
        "The cluster's subnets are all in one availability zone, and EKS needs two.",
        f"Add a subnet in another zone to eks.subnets. {_FIXED}",
        "aws ec2 describe-subnets --query Subnets[].[SubnetId,AvailabilityZone]",
        Nature.LASTING,
    ),
    Cause(
        "aws/zone-unsupported",
        Link.AWS,
        [sure("unsupportedavailabilityzoneexception|the targeted availability zone|does not support creating control")],
        "EKS cannot put a control plane in the availability zone of one of the subnets.",
        f"Give eks.subnets in the zones that the message offers. {_FIXED}",
        "aws ec2 describe-subnets --query Subnets[].[SubnetId,AvailabilityZone]",
        Nature.LASTING,
    ),
    Cause(
        "aws/no-public-addresses",
        Link.AWS,
        [sure("ec2subnetinvalidconfiguration|does not automatically assign public ip")],
        "A subnet of the node group leads to an internet gateway, but gives its instances no public address.",
        "Turn on its auto-assign of public addresses, or route it to a NAT gateway. Then make the pool anew, under "
        "another name.",
        "aws ec2 describe-subnets --query Subnets[].[SubnetId,MapPublicIpOnLaunch]",
        Nature.LASTING,
    ),
    Cause(
        "aws/nodes-cannot-join",
        Link.AWS,
        [sure("instances failed to join the kubernetes cluster|nodecreationfailure")],
        "The instances started but never reached the cluster's API endpoint. Their subnet has no NAT or other route "
        "out, the public endpoint admits only other addresses, or the VPC's DNS is off.",
        "Give the subnets a route out, or set eks.private_access: true; preflight checks both. Then make the pool "
        "anew, under another name.",
        _GROUP_HEALTH,
        Nature.LASTING,
    ),
    Cause(
        "aws/instances-not-launched",
        Link.AWS,
        [
            sure(
                "asginstancelaunchfailures|could not launch on demand instances|could not launch spot instances"
                "|vcpulimitexceeded|instancelimitexceeded|insufficientinstancecapacity|launching ec2 instance failed"
            )
        ],
        "EC2 did not launch the instances: the account's vCPU quota is used up, or the zone lacks the instance type.",
        "Raise the quota for that family, or choose another instance_type or other subnets.",
        _GROUP_HEALTH,
    ),
    Cause(
        "aws/out-of-addresses",
        Link.AWS,
        [
            sure("insufficientfreeaddresses|insufficientfreeaddressesinsubnet"),
            likely("failed to assign an ip address to container|datastore has no available ip", 20),
        ],
        "A subnet is out of addresses, or a node of those that its type allows. On EKS each pod takes one.",
        "Add a pool with larger subnets of its own, or use a larger instance_type.",
        "aws ec2 describe-subnets --query Subnets[].[SubnetId,AvailableIpAddressCount]",
    ),
    Cause(
        "aws/launch-template-exists",
        Link.AWS,
        [sure("launch template name already in use|invalidlaunchtemplatename.alreadyexistsexception")],
        "The launch template rancher-managed-lt-CLUSTER is left from an earlier cluster or attempt, so Rancher can "
        "make no node group.",
        "Delete that launch template. Rancher then retries, and shows the first error if there was another.",
        "aws ec2 describe-launch-templates --filters Name=tag-key,Values=rancher-managed-template",
        Nature.LASTING,
    ),
    Cause(
        "aws/cluster-exists",
        Link.AWS,
        [sure("cluster in eks exists with the same name|eksclusterconfig exists with the same name")],
        "An EKS cluster of this name exists in the region, or Rancher is still deleting one.",
        "Wait until it is gone, or destroy this one and choose another name. That leaves the other alone.",
        "aws eks list-clusters",
    ),
    Cause(
        "aws/null-field",
        Link.AWS,
        [sure("cannot be nil & <field>")],
        "The cluster's eksConfig has no <field>. Rancher accepts that, and its EKS operator then refuses it.",
        "Send the field as an empty list, mapping or text, or as false. Then delete the cluster and create it again.",
        "kubectl get eksclusterconfigs -n cattle-global-data -o yaml",
        Nature.LASTING,
        reads={"field": r"field \[([A-Za-z0-9.]{1,40})\] cannot be nil for no"},
    ),
    Cause(
        "aws/no-node-group",
        Link.AWS,
        [sure("must have at least one managed nodegroup")],
        "The EKS cluster has no node on which Rancher's agent could run.",
        "Add a pool with a count above 0. If it has one, look at the EKS operator's log for why it was not made.",
        "kubectl logs -n cattle-system deployment/eks-config-operator",
        echo=True,
    ),
    Cause(
        "aws/cluster-refuses-login",
        Link.AWS,
        [sure("failed to communicate with cluster & unauthorized")],
        "The EKS cluster does not know the IAM user of Rancher's credential. At first only its creator has access.",
        "Use that user's keys, or give this user an access entry with AmazonEKSClusterAdminPolicy.",
        "aws eks list-access-entries --cluster-name CLUSTER",
    ),
)
