"""Hosts that register with the stand-in as Rancher's agents do, without being machines; and a user who runs them."""

import base64
import json
import uuid
from dataclasses import dataclass, field

import requests
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from plugins.module_utils._core.errors import DroverError
from plugins.module_utils._core.progress import Progress
from plugins.module_utils._core.runner import Task
from plugins.module_utils._own_nodes.join import JOIN_OPTIONS, join
from tests.support.site import passed


def own_file(distribution="rke2", **settings):
    pools = [
        {"name": "cp", "roles": ["etcd", "controlplane"], "group": "servers"},
        {"name": "work", "roles": ["worker"], "group": "workers"},
    ]
    return {"name": "prod", "distribution": distribution, "pools": pools, **settings}


@dataclass
class Host:
    """Answers for the modules node_agent_info and node_agent."""

    ca_path: str
    hostname: str
    address: str
    state: dict = field(default_factory=dict)
    installs: list = field(default_factory=list)

    def __post_init__(self):
        self.reinstall()

    def reinstall(self):
        addresses = [{"interface": "ens192", "address": self.address, "default": True}]
        blank = {"agent_id": "", "server": "", "connected": False, "installed": False, "traces": [], "containers": []}
        self.state = {**blank, "hostname": self.hostname, "addresses": addresses, "errors": [], "now": 1.0}

    def __call__(self, module, arguments):
        if module == "node_agent":
            self.installs.append(arguments)
            (self._container if arguments.get("image") else self._installer)(arguments)
        return dict(self.state)

    def _get(self, url, headers):
        reply = requests.get(url, headers=headers, verify=self.ca_path, timeout=30)
        reply.raise_for_status()
        return reply

    def _installer(self, given):
        self.state["agent_id"] = self.state["agent_id"] or uuid.uuid4().hex
        sent = {f"Role-{role.replace('plane', '-plane')}": "true" for role in given["roles"]}
        sent |= {
            "Id": self.state["agent_id"],
            "Internal-Address": given["address"],
            "Taints": ",".join(given["taints"]),
        }
        labels = given["labels"] | {"cattle.io/os": "linux"}
        sent["Labels"] = ",".join(f"{key}={value}" for key, value in labels.items())
        headers = {f"X-Cattle-{name}": text for name, text in sent.items()}
        url = given["server_url"]
        info = self._get(f"{url}/v3/connect/agent", {"Authorization": f"Bearer {given['token']}", **headers}).json()
        self.state.update(connected=True, installed=True, server="127.0.0.1")
        kubelet = {"X-Lab-Hostname": self.hostname, "X-Lab-Address": self.address}
        login = {"Authorization": f"Bearer {info['kubeConfig'].split()[-1]}"}
        self._get(f"{url}/api/v1/namespaces/fleet-default/secrets/{info['secretName']}", login | kubelet)

    def _container(self, given):
        config = {"address": given["address"], "internalAddress": given["address"], "roles": given["roles"]}
        node = {role: role.lower() in given["roles"] for role in ("etcd", "controlPlane", "worker")}
        node["customConfig"] = config | {"label": given["labels"], "taints": given["taints"]}
        node["requestedHostname"] = self.hostname.partition(".")[0]
        params = base64.b64encode(json.dumps({"node": node}).encode()).decode()
        headers = {"X-API-Tunnel-Token": given["token"], "X-API-Tunnel-Params": params}
        self._get(f"{given['server_url']}/v3/connect/register", headers)
        self.state.update(containers=[{"id": "c0ffee", "cluster": given["cluster_id"]}], traces=["rke1"])


@dataclass
class Fleet:
    """Makes the calls that the playbook `create` makes, in its order."""

    site: object
    file: dict
    groups: dict
    hosts: dict = field(default_factory=dict)
    token: str = ""

    def __post_init__(self):
        self.rancher = self.site.rancher
        self.token = self.token or self.rancher.token

    def host(self, name):
        if name not in self.hosts:
            self.hosts[name] = Host(self.rancher.ca_path, name, f"172.16.1.{len(self.hosts) + 11}")
        return self.hosts[name]

    def cluster(self, left_out=(), **params):
        inventory = {"groups": self.groups, "left_out": list(left_out)}
        shared = {"cluster": self.file, "inventory": inventory, "timeout": 60, "poll_interval": 1}
        return self.site.call("cluster", **{**shared, "rancher_token": self.token, **params})

    def join(self, name, check=False, **params):
        login = {"rancher_url": self.rancher.url, "rancher_token": self.token, "ca_path": self.rancher.ca_path}
        groups = [group for group, names in self.groups.items() if name in names]
        given = {**login, "cluster": self.file, "name": name, "groups": groups, "timeout": 60, **params}
        task = Task(ArgumentSpecValidator(JOIN_OPTIONS).validate(given).validated_parameters, check)
        try:
            return task.masker.document(join(task, self.host(name), Progress(task.masker)))
        except DroverError as error:
            return task.masker.document({**error.result, "failed": True, "msg": str(error)})

    def attempt(self, **params):
        """The first result that fails; or the plan, with what the run ended in."""
        results = []
        for result in self._steps(params):
            if result.get("failed"):
                return result
            results.append(result)
        findings = results[0]["findings"] + results[-1]["findings"]
        return results[0] | {"findings": findings, "departed": results[-1]["departed"]}

    def create(self, **params):
        return passed(self.attempt(**params))

    def _steps(self, params):
        plan = self.cluster(stage="plan", **params)
        yield plan
        agreed, names = plan["own_nodes"], plan["own_nodes"]["preparing"]
        dead = [f"prod/{key}" for key in agreed["dead"]]
        yield from (self.join(name, check=True, delete=dead) for name in names)
        yield self.cluster(stage="cluster", own_nodes=agreed, **params)
        uuids = {vm["name"]: vm["instance_uuid"] for vm in params.get("vms", {}).get("vms", ())}
        yield from (self.join(name, wait=False, vm=uuids.get(name)) for name in names)
        yield from (self.join(name) for name in names)
        yield self.cluster(stage="finish", own_nodes=agreed, **params)

    def nodes(self):
        """The names of the nodes that Rancher has."""
        self.rancher.settle()
        return sorted(node["requestedHostname"] for node in self.rancher.objects("v3/nodes"))

    def events(self, *kinds):
        return [(event, name) for event, name in self.rancher.history if event in kinds]
