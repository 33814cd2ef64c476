---
# An EKS cluster, in a VPC and with roles that Rancher makes. It needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
#   ansible-playbook drover.rancher.create -e @examples/eks.yml
rancher_cluster:
  name: shop
  distribution: eks
  kubernetes_version: v1.33
  eks:
    region: eu-west-1
    # For a VPC of your own: subnets: [subnet-0a1b2c3d, subnet-0e4f5a6b]
    private_access: true
    logging: [audit]
    tags: {team: shop}
  pools:
    - {name: work, count: 3, min: 2, max: 6, instance_type: m6i.large}
    - {name: batch, count: 1, instance_type: c6i.large, spot: true, labels: {workload: batch}}
