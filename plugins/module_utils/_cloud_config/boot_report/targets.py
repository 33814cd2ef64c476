"""What the probe asks for, so that the judge can tell a report about a server that is no longer in use."""

from __future__ import annotations

from ..._guestinfo.boot_report import DOCKER_HUB
from ..._spec.model import Spec
from ..._spec.readers.values import origin


def registry_target(spec: Spec) -> tuple[str, str]:
    """The report's key for the first place from which system images are pulled, and its address."""
    registry, mirrors = spec.registries.default.partition("/")[0] or "docker.io", spec.registries.mirrors
    if spec.distribution.docker:  # Docker mirrors nothing but Docker Hub
        mirrors = {"docker.io": mirrors.get("docker.io", ())}
    endpoints = mirrors.get(registry) or mirrors.get("*")
    if endpoints:
        return "mirror", origin(endpoints[0])
    return "registry", DOCKER_HUB if registry == "docker.io" else origin(registry)
