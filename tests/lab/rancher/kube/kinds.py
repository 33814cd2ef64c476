"""The kinds of Kubernetes object that the stand-in serves."""

from typing import NamedTuple

WORKSPACE = "fleet-default"
GLOBAL_DATA = "cattle-global-data"
NAMESPACES = (WORKSPACE, GLOBAL_DATA, "cattle-system", "default", "fleet-local", "kube-system")

CREATOR = "field.cattle.io/creatorId"
CLUSTER_NAME = "cluster.x-k8s.io/cluster-name"
RKE_CLUSTER_NAME = "rke.cattle.io/cluster-name"
DEPLOYMENT_NAME = "cluster.x-k8s.io/deployment-name"
SET_NAME = "cluster.x-k8s.io/set-name"
CAPI = "cluster.x-k8s.io"


class Kind(NamedTuple):
    group: str
    name: str
    plural: str

    @property
    def resource(self):
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def version(self, release):
        return release.capi if self.group == CAPI else "v1"

    def api_version(self, release):
        return f"{self.group}/{self.version(release)}".lstrip("/")


SECRET = Kind("", "Secret", "secrets")
CLUSTER = Kind("provisioning.cattle.io", "Cluster", "clusters")
CONFIG = Kind("rke-machine-config.cattle.io", "VmwarevsphereConfig", "vmwarevsphereconfigs")
TEMPLATE = Kind("rke-machine.cattle.io", "VmwarevsphereMachineTemplate", "vmwarevspheremachinetemplates")
INFRA_MACHINE = Kind("rke-machine.cattle.io", "VmwarevsphereMachine", "vmwarevspheremachines")
DEPLOYMENT = Kind(CAPI, "MachineDeployment", "machinedeployments")
MACHINE_SET = Kind(CAPI, "MachineSet", "machinesets")
MACHINE = Kind(CAPI, "Machine", "machines")
CONTROL_PLANE = Kind("rke.cattle.io", "RKEControlPlane", "rkecontrolplanes")
CUSTOM_MACHINE = Kind("rke.cattle.io", "CustomMachine", "custommachines")
SNAPSHOT = Kind("rke.cattle.io", "ETCDSnapshot", "etcdsnapshots")
EKS_CONFIG = Kind("eks.cattle.io", "EKSClusterConfig", "eksclusterconfigs")

ALL = (
    SECRET,
    CLUSTER,
    CONFIG,
    TEMPLATE,
    INFRA_MACHINE,
    DEPLOYMENT,
    MACHINE_SET,
    MACHINE,
    CONTROL_PLANE,
    SNAPSHOT,
    CUSTOM_MACHINE,
    EKS_CONFIG,
)
BY_PLURAL = {kind.plural: kind for kind in ALL}
