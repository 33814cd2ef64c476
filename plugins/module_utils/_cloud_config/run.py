"""Renders a cluster's cloud-config and, on request, writes it to a file."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from .._core.errors import InputError, naming, refuse_on_error
from .._core.free_form import shown_cloud_config
from .._core.runner import Result, Task
from .._node.files.tree import Tree
from .._node.files.write import FileChange, apply
from .._spec.cluster_file import load_cluster
from .._spec.model import Endpoints, Guest
from .._spec.no_proxy import derive_no_proxy
from .dump import dump
from .own.normalise import quoted_mode
from .own.secrets import own_secrets, user_secrets
from .render.assemble import assemble
from .render.cloud_config import render
from .render.findings import guest_findings

VERBATIM = ("no_proxy", "dest")


def render_cloud_config(task: Task) -> Result:
    params = task.params
    spec = load_cluster(params["cluster"], params["site"], task.masker, whole=False)
    task.masker.add(*user_secrets(spec))
    findings = refuse_on_error(guest_findings(spec))
    endpoints = replace(_endpoint(task, "rancher_url"), vcenter=_endpoint(task, "vcenter").rancher)
    if spec.proxy.urls and not (endpoints.rancher or spec.rancher.via_proxy):
        task.warnings.append("rancher_url is not set, so NO_PROXY names Rancher only if hosts or no_proxy covers it.")
    content = render(spec, endpoints, login=params["proxy_login"])
    ours = dump(assemble(spec, endpoints, {}, login=params["proxy_login"]).merged())
    return {
        "changed": False,
        "content": content,
        "findings": [finding.as_dict() for finding in findings],
        "no_proxy": derive_no_proxy(spec, endpoints),
        **(_write(task, content, ours) if params["dest"] is not None else {}),
    }


def _endpoint(task: Task, option: str) -> Endpoints:
    with naming(f"{option}:"):
        return Endpoints.from_urls(task.params[option], None)


def _write(task: Task, content: str, ours: str) -> Result:
    dest, mode = task.params["dest"], _mode(task.params["mode"])
    if not os.path.basename(dest):
        raise InputError("dest must name a file, not a folder.")
    file = Tree("/").read(os.path.abspath(dest))
    change = FileChange(file, content, mode)
    result: Result = {"changed": change.needed, "dest": file.path}
    if not change.needed:
        return result
    before = (file.text or "").encode(errors="surrogateescape").decode(errors="replace")
    # The file may hold secrets that the cluster file no longer does.
    task.masker.add(*own_secrets(Guest(cloud_config=before)))
    result["diff"] = {
        "before": shown_cloud_config(task.masker.text(before), task.masker.text(ours)),
        "after": shown_cloud_config(task.masker.text(content), task.masker.text(ours)),
        "before_header": file.path if file.mode is None else f"{file.path} (mode {file.mode:04o})",
        "after_header": f"{file.path} (mode {mode:04o})",
    }
    if not task.check_mode:
        apply([change])
    return result


def _mode(given: object) -> int:
    digits = str(quoted_mode(given)).strip()
    if not re.fullmatch(r"0[0-7]{3}" if isinstance(given, int) else r"0?[0-7]{3}", digits):
        raise InputError(f"mode must be an octal mode in quotes, such as '0640', not {given!r}.")
    return int(digits, 8)
