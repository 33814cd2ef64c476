"""kube-apiserver, kube-controller-manager and kube-scheduler."""

from . import api, etcd, pki, units
from .config import DATA, api_service, listed, program


def start_api_server(config):
    service = f"kubernetes.default.svc.{config['cluster-domain']}"
    hosts = [config["node-ip"], api_service(config), "kubernetes.default.svc", service, *listed(config, "tls-san")]
    pairs = {
        ("tls-cert-file", "tls-private-key-file"): pki.issue("serving-kube-apiserver", "kube-apiserver", hosts=hosts),
        ("etcd-certfile", "etcd-keyfile"): etcd.client(),
        ("kubelet-client-certificate", "kubelet-client-key"): pki.issue(
            "client-kube-apiserver", "system:apiserver", "system:masters"
        ),
        ("proxy-client-cert-file", "proxy-client-key-file"): pki.issue("client-auth-proxy", "system:auth-proxy"),
    }
    flags = {
        "advertise-address": config.get("advertise-address", config["node-ip"]),
        "allow-privileged": "true",
        "anonymous-auth": "false",
        "authorization-mode": "Node,RBAC",
        "enable-admission-plugins": "NodeRestriction",
        "etcd-servers": etcd.ENDPOINTS.read_text(),
        "kubelet-preferred-address-types": "InternalIP",
        "requestheader-allowed-names": "system:auth-proxy",
        "requestheader-group-headers": "X-Remote-Group",
        "requestheader-username-headers": "X-Remote-User",
        "service-account-issuer": f"https://{service}",
        "service-account-key-file": pki.ACCOUNT_KEY,
        "service-account-signing-key-file": pki.ACCOUNT_KEY,
        "service-cluster-ip-range": config["service-cidr"],
        "shutdown-watch-termination-grace-period": "1s",
    }
    trust = ("client-ca-file", "etcd-cafile", "kubelet-certificate-authority", "requestheader-client-ca-file")
    flags |= dict.fromkeys(trust, pki.CA) | {name: path for pair in pairs.items() for name, path in zip(*pair)}
    units.keep(config, program("kube-apiserver"), flags)


def start_controllers(config):
    api.kubernetes("/version")
    manager = {
        "allocate-node-cidrs": "true",
        "cluster-cidr": config["cluster-cidr"],
        "root-ca-file": pki.CA,
        "service-account-private-key-file": pki.ACCOUNT_KEY,
        "service-cluster-ip-range": config["service-cidr"],
        "use-service-account-credentials": "true",
    }
    for name, flags in {"kube-controller-manager": manager, "kube-scheduler": {}}.items():
        login = pki.kubeconfig(DATA / f"server/cred/{name}.kubeconfig", pki.issue(f"client-{name}", f"system:{name}"))
        units.keep(config, program(name), flags | {"kubeconfig": login, "bind-address": "127.0.0.1"})
