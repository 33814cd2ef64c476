---
# For each cause, a line that shows it, shortened or rebuilt from the source, with other names and addresses.
vsphere/ambiguous:
  sample: 'Error with pre-create check: "path ''VM Network'' resolves to multiple networks"'
  source: https://github.com/vmware/govmomi/blob/main/find/error.go
vsphere/bad-placement:
  sample: 'Error in driver during machine creation: ServerFaultCode: A specified parameter was not correct: spec.location.host'
  source: https://github.com/ansible/ansible-modules-extras/issues/2911
vsphere/certificate-untrusted:
  sample: 'failed to init controller. Error: Post https://vcenter.example.com:443/sdk: x509: certificate signed by unknown
    authority'
  source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/1162
vsphere/device-refused:
  sample: 'Error in driver during machine creation: Invalid operation for device ''0''.'
  source: https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/issues/1030
vsphere/driver-failed:
  sample: 'Error creating machine: Error in driver during machine creation: SystemError'
  source: https://github.com/docker-archive-public/docker.machine/issues/3462
vsphere/guest-login-refused:
  sample: 'ServerFaultCode: Failed to authenticate with the guest operating system using the supplied credentials.'
  source: https://github.com/vmware-archive/container-service-extension/issues/973
vsphere/login-refused:
  sample: 'Error with pre-create check: "ServerFaultCode: Cannot complete login due to an incorrect user name or password."'
  source: https://github.com/rancher/os/issues/2840
vsphere/low-space:
  sample: 'Error in driver during machine creation: Insufficient disk space on datastore ''LocalDS_0''.'
  source: https://github.com/Terraform-VMWare-Modules/terraform-vsphere-vm/issues/130
vsphere/name-taken:
  sample: 'Error in driver during machine creation: The name ''k8s-dev-worker-1'' already exists.'
  source: https://github.com/rancher/rancher/issues/27814
vsphere/needs-vcenter:
  sample: 'ServerFaultCode: Current license or ESXi version prohibits execution of the requested operation.'
  source: https://github.com/docker-archive-public/docker.machine/issues/1427
vsphere/no-address:
  sample: (prod-work1) Waiting for VMware Tools to come online...
  source: https://github.com/rancher/rancher/issues/14480
vsphere/no-capacity:
  sample: 'Error in driver during machine creation: No host is compatible with the virtual machine.'
  source: https://github.com/vmware/govmomi/issues/3480
vsphere/no-disk-uuid:
  sample: 'MountVolume.MountDevice failed for volume "pvc-1": rpc error: code = NotFound desc = disk: 6000c295 not attached
    to node'
  source: https://github.com/rancher/rancher/issues/35173
vsphere/no-privilege:
  sample: 'ServerFaultCode: Permission to perform this operation was denied.'
  source: https://github.com/rancher/rancher/issues/14866
vsphere/no-provider-id:
  sample: Waiting for ProviderID to be set
  source: https://github.com/rancher/rancher/issues/37422
vsphere/no-shared-datastore:
  sample: 'rpc error: code = Internal desc = failed to get shared datastores in kubernetes cluster'
  source: https://github.com/kubernetes-sigs/vsphere-csi-driver/issues/111
vsphere/node-vm-not-found:
  sample: 'Failed to provision volume with StorageClass "vsphere": No VM found'
  source: https://github.com/kubernetes/cloud-provider-vsphere/blob/master/pkg/cloudprovider/vsphere/nodemanager.go
vsphere/not-a-template:
  sample: 'Error in driver during machine creation: No results found in content library: /images/ubuntu-24.04'
  source: https://github.com/rancher/machine/blob/master/drivers/vmwarevsphere/create.go
vsphere/not-found:
  sample: 'Error with pre-create check: "folder ''/DC0/vm/k8s'' not found"'
  source: https://github.com/vmware/govmomi/blob/main/find/error.go
vsphere/provider-not-configured:
  sample: 'Failed to read cnsconfig. Error: No Virtual Center hosts defined'
  source: https://github.com/kubernetes-sigs/vsphere-csi-driver/issues/62
vsphere/provider-not-enabled:
  sample: 'AttachVolume.NewAttacher failed for volume "data" : Cloud provider not initialized properly'
  source: https://github.com/kubernetes/cloud-provider-vsphere/issues/326
vsphere/unreachable:
  sample: 'Error creating machine: Error in driver during machine creation: Post https://10.18.59.5:443/sdk: EOF'
  source: https://github.com/rancher/rancher/issues/20348
