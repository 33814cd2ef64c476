"""`make demo`: the real playbooks on the two examples, against a lab of its own."""

import contextlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.lab import __main__ as lab
from tests.lab.processes import free_port
from tests.lab.supervisor import prefix
from tests.support.checkout import ROOT, ansible_environment
from tests.support.examples import lab_endpoints

EXAMPLES = (
    ("RKE2 with WireGuard, behind a proxy", "examples/rke2-encrypted.yml", "prod", "2.15"),
    (
        "RKE1 on RancherOS, with a proxy, a hosts entry and hosted cloud-config",
        "examples/rke1-rancheros.yml",
        "legacy",
        "2.11",
    ),
)
LEFT_OUT = {
    "vcsim": "vCenter, so no VM was made. Install Go, or put vcsim on PATH.",
    "nginx": "the RancherOS example, which hosts its cloud-config. Install nginx.",
    "squid": "the preflight's check of the proxy. Install squid.",
}


def say(text):
    print(f"\n=== {text}", flush=True)


def play(playbook, file, variables, environment):
    """Shows the run as it goes, and gives its number of changed tasks."""
    print(f"$ ansible-playbook drover.rancher.{playbook} -e @{file}", flush=True)
    command = ["ansible-playbook", f"drover.rancher.{playbook}", "-e", f"@{file}", "-e", json.dumps(variables)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    lines = []
    with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **pipes) as process:
        for line in filter(str.strip, process.stdout):
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        sys.exit(f"The playbook {playbook} failed.")
    return int(re.findall(r" changed=(\d+)", "".join(lines))[-1])


def show(example, folder, exported):
    title, file, name, version = example
    rancher = {f"RANCHER_{key}": exported[prefix(version) + key] for key in ("URL", "TOKEN", "CA_PATH")}
    quiet = {"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false"}
    environment = ansible_environment() | exported | rancher | quiet
    variables = {
        "hosting_url": f"http://127.0.0.1:{free_port()}/drover",
        "cloud_config_server_dir": str(folder / "hosting"),
        "cloud_config_server_service": "process",
        "rancher_timeout": 300,
        # The examples' proxy and Docker Hub are not to be probed, so the lab's own stand in for them.
        **(lab_endpoints(exported) if "LAB_PROXY_URL" in exported else {"rancher_skip": ["proxy"]}),
    }
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(play, "destroy", file, variables | {"rancher_confirm": name}, environment)
        cleanup.callback(say, f"Destroying {name}")
        say(f"{title}, on a simulated Rancher {version}")
        first = play("create", file, variables, environment)
        say("The same again")
        second = play("create", file, variables, environment)
    if second or not first:
        sys.exit(f"{file}: the first run changed {first} tasks and the second {second}.")
    return f"{file}: created; the second run gave changed={second}; destroyed."


def main():
    with tempfile.TemporaryDirectory(prefix="drover-demo-") as scratch:
        folder = Path(scratch)
        missing = lab.provide_tools()
        try:
            exported = lab.launch(folder, missing)["variables"]
            examples = EXAMPLES[:1] if "nginx" in missing else EXAMPLES
            outcomes = [show(example, folder, exported) for example in examples]
        finally:
            lab.stop(folder)
    say("Done, and cleaned up")
    print(*outcomes, *(f"Left out: {LEFT_OUT[name]}" for name in missing if name in LEFT_OUT), sep="\n")
    print("Rancher and vCenter were simulated and no guest booted. The playbooks were the real ones.")


if __name__ == "__main__":
    main()
