"""The cluster files: those of examples/, and rich ones that use the keys that the examples leave out."""

import copy
import functools
import json
import subprocess

import jinja2.nativetypes
import yaml

from tests.support.checkout import ROOT, ansible_environment

DATA = ROOT / "tests" / "data" / "released"
RANCHER_URL = "https://rancher.example.com"
VCENTER = {
    "vcenter_host": "vcenter.example.com",
    "vcenter_username": "svc-rancher",
    "vcenter_password": "vcenter-Pa55word",
}
AWS = {"aws_access_key": "AKIAEXAMPLEEXAMPLE00", "aws_secret_key": "aws-example-secret-key"}


def _filled(value, **variables):
    if isinstance(value, dict):
        return {key: _filled(item, **variables) for key, item in value.items()}
    if isinstance(value, str) and "{{" in value:
        filled = jinja2.nativetypes.NativeEnvironment().from_string(value).render(variables)
        return filled or ""
    return value


def example(name):
    """As the arguments of a module."""
    return {"cluster": _filled(yaml.safe_load((ROOT / "examples" / f"{name}.yml").read_text())["rancher_cluster"])}


@functools.cache
def _fleet():
    command = ["ansible-inventory", "--list", "-i", ROOT / "examples/fleet/hosts.yml"]
    listed = subprocess.run(
        command, env=ansible_environment(), stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    return json.loads(listed.stdout)["_meta"]["hostvars"]


def of_fleet(host):
    return {key: _filled(_fleet()[host][f"rancher_{key}"], inventory_hostname=host) for key in ("cluster", "site")}


def rich(name):
    files = yaml.safe_load((DATA / "inputs.yml").read_text())
    return {"cluster": copy.deepcopy(files[name])}


def with_cni(distribution, cni, **network):
    """No more than it takes, so that the CNI's values stand out."""
    network = {"cni": cni, "mtu": 9000, **network}
    pools = [{"name": "all", "roles": ["etcd", "controlplane", "worker"], "group": "nodes"}]
    return {"cluster": {"name": "prod", "distribution": distribution, "network": network, "pools": pools}}
