"""Roles, principals, the bindings between them, and Fleet's workspaces."""

from tests.lab.rancher.kube.kinds import WORKSPACE
from tests.lab.rancher.messages import ApiError, Reply
from tests.lab.rancher.v3.collection import ACTIVE, Collection

SUBJECTS = ("userId", "userPrincipalId", "groupPrincipalId")
ROLES = {
    "cluster-owner": ("Cluster Owner", "cluster"),
    "cluster-member": ("Cluster Member", "cluster"),
    "nodes-view": ("View Nodes", "cluster"),
    "projects-view": ("View All Projects", "cluster"),
    "project-member": ("Project Member", "project"),
}


class RoleTemplates(Collection):
    type = "roleTemplate"
    methods = ("GET",)
    filters = ("context",)

    @classmethod
    def stored(cls, world):
        return {
            key: {"id": key, "name": name, "context": context, "locked": False}
            for key, (name, context) in ROLES.items()
        }

    def may_see(self, record):
        return True


class Principals(Collection):
    """Any user may search: for local users, and in the directory that a test has filled."""

    type = "principal"
    methods = ("GET",)

    def act(self):
        if self.call.request.query["action"] != "search":
            return super().act()
        asked = self.call.request.document()
        local = [
            {"id": f"local://{user.id}", "loginName": user.name, "principalType": "user"}
            for user in self.world.users.values()
        ]
        found = [
            principal
            for principal in (*local, *self.world.directory)
            if asked.get("principalType") in (None, "", principal["principalType"])
            and any(principal.get(key, "").lower().startswith(asked["name"].lower()) for key in ("loginName", "name"))
        ]
        return Reply(200, {"type": "collection", "resourceType": self.type, "data": found})


class Bindings(Collection):
    type = "clusterRoleTemplateBinding"
    methods = ("GET", "POST", "DELETE")
    filters = ("clusterId",)

    def create(self, data):
        if sum(bool(data.get(key)) for key in SUBJECTS) != 1:
            raise ApiError(422, "InvalidBodyContent", "must target a user [userId]/[userPrincipalId] OR a group")
        if ROLES.get(data["roleTemplateId"], ("", ""))[1] != "cluster":
            raise ApiError(422, "InvalidBodyContent", f"Error getting role template: {data['roleTemplateId']}")
        # Controllers fill in the other name of a user.
        if data.get("userId"):
            data["userPrincipalId"] = f"local://{data['userId']}"
        elif data.get("userPrincipalId"):
            data["userId"] = self.world.generated("u-")
        return self.add_to_cluster("crtb-", data)


def bind_creator(world, cluster):
    fields = {"name": "creator-cluster-owner", "clusterId": cluster["id"], "roleTemplateId": "cluster-owner", **ACTIVE}
    subject = {"userId": cluster["creatorId"], "userPrincipalId": f"local://{cluster['creatorId']}"}
    world.add_record(Bindings.type, f"{cluster['id']}:{fields['name']}", None, fields | subject)


class FleetWorkspaces(Collection):
    type = "fleetWorkspace"
    methods = ("GET",)

    @classmethod
    def stored(cls, world):
        return {
            name: {"id": name, "name": name, "uuid": name} for name in (WORKSPACE, "fleet-local", world.store.workspace)
        }
