---
# For each cause, a line that shows it, shortened or rebuilt from the source, with other names and addresses.
time/clock-behind:
  sample: 'x509: certificate has expired or is not yet valid: current time 2021-03-11T07:59:48Z is before 2021-03-11T08:09:21Z'
  source: https://github.com/kubernetes-sigs/cluster-api/issues/4304
time/node-clock-skew:
  sample: 'rafthttp: the clock difference against peer 5bd0394181f126dd is too high [10.449391606s > 1s]'
  source: https://github.com/etcd-io/etcd/issues/7051
