"""The launcher's own calls: to Kubernetes, and to the supervisor of a server."""

import json
import subprocess

import requests
import urllib3

from . import pki
from .config import API_PORT, ETC, PROGRAMS

KUBECONFIG = ETC / "rke2.yaml"
urllib3.disable_warnings()


def _call(method, url, **options):
    with requests.Session() as session:
        # Go never sends loopback to a proxy, and reads NO_PROXY for all else.
        session.trust_env = "//127.0.0.1:" not in url
        reply = session.request(method, url, timeout=10, **options)
    reply.raise_for_status()
    return reply.json()


def kubernetes(path, patch=None):
    url, trust = f"https://127.0.0.1:{API_PORT}{path}", {"verify": str(pki.CA), "cert": pki.admin()}
    if patch:
        return _call("PATCH", url, json=patch, headers={"Content-Type": "application/merge-patch+json"}, **trust)
    return _call("GET", url, **trust)


def is_ready(address):
    try:
        url = f"https://{address}:{API_PORT}/readyz/etcd"
        with requests.Session() as session:
            session.trust_env = False
            return session.get(url, verify=str(pki.CA), cert=pki.admin(), timeout=3).ok
    except OSError:
        return False


def nodes():
    return {node["metadata"]["name"]: node for node in kubernetes("/api/v1/nodes")["items"]}


def apply(documents):
    command = [PROGRAMS / "bin/kubectl", "--kubeconfig", KUBECONFIG, "apply", "--server-side", "--force-conflicts"]
    listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": documents})
    subprocess.run([*command, "--validate=false", "--filename=-"], input=listing, text=True, check=True)


def supervisor(url, path, token):
    """Rancher's tokens hold no hash of the CA, so RKE2 too trusts the server that it is told to join."""
    return _call("GET", f"{url}{path}", headers={"Authorization": f"Bearer {token}"}, verify=False)
