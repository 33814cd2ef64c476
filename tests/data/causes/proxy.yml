---
# For each cause, a line that shows it, shortened or rebuilt from the source, with other names and addresses.
proxy/bad-address:
  sample: 'Get "https://registry-1.docker.io/v2/": proxyconnect tcp: dial tcp: lookup http on 192.168.10.2:53: no such host'
  source: https://github.com/podman-container-tools/podman/issues/11968
proxy/denied:
  sample: 'failed to do request: Head "https://registry-1.docker.io/v2/rancher/pause/manifests/3.6": Forbidden'
  source: https://github.com/rancher/rancher/issues/32232
proxy/login-refused:
  sample: 'failed to do request: Head "https://registry-1.docker.io/v2/rancher/pause/manifests/3.6": Proxy Authentication
    Required'
  source: https://github.com/k3s-io/k3s/issues/762
proxy/no-way-out:
  sample: 'failed to get runtime image index.docker.io/rancher/rke2-runtime:v1.23.9-rke2r1: Get "https://auth.docker.io/token":
    dial tcp: i/o timeout'
  source: https://github.com/rancher/rke2/issues/3244
proxy/nodes-not-exempt:
  sample: 'Error from server: Get "https://172.25.169.251:10250/containerLogs/test/web/nginx": Forbidden'
  source: https://github.com/k3s-io/k3s/issues/6123
proxy/server-misses-esxi:
  sample: 'Error in driver during machine creation: Put https://172.20.4.16:443/guestFile?id=54: Filtered'
  source: https://github.com/rancher/rancher/issues/11442
proxy/server-misses-nodes:
  sample: 'Failed to apply the ServiceAccount needed for job execution: Post https://172.16.3.19:6443/apis/rbac.authorization.k8s.io/v1/clusterrolebindings?timeout=30s:
    CONNECTnotallowed'
  source: https://github.com/rancher/rancher/issues/21089
proxy/services-not-exempt:
  sample: 'failed calling webhook "webhook.cert-manager.io": Post https://cert-manager-webhook.cert-manager.svc:443/mutate?timeout=30s:
    Unable to connect'
  source: https://github.com/rancher/rancher/issues/26799
proxy/tls-scheme:
  sample: 'proxyconnect tcp: tls: first record does not look like a TLS handshake'
  source: https://github.com/hashicorp/terraform-provider-kubernetes/issues/1653
proxy/unreachable:
  sample: 'Get "https://registry-1.docker.io/v2/": proxyconnect tcp: dial tcp 192.168.1.16:3128: connect: connection refused'
  source: https://github.com/docker-archive-public/docker.kitematic/issues/3573
