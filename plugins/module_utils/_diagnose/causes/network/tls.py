"""Certificates and handshakes, whichever component complains."""

from __future__ import annotations

from ..cause import PULL, UNTRUSTED, Cause, Link, Nature, likely, sure

EXPIRED = "certificate has expired|certificate expired|expired certificate|certificate is expired"
_RANCHER = "ping|v3/connect|v3/import|v3/settings|system-agent-install|remotedialer|connect to proxy|fleet-agent"
_INSIDE = "@loopback|@6443|@9345|@2379|@2380|@10250|kube-ca|rejected connection|authenticate the request|10.43.0.1"
_DEFAULT_CERTIFICATE = "ingress.local|traefik.default"
_WRONG_NAME = (
    "certificate is valid for|doesn't contain any ip sans|certificate is not valid for any names|hostname mismatch"
    "|no alternative certificate subject name matches|does not match target host name|does not contain correct dns"
    "|requested domain name does not match|ip address mismatch"
)
_SHOW = "openssl s_client -connect <server>:<server_port> -servername <server> </dev/null | openssl x509 -noout"
_UNTIL = {"end": r"is after (\d{4}-[\d:TZ-]{5,20})"}

CAUSES = (
    Cause(
        "tls/inspected-by-proxy",
        Link.TLS,
        [sure(f"{UNTRUSTED} & @public")],
        "The certificate of the public host <server> is not trusted: a corporate proxy or firewall inspects TLS and "
        "re-signs it with its own CA. Else the machine lacks ca-certificates.",
        "Add the corporate CA to the trust store (ca_certs; for Rancher itself, additionalTrustedCAs) and restart the "
        "runtime, or exempt the host from inspection.",
        "curl -kv https://<server>/ 2>&1 | grep -i issuer",
        Nature.LASTING,
    ),
    Cause(
        "tls/registry-certificate",
        Link.TLS,
        [sure(f"{UNTRUSTED} & {PULL} & !@public|{_RANCHER}|webhook|sdk|{_INSIDE}")],
        "The container runtime does not trust the certificate of the registry <server>: it is self-signed, from a "
        "private CA, or re-signed by a proxy.",
        "Add that CA to the nodes' trust store (ca_certs), or as ca_file in registries.yaml or under "
        "/etc/docker/certs.d, and restart the runtime.",
        f"{_SHOW} -issuer",
    ),
    Cause(
        "tls/agents-refuse-rancher",
        Link.TLS,
        [
            sure("certificate chain is not complete|perhaps --ca-checksum needs to be set"),
            sure("does not match with ca certificate issuer|does not match with previous certificate issuer"),
            sure(f"{UNTRUSTED} & {_RANCHER}|connecting to kubernetes cluster|securely connect & !@public|{_INSIDE}"),
        ],
        "The agent does not trust Rancher's certificate: the chain lacks an intermediate, or the cacerts setting is "
        "not the CA that signed it, as after a certificate change or behind a load balancer or inspecting proxy.",
        "Serve the full chain, server certificate first. Give Rancher a private CA (privateCA, the tls-ca secret), or "
        "for a public one set agent-tls-mode to system-store. Then redeploy the agents.",
        "curl -sk https://<server>/cacerts > ca.pem; curl --cacert ca.pem https://<server>/ping",
        Nature.LASTING,
    ),
    Cause(
        "tls/no-cacerts",
        Link.TLS,
        [
            sure("strict ca verification is enabled but|requested strict ca verification"),
            sure("empty while strict verify was enabled|there is no ca certificate configured"),
            sure("does not look like an x509 certificate"),
            likely("unable to read ca file & serverca"),
        ],
        "The agent must check Rancher against Rancher's own CA, but the cacerts setting is empty or no certificate. "
        "From Rancher 2.9, agent-tls-mode is strict on new installations.",
        "Give Rancher its CA (privateCA=true and the tls-ca secret), or set agent-tls-mode to system-store. Then "
        "register again with the new command.",
        "curl -sk https://<server>/cacerts | openssl x509 -noout -subject",
        Nature.LASTING,
    ),
    Cause(
        "tls/ca-checksum-differs",
        Link.TLS,
        [sure("configured cacerts checksum")],
        "The agent's CA checksum is not that of the CA that Rancher serves now: the certificate was changed or Rancher "
        "reinstalled since the registration command was made.",
        "Register with a fresh command, or update CATTLE_CA_CHECKSUM in the agents and redeploy them.",
        "curl -sk https://<server>/cacerts | sha256sum",
        Nature.LASTING,
    ),
    Cause(
        "tls/old-cluster-certificates",
        Link.TLS,
        [
            sure("while trying to verify candidate authority certificate & !webhook|@public"),
            likely(f"{UNTRUSTED} & {_INSIDE}", 15),
            likely("unable to connect to the server & unknown authority", 10),
        ],
        "Two parts of the cluster hold different CAs: a reused node kept the certificates of a previous cluster, "
        "cluster.rkestate was lost, or the kubeconfig is from an old installation.",
        "Clean up the node (/etc/kubernetes, /var/lib/etcd, /var/lib/rancher) and join it again, restore the state "
        "file, or copy the current kubeconfig.",
        "sha256sum /etc/kubernetes/ssl/kube-ca.pem /var/lib/rancher/*/agent/server-ca.crt  # alike on all nodes?",
    ),
    Cause(
        "tls/unknown-authority",
        Link.TLS,
        [likely(UNTRUSTED, 5), likely("curl: (60)|curl: (77)|failed to load system roots")],
        "The client does not trust the certificate of <server>: it is self-signed or from a private CA, an "
        "intermediate is missing from the chain, or a proxy inspects TLS.",
        "Add the issuing CA to the trust store (ca_certs), or have the server send its full chain.",
        f"{_SHOW} -issuer -subject",
    ),
    Cause(
        "tls/cluster-certificates-expired",
        Link.TLS,
        [
            sure(f"{EXPIRED} & is after & {_INSIDE}|unable to connect to the server & !webhook"),
            likely(f"{EXPIRED} & {_INSIDE}|unable to connect to the server", 10),
        ],
        "A certificate of the cluster, or of the K3s inside a Rancher container, has expired. Most last one year.",
        "Rotate them: restart RKE2 or K3s, run their `certificate rotate` or `rke cert rotate`. If it stays, delete "
        "the k3s-serving or rke2-serving secret and dynamic-cert.json and restart. Then copy the kubeconfig again.",
        f"date -u; {_SHOW} -dates",
    ),
    Cause(
        "tls/webhook-certificate",
        Link.TLS,
        [sure(f"failed calling webhook & {EXPIRED}|{UNTRUSTED} & !is before")],
        "The certificate of the webhook <server> has expired, or does not match the caBundle of its configuration.",
        "Renew it: delete its TLS secret (for Rancher, cattle-webhook-tls in cattle-system, and the rancher.cattle.io "
        "webhook configuration) and restart the webhook's pod.",
        "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations",
    ),
    Cause(
        "tls/expired",
        Link.TLS,
        [
            sure(f"{EXPIRED} & <end> & !{_INSIDE}|unable to connect to the server|webhook"),
            likely(f"{EXPIRED}|server certificate is not valid, please check", 5),
        ],
        "The certificate of <server> has expired, if this machine's clock is right.",
        "Renew or rotate it, with any expired CA or intermediate in its chain, and restart what serves it.",
        f"date -u; {_SHOW} -dates",
        reads=_UNTIL,
    ),
    Cause(
        "tls/probe-certificates-expired",
        Link.KUBERNETES,
        [likely("waiting for probes & kube-controller-manager|kube-scheduler & !kube-apiserver|etcd|kubelet", 10)],
        "Only the controller manager and the scheduler fail their probes. In a cluster older than a year, their "
        "self-signed certificates have expired: they are not rotated with the others.",
        "On each control-plane node delete the .crt and .key under server/tls/kube-controller-manager and "
        "server/tls/kube-scheduler, and restart those two containers.",
        "openssl x509 -noout -enddate -in /var/lib/rancher/rke2/server/tls/kube-scheduler/kube-scheduler.crt",
        Nature.WAIT,
    ),
    Cause(
        "tls/kubeconfig-expired",
        Link.KUBERNETES,
        [likely("asked for the client to provide credentials|you must be logged in to the server")],
        "The API server does not accept the client's credentials: the kubeconfig's client certificate or token has "
        "expired, or is from before the certificates were rotated.",
        "Copy or download the kubeconfig again. If the one on the server is as old, restart RKE2 or K3s to renew it.",
        "kubectl config view --raw -o jsonpath='{..client-certificate-data}' | base64 -d | openssl x509 -noout -dates",
    ),
    Cause(
        "tls/ingress-default-certificate",
        Link.TLS,
        [
            sure(f"{_DEFAULT_CERTIFICATE} & {_WRONG_NAME}"),
            sure("ingress controller fake certificate|traefik default cert"),
        ],
        "The ingress controller answers with its default fake certificate: no ingress has that hostname, or its TLS "
        "secret is missing, invalid or not yet issued by cert-manager.",
        "Make the hostname and server-url agree, and repair the secret (for Rancher, tls-rancher-ingress).",
        "kubectl -n cattle-system describe ingress,certificate",
    ),
    Cause(
        "tls/wrong-name",
        Link.TLS,
        [
            sure(f"{_WRONG_NAME} & !{_DEFAULT_CERTIFICATE}|ca cert validation failed|not 10.43.0.1"),
            likely("certificate is valid for & not 10.43.0.1"),
        ],
        "The certificate does not list the name or IP address that the client used (<server>), or another server "
        "answered.",
        "Add it to the certificate's SANs (tls-san for RKE2 and K3s, authentication.sans for RKE) and regenerate it, "
        "or connect by a hostname that is listed. If the node's address changed, restore it.",
        f"{_SHOW} -ext subjectAltName",
    ),
    Cause(
        "tls/balancer-ends-tls",
        Link.TLS,
        [sure(f"{_WRONG_NAME} & ca cert validation failed")],
        "A joining node is shown a certificate that is not its cluster's. Most often the load balancer in front of the "
        "servers ends TLS; else its address is missing from tls-san.",
        "Have the balancer pass TCP through on 6443 and, for RKE2, 9345, and list its name and address in tls-san.",
        "openssl s_client -connect BALANCER:6443 </dev/null | openssl x509 -noout -issuer -ext subjectAltName",
    ),
    Cause(
        "tls/common-name-only",
        Link.TLS,
        [sure("relies on legacy common name field")],
        "The certificate of <server> has its name only in the Common Name, which Go programs no longer accept.",
        "Reissue it with the name as a subject alternative name (SAN).",
        f"{_SHOW} -ext subjectAltName",
    ),
)
