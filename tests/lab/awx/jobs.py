"""Launches a job template as AWX 24.6 does: through ansible-runner's three stages, on a disk that is thrown away."""

import json
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import yaml
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tests.support import cache
from tests.support.checkout import ansible_environment


@dataclass
class Job:
    successful: bool
    artifacts: dict
    recap: dict  # the event that ends the playbook
    events: str  # all that AWX would store
    output: str


def injected(credential_type, inputs, folder, seen_as):
    """A credential's environment. Its file is written to `folder`, which the job sees as `seen_as`."""
    if credential_type.get("managed"):
        names = {"VMWARE_HOST": "host", "VMWARE_USER": "username", "VMWARE_PASSWORD": "password"}
        return {name: inputs[field] for name, field in names.items()} | {"VMWARE_VALIDATE_CERTS": "False"}
    fields, injectors = credential_type["inputs"]["fields"], credential_type["injectors"]
    assert set(credential_type["inputs"].get("required", ())) <= set(inputs) <= {field["id"] for field in fields}
    known = {field["id"]: False for field in fields if field["type"] == "boolean"}
    known |= {name: value for name, value in inputs.items() if value != ""}

    def rendered(template):
        return ImmutableSandboxedEnvironment().from_string(template).render(**known)

    if "file" in injectors:
        name = f"credential-{credential_type['id']}"
        (folder / name).write_text(rendered(injectors["file"]["template"]))
        known["tower"] = SimpleNamespace(filename=str(seen_as / name))
    return {name: rendered(template) for name, template in injectors["env"].items()}


def sliced(inventory, number, count):
    """Every `count`th host by name. The others vanish from the groups too, and an emptied group stays."""
    groups = {name: group for name, group in inventory.items() if name != "_meta"}
    kept = sorted({host for group in groups.values() for host in group.get("hosts", ())})[number::count]
    variables = {host: inventory["_meta"]["hostvars"].get(host, {}) for host in kept}
    part = {name: group | {"hosts": [h for h in group.get("hosts", ()) if h in kept]} for name, group in groups.items()}
    return part | {"_meta": {"hostvars": variables}}


def survey_defaults(template):
    questions = template["survey_spec"]["spec"] if template["survey_enabled"] else ()
    return {question["variable"]: question["default"] for question in questions}


class _Unsafe(yaml.SafeDumper):
    """What is answered or passed on reaches Ansible marked as text."""


_Unsafe.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))


@dataclass
class Launcher:
    awx: object
    project: Path
    inventory: dict  # as `ansible-inventory --list --export` prints it
    secrets: dict  # each credential's inputs, by its name

    def launch(self, template, variables=None, limit="", slices=1):
        """One job for each slice."""
        given = json.loads(template.get("extra_vars") or "{}") | survey_defaults(template) | (variables or {})
        return [self._run(template, given, limit, sliced(self.inventory, n, slices)) for n in range(slices)]

    def _run(self, template, variables, limit, inventory):
        with tempfile.TemporaryDirectory(prefix="awx-job-") as scratch:
            control, worker, home = (Path(scratch, name) for name in ("control", "worker", "home"))
            for folder in (control / "env", control / "inventory", home):
                folder.mkdir(parents=True)
            shutil.copytree(self.project, control / "project")
            script = control / "inventory" / "hosts"
            script.write_text(f"#! /usr/bin/env python3\nprint({json.dumps(inventory)!r})\n")
            script.chmod(0o700)
            logins = {}
            for credential in map(self.awx.get, template["credentials"]):
                kind, inputs = self.awx.get(credential["credential_type"]), self.secrets.get(credential["name"], {})
                logins |= injected(kind, inputs, control / "env", worker / "env")
            words = ["-u", "root", "--forks", str(template["forks"]), *(["-l", limit] if limit else [])]
            words += ["--check"] * (template["job_type"] == "check") + ["--diff"] * template["diff_mode"]
            (control / "env" / "envvars").write_text(json.dumps(logins))
            (control / "env" / "extravars").write_text(yaml.dump(variables, Dumper=_Unsafe))
            (control / "env" / "cmdline").write_text(shlex.join(words))
            return _through_runner(template["playbook"], control, worker, home)


def _through_runner(playbook, control, worker, home):
    kept = ("PATH", "ANSIBLE_COLLECTIONS_PATH", "LC_ALL", *cache.VARIABLES)
    image = {key: value for key, value in ansible_environment().items() if key in kept}
    stages = (
        ["transmit", control, "--playbook", playbook],
        ["worker", "--private-data-dir", worker, "--delete"],
        ["process", control],
    )
    subprocess.run(
        " | ".join(shlex.join(["ansible-runner", *map(str, stage)]) for stage in stages),
        shell=True,
        env=image | {"HOME": str(home)},
        cwd=home,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,  # no terminal
        timeout=600,
        check=False,
    )
    assert not worker.exists()
    events = [json.loads(path.read_text()) for path in control.glob("artifacts/**/job_events/*.json")]
    output = "\n".join(event.get("stdout", "") for event in sorted(events, key=lambda event: event["counter"]))
    recaps = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
    assert recaps, output
    (code,) = control.glob("artifacts/**/rc")
    return Job(code.read_text() == "0", recaps[0]["artifact_data"], recaps[0], json.dumps(events), output)


def passed_on(jobs):
    """Merged at the top level only."""
    return {name: value for job in jobs for name, value in job.artifacts.items()}
