"""Preflight against moto, and against botocore's stubber for what moto lacks."""

import json
import re
import subprocess
import sys

import pytest
import yaml
from botocore.awsrequest import AWSResponse
from botocore.stub import Stubber

from plugins.module_utils._aws import network, remains, rights
from plugins.module_utils._aws.facts import Route
from plugins.module_utils._aws.iam_policy import ALLOWED, DENIED, LIMITED, MISSING, RESTRICTED
from plugins.module_utils._aws.keys import AwsKeys
from plugins.module_utils._aws.session import Account, AwsError, LoginRefused
from tests.lab.aws import ACCESS_KEY, REGION, SECRET_KEY
from tests.support.ansible import playbook
from tests.support.checkout import ROOT
from tests.support.eks import eks_file
from tests.support.examples import EKS_EXAMPLE
from tests.support.site import cluster_file, ids, passed
from tests.unit.preflight.examples.aws import A

USER = "arn:aws:iam::123456789012:user/rancher"
EVERYTHING = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}
REPORT_4 = yaml.safe_load((ROOT / "tests/data/founding/4-eks-defaults.yml").read_text())["rancher_cluster"]


@pytest.fixture
def account(aws):
    return Account(AwsKeys(ACCESS_KEY, SECRET_KEY), REGION)


def check(eks, file, **params):
    return eks.call("preflight", cluster=file, timeout=30, **params)


def alarms(result):
    return ids(result) + ids(result, "warning")


def test_founding_report_4_is_refused_then_mended_built_scaled_and_destroyed(eks, aws):
    vpc = aws.vpc()
    public, private = aws.subnet(vpc, 1, "a", "igw", public=True), aws.subnet(vpc, 2, "b")
    file = {**REPORT_4, "eks": {**REPORT_4["eks"], "subnets": [public, private]}}
    eks.rancher.pace = "settled"
    variables = json.dumps({"rancher_cluster": file, "rancher_probe_timeout": 30, "aws_secret_key": "typed-Secret/4"})
    run = playbook("drover.rancher.create", "-e", variables, env=eks.rancher.env | aws.env, probes=True)
    assert (run.count("failed"), eks.rancher.writes()) == (1, [])
    errors = re.findall(r"^ERROR (\S+)", run.output, re.MULTILINE)
    assert errors == ["aws/curly-quotes", "aws/policy-incomplete", "aws/no-route-out"]
    assert f"{private} has no route out" in run.output and "typed-Secret" not in run.output
    printed = re.search(r'^\{\n  "Version".*?^\}', run.output, re.MULTILINE | re.DOTALL)[0]
    missing = set(json.loads(printed)["Statement"][0]["Action"])
    assert {"cloudformation:CreateStack", "eks:CreateCluster", "iam:CreateRole", "ec2:CreateLaunchTemplate"} <= missing
    assert not {"ec2:DescribeSubnets", "iam:AttachRolePolicy", "ec2:CreateVpc"} & missing
    assert eks.refused(file) == ["aws/curly-quotes", "aws/policy-incomplete"]

    file["eks"] |= {"policy": printed, "subnets": [public, aws.subnet(vpc, 3, "b", public)]}
    assert alarms(passed(check(eks, file))) == []
    assert eks.create(file)["changed"]
    aws.cluster("report4")
    aws.stack("report4-node-instance-role")
    eks.rancher.refresh_eks()
    assert alarms(passed(check(eks, file))) == []
    eks.assert_unchanged(file)
    eks.create({**file, "pools": [{"name": "work", "count": 4}]})
    assert len(eks.rancher.objects("v3/nodes")) == 4
    aws.client("eks").delete_cluster(name="report4")
    assert [item["name"] for item in eks.destroy(file)["leftovers"]] == ["report4-node-instance-role"]
    assert eks.rancher.aws.clusters == {}
    assert aws.client("cloudformation").describe_stacks()["Stacks"][0]["StackStatus"] == "CREATE_COMPLETE"


def test_the_example_is_sound_and_preflight_asks_no_vcenter(eks, aws):
    login = aws.user("rancher")
    aws.client("iam").put_user_policy(UserName="rancher", PolicyName="all", PolicyDocument=json.dumps(EVERYTHING))
    file = yaml.safe_load(EKS_EXAMPLE.read_text())["rancher_cluster"]
    result = passed(check(eks, file, **login))
    assert (alarms(result), [probe["probe"] for probe in result["probes"]]) == ([], ["Rancher", "AWS"])
    assert not any(rule.startswith(("vsphere/", "cni/")) for listed in result["checks"].values() for rule in listed)
    assert login["aws_secret_key"] not in json.dumps(result)
    assert eks.create(file, **login)["changed"]


def test_without_the_simulator_the_policies_of_the_user_and_its_groups_are_read(eks, aws):
    login, iam = aws.user("rancher"), aws.client("iam")

    def document(effect, action):
        return json.dumps({**EVERYTHING, "Statement": [{"Effect": effect, "Action": action, "Resource": "*"}]})

    iam.create_group(GroupName="builders")
    iam.add_user_to_group(GroupName="builders", UserName="rancher")
    iam.put_group_policy(GroupName="builders", PolicyName="own", PolicyDocument=document("Allow", ["ec2:*", "iam:*"]))
    iam.put_user_policy(UserName="rancher", PolicyName="own", PolicyDocument=document("Deny", "ec2:CreateVpc"))
    arn = iam.create_policy(PolicyName="eks", PolicyDocument=document("Allow", "eks:*"))["Policy"]["Arn"]
    iam.attach_user_policy(UserName="rancher", PolicyArn=arn)
    lacking, denied, *rest = check(eks, eks_file(), **login)["findings"]
    assert {action.partition(":")[0] for action in json.loads(lacking["evidence"])["Statement"][0]["Action"]} == {
        "cloudformation"
    }
    assert (denied["severity"], denied["evidence"]) == ("error", "ec2:CreateVpc")
    assert any("permission boundaries" in finding["message"] for finding in rest)


def test_every_fault_of_the_account_is_reported_at_once(eks, aws):
    vpc = aws.vpc(hostnames=False)
    subnets = [aws.subnet(vpc, 1, "a", "igw"), aws.subnet(aws.vpc(), 2, "a", "igw", public=True, prefix=28)]
    aws.cluster("prod")
    aws.stack("prod-node-instance-role", ("Role", "Rate exceeded"), ("Other", "Resource creation cancelled"))
    template = {"LaunchTemplateName": "rancher-managed-lt-prod", "LaunchTemplateData": {"UserData": "YQ=="}}
    aws.client("ec2").create_launch_template(**template)
    settings = {"subnets": subnets, "security_groups": "sg-0123", "service_role": "eks", "private_access": True}
    result = check(eks, eks_file(eks=settings))
    assert set(ids(result)) == {
        *("aws/service-role", "aws/one-zone", "aws/several-vpcs", "aws/security-group", "aws/no-route-out"),
        *("aws/vpc-dns", "aws/stack-blocks", "aws/left-over", "aws/name-taken"),
    }
    assert "First, Role failed: Rate exceeded." in result["msg"]
    assert [item["kind"] for item in eks.destroy(eks_file())["leftovers"]] == [
        "EKS cluster",
        "stack",
        "launch template",
    ]
    assert ids(check(eks, eks_file(name="next", eks={"subnets": [subnets[0], "subnet-0123"]}))) == [
        "aws/subnet-not-found"
    ]


def test_a_subnets_zone_is_read_by_its_id_too(account, aws):
    subnet = aws.subnet(aws.vpc(), 1, "a")
    assert re.fullmatch("euw1-az[1-3]", network.subnets(account, [subnet])[0].zone_id)


def test_a_route_to_a_prefix_list_counts_unless_it_is_a_gateway_endpoints(account):
    listed = [
        {"DestinationPrefixListId": "pl-01", "TransitGatewayId": "tgw-01", "State": "active"},
        {"DestinationPrefixListId": "pl-02", "GatewayId": "vpce-01", "State": "active"},
        {"DestinationIpv6CidrBlock": "::/0", "GatewayId": "igw-01", "State": "active"},
    ]
    table = {"VpcId": A.vpc, "Associations": [{"Main": True}], "Routes": listed}
    with Stubber(account.client("ec2")) as ec2:
        ec2.add_response("describe_route_tables", {"RouteTables": [table]})
        assert network.routes(account, [A]) == {A.id: (Route("pl-01", "tgw-01"),)}


def test_no_login_is_an_error_unless_rancher_has_one_or_aws_is_skipped(eks, monkeypatch):
    passed(eks.call("cloud_credential", name="aws", provider="aws"))
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert alarms(check(eks, eks_file())) == ["aws/not-checked"]
    assert alarms(check(eks, eks_file(), skip=["aws"])) == []
    assert alarms(check(eks, eks_file(rancher={"credential": "aws"}))) == []
    assert alarms(check(eks, eks_file(rancher={"credential": "asw"}))) == ["rancher/credential-not-found"]


def test_without_boto3_eks_is_built_unchecked(eks, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    [finding] = [finding for finding in passed(check(eks, eks_file()))["findings"] if finding["severity"] != "info"]
    assert (finding["id"], "boto3" in finding["fix"]) == ("aws/not-checked", True)
    assert eks.create(eks_file())["changed"]
    assert "boto3" in eks.destroy(eks_file())["findings"][0]["message"]


def test_users_without_eks_never_load_boto3(rancher, aws):
    """In a process of its own, and with AWS keys in the environment."""
    rancher.pace = "settled"
    script = f"""
import sys
from tests.support.ansible import module
file, login = {cluster_file()!r}, dict(vcenter_host="127.0.0.1", vcenter_username="a", vcenter_password="b")
runs = [
    module("preflight", cluster=file, skip=["vsphere"]),
    module("cluster", cluster=file, poll_interval=0.01, **login),
    module("diagnose", name="prod"),
    module("cluster", cluster=file, state="absent", confirm="prod", poll_interval=0.01),
]
print([run["msg"] for run in runs if run.get("failed")], [name for name in sys.modules if "boto" in name])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env=rancher.env | aws.env, capture_output=True, text=True, check=False
    )
    assert done.stdout == "[] []\n", done.stderr


def evaluated(action, decision, **more):
    return {"EvalActionName": action, "EvalDecision": decision, **more}


def test_the_simulators_pages_and_verdicts(account):
    actions = ["eks:A1", "eks:A2", "eks:A3", "eks:A4", "eks:A5"]
    context = [{"ContextKeyName": "aws:RequestedRegion", "ContextKeyValues": [REGION], "ContextKeyType": "string"}]
    asked = {"PolicySourceArn": USER, "ActionNames": actions, "ContextEntries": context}
    first = [evaluated("eks:A1", "allowed"), evaluated("eks:A2", "implicitDeny"), evaluated("eks:A3", "explicitDeny")]
    second = [
        evaluated("eks:A4", "implicitDeny", MissingContextValues=["aws:SourceIp"]),
        evaluated("eks:A5", "implicitDeny", OrganizationsDecisionDetail={"AllowedByOrganizations": False}),
    ]
    with Stubber(account.client("iam")) as iam:
        iam.add_response(
            "simulate_principal_policy", {"EvaluationResults": first, "IsTruncated": True, "Marker": "m"}, asked
        )
        iam.add_response("simulate_principal_policy", {"EvaluationResults": second}, {**asked, "Marker": "m"})
        iam.add_client_error("list_groups_for_user", "AccessDenied", http_status_code=403)
        seen = rights.rights(account, USER, actions)
        iam.assert_no_pending_responses()
    assert (list(seen.simulated.values()), seen.documents) == ([ALLOWED, MISSING, DENIED, LIMITED, RESTRICTED], None)


def test_a_login_that_may_ask_nothing_is_unknown_and_not_lacking(account):
    with Stubber(account.client("iam")) as iam:
        for operation in ("simulate_principal_policy", "list_groups_for_user"):
            iam.add_client_error(operation, "AccessDenied", http_status_code=403)
        assert "may not call iam:SimulatePrincipalPolicy" in rights.rights(account, USER, ["eks:A1"]).reason
    with Stubber(account.client("sts")) as sts, pytest.raises(LoginRefused, match="InvalidClientTokenId"):
        sts.add_client_error("get_caller_identity", "InvalidClientTokenId", http_status_code=403)
        account.call("sts", "get_caller_identity")


def test_the_first_failure_is_found_on_the_last_page_of_events(account):
    def event(resource, reason):
        names = {"StackId": "id", "EventId": resource, "StackName": "prod-eks-vpc", "LogicalResourceId": resource}
        return {**names, "Timestamp": "2026-01-01", "ResourceStatus": "CREATE_FAILED", "ResourceStatusReason": reason}

    stack = {"StackName": "prod-eks-vpc", "CreationTime": "2026-01-01", "StackStatus": "ROLLBACK_COMPLETE"}
    newer = [event("Subnet", "Resource creation cancelled"), event("Route", "A later failure")]
    with Stubber(account.client("cloudformation")) as stub:
        for readable in (True, False):
            stub.add_response("describe_stacks", {"Stacks": [stack]})
            for _other in range(3):
                stub.add_client_error("describe_stacks", "ValidationError", "Stack with id x does not exist")
            if readable:
                stub.add_response("describe_stack_events", {"StackEvents": newer, "NextToken": "t"})
                stub.add_response("describe_stack_events", {"StackEvents": [event("VPC", "No quota")]})
            else:
                stub.add_client_error("describe_stack_events", "AccessDenied", http_status_code=403)
        [read], [hidden] = remains.stacks(account, "prod"), remains.stacks(account, "prod")
    assert (read.resource, read.reason, hidden.events_hidden) == ("VPC", "No quota", True)


@pytest.mark.parametrize("throttled", [2, 3])
def test_a_throttled_call_is_tried_three_times(account, throttled):
    """The stubber answers ahead of botocore's retries, so these answers come from its transport."""
    body = b"<ErrorResponse><Error><Code>Throttling</Code><Message>Rate exceeded</Message></Error></ErrorResponse>"
    answers = [AWSResponse("", 400, {}, None) for _attempt in range(throttled)]
    for answer in answers:
        answer._content = body
    account.client("sts").meta.events.register("before-send", lambda **event: answers.pop() if answers else None)
    if throttled == 2:
        assert account.call("sts", "get_caller_identity")["Account"]
    else:
        with pytest.raises(AwsError, match="sts:GetCallerIdentity with Throttling: Rate exceeded"):
            account.call("sts", "get_caller_identity")


@pytest.mark.parametrize(
    "fence",
    [
        {"EvalDecision": "implicitDeny", "OrganizationsDecisionDetail": {"AllowedByOrganizations": False}},
        {"EvalDecision": "explicitDeny", "OrganizationsDecisionDetail": {"AllowedByOrganizations": False}},
        {"EvalDecision": "implicitDeny", "PermissionsBoundaryDecisionDetail": {"AllowedByPermissionsBoundary": False}},
    ],
    ids=["organisation", "organisation's deny", "boundary"],
)
def test_a_no_from_outside_the_users_policies_is_a_doubt_and_hides_no_gap(eks, aws, monkeypatch, fence):
    listed = Account.listed

    def with_simulator(self, service, operation, key, **asked):
        if operation == "simulate_principal_policy":
            return [{"EvalActionName": action, **fence} for action in asked["ActionNames"]]
        return listed(self, service, operation, key, **asked)

    monkeypatch.setattr(Account, "listed", with_simulator)
    login = aws.user("rancher")
    assert ids(check(eks, eks_file(), **login)) == ["aws/missing-actions"]
    aws.client("iam").put_user_policy(UserName="rancher", PolicyName="all", PolicyDocument=json.dumps(EVERYTHING))
    result = check(eks, eks_file(), **login)
    assert (ids(result), ids(result, "warning")) == ([], ["aws/missing-actions"])
