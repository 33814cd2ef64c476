from tests.support.site import PLACEMENT
from tests.unit.preflight.example import Example

RKE1 = {"distribution": "rke1"}
S3 = {"bucket": "etcd", "access_key": "AKIA", "secret_key": "long-and-random"}


def provider(**settings):
    login = {"username": "csi@vsphere.local", "password": "long-and-random"}
    return {"vsphere": {**PLACEMENT, "cloud_provider": {**login, **settings}}}


def mirror(registry):
    return {"registries": {"mirrors": {registry: ["mirror.example.com"]}}}


EXAMPLES = {
    "rancher/other-distribution": Example({"kubernetes_version": "v1.33.4+k3s1"}, {"kubernetes_version": "v1.33.4"}),
    "vsphere/no-cloud-provider": Example({**provider(), "distribution": "k3s"}, provider()),
    "tls/cloud-provider-certificate": Example(provider(), provider(validate_certs=False)),
    "vsphere/user-without-domain": Example(provider(username="csi"), provider()),
    "vsphere/readable-password": Example(provider(), {}),
    "runtime/mirror-ignored": Example({**RKE1, **mirror("quay.io")}, {**RKE1, **mirror("docker.io")}),
    "runtime/registry-path": Example(mirror("quay.io/calico"), mirror("quay.io")),
    "etcd/schedule": Example({**RKE1, "etcd": {"schedule": "0 3 * * 1"}}, {**RKE1, "etcd": {"schedule": "0 3 * * *"}}),
    "tls/ignored-setting": Example(
        {**RKE1, "etcd": {"s3": {**S3, "validate_certs": False}}}, {**RKE1, "etcd": {"s3": S3}}
    ),
}
