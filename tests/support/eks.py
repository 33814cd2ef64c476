"""A user with an EKS cluster: the Rancher stand-in, moto, and no vCenter."""

import copy
import functools
import os

import pytest

from tests.lab import aws as lab_aws
from tests.support.journeys import without_waiting
from tests.support.site import Site


def eks_file(*pools, eks=None, **settings):
    listed = list(pools) or [{"name": "work", "count": 2}]
    file = {"name": "prod", "distribution": "eks", "kubernetes_version": "v1.32", "pools": listed, **settings}
    return copy.deepcopy({**file, "eks": {"region": lab_aws.REGION, **(eks or {})}})


def groups(rancher):
    """In AWS, by name."""
    return {group["nodegroupName"]: group for group in rancher.aws.clusters["prod"]["nodeGroups"]}


@pytest.fixture(scope="session")
def moto():
    with lab_aws.start() as started:
        yield started


@functools.cache
def _shared_loader():
    from botocore.loaders import create_loader

    return create_loader()


@pytest.fixture
def aws(moto, monkeypatch):
    """An empty account, which is the only one that boto3 can reach."""
    for name in [
        name for name in os.environ if name.startswith(("AWS_", "VMWARE_")) or name.lower().endswith("_proxy")
    ]:
        monkeypatch.delenv(name)
    for name, value in moto.env.items():
        monkeypatch.setenv(name, value)
    # Each session would read the description of EC2's API anew, and each of moto's 500s be followed by a pause.
    monkeypatch.setattr("botocore.session.create_loader", lambda path=None: _shared_loader())
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda self, context: 0)
    moto.reset()
    return moto


@pytest.fixture
def eks(rancher, aws, monkeypatch):
    """Rancher's controllers take one step for each request, so that a run sees every state on the way."""
    without_waiting(monkeypatch)
    rancher.pace = "request"
    return Site(rancher, {})
