---
# For each cause, a line that shows it, shortened or rebuilt from the source, with other names and addresses.
aws/action-denied:
  sample: 'API: iam:CreateRole User: arn:aws:iam::111122223333:user/rancher is not authorized to perform: iam:CreateRole
    on resource: arn:aws:iam::111122223333:role/prod-eks-service-role-AWSServiceRoleForAmazonEK-1P4C17'
  source: https://github.com/rancher/rancher/issues/14291
aws/cluster-exists:
  sample: 'cannot create cluster [prod (id: c-abcde)] because a cluster in EKS exists with the same name'
  source: https://github.com/rancher/eks-operator/blob/main/controller/eks-cluster-config-handler.go
aws/cluster-refuses-login:
  sample: 'Failed to communicate with cluster: Unauthorized'
  source: https://github.com/rancher/rancher/issues/29506
aws/instances-not-launched:
  sample: 'AsgInstanceLaunchFailures: Could not launch On-Demand Instances. Unsupported - The requested configuration is
    currently not supported.'
  source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/1843
aws/keys-refused:
  sample: 'cannot access EKS, check cloud credential: error listing clusters: UnrecognizedClientException: The security
    token included in the request is invalid. status code: 403'
  source: https://github.com/rancher/rancher/issues/27840
aws/launch-template-exists:
  sample: 'eks-controller: InvalidLaunchTemplateName.AlreadyExistsException: Launch template name already in use.'
  source: https://github.com/rancher/rancher/issues/38289
aws/no-node-group:
  sample: Cluster must have at least one managed nodegroup or one self-managed node.
  source: https://github.com/rancher/rancher/issues/31605
aws/no-public-addresses:
  sample: 'Ec2SubnetInvalidConfiguration: One or more Amazon EC2 Subnets of [subnet-0a1b2c3d] for node group work does not
    automatically assign public IP addresses to instances launched into it.'
  source: https://github.com/aws/containers-roadmap/issues/607
aws/nodes-cannot-join:
  sample: 'health error for node group [work] in cluster [c-abcde]: Instances failed to join the kubernetes cluster: node
    group cannot be updated, must be deleted and recreated'
  source: https://github.com/terraform-aws-modules/terraform-aws-eks/issues/2149
aws/null-field:
  sample: 'field [loggingTypes] cannot be nil for non-import cluster [prod (id: c-abcde)]'
  source: https://github.com/rancher/eks-operator/blob/main/controller/eks-cluster-config-handler.go
aws/operation-denied:
  sample: 'UnauthorizedOperation: You are not authorized to perform this operation.'
  source: https://github.com/rancher/rancher/issues/35603
aws/out-of-addresses:
  sample: 'NetworkPlugin cni failed to set up pod "web-0" network: add cmd: failed to assign an IP address to container'
  source: https://github.com/aws/amazon-vpc-cni-k8s/issues/1245
aws/stack-exists:
  sample: 'error creating master: AlreadyExistsException: Stack [c-abcde-eks-worker-nodes] already exists'
  source: https://github.com/rancher/rancher/issues/14064
aws/stack-failed:
  sample: 'error creating stack with VPC template: stack failed to create: Resource creation cancelled'
  source: https://github.com/rancher/rancher/issues/40903
aws/subnets-in-one-zone:
  sample: 'error creating cluster: InvalidParameterException: Subnets specified must be in at least two different AZs'
  source: https://github.com/rancher/rancher/issues/24380
aws/vpc-quota:
  sample: 'stack failed to create: The maximum number of VPCs has been reached. (Error Code: VpcLimitExceeded)'
  source: https://github.com/canonical/bundle-kubeflow/issues/1171
aws/zone-unsupported:
  sample: 'Cannot create cluster ''prod'' because us-east-1c, the targeted availability zone, does not currently have sufficient
    capacity to support the cluster. Retry and choose from these availability zones: us-east-1a'
  source: https://github.com/rancher/rancher/issues/14224
