"""Applies the manifests folder. Of RKE2's charts there is only CoreDNS, which takes `servers` from its values."""

import hashlib

import yaml

from . import api
from .config import DATA, image

FOLDER = DATA / "server/manifests"
SERVERS = [
    {
        "port": 53,
        "plugins": [
            {"name": "errors"},
            {"name": "ready"},
            {"name": "kubernetes", "parameters": "in-addr.arpa ip6.arpa"},
            {"name": "forward", "parameters": ". /etc/resolv.conf"},
        ],
    }
]
PACKAGED = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: etcdsnapshotfiles.k3s.cattle.io}
spec:
  group: k3s.cattle.io
  scope: Cluster
  names: {kind: ETCDSnapshotFile, plural: etcdsnapshotfiles}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: coredns, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: coredns}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: coredns, namespace: kube-system}]
---
apiVersion: v1
kind: Service
metadata: {name: rke2-coredns, namespace: kube-system}
spec:
  clusterIP: %(address)s
  selector: {k8s-app: kube-dns}
  ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, protocol: TCP}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rke2-coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}, annotations: {checksum/config: "%(checksum)s"}}
    spec:
      serviceAccountName: coredns
      dnsPolicy: Default
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/etcd, operator: Exists, effect: NoExecute}
      containers:
      - name: coredns
        image: %(image)s
        args: [-conf, /etc/coredns/Corefile]
        readinessProbe: {httpGet: {path: /ready, port: 8181}, periodSeconds: 1}
        volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: rke2-coredns}}]
"""
_applied = []


def _corefile(servers, domain):
    lines = []
    for server in servers:
        zones = " ".join(zone.get("scheme", "") + zone.get("zone", ".") for zone in server.get("zones") or [{}])
        lines.append(f"{zones}:{server['port']} {{")
        for plugin in server["plugins"]:
            name, parameters, block = plugin["name"], plugin.get("parameters", ""), plugin.get("configBlock")
            words = f"{name} {domain if name == 'kubernetes' and parameters else ''} {parameters}"
            lines.append(f"{words} {{\n{block}\n}}" if block else words)
        lines.append("}")
    return "\n".join(lines)


def _packaged(config, values):
    corefile = _corefile(values.get("servers", SERVERS), config["cluster-domain"])
    fields = {
        "address": config["cluster-dns"],
        "checksum": hashlib.sha256(corefile.encode()).hexdigest(),
        "image": image(config, "hardened-coredns:lab"),
    }
    metadata = {"name": "rke2-coredns", "namespace": "kube-system"}
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"Corefile": corefile}}
    return [config_map, *yaml.safe_load_all(PACKAGED % fields)]


def deploy(config, then):
    texts = [path.read_text() for path in sorted(FOLDER.rglob("*")) if path.suffix in (".yaml", ".yml", ".json")]
    if [texts] == _applied:
        return
    documents = [document for text in texts for document in yaml.safe_load_all(text) if document]
    charts = {item["metadata"]["name"]: item["spec"] for item in documents if item["kind"] == "HelmChartConfig"}
    values = yaml.safe_load(charts.get("rke2-coredns", {}).get("valuesContent", "{}"))
    api.apply(_packaged(config, values) + [item for item in documents if item["apiVersion"] != "helm.cattle.io/v1"])
    then()
    _applied[:] = [texts]
