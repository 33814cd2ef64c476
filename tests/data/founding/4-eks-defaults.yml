---
# "EKS with defaults": a policy without the actions of CloudFormation and EKS, pasted with curly quotes.
rancher_cluster:
  name: report4
  distribution: eks
  eks:
    region: eu-west-1
    policy: |
      {
        “Version”: “2012-10-17”,
        “Statement”: [
          {“Effect”: “Allow”, “Resource”: “*”, “Action”: [
            “ec2:AuthorizeSecurityGroupIngress”, “ec2:Describe*”, “ec2:ImportKeyPair”, “ec2:CreateKeyPair”,
            “ec2:DeleteKeyPair”, “ec2:CreateSecurityGroup”, “ec2:CreateInternetGateway”, “ec2:CreateTags”,
            “iam:ListRoles”, “iam:AttachRolePolicy”]},
          {“Effect”: “Allow”, “Resource”: “arn:aws:iam::123456789012:role/rancher”, “Action”: “iam:PassRole”},
          {“Effect”: “Allow”, “Resource”: “arn:aws:ec2:eu-west-1:123456789012:instance/*”, “Action”: [
            “ec2:RunInstances”, “ec2:RebootInstances”, “ec2:TerminateInstances”, “ec2:StartInstances”,
            “ec2:StopInstances”]}
        ]
      }
  pools:
    - {name: work, count: 2}
