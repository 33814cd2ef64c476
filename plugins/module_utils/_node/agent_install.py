"""Starts Rancher's agent on this host. Neither the token nor a proxy's password is ever a process's argument."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._core.errors import InputError, Refused
from .._core.findings import declare
from .._core.runner import Result, Task
from .._core.text import shorten
from .agent_state import CLUSTER_LABEL, agent_containers, last_errors
from .proxy.login import variables_with_login

AGENT_FAILED = declare("node/agent-failed", "The installer or `docker run` failed, or reached its time limit.")
INSTALLER_UNTRUSTED = declare("tls/installer-untrusted", "The node cannot verify the server that has the installer.")

_LARGEST_SCRIPT = 4 * 2**20
_CURL_DISTRUSTS = 60
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY")
# The installer gives curl the token as an argument. A shell function is no process, so this one can take that header
# out and pipe it in. The installer wants `command -v curl` to name a program: hence the link in its working directory.
_DISCREET_CURL = r"""
curl() {
    drover_header= drover_left=$#
    while [ "$drover_left" -gt 0 ]; do
        case "$1:${2-}" in
        "-H:Authorization: "* | "--header:Authorization: "*)
            drover_header=$2 drover_left=$((drover_left - 2))
            shift 2 ;;
        *)
            set -- "$@" "$1"
            drover_left=$((drover_left - 1))
            shift ;;
        esac
    done
    if [ -n "$drover_header" ]; then
        printf 'header = "%s"\n' "$drover_header" | command curl --config - "$@"
    else
        command curl "$@" </dev/null
    fi
}
"""


def install_agent(task: Task) -> Result:
    params = task.params
    task.masker.add(params["token"], params["registry_password"])
    if not re.fullmatch(r"[\w.:~+/=-]+", params["token"], re.ASCII):
        raise InputError("token is not a registration token of Rancher's.")
    if not re.fullmatch(r"https://[^\s@]+", params["server_url"]):
        raise InputError("server_url must start with https://, or the token would travel in the clear.")
    if not task.check_mode:
        with tempfile.TemporaryDirectory(prefix="drover-agent-") as folder:
            installer = _Installer(params, Path(folder))
            installer.start_container() if params["image"] else installer.run_script()
    return {"changed": True}


class _Installer:
    def __init__(self, params: Mapping[str, Any], folder: Path) -> None:
        self._params, self._folder = params, folder
        self._server = params["server_url"].rstrip("/")
        self._authority = params["ca_certs"].removesuffix("\n") + "\n" if params["ca_certs"].strip() else ""
        self._variables = {name: str(value) for name, value in (params["variables"] or {}).items()}
        self._deadline = time.monotonic() + params["timeout"]

    def run_script(self) -> None:
        curl = self._program("curl", "Rancher's installer")
        environment = self._environment()
        script = self._download(environment)
        (self._folder / "curl").symlink_to(curl)
        # Not exported, and on standard input: the token reaches neither another process's environment nor the disk.
        text = f"CATTLE_TOKEN={shlex.quote(self._params['token'])}\n{_DISCREET_CURL}\n".encode() + script
        address = ["--internal-address", self._params["address"]] if self._params["address"] else []
        command = ["sh", "-s", "-", *self._arguments("--taint"), "--label", "cattle.io/os=linux", *address]
        self._require("Rancher's installer", command, environment, text)

    def start_container(self) -> None:
        params = self._params
        self._program("docker", "An RKE1 node")
        self._require(
            "docker pull", ["docker", *self._registry_login(), "pull", "--quiet", params["image"]], os.environ
        )
        for key, cluster in agent_containers():
            if cluster == params["cluster_id"] != "":  # from a run that was cut short; its token may be old
                self._require("docker rm", ["docker", "rm", "--force", key], os.environ)
        # Named without a value, a variable is taken from the client's environment.
        variables = {**self._variables, "CATTLE_TOKEN": params["token"]}
        address = ["--address", params["address"], "--internal-address", params["address"]] if params["address"] else []
        command = [
            *("docker", "run", "--detach", "--privileged", "--restart=unless-stopped", "--net=host"),
            *("--volume", "/etc/kubernetes:/etc/kubernetes", "--volume", "/var/run:/var/run"),
            *("--label", f"{CLUSTER_LABEL}={params['cluster_id']}", *(f"--env={name}" for name in variables)),
            *(params["image"], *self._arguments("--taints"), "--node-name", _short_name(), *address),
        ]
        self._require("docker run", command, {**os.environ, **variables})

    def _arguments(self, taint_flag: str) -> list[str]:
        params = self._params
        checksum = hashlib.sha256(self._authority.encode()).hexdigest()
        arguments = ["--server", self._server, *(["--ca-checksum", checksum] if self._authority else [])]
        arguments += [f"--{role}" for role in params["roles"]]
        for key, value in (params["labels"] or {}).items():
            arguments += ["--label", f"{key}={value}"]
        for taint in params["taints"]:
            arguments += [taint_flag, taint]
        return arguments

    def _environment(self) -> dict[str, str]:
        """The cluster's proxy replaces the login's, in both spellings: curl prefers the lower case."""
        proxy = {name.lower(): value for name, value in self._variables.items() if name in _PROXY_VARIABLES}
        dropped = ("DEBUG", *(_PROXY_VARIABLES if proxy else ()))
        given = {**os.environ, **variables_with_login()}
        kept = {name: value for name, value in given.items() if name.upper() not in dropped and name != "CATTLE_TOKEN"}
        return {**kept, **proxy, **self._variables}

    def _download(self, environment: Mapping[str, str]) -> bytes:
        url, target = f"{self._server}/system-agent-install.sh", self._folder / "install.sh"
        # --disable comes first, so that no .curlrc can turn the check off.
        command = ["curl", "--disable", "--silent", "--show-error", "--fail", "--proto", "=https", "--retry", "2"]
        command += ["--connect-timeout", "20", "--max-filesize", str(_LARGEST_SCRIPT), "--output", str(target), url]
        (self._folder / "ca.pem").write_text(self._authority)
        code, said = self._run([*command, *(["--cacert", "ca.pem"] if self._authority else [])], environment)
        if code == _CURL_DISTRUSTS and self._authority:  # a proxy that inspects TLS shows a certificate of its own
            code, said = self._run(command, environment)
        if code == _CURL_DISTRUSTS:
            message = (
                f"The certificate at {self._server} is signed neither by Rancher's CA nor by one that this host trusts."
            )
            fix = "Correct Rancher's cacerts setting; or, behind a proxy that inspects TLS, add its CA to ca_certs."
            raise Refused([INSTALLER_UNTRUSTED.error(_short_name(), message, fix, shorten(said, 600))])
        if code != 0:
            raise self._failure(f"The download of {url}", code, said)
        script = target.read_bytes() if target.exists() else b""
        if not script.startswith(b"#!"):
            raise self._failure(f"The download of {url}", 0, "error: the answer is no script, perhaps a login page")
        return script

    def _registry_login(self) -> list[str]:
        """For this one pull. RKE brings the login itself for all later ones."""
        params = self._params
        if not params["registry_username"]:
            return []
        host = image_registry(params["image"])
        login = base64.b64encode(f"{params['registry_username']}:{params['registry_password']}".encode()).decode()
        key = "https://index.docker.io/v1/" if host == "docker.io" else host
        (self._folder / "config.json").write_text(json.dumps({"auths": {key: {"auth": login}}}))
        return ["--config", str(self._folder)]

    def _program(self, name: str, user: str) -> str:
        path = shutil.which(name)
        if path is None:
            message, fix = f"{user} needs {name}, which is not installed.", "Run the role node first, or install it."
            raise Refused([AGENT_FAILED.error(_short_name(), message, fix)])
        return path

    def _require(self, what: str, command: Sequence[str], environment: Mapping[str, str], text: bytes = b"") -> None:
        code, said = self._run(command, environment, text)
        if code != 0:
            raise self._failure(what, code, said)

    def _run(self, command: Sequence[str], environment: Mapping[str, str], text: bytes = b"") -> tuple[int | None, str]:
        """The exit code, or None at the time limit. The installer would retry for six hours."""
        with tempfile.TemporaryFile(dir=self._folder) as log:
            streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
            process = subprocess.Popen(command, cwd=self._folder, env=environment, start_new_session=True, **streams)
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(text, max(self._deadline - time.monotonic(), 0))
            finally:
                code = process.poll()
                if code is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
            log.seek(max(log.seek(0, os.SEEK_END) - 2**16, 0))
            return code, log.read().decode(errors="replace")

    def _failure(self, what: str, code: int | None, said: str) -> Refused:
        errors = last_errors(said)
        ending = f"did not end within {self._params['timeout']:g} s" if code is None else "failed"
        message = f"{what} {ending}: {shorten(' | '.join(errors[-2:]), 300) or 'it said nothing'}"
        fix = f"See that this host reaches {self._server} and the registry, by the proxy or past it. Then run again."
        return Refused([AGENT_FAILED.error(_short_name(), message, fix, "\n".join(errors))])


def image_registry(image: str) -> str:
    first, slash, _rest = image.partition("/")
    return first if slash and (first == "localhost" or re.search("[.:]", first)) else "docker.io"


def _short_name() -> str:
    return os.uname().nodename.partition(".")[0].lower()
