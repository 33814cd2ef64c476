# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: nodes
short_description: The nodes of a Rancher server's clusters
version_added: 1.0.0
author:
  - The drover.rancher maintainers (@drover)
description:
  - Lists the nodes of RKE2, K3s, RKE1, custom, imported and hosted clusters, whoever made them.
  - The groups are C(cluster_NAME), C(pool_NAME), C(role_NAME), C(cluster_NAME_pool_NAME) and C(cluster_NAME_role_NAME).
  - Each host has C(ansible_host), and C(rancher_node_) followed by C(id), C(name), C(cluster), C(cluster_id),
    C(distribution), C(pool), C(roles), C(address), C(healthy) and C(labels).
  - A host is named after its node. Nodes that share a name are named C(CLUSTER_NODE).
  - A node that has no address yet, or is being removed, is left out.
  - It makes at most seven requests, or nine for a standard user, and one more for each 10000 nodes.
requirements:
  - requests
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: Marks the file as one for this plugin.
    type: str
    required: true
    choices: [drover.rancher.nodes]
  rancher_url:
    description: Rancher's address. This and the next two options may be templates or vaulted.
    type: str
    env:
      - name: RANCHER_URL
  rancher_token:
    description: The bearer token of an API key with no scope. A standard user sees their own clusters.
    type: str
    env:
      - name: RANCHER_TOKEN
  ca_path:
    description: A PEM file with the CA of Rancher's certificate, if the system does not trust it.
    type: str
    env:
      - name: RANCHER_CA_PATH
  validate_certs:
    description: Whether to verify Rancher's certificate.
    type: raw
    default: true
    env:
      - name: RANCHER_VALIDATE_CERTS
  request_timeout:
    description: Seconds to wait for Rancher to answer one request.
    type: float
    default: 30
  clusters:
    description: The clusters to list, by name or by a pattern such as V(prod-*).
    type: list
    elements: str
    default: ["*"]
  exclude_clusters:
    description:
      - The clusters to leave out, by name or pattern. A cluster that O(clusters) names exactly is always listed.
      - V(local) is the one on which Rancher itself runs.
    type: list
    elements: str
    default: [local]
"""

EXAMPLES = r"""
# rancher.yml, with the login in RANCHER_URL and RANCHER_TOKEN
plugin: drover.rancher.nodes
clusters: [prod, team-*]
compose:
  ansible_user: "'ubuntu'"
groups:
  unhealthy: not rancher_node_healthy
keyed_groups:
  - key: rancher_node_labels['topology.kubernetes.io/zone']
    prefix: zone
cache: true
cache_plugin: ansible.builtin.jsonfile
cache_connection: ~/.cache/rancher-nodes
cache_timeout: 300
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.module_utils.basic import missing_required_lib
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable
from ansible.release import __version__ as core_version

from ..module_utils._core.documents import Document
from ..module_utils._core.errors import DroverError, MissingLibrary, naming
from ..module_utils._core.masking import Masker
from ..module_utils._operations.node_listing import list_nodes
from ..module_utils._rancher.client import Client, seconds
from ..module_utils._rancher.server import Server
from ..module_utils._spec.readers import values

_CACHE_FORMAT = 1
_TEMPLATES_ANY_TEXT = tuple(map(int, core_version.split(".")[:2])) < (2, 19)


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "drover.rancher.nodes"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        nodes = [node for node in self._nodes(path, cache) if self._is_wanted(node["cluster"])]
        for name in self._patterns("clusters"):
            if name != "*" and not any(fnmatchcase(node["cluster"], name) for node in nodes):
                self.display.warning(f"Rancher shows this token no node of a cluster named {name}.")
        for host, node in zip(_host_names(nodes), nodes):
            self._add(host, node)

    def _nodes(self, path: str, may_reuse: bool) -> list[Document]:
        url, token = self._text("rancher_url"), self._text("rancher_token")
        # One file may be pointed at another server, or used with another token, by the environment alone.
        login = hashlib.sha256(f"{url} {token.partition(':')[0]}".encode(errors="replace")).hexdigest()[:16]
        key = f"{self.get_cache_key(path)}_{_CACHE_FORMAT}_{login}"
        nodes: list[Document] | None = self._cache.get(key) if self.get_option("cache") and may_reuse else None
        if nodes is None:
            nodes = self._fetch(url, token)
            if self.get_option("cache"):
                self._cache[key] = nodes
        return nodes

    def _fetch(self, url: str, token: str) -> list[Document]:
        masker = Masker()
        masker.add_token(token)
        try:
            ca_path = os.path.expanduser(self._text("ca_path"))
            verifies, timeout = self._verifies(), seconds("request_timeout", self.get_option("request_timeout"))
            return list_nodes(Server(Client(url, token, ca_path, verifies, timeout)))
        except MissingLibrary as error:
            message = missing_required_lib(error.library)
        except DroverError as error:
            message = masker.text(str(error))
        # Raised out here, so that Ansible cannot print the unmasked error as its cause.
        raise AnsibleParserError(message)

    def _verifies(self) -> bool:
        """Not Ansible's own boolean, which takes a blank or a misspelling for false."""
        with naming("validate_certs cannot be used."):
            return values.boolean(self._text("validate_certs") or True)

    def _text(self, option: str) -> str:
        value = self.get_option(option)
        return "" if value is None else str(self.templar.template(value)).strip()

    def _patterns(self, option: str) -> list[str]:
        return [str(pattern).strip() for pattern in self.get_option(option) or ()]

    def _is_wanted(self, cluster: str) -> bool:
        def matches(option: str) -> bool:
            return any(fnmatchcase(cluster, pattern) for pattern in self._patterns(option))

        return cluster in self._patterns("clusters") or (matches("clusters") and not matches("exclude_clusters"))

    def _add(self, host: str, node: Document) -> None:
        self.inventory.add_host(host)
        for group in _groups(node):
            self.inventory.add_host(host, self.inventory.add_group(re.sub(r"[^A-Za-z0-9]", "_", group)))
        variables = {"ansible_host": node["address"], **{f"rancher_node_{key}": node[key] for key in node}}
        if _TEMPLATES_ANY_TEXT:
            # Whoever can label a node must not be able to run a lookup on the controller.
            from ansible.utils.unsafe_proxy import wrap_var

            variables = wrap_var(variables)
        for name, value in variables.items():
            self.inventory.set_variable(host, name, value)
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, host, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), {}, host, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), {}, host, strict)


def _groups(node: Document) -> Iterator[str]:
    cluster = f"cluster_{node['cluster']}"
    yield cluster
    for part in [*([f"pool_{node['pool']}"] if node["pool"] else []), *(f"role_{role}" for role in node["roles"])]:
        yield from (part, f"{cluster}_{part}")


def _host_names(nodes: Sequence[Document]) -> list[str]:
    """Two machines never become one host. Odd characters go, because Ansible may template a host's name."""

    def plain(*parts: str) -> str:
        return re.sub(r"[^A-Za-z0-9_.-]", "_", "_".join(parts))

    names = [plain(node["name"]) for node in nodes]
    for keys in (("cluster", "name"), ("cluster", "name", "id")):
        taken = Counter([*names, "all", "localhost"])
        names = [plain(*(node[key] for key in keys)) if taken[name] > 1 else name for name, node in zip(names, nodes)]
    return names
