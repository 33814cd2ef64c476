"""Settings, tokens and users."""

from tests.lab.rancher import auth
from tests.lab.rancher.messages import ApiError, Reply, forbidden, not_found
from tests.lab.rancher.v3.collection import BY_NORMAN, Collection


class Settings(Collection):
    type = "setting"
    methods = ("GET", "PUT")

    @classmethod
    def stored(cls, world):
        return {name: cls._describe(world, name) for name in world.defaults | world.settings}

    @staticmethod
    def _describe(world, name):
        source = "env" if name == "server-version" else "db" if world.settings.get(name) else "default"
        values = {"value": world.setting(name), "default": world.defaults.get(name, ""), "customized": source == "db"}
        return {"id": name, "name": name, "source": source, "creatorId": None, "labels": BY_NORMAN, **values}

    def may_see(self, record):
        return True

    def find(self, record_id):
        if record_id not in self.stored(self.world):
            raise not_found(self.resource, record_id)
        return self._describe(self.world, record_id)

    def update(self, record, data):
        if not self.user.admin:
            raise forbidden(self.user, "update", self.resource, name=record["id"])
        if record["id"] in ("cacerts", "server-version"):
            raise ApiError(405, "MethodNotAllow", f"{record['id']} is readOnly")
        self.world.settings[record["id"]] = data.get("value", "")
        return self.find(record["id"])


class Tokens(Collection):
    """Even an admin sees only their own."""

    type = "token"
    methods = ("GET", "POST", "DELETE")

    @classmethod
    def seed(cls, world, name):
        return auth.mint(world, world.admin, ttl=0, description=name)["uuid"]

    def visible(self):
        return [token for token in self.stored(self.world).values() if token["userId"] == self.user.id]

    def find(self, record_id):
        token = self.stored(self.world).get(record_id)
        if not token or token["userId"] != self.user.id:
            raise not_found(self.resource, record_id)
        return token

    def show(self, record):
        return super().show(record) | {"current": record is self.call.token, "expired": auth.is_expired(record)}

    def show_new(self, record):
        # v2.11 works the expiry out only when the token is next read.
        expiry = "" if self.world.release.has_rke1 else record["expiresAt"]
        return self.show(record) | {"token": auth.bearer(record), "expiresAt": expiry}

    def create(self, data):
        ttl = auth.clamped(self.world, data["ttl"])
        details = {"description": data.get("description", ""), "cluster_id": data.get("clusterId") or None}
        return auth.mint(self.world, self.user, ttl, **details)

    def delete(self, record):
        if record is self.call.token and not record["isDerived"]:
            raise ApiError(400, "InvalidAction", "Cannot delete token for current session. Use logout instead")
        return super().delete(record)

    def act(self):
        if self.call.request.query["action"] != "logout":
            return super().act()
        self.world.remove_record(self.type, self.call.token)
        return Reply(200)


class Users(Collection):
    type = "user"
    methods = ("GET",)
    filters = ("me", "username")

    @classmethod
    def stored(cls, world):
        return {
            user.id: {"id": user.id, "username": user.name, "enabled": True, "principalIds": [f"local://{user.id}"]}
            for user in world.users.values()
        }

    def may_see(self, record):
        return self.user.admin or record["id"] == self.user.id

    def visible(self):
        return [record | {"me": record["id"] == self.user.id} for record in super().visible()]
