from tests.unit.preflight.example import Example

WEAVE = {"plugin": "weave", "weaveNetworkProvider": {"password": "long-and-random"}}


def rke1(version="v1.28", **settings):
    return {"distribution": "rke1", "kubernetes_version": version, "network": settings}


def override(network):
    return {**rke1(), "rancher_overrides": {"rancherKubernetesEngineConfig": {"network": network}}}


EXAMPLES = {
    "cni/unsupported": Example(rke1(cni="cilium"), rke1(cni="calico")),
    "cni/no-encryption": Example(rke1(encryption=True), {"network": {"encryption": True}}),
    "cni/weave-removed": Example(rke1("v1.30", cni="weave"), rke1("v1.29", cni="weave")),
    "cni/weave-misplaced": Example(override({"options": WEAVE}), override(WEAVE)),
    "cni/weave-password": Example(
        rke1(cni="weave", encryption=True), rke1(cni="weave", encryption=True, weave_password="long-and-random")
    ),
    "cni/mtu": Example(rke1(mtu=9216), rke1(mtu=9000)),
    "cni/ignored-setting": Example(rke1(cni="calico", interface="ens224"), rke1(cni="canal", interface="ens224")),
}
