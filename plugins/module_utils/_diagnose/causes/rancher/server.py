"""The Rancher server itself: installing it, starting it, and its webhooks."""

from __future__ import annotations

from ..cause import UNREACHABLE, Cause, Link, Nature, likely, possible, sure

CAUSES = (
    Cause(
        "rancher/webhook-down",
        Link.ADDONS,
        [likely("failed calling webhook & no endpoints available|not found|connection refused", 10)],
        "The admission webhook <server> has no running pod, or its configuration outlived it, so the API server "
        "refuses every change that it guards.",
        "Get the webhook's pod ready. If it was removed, or blocks its own repair, delete its validating and mutating "
        "webhook configuration; Rancher makes its own again.",
        "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations; kubectl get pods -A | grep webhook",
        Nature.WAIT,
    ),
    Cause(
        "rancher/webhook-unreachable",
        Link.CNI,
        [likely(f"failed calling webhook & {UNREACHABLE}|proxy error from|eof & !connection refused", 2)],
        "The API server gets no answer from the webhook <server>: the overlay network or a firewall between control "
        "plane and workers drops the call, or it goes to a proxy.",
        "Open the webhook's port (9443) and the CNI's (<overlay_ports>), and put .svc in the API server's NO_PROXY.",
        "kubectl get pods -A -o wide | grep webhook  # then curl -k that pod's address from a control-plane node",
    ),
    Cause(
        "rancher/inner-k3s-exits",
        Link.ADDONS,
        [likely("k3s exited with")],
        "The K3s inside the Rancher container died. Usual causes: the host lacks the iptables kernel modules, has "
        "cgroup v2 under an old Rancher, has too little memory, or the certificates have expired.",
        "Diagnose k3s.log from the container. Load ip_tables, iptable_nat and iptable_filter, give the host 4 GB, and "
        "run a current Rancher with --privileged.",
        "docker cp rancher:/var/lib/rancher/k3s.log .",
        echo=True,
    ),
    Cause(
        "rancher/not-privileged",
        Link.RANCHER,
        [sure("must be ran with the --privileged flag")],
        "From 2.5, the Rancher container must be privileged.",
        "Start it with --privileged (Compose: privileged: true).",
        "docker inspect rancher | grep Privileged",
    ),
    Cause(
        "rancher/chart-refuses-version",
        Link.RANCHER,
        [sure("chart requires kubeversion")],
        "The chart does not support this Kubernetes version.",
        "Use a newer chart, or a Kubernetes version from that release's support matrix.",
        "helm show chart CHART | grep kubeVersion; kubectl version",
    ),
    Cause(
        "rancher/cert-manager-missing",
        Link.RANCHER,
        [sure("no matches for kind & issuer|clusterissuer|cert-manager.io|certmanager.k8s.io")],
        "cert-manager's CRDs are missing, or of another API version than the chart expects.",
        "Install a cert-manager version that this Rancher supports, with its CRDs, first; or bring your own "
        "certificate (ingress.tls.source=secret).",
        "kubectl get crd | grep -i cert",
    ),
    Cause(
        "rancher/namespace-terminating",
        Link.RANCHER,
        [likely("because it is being terminated & cattle|fleet")],
        "A namespace of Rancher is stuck in Terminating: finalizers of an earlier installation or import remain, with "
        "no controller to remove them.",
        "Remove those finalizers and stale webhooks (the rancher-cleanup job does), then install or import again.",
        "kubectl get namespace cattle-system -o yaml",
    ),
    Cause(
        "rancher/pod-security",
        Link.ADDONS,
        [sure("forbidden: violates podsecurity"), possible("would violate podsecurity & cluster-register|rancher")],
        "Pod Security admission refuses the pod. The CIS profile enforces restricted everywhere, which Rancher's own "
        "pods and agents do not meet.",
        "Exempt the namespace, such as cattle-system: use the rancher-restricted admission template, or label it "
        "pod-security.kubernetes.io/enforce=privileged.",
        "kubectl get events -A --field-selector reason=FailedCreate",
    ),
    Cause(
        "rancher/token-refused",
        Link.RANCHER,
        [likely("must authenticate & 401|unauthorized")],
        "Rancher refuses the API token: it has expired, was deleted, or is scoped to one cluster.",
        "Make a new API key with no scope, or download the kubeconfig again.",
        'curl -s -H @- https://<server>/v3/users?me=true <<< "Authorization: Bearer $RANCHER_TOKEN"',
    ),
    Cause(
        "rancher/no-kubeconfig",
        Link.ADDONS,
        [likely("localhost:8080|127.0.0.1:8080 & connection to the server|cluster unreachable|server api group list")],
        "kubectl or Helm has no kubeconfig and falls back to localhost:8080. The cluster may be fine.",
        "Export KUBECONFIG=/etc/rancher/rke2/rke2.yaml (K3s: /etc/rancher/k3s/k3s.yaml) on a server node, or download "
        "the kubeconfig from Rancher. Agent nodes have none.",
        "kubectl config view --minify",
    ),
)
