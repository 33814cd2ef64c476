"""etcd: founding and joining, and removing the members that Rancher asks to have removed."""

import base64
import json
import secrets
import shutil
import subprocess

from . import api, pki, units
from .config import DATA, PROGRAMS, write

HOME = DATA / "server/db/etcd"
NAME, INITIAL, ENDPOINTS = HOME / "name", HOME / "initial.json", DATA / "server/db/endpoints"
BOOTSTRAP = "/bootstrap"  # the key under which a snapshot holds the CA
LOCAL = "https://127.0.0.1:2379"
REMOVE, REMOVED, NAMED = (f"etcd.rke2.cattle.io/{key}" for key in ("remove", "removed-node-name", "node-name"))


def client():
    return pki.issue("etcd/client", "etcd-client")


def etcdctl(*words, endpoints=None):
    certificate, key = client()
    command = [PROGRAMS / "bin/etcdctl", f"--cacert={pki.CA}", f"--cert={certificate}", f"--key={key}"]
    return subprocess.check_output([*command, f"--endpoints={endpoints or ENDPOINTS.read_text()}", *words], text=True)


def members(endpoints=None):
    return json.loads(etcdctl("member", "list", "--write-out=json", endpoints=endpoints))["members"]


def api_servers():
    """Each API server keeps a lease under its address."""
    found = json.loads(etcdctl("get", "--prefix", "/registry/masterleases/", "--write-out=json"))
    return [base64.b64decode(item["key"]).decode().rpartition("/")[2] for item in found.get("kvs", [])]


def _others(config):
    found = api.supervisor(config["server"], "/db/info", config["token"])["members"]
    return ",".join(url for member in found if not member.get("isLearner") for url in member.get("clientURLs", []))


def _enrol(config, peer):
    """A learner has no vote, so a member that never starts costs no quorum."""
    if "server" not in config:
        return {"initial-cluster-state": "new", "initial-cluster": f"{NAME.read_text()}={peer}"}
    others = _others(config)
    if not any(peer in member["peerURLs"] for member in members(others)):
        etcdctl("member", "add", NAME.read_text(), "--learner", f"--peer-urls={peer}", endpoints=others)
    names = {member["peerURLs"][0]: member.get("name") for member in members(others)} | {peer: NAME.read_text()}
    cluster = ",".join(f"{name}={url}" for url, name in names.items())
    return {"initial-cluster-state": "existing", "initial-cluster": cluster}


def start(config):
    if config.get("disable-etcd"):
        write(ENDPOINTS, _others(config))
        return
    address = config["node-ip"]
    peer, own = f"https://{address}:2380", f"https://{address}:2379"
    write(ENDPOINTS, LOCAL)
    if (HOME / "tombstone").exists():  # the cluster was restored on another node
        shutil.rmtree(HOME)
    if not NAME.exists():
        write(NAME, f"{config['node-name']}-{secrets.token_hex(4)}")
    if not INITIAL.exists():
        write(INITIAL, _enrol(config, peer))
    certificate, key = pki.issue("etcd/server-client", "etcd-server", hosts=[address])
    tls = {"cert-file": certificate, "key-file": key, "trusted-ca-file": pki.CA, "client-cert-auth": "true"}
    flags = {
        "name": NAME.read_text(),
        "data-dir": HOME,
        "listen-client-urls": f"{LOCAL},{own}",
        "advertise-client-urls": own,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "listen-metrics-urls": "http://127.0.0.1:2381",
        "heartbeat-interval": 500,
        "election-timeout": 5000,
        "logger": "zap",
    }
    peer_tls = {f"peer-{name}": value for name, value in tls.items()}
    units.keep(config, PROGRAMS / "bin/etcd", flags | tls | peer_tls | json.loads(INITIAL.read_text()))
    if "server" in config:
        others = _others(config)
        for member in members(others):
            if member.get("isLearner") and peer in member["peerURLs"]:
                etcdctl("member", "promote", f"{member['ID']:x}", endpoints=others)
    etcdctl("put", BOOTSTRAP, json.dumps(pki.bootstrap()))


def remove_members(config, nodes):
    """A member cannot report its own removal, so the others do both."""
    for name, node in nodes.items():
        notes = node["metadata"].get("annotations", {})
        if notes.get(REMOVE) == "true" and REMOVED not in notes and name != config["node-name"]:
            for member in members():
                if member.get("name") == notes[NAMED]:
                    etcdctl("member", "remove", f"{member['ID']:x}")
            api.kubernetes(f"/api/v1/nodes/{name}", {"metadata": {"annotations": {REMOVED: notes[NAMED]}}})
