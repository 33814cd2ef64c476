"""RKE1's node templates, node pools and nodes."""

from tests.lab.rancher.messages import ApiError, Reply
from tests.lab.rancher.v3 import builder
from tests.lab.rancher.v3.collection import ACTIVE, Collection, require_config
from tests.lab.rancher.v3.credentials import Credentials

LOGIN = ("vcenter", "vcenterPort", "username", "password")
SCHEDULING_STATES = ("active", "cordoned", "draining", "drained")
DRIVER = {"driver": "vmwarevsphere"}


class NodeTemplates(Collection):
    type = "nodeTemplate"
    filters = ("cloudCredentialId", "description", "driver")
    rke1_only = True

    def _check(self, data):
        require_config(data)
        if data.get("cloudCredentialId"):
            try:
                Credentials(self.call).find(data["cloudCredentialId"])
            except ApiError:
                raise ApiError(404, "NotFound", "cloud credential not found") from None
            for name in LOGIN:
                data["vmwarevsphereConfig"].pop(name, None)

    def create(self, data):
        self._check(data)
        owner = {"principalId": f"local://{self.user.id}"}
        return self.add(self.world.generated("cattle-global-nt:nt-"), data | ACTIVE | DRIVER | owner)

    def show(self, record):
        return {"cloudCredentialId": None} | super().show(record)

    def update(self, record, data):
        self._check(data)
        return super().update(record, data)

    def delete(self, record):
        for kind, user in (("nodePool", "node pool"), ("node", "node")):
            if any("removed" not in o or kind == "node" for o in self.world.live(kind, nodeTemplateId=record["id"])):
                raise ApiError(405, "MethodNotAllow", f"Template is in use by a {user}.")
        return super().delete(record)


class NodePools(Collection):
    type = "nodePool"
    filters = ("clusterId", "hostnamePrefix", "nodeTemplateId", "etcd", "controlPlane", "worker")
    finalizer = "nodepool-provisioner"
    rke1_only = True

    def _check(self, template_id):
        try:
            NodeTemplates(self.call).find(template_id)
        except ApiError:
            raise ApiError(404, "NotFound", f"unable to find node template [{template_id}]") from None

    def create(self, data):
        self._check(data["nodeTemplateId"])
        return self.add_to_cluster("np-", data | DRIVER)

    def update(self, record, data):
        if "nodeTemplateId" in data:
            self._check(data["nodeTemplateId"])
        return super().update(record, data)


class Nodes(Collection):
    type = "node"
    methods = ("GET", "PUT", "DELETE")
    filters = (
        "clusterId",
        "nodePoolId",
        "nodeTemplateId",
        "requestedHostname",
        "nodeName",
        "etcd",
        "controlPlane",
        "worker",
    )
    finalizer = "node-controller"

    def actions(self, record):
        """Only for a worker that is up."""
        if not record.get("worker") or "removed" in record or record.get("state") not in SCHEDULING_STATES:
            return {}
        if record["state"] == "draining":
            return {"stopDrain": self._becoming("cordoned")}
        drain = {} if record["state"] == "drained" else {"drain": self._becoming("draining")}
        if record.get("unschedulable"):
            return drain | {"uncordon": self._becoming("active")}
        return drain | {"cordon": self._becoming("cordoned")}

    def _becoming(self, state):
        def act(record):
            if state == "draining":
                record["nodeDrainInput"] = builder.read(self.call.request.document(), "nodeDrainInput", True)
            with self.world.editing(record):
                record.update(state=state, unschedulable=state != "active", transitioningMessage="")
            return Reply(200, {})

        return act
