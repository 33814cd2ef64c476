"""The writable fields of each /v3 type. RKE options that the lab has no use for are kept as they come."""

from tests.lab.rancher import fields

_MARKS = "labels:{string} annotations:{string}"
_SERVICE = "image extraArgs:{string} extraArgsArray:any extraBinds:[string] extraEnv:[string]"
_VCENTER = "user password:password port datacenters soap-roundtrip-count:int=0"

CREDENTIAL_CONFIGS = {
    "vmwarevspherecredentialConfig": "username password:password vcenter vcenterPort=443",
    "amazonec2credentialConfig": "accessKey secretKey:password defaultRegion",
    "s3credentialConfig": """accessKey secretKey:password defaultBucket defaultEndpoint defaultEndpointCA defaultFolder
        defaultRegion defaultSkipSSLVerify""",
}

SCHEMAS = fields.parse(
    **CREDENTIAL_CONFIGS,
    setting="value",
    token="description ttl:int=0 clusterId",
    user="",
    roleTemplate="",
    principal="",
    fleetWorkspace="",
    clusterRoleTemplateBinding=f"""^name:label !^clusterId !^roleTemplateId userId userPrincipalId groupPrincipalId
        {_MARKS}""",
    etcdBackup="",
    cloudCredential=f"name description {_MARKS} " + " ".join(f"{name}:{name}" for name in CREDENTIAL_CONFIGS),
    nodeTemplate=f"""name description {_MARKS} cloudCredentialId vmwarevsphereConfig:vmwarevsphereConfig
        ^useInternalIpAddress:bool=true nodeTaints:[taint] dockerVersion engineEnv:{{string}} engineInstallURL
        engineInsecureRegistry:[string] engineLabel:{{string}} engineOpt:{{string}} engineRegistryMirror:[string]
        engineStorageDriver logOpt:{{string}} storageOpt:{{string}} authCertificateAuthority authKey""",
    vmwarevsphereConfig=f"{fields.VSPHERE_DRIVER} password:password",
    taint="key value effect timeAdded",
    nodePool=f"""^name:label !^clusterId !nodeTemplateId !hostnamePrefix quantity:int=1 {_MARKS} displayName
        etcd:bool=false controlPlane:bool=false worker:bool=false deleteNotReadyAfterSecs:int=0
        drainBeforeDelete:bool=false nodeLabels:{{string}} nodeAnnotations:{{string}} nodeTaints:[taint]""",
    node=f"name description {_MARKS}",
    clusterRegistrationToken=f"^name:label !clusterId {_MARKS}",
    cluster=f"""name:label description {_MARKS} dockerRootDir=/var/lib/docker enableNetworkPolicy:bool=false
        agentEnvVars:[envVar] localClusterAuthEndpoint:localClusterAuthEndpoint ^windowsPreferedCluster:bool=false
        defaultPodSecurityAdmissionConfigurationTemplateName eksConfig:eksClusterConfigSpec
        rancherKubernetesEngineConfig:rancherKubernetesEngineConfig""",
    eksClusterConfigSpec="""amazonCredentialSecret ^displayName ^region ^ipFamily ^imported:bool=false kubernetesVersion
        tags:{string} ^secretsEncryption:bool ^kmsKey publicAccess:bool privateAccess:bool ebsCSIDriver:bool
        publicAccessSources:[string] loggingTypes:[string] ^subnets:[string] ^securityGroups:[string] ^serviceRole
        nodeGroups:[nodeGroup]""",
    nodeGroup="""nodegroupName version gpu:bool arm:bool imageId diskSize:int instanceType labels:{string} ec2SshKey
        desiredSize:int maxSize:int minSize:int subnets:[string] tags:{string} resourceTags:{string} userData nodeRole
        launchTemplate:launchTemplate requestSpotInstances:bool spotInstanceTypes:[string]""",
    launchTemplate="id name version:int",
    envVar="name value",
    localClusterAuthEndpoint="enabled:bool=false fqdn caCerts",
    rancherKubernetesEngineConfig="""kubernetesVersion addonJobTimeout:int=45 addons addonsInclude:[string] clusterName
        ignoreDockerVersion:bool=true sshAgentAuth:bool=false enableCriDockerd:bool prefixPath dns:dnsConfig
        +authentication:authnConfig +authorization:authzConfig +bastionHost:bastionHost +cloudProvider:cloudProvider
        +ingress:ingressConfig +monitoring:monitoringConfig +network:networkConfig +restore:restoreConfig
        +services:rkeConfigServices privateRegistries:[privateRegistry] upgradeStrategy:nodeUpgradeStrategy""",
    authnConfig="strategy=x509 sans:[string] webhook:any",
    authzConfig="mode options:{string}",
    bastionHost="address port user sshKey:password sshAgentAuth:bool=false",
    dnsConfig="""provider upstreamnameservers:[string] stubdomains:any options:{string} nodeSelector:{string}
        reversecidrs:[string] nodelocal:any linearAutoscalerParams:any tolerations:any updateStrategy:any""",
    ingressConfig="""provider=nginx httpPort:int=0 httpsPort:int=0 options:{string} nodeSelector:{string} networkMode
        extraArgs:{string} defaultBackend:bool=true defaultIngressClass:bool=true""",
    monitoringConfig="provider=metrics-server replicas:int=1 options:{string} nodeSelector:{string}",
    restoreConfig="restore:bool=false snapshotName",
    privateRegistry="url user password:password isDefault:bool=false",
    networkConfig="""plugin=canal mtu:int=0 options:{string} nodeSelector:{string} tolerations:any updateStrategy:any
        calicoNetworkProvider:calicoNetworkProvider canalNetworkProvider:canalNetworkProvider
        flannelNetworkProvider:flannelNetworkProvider weaveNetworkProvider:weaveNetworkProvider""",
    calicoNetworkProvider="cloudProvider",
    canalNetworkProvider="iface",
    flannelNetworkProvider="iface",
    weaveNetworkProvider="password:password",
    cloudProvider="name customCloudProvider vsphereCloudProvider:vsphereCloudProvider",
    vsphereCloudProvider="""+global:globalVsphereOpts virtualCenter:{virtualCenterConfig} +disk:diskVsphereOpts
        +workspace:workspaceVsphereOpts +network:networkVshpereOpts""",
    globalVsphereOpts=f"{_VCENTER} insecure-flag:bool=false server datacenter datastore working-dir",
    virtualCenterConfig=_VCENTER,
    workspaceVsphereOpts="server datacenter folder default-datastore resourcepool-path",
    diskVsphereOpts="scsicontrollertype",
    networkVshpereOpts="public-network",
    rkeConfigServices="""+etcd:etcdService +kubeApi:kubeAPIService +kubeController:kubeControllerService
        +kubelet:kubeletService +kubeproxy:kubeproxyService +scheduler:schedulerService""",
    etcdService=f"""{_SERVICE} backupConfig:backupConfig creation=12h retention=72h snapshot:bool=false uid:int=0
        gid:int=0""",
    backupConfig="""enabled:bool=true intervalHours:int=12 retention:int=6 safeTimestamp:bool=false timeout:int=300
        +s3BackupConfig:s3BackupConfig""",
    s3BackupConfig="accessKey secretKey:password bucketName customCa endpoint folder region",
    kubeAPIService=f"""{_SERVICE} alwaysPullImages:bool=false serviceNodePortRange=30000-32767 serviceClusterIpRange
        auditLog:any eventRateLimit:any secretsEncryptionConfig:any admissionConfiguration:any""",
    kubeControllerService=f"{_SERVICE} clusterCidr serviceClusterIpRange",
    kubeletService=f"""{_SERVICE} failSwapOn:bool=false generateServingCertificate:bool=false clusterDomain
        clusterDnsServer infraContainerImage""",
    kubeproxyService=_SERVICE,
    schedulerService=_SERVICE,
    nodeUpgradeStrategy="""drain:bool=false maxUnavailableControlplane=1 maxUnavailableWorker=10%
        nodeDrainInput:nodeDrainInput""",
    nodeDrainInput="""deleteLocalData:bool=false force:bool=false gracePeriod:int=-1 ignoreDaemonSets:bool=true
        timeout:int=120""",
)
# Schemas made at run time from a driver's flags, whose objects do not name their type.
DYNAMIC = {"vmwarevsphereConfig", *CREDENTIAL_CONFIGS}
