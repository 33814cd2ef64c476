"""Runs a command, or a shell, on the controller of a site with three nodes, Rancher's stand-in and vcsim."""

import argparse
import os
import subprocess
import sys

from tests.lab import vcsim as simulator
from tests.lab.kubernetes import programs
from tests.lab.nodes import hypervisor
from tests.lab.nodes import site as sites
from tests.lab.processes import LabError
from tests.lab.rancher import standin
from tests.lab.rancher.releases import RELEASES
from tests.support.checkout import ansible_environment


def furnish(site):
    """Boots the nodes that the scenario own_nodes expects. Gives the variable that names their inventory."""
    first, *others = site.boot("cp-1", "work-1", "work-2")
    inventory = site.inventory({"rancher_site": site.settings}, control=[first], workers=others)
    return site.env | {"ANSIBLE_INVENTORY": str(inventory), "LAB_INVENTORY": str(inventory)}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.lab.nodes", description=__doc__)
    parser.add_argument("--rancher", choices=list(RELEASES), default="2.15")
    parser.add_argument("--kubernetes", action="store_true", help="nodes start Kubernetes when they register")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    with (
        sites.start(programs.path if options.kubernetes else None) as site,
        simulator.start() as vcsim,
        standin.start(options.rancher, has_vcenter=True) as rancher,
        hypervisor.start(site, vcsim, rancher),
        site.connected(rancher, vcsim) as logins,
    ):
        command = site.command(*(options.command or [os.environ.get("SHELL", "sh")]))
        return subprocess.run(command, env=ansible_environment() | logins | furnish(site), check=False).returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except LabError as error:
        sys.exit(f"The lab {error}" if str(error).startswith("needs") else str(error))
