"""vSphere's cloud provider (CPI) and storage driver (CSI) inside the cluster."""

from __future__ import annotations

from ..cause import UNTRUSTED, Cause, Link, Nature, likely, possible, sure

_PROVIDER_IDS = "kubectl get nodes -o custom-columns=NAME:.metadata.name,ID:.spec.providerID"

CAUSES = (
    Cause(
        "vsphere/no-provider-id",
        Link.KUBERNETES,
        [
            likely("waiting for providerid|waiting for a node with matching providerid|waiting for provider id", 5),
            likely("node.cloudprovider.kubernetes.io/uninitialized & taint & failedscheduling|nodes are available", 15),
            likely("empty list of node vms|providerid is empty", 15),
        ],
        "The cloud controller (CPI) has not initialised the node: it has no provider ID and keeps the uninitialized "
        "taint, so the agent and CSI cannot start.",
        "Get the CPI pod running: check its tolerations, its vCenter login and its log. With no cloud provider "
        "installed, do not set one for the cluster.",
        f"{_PROVIDER_IDS}; kubectl -n kube-system get pods | grep -e cpi -e cloud-controller",
        Nature.WAIT,
    ),
    Cause(
        "vsphere/node-vm-not-found",
        Link.KUBERNETES,
        [
            likely("no vm found|shakeoutnodeidlookup failed|vm guest hostname is empty|vm guestnicinfo is empty", 10),
            likely("virtual machine wasn't found|unable to find suitable ip address for node|vm not found", 10),
            likely("unable to find vm by uuid", 10),
        ],
        "The cloud provider cannot match the node to a VM: wrong datacenter or folder, an account that may not see it, "
        "a node name that is not the VM's hostname, or no VMware Tools.",
        "Correct the provider's datacenter and permissions, and run Tools. A node that joined before the provider was "
        "set has no provider ID and must join again.",
        _PROVIDER_IDS,
    ),
    Cause(
        "vsphere/no-disk-uuid",
        Link.ADDONS,
        [sure("disk & not attached to node & mountdevice|notfound"), likely("enableuuid & false|not set|must be")],
        "The volume is attached to the VM, but the guest cannot identify it: disk.EnableUUID is not set on the VM.",
        "Set disk.EnableUUID=TRUE on the template and every node, and power-cycle them.",
        "govc vm.info -e VM | grep -i enableuuid",
    ),
    Cause(
        "vsphere/no-shared-datastore",
        Link.ADDONS,
        [likely("failed to get shared datastores|no shared datastores found|no datastores found to create", 5)],
        "The CSI driver finds no datastore that all nodes can reach, or does not know the nodes yet.",
        "Use a datastore or storage policy that every node's host mounts and the account may see. Restart the CSI "
        "controller once the CPI has set every provider ID.",
        f"{_PROVIDER_IDS}; govc datastore.info",
    ),
    Cause(
        "vsphere/certificate-untrusted",
        Link.VCENTER,
        [sure(f"{UNTRUSTED} & 443/sdk|/sdk: x509|/sdk: tls"), sure("thumbprint does not match")],
        "The cloud provider or CSI driver does not trust the certificate of vCenter (<server>), or holds the "
        "thumbprint of an earlier one.",
        "Give it vCenter's CA or the current thumbprint, or set insecure-flag, and restart it.",
        "govc about.cert -k -thumbprint",
    ),
    Cause(
        "vsphere/provider-not-configured",
        Link.KUBERNETES,
        [sure("no virtual center hosts defined"), sure("empty subsection name & vsphere|failed to run the driver")],
        "The cloud provider or CSI driver finds no vCenter in its configuration: the file is not mounted, or the "
        "chart's values were left empty.",
        "Fill in vCenter's host, datacenters and login in the chart's values or its secret, and restart the pods.",
        "kubectl -n kube-system describe secret vsphere-config-secret",
    ),
    Cause(
        "vsphere/provider-not-enabled",
        Link.KUBERNETES,
        [sure("cloud provider not initialized properly"), possible("registered without the cloud taint", 15)],
        "The kubelet or the controller manager was started without a cloud provider, so volumes cannot be attached.",
        "Set the cluster's cloud provider (external, for the CPI). Nodes that joined before must join again.",
        _PROVIDER_IDS,
    ),
)
