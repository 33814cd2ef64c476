"""The Rancher under test, real or not, and the names that this run may touch on it."""

import copy
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from unittest import mock

from plugins.module_utils._rancher.client import Client
from plugins.module_utils._reconcile.settings.guards import GUARDS
from tests.contract.api import CLUSTERS, CONFIGS, NAMESPACE, PATIENCE, RKE, SECRETS, TEMPLATES, Api, name_of
from tests.support.ansible import module
from tests.support.site import passed

# In the order in which they can be deleted.
KINDS = (
    *(CLUSTERS, "/v3/clusters", "/v3/nodepools", CONFIGS, SECRETS),
    *("/v3/nodetemplates", "/v3/cloudcredentials", "/v3/tokens"),
)
NAMING = ("description", "hostnamePrefix")


@dataclass
class Target:
    api: Api
    user: Api  # a standard user, or None
    vcenter: dict = field(repr=False)
    placement: dict
    s3: dict = field(repr=False)  # a bucket that Rancher can reach, or None
    prefix: str = field(default_factory=lambda: f"contract{secrets.token_hex(3)}")

    def name(self, suffix):
        return f"{self.prefix}-{suffix}"

    @cached_property
    def version(self):
        return self.api.get("/v3/settings/server-version")["value"]

    @cached_property
    def has_rke1(self):
        return self.api.status("/v3/nodetemplates?limit=1") == 200

    @cached_property
    def deployments_path(self):
        version = self.api.get("/apis/cluster.x-k8s.io")["preferredVersion"]["groupVersion"]
        return f"/apis/{version}/{NAMESPACE}/machinedeployments"

    def minors(self, distribution):
        """The Kubernetes minors on offer, oldest first."""
        if distribution == "rke1":
            versions = self.api.get("/v3/settings/k8s-versions-current")["value"].split(",")
        else:
            versions = [item["version"] for item in self.api.listed(f"/v1-{distribution}-release/releases")]
        return [f"v1.{minor}" for minor in sorted({int(version.split(".")[1]) for version in versions})]

    def attempt(self, module_name, /, api=None, **params):
        """A module's result, with the writes that it sent under `writes`."""
        api = api or self.api
        login = {"rancher_url": api.url, "rancher_token": api.token, "ca_path": api.ca_path or None}
        with mock.patch.object(Client, "call", autospec=True, side_effect=Client.call) as spy:
            result = module(module_name, **login, **params)
        return {**result, "writes": [call.args[1:3] for call in spy.call_args_list if call.args[1] != "GET"]}

    def run(self, module_name, /, **params):
        return passed(self.attempt(module_name, **params))

    def changes_once(self, module_name, /, **params):
        """Check mode predicts the run, the run changes something, and a second one writes nothing."""
        preview = self.run(module_name, check=True, **params)
        assert (preview["changed"], preview["writes"]) == (True, [])
        result = self.run(module_name, **params)
        assert result["changed"]
        again = self.run(module_name, **params)
        assert (again["changed"], again["writes"]) == (False, []), again.get("plan")
        return result

    def _owners(self, path):
        """Even an admin sees only their own tokens."""
        return [self.api, self.user] if path == "/v3/tokens" and self.user else [self.api]

    def objects(self, path, prefix=None):
        mine = prefix or self.prefix
        found = {item.get("id") or name_of(item): item for api in self._owners(path) for item in api.listed(path)}
        return [item for item in found.values() if mine in str([name_of(item), *map(item.get, NAMING)])]

    def leftovers(self, prefix=None):
        return [(path, name_of(item)) for path in KINDS for item in self.objects(path, prefix)]

    def sweep(self):
        """Past the product, so that a broken `destroy` leaves nothing behind either."""
        for path in (*KINDS, TEMPLATES):

            def emptied(path=path):
                found = self.objects(path)
                for item in found:
                    for api in self._owners(path):
                        api.call("DELETE", f"{path}/{item.get('id') or name_of(item)}")
                return not found

            self.api.until(emptied)


@dataclass
class Cluster:
    """One cluster file, and what Rancher holds of it."""

    target: Target
    name: str
    distribution: str
    api: Api = None  # whose token the product gets

    def file(self, work=None, **settings):
        pools = [
            {"name": "cp", "roles": ["etcd", "controlplane"], "count": 1},
            {"name": "work", "roles": ["worker"], "count": 1, **(work or {})},
        ]
        head = {"name": self.name, "distribution": self.distribution, "vsphere": self.target.placement}
        return copy.deepcopy({**head, "pools": pools, **settings})

    def params(self, file, **params):
        waits = {"wait": False, "timeout": PATIENCE, "poll_interval": self.target.api.pause}
        return {"api": self.api, "cluster": file, **self.target.vcenter, **waits, **params}

    @property
    def consent(self):
        pools = [f"{self.name}/{pool}" for pool in ("cp", "work", "extra")]
        return {"replace": pools, "delete": [*pools, *(f"{self.name}/{key}" for key in GUARDS)]}

    def create(self, file, **params):
        """Run, let Rancher's controllers have their say, and see that a second run then writes nothing."""
        result = self.target.run("cluster", **self.params(file, **params))
        assert "rancher/field-dropped" not in [finding["id"] for finding in result["findings"]], result["findings"]
        self.settle()
        again = self.target.run("cluster", **self.params(file, **params))
        assert (again["changed"], again["writes"]) == (False, []), again["plan"]
        return result

    def destroy(self):
        return self.target.run("cluster", **self.params(self.file(), state="absent", confirm=self.name))

    def settle(self):
        api = self.target.api
        if self.distribution == "rke1":
            api.until(lambda: not any(pool.get("removed") for pool in self._node_pools()))
        else:
            api.until(self._is_applied)

    def _is_applied(self):
        """Each pool has a MachineDeployment with its count, whose template is made from the pool's config."""
        api, deployments = self.target.api, self.deployments()
        pools = self.stored()["spec"]["rkeConfig"]["machinePools"]
        if {pool["name"] for pool in pools} != set(deployments):
            return False
        for pool in pools:
            spec = deployments[pool["name"]]["spec"]
            template = api.once(f"{TEMPLATES}/{spec['template']['spec']['infrastructureRef']['name']}")
            common = template["spec"]["template"]["spec"]["common"]
            source = template["metadata"]["annotations"]["rke.cattle.io/cloned-from-name"]
            seen = (spec["replicas"], source, common.get("labels"), common.get("taints"))
            if seen != (pool["quantity"], pool["machineConfigRef"]["name"], pool.get("labels"), pool.get("taints")):
                return False
        return True

    def deployments(self):
        ours = [
            item
            for item in self.target.api.listed(self.target.deployments_path)
            if item["spec"]["clusterName"] == self.name
        ]
        staying = [item for item in ours if "deletionTimestamp" not in item["metadata"]]
        return {name_of(item).removeprefix(f"{self.name}-"): item for item in staying}

    def stored(self):
        if self.distribution != "rke1":
            return self.target.api.get(f"{CLUSTERS}/{self.name}")
        (found,) = self.target.api.listed(f"/v3/clusters?name={self.name}")
        return found

    def _node_pools(self):
        return self.target.api.listed(f"/v3/nodepools?clusterId={self.stored()['id']}")

    def view(self):
        """The cluster's settings, its pools and their machines' settings, in one shape for all distributions."""
        api, stored = self.target.api, self.stored()
        if self.distribution == "rke1":
            pools = {pool["name"]: pool for pool in self._node_pools()}
            templates = {name: api.get(f"/v3/nodetemplates/{pool['nodeTemplateId']}") for name, pool in pools.items()}
            machines = {name: {**found, **found["vmwarevsphereConfig"]} for name, found in templates.items()}
            return {"cluster": stored, "config": stored[RKE], "pools": pools, "machines": machines}
        config = stored["spec"]["rkeConfig"]
        pools = {pool["name"]: pool for pool in config["machinePools"]}
        machines = {name: api.get(f"{CONFIGS}/{pool['machineConfigRef']['name']}") for name, pool in pools.items()}
        return {"cluster": stored["spec"], "config": config, "pools": pools, "machines": machines}
