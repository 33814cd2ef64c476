---
rancher_cluster:
  name: prod
  distribution: rke2              # rke2 (default) | k3s | rke1 (Rancher <= 2.11) | eks
  kubernetes_version: v1.33       # a minor resolves once and stays; editing it, or an exact version, upgrades
  proxy:
    http: http://proxy.example.com:8080
    https: http://proxy.example.com:8080    # default: same as http
    username: svc-k8s             # with password, as typed (we escape them); or inside the URL
    no_proxy: [example.com]       # extras only; a list or a comma string. The rest is derived
  ca_certs: []                    # PEM texts: a TLS-inspecting proxy, a private registry
  hosts:                          # name: address; reaches /etc/hosts and the cluster's DNS
    rancher.example.com: 172.16.1.245
  rancher:
    via_proxy: false              # true when nodes reach Rancher through the proxy
    server_no_proxy: localhost,127.0.0.1,172.16.0.0/21   # the server's own NO_PROXY, if it has a proxy and
                                                         # the API cannot tell; only checked, never set
  network:
    node_cidrs: [172.16.0.0/21]
    pod_cidr: 10.42.0.0/16        # default
    service_cidr: 10.43.0.0/16    # default
    cni: canal                    # canal (default; flannel on k3s) | calico | cilium | flannel | weave (rke1)
    encryption: false             # WireGuard; weave needs weave_password as well
    mtu: 1500                     # of the node network; the CNI's own is derived
    interface: ens192             # with several NICs: the one for cluster traffic
    gateway: 172.16.0.1           # gateway and dns: for static addresses; a pool may override them
    dns: [172.16.0.2]
  guest:
    flavor: cloud-init            # cloud-init (default) | rancheros
    ssh_authorized_keys: []
    ssh_user: ubuntu              # how Ansible logs in to the VMs that we clone
    ntp: []
    cloud_config: {}              # the user's own, mapping or text, or cloud_config_file: linted, then merged
    server: files1                # inventory host for cloud_config_server; rancheros needs it
    base_url: http://files.example.com/drover
  vsphere:                        # bare names or full paths; a pool's own `vsphere` overrides them (zones)
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0          # or datastore_cluster
    folder: kubernetes
    network: VM Network           # or a list, one a NIC
    template: ubuntu-24.04        # or content_library + template; or iso_url (rancheros)
    cloud_provider: {}            # CPI and CSI, with a vCenter login of their own: username, password
  registries:
    default: registry.example.com # where system images come from; default docker.io
    mirrors: {}                   # registry: [endpoints]
    auth: {}                      # registry: {username, password}
  etcd: {}                        # snapshot schedule, retention, s3
  pools:                          # each has one of count, vms, group; count does not mix with the other two
    - {name: cp, roles: [etcd, controlplane], count: 3, cpus: 4, memory_mb: 8192, disk_gb: 60}   # Rancher makes the VMs
    - name: work
      roles: [worker]
      count: 5
      labels: {}
      taints: []
      revision: 2026-12           # change it to rebuild the pool, as after refreshing a template under the same name
      machine_overrides: {}       # merged last into the machine config or node template (tags, cfgparam...)
  rancher_overrides: {}           # merged last into Rancher's cluster object
