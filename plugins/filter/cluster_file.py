# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Values derived from a cluster file. Each filter is documented in the YAML file of its name."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError
from jinja2 import Undefined, pass_context
from jinja2.runtime import Context

from ..module_utils._core.errors import DroverError
from ..module_utils._core.masking import Masker
from ..module_utils._flows.cluster_file import hosting, load_cluster
from ..module_utils._guest.render.cloud_config import render, user_secrets
from ..module_utils._spec.model import Endpoints, Spec
from ..module_utils._spec.no_proxy import derive_no_proxy, proxy_environment
from ..plugin_utils._controller import search_folders


def _of_cluster(derive: Callable[[Spec, Endpoints], Any]) -> Callable[..., Any]:
    """What is not passed comes from the variables and the environment, as it does for `create`."""

    @pass_context
    @functools.wraps(derive)
    def apply(context: Context, cluster: Any, site: Any = None, rancher_url: Any = None, vcenter: Any = None) -> Any:
        if isinstance(cluster, Undefined):
            return cluster  # Ansible reports it, by its name
        masker = Masker()
        try:
            site = context.get("rancher_site") if site is None else site
            spec = load_cluster(cluster, site, masker, whole=False, folders=search_folders(context.get))
            masker.add(*user_secrets(spec))
            rancher_url = rancher_url or context.get("rancher_url") or os.environ.get("RANCHER_URL")
            vcenter = vcenter or context.get("vmware_host") or os.environ.get("VMWARE_HOST")
            return derive(spec, Endpoints.from_urls(*(url and str(url) for url in (rancher_url, vcenter))))
        except DroverError as error:
            message = masker.text(str(error))
        # Raised out here, so that Ansible cannot print the unmasked error as its cause.
        raise AnsibleFilterError(message)

    return apply


def node_settings(spec: Spec, endpoints: Endpoints) -> dict[str, Any]:
    variables = proxy_environment(spec, endpoints)
    proxy = {key: variables.get(name, "") for key, name in (("http", "HTTP_PROXY"), ("https", "HTTPS_PROXY"))}
    return {**proxy, "no_proxy": variables.get("NO_PROXY", ""), "hosts": spec.hosts}


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        derivations = {
            "no_proxy": derive_no_proxy,
            "cloud_config": render,
            "node_settings": node_settings,
            "hosting": lambda spec, endpoints: hosting(spec),
        }
        return {name: _of_cluster(derive) for name, derive in derivations.items()}
