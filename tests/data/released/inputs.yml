---
# Cluster files that use the keys that examples/ leaves out. Every login is made up.
shared: &shared
  name: prod
  proxy:
    http: http://proxy.example.com:8080
    https: http://secure-proxy.example.com:8443
    username: CORP\svc-k8s
    password: 'p@ss %41 $HOME "quoted"'
    no_proxy: ["*.example.org", 10.96.*]
  ca_certs:
    - &ca |
      -----BEGIN CERTIFICATE-----
      MIIBgDCCASegAwIBAgIUKxa+xuCa6xTnVndJlaaTXWZiVAkwCgYIKoZIzj0EAwIw
      FTETMBEGA1UEAwwKRXhhbXBsZSBDQTAgFw0yNjEyMjUwNzAwMjFaGA8yMTI2MTIw
      MTA3MDAyMVowFTETMBEGA1UEAwwKRXhhbXBsZSBDQTBZMBMGByqGSM49AgEGCCqG
      SM49AwEHA0IABH97Iw/3aON/zigv4eD52BJffc0dZjWlCEw4QC/ZPIlEl8Tgefe6
      poxGevr4HjRYQk6yyh34R3anCu9R0hYQN72jUzBRMB0GA1UdDgQWBBQcHTGu+uLK
      aFlf+yvfB+jTZ2Yd7zAfBgNVHSMEGDAWgBQcHTGu+uLKaFlf+yvfB+jTZ2Yd7zAP
      BgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0cAMEQCIBEKUNQecOxYQEBmewqU
      uC6M4oIyKraNiXDg6H66782CAiBvH1NrvI0CH+073dRWKNWrwNF2mX8Hew1+OT8s
      PWqLVQ==
      -----END CERTIFICATE-----
  hosts:
    rancher.example.com: 172.16.1.245
    registry.example.com: 172.16.1.246
  registries:
    default: registry.example.com
    mirrors:
      docker.io: [https://mirror.example.com]
    auth:
      registry.example.com: {username: pull, password: registry-Pa55word}
  etcd:
    schedule: 0 */6 * * *
    retention: 12
    s3:
      bucket: snapshots
      access_key: AKIAEXAMPLE
      secret_key: s3-secret-key
      endpoint: s3.example.com
      region: eu-west-1
      folder: prod
      ca_certs: [*ca]
  network: &network
    node_cidrs: [172.16.0.0/21]
    pod_cidr: 10.52.0.0/16
    service_cidr: 10.53.0.0/16
    cluster_domain: prod.internal
    mtu: 1500
    interface: ens192
  guest: &guest
    ssh_user: ops
    ssh_authorized_keys:
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGEtzGf35B14GoCa6SS3Jbo6B/BcxsT1Zo1ES3pTYflF ops@example.com
    ntp: [ntp1.example.com, ntp2.example.com]
    cloud_config: |
      #cloud-config
      timezone: Europe/Zurich
      packages: [nfs-common]
      write_files:
        - path: /etc/motd
          permissions: "0644"
          content: Grüezi
      runcmd:
        - [touch, /run/prepared]
  vsphere: &vsphere
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes
    network: VM Network
    template: ubuntu-24.04
  pools:
    - {name: cp, roles: [etcd, controlplane], count: 1, cpus: 4, memory_mb: 8192, disk_gb: 60}
    - name: work
      roles: [worker]
      count: 2
      labels: {tier: web}
      taints: [gpu=true:NoSchedule]
      drain: false
      revision: 2026-12
      vsphere: {network: [VM Network, DC0_DVPG0], host: DC0_C0_H1}
      machine_overrides: {cfgparam: [sched.cpu.latencySensitivity=high]}

rke2:
  <<: *shared
  kubernetes_version: v1.33
  network: {<<: *network, encryption: true}
  vsphere:
    <<: *vsphere
    cloud_provider: {username: cpi@vsphere.local, password: cpi-Pa55word, storage_policy: gold, validate_certs: false}
  rancher_overrides:
    spec:
      rkeConfig:
        machineGlobalConfig: {ingress-controller: none}

k3s:
  <<: *shared
  distribution: k3s
  rancher: {via_proxy: true}
  network: {<<: *network, encryption: true}
  guest: {<<: *guest, boot_report: false, proxy_login: always}
  vsphere: {datacenter: DC0, datastore_cluster: pod0, content_library: images, template: ubuntu-24.04}

rke1:
  <<: *shared
  distribution: rke1

rke1-old:
  name: prod
  distribution: rke1
  kubernetes_version: v1.28
  network: {cni: weave, encryption: true, weave_password: weave-Pa55word-of-length, mtu: 1500}
  guest: {boot_report: false}
  vsphere:
    <<: *vsphere
    cloud_provider: {username: cpi@vsphere.local, password: cpi-Pa55word}
  pools:
    - {name: all, roles: [etcd, controlplane, worker], count: 1}

own-rke2: &own
  <<: *shared
  guest: {ntp: [ntp1.example.com]}
  vsphere:
  pools:
    - {name: cp, roles: [etcd, controlplane], group: servers}
    - {name: work, roles: [worker], group: workers, labels: {tier: web}, taints: [gpu=true:NoSchedule]}

own-k3s: {<<: *own, distribution: k3s}

own-rke1: {<<: *own, distribution: rke1}

vms:
  <<: *shared
  network: {<<: *network, node_cidrs: [172.16.0.0/21, 172.17.0.0/24], gateway: 172.16.0.1, dns: [172.16.0.2]}
  pools:
    - name: cp
      roles: [etcd, controlplane]
      vms: [{name: cp-1, address: 172.16.2.11/21}]
    - name: db
      roles: [worker]
      cpus: 4
      revision: 2026-12
      dns: [172.16.0.3]
      vsphere: {network: [VM Network, DC0_DVPG0]}
      vms:
        - {name: db-1, address: 172.16.2.21/21, nics: [{address: 172.17.0.21/24}]}
        - {name: db-2}

eks:
  name: prod
  distribution: eks
  kubernetes_version: v1.33
  proxy: {http: "http://proxy.example.com:8080"}
  network: {node_cidrs: [172.16.0.0/21]}
  eks:
    region: eu-west-1
    subnets: [subnet-0a, subnet-0b]
    security_groups: [sg-01]
    service_role: arn:aws:iam::123456789012:role/team/eks
    node_role: arn:aws:iam::123456789012:role/team/nodes
    private_access: true
    public_access_sources: [198.51.100.0/24]
    logging: [api, audit]
    tags: {team: shop}
    ebs_csi_driver: true
    kms_key: arn:aws:kms:eu-west-1:123456789012:key/1234
  pools:
    - {name: work, count: 2, min: 0, max: 5, labels: {tier: web}, revision: "1", disk_gb: 80}
    - {name: arm, count: 1, instance_type: m7g.large, subnets: [subnet-0c, subnet-0d]}
    - {name: own, count: 0, machine_overrides: {launchTemplate: {id: lt-01, version: 3}}}

malformed:
  name: Prod_1
  kubernetes_version: 1.30
  proxy: {url: "http://proxy.example.com:8080", no_proxy: "*"}
  pod_cidr: 10.52.0.0/16
  vsphere: {datastore: LocalDS_0, datastore_cluster: pod0}
  pools:
    - {name: all, roles: [etcd, master], count: three, ram: 8192}
    - {name: all, roles: [worker], count: 1, group: workers}
