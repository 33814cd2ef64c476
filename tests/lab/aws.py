"""AWS for the lab: moto, served on loopback from this process."""

import contextlib
import json
import logging
import os
import threading
from dataclasses import dataclass, field

from tests.lab.processes import LOOPBACK

REGION = "eu-west-1"
ACCOUNT = "123456789012"
ACCESS_KEY, SECRET_KEY = "AKIALABLABLABLABLAB1", "lab/Secret+Key-7Qm2vX9c"
EMPTY_TEMPLATE = json.dumps({"Resources": {"Nothing": {"Type": "AWS::EC2::InternetGateway"}}})


@dataclass
class Aws:
    url: str
    _clients: dict = field(default_factory=dict)

    @property
    def env(self):
        """Made-up keys, and no way for boto3 to any address but moto's."""
        return {
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def client(self, service):
        import boto3
        from botocore.config import Config

        if service not in self._clients:
            login = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY, "region_name": REGION}
            self._clients[service] = boto3.client(service, endpoint_url=self.url, config=Config(proxies={}), **login)
        return self._clients[service]

    def vpc(self, hostnames=True):
        ec2 = self.client("ec2")
        vpc = ec2.create_vpc(CidrBlock="10.20.0.0/16")["Vpc"]["VpcId"]
        ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": hostnames})
        return vpc

    def subnet(self, vpc, number, zone, way_out=None, public=False, prefix=24):
        """`way_out` is "igw", or the subnet that is to hold a NAT gateway. With none, it has the main table."""
        ec2 = self.client("ec2")
        made = ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.20.{number}.0/{prefix}", AvailabilityZone=REGION + zone)
        subnet = made["Subnet"]["SubnetId"]
        ec2.modify_subnet_attribute(SubnetId=subnet, MapPublicIpOnLaunch={"Value": public})
        if way_out == "igw":
            target = {"GatewayId": ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]}
        elif way_out:
            target = {"NatGatewayId": ec2.create_nat_gateway(SubnetId=way_out)["NatGateway"]["NatGatewayId"]}
        if way_out:
            table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
            ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **target)
            ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
        return subnet

    def sound_subnets(self):
        vpc = self.vpc()
        public = self.subnet(vpc, 1, "a", "igw", public=True)
        return [public, self.subnet(vpc, 2, "b", public)]

    def user(self, name):
        """Gives the module options of a new IAM user."""
        iam = self.client("iam")
        iam.create_user(UserName=name)
        key = iam.create_access_key(UserName=name)["AccessKey"]
        return {"aws_access_key": key["AccessKeyId"], "aws_secret_key": key["SecretAccessKey"]}

    def stack(self, name, *failures):
        """With failures, each a resource and its reason, it is rolled back. moto fails no stack by itself."""
        from moto.cloudformation.models import Event, cloudformation_backends

        stack_id = self.client("cloudformation").create_stack(StackName=name, TemplateBody=EMPTY_TEMPLATE)["StackId"]
        stack = cloudformation_backends[ACCOUNT][REGION].stacks[stack_id]
        for resource, reason in failures:
            stack.events.append(Event(stack_id, name, resource, "", "AWS::EC2::VPC", "CREATE_FAILED", reason, None))
            stack.status = "ROLLBACK_COMPLETE"

    def cluster(self, name):
        role = f"arn:aws:iam::{ACCOUNT}:role/eks"
        self.client("eks").create_cluster(name=name, roleArn=role, resourcesVpcConfig={})

    def reset(self):
        from moto.core.base_backend import BackendDict

        BackendDict.reset()


@contextlib.contextmanager
def start():
    # Nothing here asks for these, and they are slow to load.
    os.environ.setdefault("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")
    os.environ.setdefault("MOTO_IAM_LOAD_MANAGED_POLICIES", "false")
    from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    server = make_server(LOOPBACK, 0, DomainDispatcherApplication(create_backend_app), threaded=True)
    thread = threading.Thread(target=server.serve_forever, daemon=True)
    thread.start()
    try:
        yield Aws(f"http://{LOOPBACK}:{server.server_port}")
    finally:
        server.shutdown()
        thread.join()
