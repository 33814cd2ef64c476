"""What the probe asks for, so that the judge can tell a report about a server that is no longer in use."""

from __future__ import annotations

from .._spec import values
from .._spec.model import Spec
from .boot_report import DOCKER_HUB


def origin(url: str) -> str:
    """Without login and path. A bare host means https."""
    scheme = "http" if url.strip().lower().startswith("http://") else "https"
    host, port = values.host_and_port(url)
    return f"{scheme}://{values.authority(host, None if (scheme, port) == ('https', 443) else port)}"


def registry_target(spec: Spec) -> tuple[str, str]:
    """The report's key for the first place from which system images are pulled, and its address."""
    registry, mirrors = spec.registries.default.partition("/")[0] or "docker.io", spec.registries.mirrors
    endpoints = mirrors.get(registry) or mirrors.get("*")
    if endpoints:
        return "mirror", origin(endpoints[0])
    return "registry", DOCKER_HUB if registry == "docker.io" else origin(registry)
