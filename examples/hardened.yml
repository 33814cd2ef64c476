---
# RKE2 with the CIS profile, an audit log, and access for two teams.
rancher_cluster:
  name: secure
  hardened: true
  audit_policy:
    apiVersion: audit.k8s.io/v1
    kind: Policy
    rules:
      - {level: None, nonResourceURLs: [/healthz*, /readyz*, /livez*]}
      - {level: Metadata}
  config:
    kube-apiserver-arg: {audit-log-maxage: 90, tls-min-version: VersionTLS12}
  members:
    - {group: "openldap_group://cn=platform,ou=groups,dc=example,dc=com", role: cluster-owner}
    - {group: "openldap_group://cn=audit,ou=groups,dc=example,dc=com", role: projects-view}
  manifests:
    # Its pods need more than the restricted template allows.
    - apiVersion: v1
      kind: Namespace
      metadata:
        name: backup
        labels: {pod-security.kubernetes.io/enforce: privileged}
  vsphere:
    datacenter: DC0
    resource_pool: /DC0/host/DC0_C0/Resources
    datastore: LocalDS_0
    folder: kubernetes/secure
    template: ubuntu-24.04
  pools:
    - {name: cp, roles: [etcd, controlplane], count: 3}
    - {name: work, roles: [worker], count: 2}
