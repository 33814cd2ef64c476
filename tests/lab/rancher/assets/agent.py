#!/usr/bin/python3
"""The lab's system agent on a node that runs Kubernetes: it applies its plan, and reports its probes."""

import base64
import io
import json
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import requests
import yaml

STATE, REGISTRIES = Path(sys.argv[1]), Path("/etc/rancher/rke2/registries.yaml")
LOCK = STATE / "interlock/applyinator-active"
RETRY = 5


def unpack(image, folder):
    """Through this unit's proxy, trusting the system's CAs and what registries.yaml adds."""
    host, _, name = image.partition("/") if "." in image.partition("/")[0] else ("index.docker.io", "", image)
    repository, tag = name.split(":")
    tls = yaml.safe_load(REGISTRIES.read_text())["configs"].get(host, {}).get("tls") or {}
    trust = tls.get("ca_file", "/etc/ssl/certs/ca-certificates.crt")

    def get(path):
        accept = {"Accept": "application/vnd.oci.image.manifest.v1+json"}
        reply = requests.get(f"https://{host}/v2/{repository}/{path}", headers=accept, verify=trust, timeout=30)
        reply.raise_for_status()
        return reply

    for layer in get(f"manifests/{tag}").json()["layers"]:
        with tarfile.open(fileobj=io.BytesIO(get(f"blobs/{layer['digest']}").content)) as tar:
            tar.extractall(folder)


def apply(plan):
    for file in plan["files"]:
        path = Path(file["path"])
        path.parent.mkdir(parents=True, exist_ok=True)
        content = base64.b64decode(file.get("content", ""))
        if not path.exists() or path.read_bytes() != content:  # in place, as Rancher's agent writes
            path.write_bytes(content)
        path.chmod(int(file.get("permissions", "0600"), 8))
    for step in plan["instructions"]:
        with tempfile.TemporaryDirectory() as folder:
            if "image" in step:
                unpack(step["image"], folder)
            env = os.environ | dict(item.split("=", 1) for item in step.get("env", ()))
            env["PATH"] += f":{folder}"
            subprocess.run([step["command"], *step["args"]], cwd=folder, env=env, check=True)
    time.sleep(1)  # a probe's initial delay


def probe(get):
    login = (get["clientCert"], get["clientKey"]) if "clientCert" in get else None
    try:
        with requests.Session() as session:
            session.trust_env = False
            return session.get(get["url"], verify=get.get("caCert"), cert=login, timeout=5).ok
    except OSError:
        return False


def follow(rancher, url):
    said, reported, retry_at = {}, {}, 0
    while True:
        secret = rancher.get(url, timeout=30).json()
        if plan := secret.get("plan"):
            said = said or secret.get("said", {})
            has_failed = secret["checksum"] == said.get("failed-checksum")
            may_try = not has_failed or (not secret.get("once") and time.monotonic() > retry_at)
            if secret["checksum"] != said.get("applied-checksum") and may_try:
                try:
                    LOCK.parent.mkdir(exist_ok=True)
                    LOCK.touch()
                    apply(plan)
                    said = {"applied-checksum": secret["checksum"]}
                except (OSError, subprocess.CalledProcessError) as error:
                    print(f'level=error msg="error while staging: {error}"', flush=True)
                    said["failed-checksum"], retry_at = secret["checksum"], time.monotonic() + RETRY
                finally:
                    LOCK.unlink()
            said["probe-statuses"] = {
                name: {"healthy": probe(item["httpGet"])} for name, item in plan["probes"].items()
            }
        if said != reported:
            rancher.put(url, json=said, timeout=30).raise_for_status()
            reported = dict(said)
        time.sleep(1 if said.get("probe-statuses") else 0.5)


def main():
    connection = json.loads((STATE / "rancher2_connection_info.json").read_text())
    login = yaml.safe_load(connection["kubeConfig"])
    url = f"{login['clusters'][0]['cluster']['server']}/api/v1/namespaces/fleet-default/secrets/"
    route = json.loads(subprocess.check_output(["ip", "-json", "route", "show", "default"]))[0]
    link = json.loads(subprocess.check_output(["ip", "-4", "-json", "address", "show", route["dev"]]))[0]
    with requests.Session() as rancher:
        rancher.verify = str(STATE / "ca.pem")
        rancher.headers["Authorization"] = f"Bearer {login['users'][0]['user']['token']}"
        rancher.headers["X-Lab-Hostname"] = socket.gethostname()
        rancher.headers["X-Lab-Address"] = link["addr_info"][0]["local"]
        follow(rancher, url + connection["secretName"])


main()
