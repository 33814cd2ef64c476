"""The plan that Rancher's planner gives one RKE2 node: files, the installer's run, and probes."""

import base64
import gzip
import json

import yaml

from tests.lab.rancher import selector_files
from tests.lab.rancher.controllers.pools import ROLE_LABELS
from tests.lab.rancher.documents import dig, digest, merge_patch
from tests.lab.rancher.kube import kinds
from tests.lab.rancher.kube.store import annotation, label, name_of, namespace_of, uid_of

ETCD, CONTROL_PLANE, WORKER = ROLE_LABELS.values()
MACHINE_UID = "rke.cattle.io/machine"
DATA = "/var/lib/rancher/rke2"
TLS, MANIFESTS = f"{DATA}/server/tls", f"{DATA}/server/manifests/rancher"
REGISTRIES = "/etc/rancher/rke2/registries.yaml"
SECURE_PORTS = {"kube-controller-manager": 10257, "kube-scheduler": 10259}
CLUSTER_AGENT = """
apiVersion: v1
kind: Namespace
metadata: {name: cattle-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: cattle, namespace: cattle-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cattle-admin-binding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: cattle, namespace: cattle-system}]
---
apiVersion: v1
kind: Secret
metadata: {name: cattle-credentials, namespace: cattle-system}
stringData: %(credentials)s
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cattle-cluster-agent, namespace: cattle-system}
spec:
  selector: {matchLabels: {app: cattle-cluster-agent}}
  template:
    metadata: {labels: {app: cattle-cluster-agent}}
    spec:
      serviceAccountName: cattle
      terminationGracePeriodSeconds: 1
      tolerations: %(tolerations)s
      containers:
      - name: cluster-register
        image: %(image)s
        env: %(env)s
        volumeMounts: [{name: credentials, mountPath: /cattle-credentials}]
      volumes: [{name: credentials, secret: {secretName: cattle-credentials}}]
"""


def render(world, plane, machine, server, sent):
    """`server` is the address to join, or None for the init node. `sent` are the X-Cattle- headers of its agent."""
    spec = plane["spec"]
    config = _config(world, spec, machine, server, sent)
    files = _registries(world, plane) | {"/etc/rancher/rke2/config.yaml.d/50-rancher.yaml": json.dumps(config)}
    image = _image(world, spec, f"system-agent-installer-rke2:{spec['kubernetesVersion'].replace('+', '-')}")
    # Manifests are applied without a restart, so they stay out of the stamp.
    selected = list(selector_files.render(world, plane, machine))
    static = [file for file in selected if not file.get("dynamic")]
    restores = dig(plane, "status", "configGeneration")
    env = [f"RESTART_STAMP={digest(image, files, static, spec.get('provisionGeneration'), restores)}"]
    # As filterDrainData has it, another server to join restarts a node without a drain.
    draining = [_registries(world, plane), {**config, "server": None}, static, spec.get("provisionGeneration")]
    env += [] if world.release.has_rke1 else [f"DRAIN_HASH={digest(image, *draining, restores)}"]
    env += [f"{item['name']}={item['value']}" for item in spec.get("agentEnvVars") or () if item.get("value")]
    env += [f"RKE2_DATA_DIR={DATA}"] + ([] if _is_server(machine) else ["INSTALL_RKE2_EXEC=agent"])
    if _is_server(machine):
        files[f"{MANIFESTS}/managed-chart-config.yaml"] = yaml.safe_dump_all(_chart_configs(spec))
    if label(machine, ETCD):
        metadata = {"name": "rke2-etcd-snapshot-extra-metadata", "namespace": "kube-system"}
        config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": snapshot_metadata(plane)}
        files[f"{MANIFESTS}/{metadata['name']}.yaml"] = json.dumps(config_map)
    if label(machine, CONTROL_PLANE):
        files[f"{MANIFESTS}/cluster-agent.yaml"] = _cluster_agent(world, spec, machine)
        files[f"{MANIFESTS}/addons.yaml"] = spec.get("additionalManifest", "")
    install = {"name": "install", "image": image, "command": "sh", "args": ["-c", "run.sh"], "env": env}
    return {
        "files": [*({"path": path, "content": _encoded(text)} for path, text in files.items()), *selected],
        "instructions": [install],
        "probes": {name: {"httpGet": probe} for name, probe in _probes(world, machine).items()},
    }


def snapshot_metadata(plane):
    """Rancher's holds the cluster's whole spec."""
    spec = json.dumps({"kubernetesVersion": plane["spec"]["kubernetesVersion"]})
    return {"provisioning-cluster-spec": base64.b64encode(gzip.compress(spec.encode(), mtime=0)).decode()}


def drain_stamp(plan):
    """What decides whether a node is drained: the restart stamp, on a Rancher without a hash for that."""
    env = next((step["env"] for step in plan["instructions"] if step["name"] == "install"), [])
    return next((entry for entry in sorted(env) if entry.startswith(("DRAIN_HASH=", "RESTART_STAMP="))), None)


def _encoded(text):
    return base64.b64encode(text.encode()).decode()


def _is_server(machine):
    return bool(label(machine, ETCD) or label(machine, CONTROL_PLANE))


def _registry(world, spec):
    return dig(spec, "machineGlobalConfig", "system-default-registry") or world.setting("system-default-registry")


def _image(world, spec, name):
    return f"{_registry(world, spec)}/rancher/{name}".lstrip("/")


def _taints(machine):
    taints = json.loads(annotation(machine, "rke.cattle.io/taints") or "[]")
    for role, key, effect in ((ETCD, "etcd", "NoExecute"), (CONTROL_PLANE, "control-plane", "NoSchedule")):
        if label(machine, role) and not label(machine, WORKER):
            taints.append({"key": f"node-role.kubernetes.io/{key}", "effect": effect})
    return taints


def _user_config(world, spec, machine):
    """Only the keys that the release lists for this kind of node, and no numbers."""
    config = {"cni": "calico"} | (spec.get("machineGlobalConfig") or {})
    for entry in spec.get("machineSelectorConfig") or ():
        if (
            dig(entry, "machineLabelSelector", "matchLabels", default={}).items()
            <= machine["metadata"]["labels"].items()
        ):
            config |= entry.get("config") or {}
    release = world.release.catalogue("rke2")[0]
    known = release["agentArgs"] | (release["serverArgs"] if _is_server(machine) else {})
    return {key: value for key, value in config.items() if key in known and isinstance(value, (str, bool, list))}


def _config(world, spec, machine, server, sent):
    config, tokens = _user_config(world, spec, machine), digest(spec["managementClusterName"])
    labels = json.loads(annotation(machine, "rke.cattle.io/labels") or "{}") | {MACHINE_UID: uid_of(machine)}
    if not world.release.has_rke1:
        owners = {"cluster": label(machine, kinds.CLUSTER_NAME), "machine": name_of(machine)}
        for kind, name in owners.items():
            reference = {"group": "cluster.x-k8s.io", "kind": kind.capitalize(), "name": name}
            labels |= {f"plan.cattle.io/{kind}-{key}": value for key, value in reference.items()}
    taints = [f"{t['key']}={t.get('value', '')}".removesuffix("=") + f":{t['effect']}" for t in _taints(machine)]
    config |= {
        "node-ip": [sent["internal-address"]] if sent.get("internal-address") else None,
        "node-label": sorted(f"{key}={value}" for key, value in labels.items()),
        "node-name": sent.get("node-name"),
        "node-taint": sorted(taints),
        "private-registry": REGISTRIES,
        "server": server and f"https://{server}:9345",
        "token": tokens[32:],
    }
    if _is_server(machine):
        config |= {"token": tokens[:32], "agent-token": tokens[32:], "system-default-registry": _registry(world, spec)}
        config["disable-etcd"] = not label(machine, ETCD)
    if label(machine, ETCD):
        config["etcd-disable-snapshots"] = dig(spec, "etcd", "disableSnapshots")
        config["etcd-snapshot-retention"] = dig(spec, "etcd", "snapshotRetention")
        config["etcd-snapshot-schedule-cron"] = dig(spec, "etcd", "snapshotScheduleCron")
    if label(machine, CONTROL_PLANE):
        for name, port in SECURE_PORTS.items():
            config[f"{name}-arg"] = [*config.get(f"{name}-arg", ()), f"cert-dir={TLS}/{name}", f"secure-port={port}"]
            config[f"{name}-extra-mount"] = [f"{TLS}/{name}:{TLS}/{name}"]
    elif label(machine, ETCD):
        config |= {f"disable-{name}": True for name in ("apiserver", "controller-manager", "scheduler")}
    return {key: value for key, value in config.items() if value}


def _registries(world, plane):
    """Gives registries.yaml and the CAs that it names."""
    settings, files, configs = plane["spec"].get("registries") or {}, {}, {}
    for name, wanted in (settings.get("configs") or {}).items():
        auth, tls = None, {"insecure_skip_verify": True} if wanted.get("insecureSkipVerify") else None
        if secret := world.store.get(kinds.SECRET, wanted.get("authConfigSecretName"), namespace_of(plane)):
            auth = {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
        if wanted.get("caBundle"):
            tls = (tls or {}) | {"ca_file": f"{DATA}/etc/tls/registries/{name}/ca.crt"}
            files[tls["ca_file"]] = base64.b64decode(wanted["caBundle"]).decode()
        configs[name] = {"auth": auth, "tls": tls}
    return files | {REGISTRIES: json.dumps({"configs": configs, "mirrors": settings.get("mirrors")})}


def _chart_configs(spec):
    identity = {"global": {"cattle": {"clusterId": spec["managementClusterName"]}}}
    for name, values in sorted((spec.get("chartValues") or {}).items()):
        yield {
            "apiVersion": "helm.cattle.io/v1",
            "kind": "HelmChartConfig",
            "metadata": {"name": name, "namespace": "kube-system"},
            "spec": {"valuesContent": json.dumps(merge_patch(values, identity))},
        }


def _cluster_agent(world, spec, machine):
    (registration, *_) = world.live("clusterRegistrationToken", clusterId=spec["managementClusterName"])
    fields = {
        "credentials": {"token": registration["token"], "ca": world.setting("cacerts")},
        "tolerations": [taint | {"operator": "Equal"} for taint in _taints(machine)],
        "image": _image(world, spec, f"rancher-agent:{world.release.version}"),
        "env": [{"name": "CATTLE_SERVER", "value": world.setting("server-url")}, *(spec.get("agentEnvVars") or ())],
    }
    return CLUSTER_AGENT % {name: json.dumps(value) for name, value in fields.items()}


def _probes(world, machine):
    host = "127.0.0.1" if world.release.has_rke1 else "localhost"
    probes = {"kubelet": {"url": f"http://{host}:10248/healthz"}}
    if label(machine, ETCD):
        probes["etcd"] = {"url": f"http://{host}:2381/health"}
    if label(machine, CONTROL_PLANE):
        login = {"clientCert": f"{TLS}/client-kube-apiserver.crt", "clientKey": f"{TLS}/client-kube-apiserver.key"}
        probes["kube-apiserver"] = {"url": f"https://{host}:6443/readyz", "caCert": f"{TLS}/server-ca.crt", **login}
        for name, port in SECURE_PORTS.items():
            probes[name] = {"url": f"https://{host}:{port}/healthz", "caCert": f"{TLS}/{name}/{name}.crt"}
    return probes
