"""Saving a snapshot of etcd, on the node and in S3, and resetting the cluster to one."""

import base64
import datetime
import json
import os
import secrets
import subprocess
import time
from pathlib import Path

import requests

from . import api, etcd
from .config import DATA, PROGRAMS, write

SNAPSHOTS, METADATA = DATA / "server/db/snapshots", DATA / "server/db/.metadata"
_EXTRA = "/api/v1/namespaces/kube-system/configmaps/rke2-etcd-snapshot-extra-metadata"
_ALONE = "http://127.0.0.1:2399"


def _s3(config, method, name, data=None):
    """Unsigned, which the lab's store allows."""
    url = f"https://{config['etcd-s3-endpoint']}/{config['etcd-s3-bucket']}/{name}"
    reply = requests.request(method, url, data=data, verify=not config.get("etcd-s3-skip-ssl-verify"), timeout=60)
    reply.raise_for_status()
    return reply.content


def save(config):
    node = config["node-name"]
    path = SNAPSHOTS / f"on-demand-{node}-{int(time.time())}"
    SNAPSHOTS.mkdir(exist_ok=True)
    etcd.etcdctl("snapshot", "save", path)
    spec = {"snapshotName": path.name, "nodeName": node, "metadata": api.kubernetes(_EXTRA)["data"]}
    copies = {"local": {"location": f"file://{path}"}}
    if config.get("etcd-s3"):
        _s3(config, "PUT", path.name, path.read_bytes())
        place = {"endpoint": config["etcd-s3-endpoint"], "bucket": config["etcd-s3-bucket"]}
        place["skipSSLVerify"] = bool(config.get("etcd-s3-skip-ssl-verify"))
        copies["s3"] = {"location": f"s3://{place['bucket']}/{path.name}", "nodeName": "s3", "s3": place}
    now = datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    for storage, where in copies.items():
        described = {
            "apiVersion": "k3s.cattle.io/v1",
            "kind": "ETCDSnapshotFile",
            "metadata": {"name": f"{storage}-{path.name}"},
            "spec": spec | where,
            "status": {"creationTime": now, "readyToUse": True, "size": str(path.stat().st_size)},
        }
        write(METADATA / described["metadata"]["name"], described)
    publish()


def publish():
    """Rancher learns of them from the ETCDSnapshotFiles, which a restore takes back like all else."""
    if described := [json.loads(path.read_text()) for path in METADATA.glob("[!.]*")]:
        api.apply(described)


def reset_cluster(config):
    """This node becomes etcd's only member, and takes the cluster's CA from the snapshot."""
    name = config["cluster-reset-restore-path"]
    path = DATA / "server" / name
    if config.get("etcd-s3"):
        path = SNAPSHOTS / name
        SNAPSHOTS.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_s3(config, "GET", name))
    member, peer = f"{config['node-name']}-{secrets.token_hex(4)}", f"https://{config['node-ip']}:2380"
    own = [f"--name={member}", f"--data-dir={etcd.HOME}"]
    alone = [f"--initial-cluster={member}={peer}", f"--initial-advertise-peer-urls={peer}"]
    etcdctl = PROGRAMS / "bin/etcdctl"
    subprocess.run([etcdctl, "snapshot", "restore", path, *own, *alone], check=True)
    write(etcd.NAME, member)
    write(etcd.INITIAL, {"initial-cluster-state": "new", "initial-cluster": f"{member}={peer}"})
    urls = [f"--listen-client-urls={_ALONE}", f"--advertise-client-urls={_ALONE}", f"--listen-peer-urls={_ALONE[:-1]}8"]
    with subprocess.Popen([PROGRAMS / "bin/etcd", *own, *urls], env={"PATH": os.environ["PATH"]}) as server:
        try:
            read = [etcdctl, f"--endpoints={_ALONE}", "--dial-timeout=30s", "--command-timeout=30s", "get"]
            (found,) = json.loads(subprocess.check_output([*read, etcd.BOOTSTRAP, "--write-out=json"]))["kvs"]
        finally:
            server.terminate()
    for file, text in json.loads(base64.b64decode(found["value"])).items():
        write(Path(file), text)
