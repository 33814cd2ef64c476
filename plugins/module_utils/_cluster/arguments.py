"""`config` and `chart_values` against what Rancher lists for the release. It drops any other argument silently."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._core.documents import Document, dig
from .._core.findings import Finding, declare
from .._core.text import closest
from .._core.wording import listed
from .._spec.applicability import configs_of
from .._spec.model import Spec
from .._spec.readers.manifests import objects_in

UNKNOWN_ARGUMENT = declare(
    "rancher/unknown-argument",
    "Rancher would not hand an argument of `config` to these nodes. A doubtful value or chart name is a warning.",
)


def argument_findings(spec: Spec, release: Document) -> Iterator[Finding]:
    """`release` is Rancher's metadata, or empty for one that it no longer offers."""
    for_agents = dig(release, "agentArgs", default={})
    known = {**dig(release, "serverArgs", default={}), **for_agents}
    for where, config, roles in configs_of(spec) if known else ():
        for name, value in config.items():
            place, version = f"{where}.{name}", release["version"]
            if name not in known:
                meant = closest(name, known)
                fix = f"Did you mean {meant}?" if meant else "Remove it. A cloud-config can write it to config.yaml.d."
                yield UNKNOWN_ARGUMENT.error(place, f"Rancher lists no {name} for {version}, and would drop it.", fix)
            elif name not in for_agents and set(roles) == {"worker"}:
                message = f"{name} is for servers, and Rancher would drop it for these workers."
                yield UNKNOWN_ARGUMENT.error(place, message, "Move it to the cluster's config.")
            else:
                yield from _value_findings(place, value, known[name])
    yield from _chart_findings(spec, release)


def _value_findings(where: str, value: Any, field: Document) -> Iterator[Finding]:
    kind, options = field.get("type"), field.get("options") or ()
    if kind == "boolean" and str(value).lower() not in ("true", "false"):
        yield UNKNOWN_ARGUMENT.error(where, "This is a switch, and Rancher would take that for false.", "Write true.")
    elif kind == "enum" and options and value not in options:
        yield UNKNOWN_ARGUMENT.warning(where, "Rancher does not list this value.", f"It has {listed(options, 200)}.")


def _chart_findings(spec: Spec, release: Document) -> Iterator[Finding]:
    own = {item.name for text in spec.manifests for item in objects_in(text) if item.kind == "HelmChart"}
    charts = {*dig(release, "charts", default={}), *own}
    for name in sorted(set(spec.chart_values) - charts) if release.get("charts") else ():
        meant = closest(name, charts)
        message = f"{release['version']} has no chart {name}, and values alone install none."
        fix = f"Did you mean {meant}?" if meant else "Add its HelmChart in kube-system under manifests."
        yield UNKNOWN_ARGUMENT.warning(f"chart_values.{name}", message, fix)
