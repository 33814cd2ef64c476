"""Rancher's way into a cluster that runs on the lab's nodes. In place of the agent's tunnel, it dials a node."""

import contextlib
import http.client
import json
import ssl
from urllib.parse import quote

from tests.lab.nodes.sockets import pump
from tests.lab.rancher.documents import condition
from tests.lab.rancher.messages import Reply

REMOVE, REMOVED = "etcd.rke2.cattle.io/remove", "etcd.rke2.cattle.io/removed-node-name"
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_TLS.check_hostname, _TLS.verify_mode = False, ssl.CERT_NONE


class Downstream:
    """`token` is the login of the agent's pod, so the cluster is lost when that pod is."""

    def __init__(self, dial):
        self._dial, self.token, self.servers = dial, None, []
        self.nodes = None  # by name, as last seen; None while the cluster is out of reach

    def _connect(self):
        for address in self.servers if self.token else ():
            with contextlib.suppress(OSError):
                return _TLS.wrap_socket(self._dial(address, 6443))
        raise ConnectionError("cluster agent disconnected")

    def _call(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        with contextlib.closing(http.client.HTTPConnection("kubernetes")) as connection:
            connection.sock = self._connect()
            headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
            connection.request(method, path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            answer = json.load(reply)
        if reply.status >= 300 and reply.status not in (404, 429):  # a disruption budget refuses an eviction with 429
            raise ConnectionError(answer["message"])
        return answer

    def look(self):
        try:
            self.nodes = {node["metadata"]["name"]: node for node in self._call("GET", "/api/v1/nodes")["items"]}
        except OSError:
            self.nodes = None

    def change(self, name, patch):
        return self._call("PATCH", f"/api/v1/nodes/{name}", patch)

    def snapshot_files(self):
        return self._call("GET", "/apis/k3s.cattle.io/v1/etcdsnapshotfiles").get("items", [])

    def drain(self, name, force=True):
        """Evicts once more. Gives the names of the pods that are still there, if their kubelet can end them."""
        node = self.change(name, {"spec": {"unschedulable": True}})
        pods = self._call("GET", f"/api/v1/pods?fieldSelector={quote(f'spec.nodeName={name}')}")["items"]
        if not force and (
            bare := [pod["metadata"]["name"] for pod in pods if "ownerReferences" not in pod["metadata"]]
        ):
            raise ConnectionError(f"cannot delete Pods that declare no controller (use --force to override): {bare}")
        left = []
        for pod in pods:
            metadata = {key: pod["metadata"][key] for key in ("namespace", "name")}
            if not any(owner["kind"] == "DaemonSet" for owner in pod["metadata"].get("ownerReferences", ())):
                eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
                self._call("POST", "/api/v1/namespaces/{namespace}/pods/{name}/eviction".format(**metadata), eviction)
                left.append("/".join(metadata.values()))
        return [] if condition(node["status"], "Ready").get("status") == "Unknown" else left

    def remove_member(self, name):
        """Asks RKE2 to take the node out of etcd. Gives whether it has."""
        return REMOVED in self.change(name, {"metadata": {"annotations": {REMOVE: "true"}}})["metadata"]["annotations"]

    def delete(self, name):
        self._call("DELETE", f"/api/v1/nodes/{name}")

    def relay(self, request, target):
        """A reply that hands the client's connection to the API server, so that watches and exec work too."""
        headers = request.headers | {"authorization": f"Bearer {self.token}"}
        headers |= {} if "upgrade" in headers else {"connection": "close"}  # the client's next request may be Rancher's
        head = f"{request.method} {target} HTTP/1.1\r\n" + "".join(f"{k}: {v}\r\n" for k, v in headers.items())

        def take_over(client):
            with self._connect() as server:
                server.settimeout(None)
                server.sendall(f"{head}\r\n".encode() + request.raw)
                pump(client, server)

        return Reply(200, take_over=take_over) if self.nodes else Reply(503, "cluster agent disconnected")
