"""The fields that Rancher keeps of a cluster object, and the config keys that it passes on to RKE2 and K3s nodes.

A field whose value is None here is not looked into. The first table is true to v2.15, the second to v2.11.
"""

from __future__ import annotations

import difflib
import re
from typing import Any

from ...._spec.distributions import K3S, RKE2, RKE_CONFIG

Fields = dict[str, Any]
ANY_NAME = "*"


def folded(name: str) -> str:
    """The same for camelCase, snake_case and dashed spellings."""
    return re.sub(r"[-_ ]", "", name.lower())


def misspelling_of(name: str, fields: Fields) -> str:
    """The field that it is almost the same as, or ""."""
    by_folded = {folded(field): field for field in fields}
    near = difflib.get_close_matches(folded(name), by_folded, n=1, cutoff=0.9)
    return by_folded[near[0]] if near else ""


def _fields(names: str = "", **nested: Fields) -> Fields:
    return {**dict.fromkeys(names.split()), **nested}


_AGENT = _fields("appendTolerations overrideAffinity overrideResourceRequirements schedulingCustomization")
_DRAIN = _fields(
    """deleteEmptyDirData disableEviction enabled force gracePeriod ignoreDaemonSets ignoreErrors postDrainHooks
    preDrainHooks skipWaitForDeleteTimeoutSeconds timeout"""
)
_SELECTOR = _fields("matchExpressions matchLabels")
_ENDPOINT = _fields("caCerts enabled fqdn")
_VARIABLE = _fields("name value")

PROVISIONED_SPEC = _fields(
    """cloudCredentialSecretName clusterAPIConfig defaultClusterRoleForProjectMembers enableNetworkPolicy
    defaultPodSecurityAdmissionConfigurationTemplateName kubernetesVersion redeploySystemAgentGeneration
    webhookDeploymentCustomization""",
    agentEnvVars=_VARIABLE,
    clusterAgentDeploymentCustomization=_AGENT,
    fleetAgentDeploymentCustomization=_AGENT,
    localClusterAuthEndpoint=_ENDPOINT,
    rkeConfig=_fields(
        """additionalManifest chartValues etcdSnapshotCreate etcdSnapshotRestore infrastructureRef machineGlobalConfig
        provisionGeneration rotateCertificates rotateEncryptionKeys""",
        dataDirectories=_fields("k8sDistro provisioning systemAgent"),
        etcd=_fields(
            "disableSnapshots snapshotRetention snapshotScheduleCron",
            s3=_fields("bucket cloudCredentialName endpoint endpointCA folder region retention skipSSLVerify"),
        ),
        machinePoolDefaults=_fields("hostnameLengthLimit"),
        machinePools=_fields(
            """autoscalingMaxSize autoscalingMinSize cloudCredentialSecretName controlPlaneRole displayName
            drainBeforeDelete drainBeforeDeleteTimeout dynamicSchemaSpec etcdRole hostnameLengthLimit labels
            machineConfigRef machineDeploymentAnnotations machineDeploymentLabels machineOS maxUnhealthy name
            nodeStartupTimeout paused quantity taints unhealthyNodeTimeout unhealthyRange userdata workerRole""",
            rollingUpdate=_fields("maxSurge maxUnavailable"),
        ),
        machineSelectorConfig=_fields("config", machineLabelSelector=_SELECTOR),
        machineSelectorFiles=_fields("fileSources", machineLabelSelector=_SELECTOR),
        networking=_fields("stackPreference"),
        registries=_fields(
            configs={ANY_NAME: _fields("authConfigSecretName caBundle insecureSkipVerify tlsSecretName")},
            mirrors={ANY_NAME: _fields("endpoint rewrite")},
        ),
        upgradeStrategy=_fields(
            "controlPlaneConcurrency workerConcurrency", controlPlaneDrainOptions=_DRAIN, workerDrainOptions=_DRAIN
        ),
    ),
)

_SERVICE = "extraArgs extraArgsArray extraBinds extraEnv image winExtraArgs winExtraArgsArray winExtraBinds winExtraEnv"
_PLACED = "nodeSelector options tolerations updateStrategy"
_RKE1_CONFIG = _fields(
    """addonJobTimeout addons addonsInclude bastionHost clusterName criDockerdStreamServerAddress
    criDockerdStreamServerPort enableCriDockerd ignoreDockerVersion kubernetesVersion nodes prefixPath restore
    rotateCertificates rotateEncryptionKey sshAgentAuth sshCertPath sshKeyPath winPrefixPath""",
    authentication=_fields("sans strategy webhook"),
    authorization=_fields("mode options"),
    cloudProvider=_fields(
        """awsCloudProvider azureCloudProvider customCloudProvider harvesterCloudProvider name openstackCloudProvider
        useInstanceMetadataHostname""",
        vsphereCloudProvider=_fields("disk global network virtualCenter workspace"),
    ),
    dns=_fields(f"{_PLACED} linearAutoscalerParams nodelocal provider reversecidrs stubdomains upstreamnameservers"),
    ingress=_fields(
        f"""{_PLACED} defaultBackend defaultHttpBackendPriorityClassName defaultIngressClass dnsPolicy extraArgs
        extraEnvs extraVolumeMounts extraVolumes httpPort httpsPort networkMode
        nginxIngressControllerPriorityClassName provider"""
    ),
    monitoring=_fields(f"{_PLACED} metricsServerPriorityClassName provider replicas"),
    network=_fields(
        f"{_PLACED} aciNetworkProvider enableBrNetfilter mtu plugin",
        calicoNetworkProvider=_fields("cloudProvider"),
        canalNetworkProvider=_fields("blackholeRoute iface"),
        flannelNetworkProvider=_fields("iface"),
        weaveNetworkProvider=_fields("password"),
    ),
    privateRegistries=_fields("ecrCredentialPlugin isDefault password url user"),
    services=_fields(
        etcd=_fields(
            f"{_SERVICE} caCert cert creation externalUrls gid key path retention snapshot uid",
            backupConfig=_fields("enabled intervalHours retention s3BackupConfig safeTimestamp timeout"),
        ),
        kubeApi=_fields(
            f"""{_SERVICE} admissionConfiguration alwaysPullImages auditLog eventRateLimit podSecurityConfiguration
            secretsEncryptionConfig serviceClusterIpRange serviceNodePortRange"""
        ),
        kubeController=_fields(f"{_SERVICE} clusterCidr serviceClusterIpRange"),
        kubelet=_fields(
            f"{_SERVICE} clusterDnsServer clusterDomain failSwapOn generateServingCertificate infraContainerImage"
        ),
        kubeproxy=_fields(_SERVICE),
        scheduler=_fields(_SERVICE),
    ),
    upgradeStrategy=_fields(
        "drain maxUnavailableControlplane maxUnavailableWorker",
        nodeDrainInput=_fields("deleteLocalData force gracePeriod ignoreDaemonSets timeout"),
    ),
)
RKE1_CLUSTER = _fields(
    """agentImageOverride annotations answers clusterSecrets clusterTemplateId clusterTemplateRevisionId
    defaultClusterRoleForProjectMembers defaultPodSecurityAdmissionConfigurationTemplateName description
    desiredAgentImage desiredAuthImage dockerRootDir enableNetworkPolicy fleetWorkspaceName internal labels name
    questions windowsPreferedCluster""",
    agentEnvVars=_fields("name value valueFrom"),
    clusterAgentDeploymentCustomization=_AGENT,
    fleetAgentDeploymentCustomization=_AGENT,
    localClusterAuthEndpoint=_ENDPOINT,
    **{RKE_CONFIG: _RKE1_CONFIG},
)

_BOTH = """bind-address cluster-cidr cluster-dns cluster-domain datastore-cafile datastore-certfile datastore-endpoint
    datastore-keyfile debug default-runtime disable disable-cloud-controller disable-default-registry-endpoint
    disable-kube-proxy disable-scheduler egress-selector-mode embedded-registry enable-pprof etcd-arg
    etcd-expose-metrics kube-apiserver-arg kube-cloud-controller-manager-arg kube-controller-manager-arg kube-proxy-arg
    kube-scheduler-arg kubelet-arg pause-image protect-kernel-defaults resolv-conf selinux service-cidr
    service-node-port-range snapshotter supervisor-metrics system-default-registry tls-san tls-san-security
    write-kubeconfig-group"""
_STATIC_PODS = "cloud-controller-manager etcd kube-apiserver kube-controller-manager kube-proxy kube-scheduler"
CONFIG_KEYS = {
    RKE2: _fields(
        f"""{_BOTH} audit-policy-file cloud-provider-config cloud-provider-name cni container-runtime-endpoint
        control-plane-resource-limits control-plane-resource-requests etcd-image ingress-controller
        kube-apiserver-image kube-controller-manager-image kube-scheduler-image kubelet-path prime profile
        runtime-image """
        + " ".join(f"{pod}-extra-env {pod}-extra-mount" for pod in _STATIC_PODS.split())
    ),
    K3S: _fields(
        f"""{_BOTH} default-local-storage-path disable-apiserver disable-apiserver-lb disable-controller-manager
        disable-etcd disable-network-policy docker flannel-backend flannel-conf flannel-iface flannel-ipv6-masq
        helm-job-image kine-tls secrets-encryption vpn-auth vpn-auth-file"""
    ),
}
