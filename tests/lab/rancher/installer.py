"""The script that installs Rancher's agent, as a host downloads it and as a machine of a pool boots with it."""

import hashlib
import shlex
from pathlib import Path

ASSETS = Path(__file__).parent / "assets"


def _known(world):
    url, authority = world.setting("server-url"), world.setting("cacerts")
    known = {
        "STRICT_VERIFY": str(world.setting("agent-tls-mode") == "strict").lower(),
        "CATTLE_AGENT_BINARY_BASE_URL": f"{url}/assets",
        "CATTLE_SERVER": url,
        "CATTLE_CA_CHECKSUM": hashlib.sha256(f"{authority}\n".encode()).hexdigest() if authority else "",
    }
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in known.items())


def script(world):
    """Rancher puts what it knows in front of it."""
    return f"#!/usr/bin/env sh\n{_known(world)}\n{(ASSETS / 'install.sh').read_text()}"


def for_machine(world, agent_variables, token):
    # As before v2.13.7, they are not exported.
    head = "".join(f'{item["name"]}="{item["value"]}"\n' for item in agent_variables if item.get("value"))
    body = (ASSETS / ("install.sh" if world.dial else "bootstrap.sh")).read_text()
    return f'{head}{_known(world)}CATTLE_ROLE_NONE=true\nCATTLE_TOKEN="{token}"\n{body}'
