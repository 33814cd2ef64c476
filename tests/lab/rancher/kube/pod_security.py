"""What rancher/webhook does to a cluster at each write, for its pod security template."""

import base64
import hashlib
import json

from tests.lab.rancher.documents import dig
from tests.lab.rancher.kube.kinds import SECRET
from tests.lab.rancher.kube.store import is_deleting, name_of, namespace_of
from tests.lab.rancher.kube.webhook import denied
from tests.lab.rancher.selector_files import AUTHORIZED

LEVELS = {"rancher-privileged": "privileged", "rancher-restricted": "restricted"}
KEY, ARGUMENTS = "admission-config-psact", "kube-apiserver-arg"


def mutate(world, cluster):
    config, template = (
        dig(cluster, "spec", "rkeConfig"),
        dig(cluster, "spec", "defaultPodSecurityAdmissionConfigurationTemplateName"),
    )
    if config is None or is_deleting(cluster):
        return
    if template and template not in LEVELS:
        raise denied(400, f'podsecurityadmissionconfigurationtemplates.management.cattle.io "{template}" not found')
    runtime = "k3s" if "k3s" in cluster["spec"].get("kubernetesVersion", "") else "rke2"
    name, path = (
        f"{name_of(cluster)}-admission-configuration-psact",
        f"/etc/rancher/{runtime}/config/rancher-psact.yaml",
    )
    argument = f"admission-control-config-file={path}"
    if stored := world.store.get(SECRET, name, namespace_of(cluster)):
        world.store.remove(SECRET, stored)
    files = [entry for entry in config.get("machineSelectorFiles", ()) if name not in json.dumps(entry)]
    given = dig(config, "machineGlobalConfig", ARGUMENTS, default=[])
    arguments = [given] if isinstance(given, str) else given
    if template:
        files.append(_mounted(world, cluster, name, path, LEVELS[template]))
        arguments = arguments if argument in arguments else [argument, *arguments]
    else:
        arguments = [each for each in arguments if each != argument]
    if files or "machineSelectorFiles" in config:
        config["machineSelectorFiles"] = files
    if arguments:
        config.setdefault("machineGlobalConfig", {})[ARGUMENTS] = arguments
    else:
        config.get("machineGlobalConfig", {}).pop(ARGUMENTS, None)


def _mounted(world, cluster, name, path, level):
    settings = {
        "apiVersion": "pod-security.admission.config.k8s.io/v1",
        "kind": "PodSecurityConfiguration",
        "defaults": {"enforce": level},
        "exemptions": {"namespaces": ["kube-system", "cattle-system"]},
    }
    plugins = [{"name": "PodSecurity", "configuration": settings}]
    content = json.dumps(
        {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": plugins}
    )
    metadata = {"name": name, "namespace": namespace_of(cluster), "annotations": {AUTHORIZED: name_of(cluster)}}
    data = {KEY: base64.b64encode(content.encode()).decode()}
    world.store.add(SECRET, {"metadata": metadata, "type": "Opaque", "data": data})
    item = {"key": KEY, "path": path, "hash": base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}
    return {
        "machineLabelSelector": {"matchLabels": {"rke.cattle.io/control-plane-role": "true"}},
        "fileSources": [{"configMap": {"name": ""}, "secret": {"name": name, "items": [item]}}],
    }
