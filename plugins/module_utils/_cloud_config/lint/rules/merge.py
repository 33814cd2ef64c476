"""What breaks when Rancher rewrites a cloud-config for a cloned VM: it appends its user, its script and a command."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ..shell import ShellStatement, script
from ..tree import FIRST_LINE, CloudConfig, error_if
from .users import RANCHERS_USER
from .values import KIND_NAMES, UNTRANSLATED_FLAGS

BAD_START = declare("rancher/header", "Rancher needs `#cloud-config` as the first bytes of a cloud-config.")
NOT_A_LIST = declare("rancher/not-a-list", "`users`, `groups`, `write_files` or `runcmd` is not a list.")
DOCKER_USER = declare("rancher/docker-user", "Your own `docker` user displaces Rancher's key or sudo rule.")
RUNCMD_STOPS = declare("rancher/runcmd-stops", "`exit`, `exec`, `reboot` or `set -e` keeps the agent from installing.")
WORD_BOOLEAN = declare("rancher/word-boolean", "Rancher rewrites `yes` and `no` as strings.")
SAME_HOSTNAME = declare("rancher/hostname", "Every machine of the pool gets the same host name.")
POWER_STATE = declare("rancher/power-state", "`power_state` takes the node down while Rancher sets it up.")

_SHUTDOWNS = ("reboot", "poweroff", "halt")
_AGENT = "Rancher's agent, whose installer is appended to the same script"


def bad_start(data: bytes) -> Iterator[Finding]:
    if data.startswith(b"#!"):
        message = "For RKE2 and K3s Rancher drops the #! line and runs the script under sh, in front of its installer; "
        message += "RKE1 takes no script."
        yield BAD_START.warning(FIRST_LINE, message, "Write a #cloud-config with the commands under runcmd.")
    elif not data.startswith(b"#cloud-config"):
        message = "Rancher refuses to create the machine unless the very first bytes are #cloud-config. That rules out "
        message += "a blank line, a BOM, ## template: jinja, MIME and gzip."
        yield BAD_START.error(FIRST_LINE, message, "Give one plain file with #cloud-config as its first line.")


def conflicts(doc: CloudConfig) -> Iterator[Finding]:
    """Without `merged_by_rancher`, only what would cost the node, and only as warnings."""
    yield from _own_docker_user(doc)
    yield from _stops_installer(doc)
    if doc.merged_by_rancher:
        yield from _not_lists(doc)
        yield from _word_booleans(doc)
        yield from _same_for_every_node(doc)


def _own_docker_user(doc: CloudConfig) -> Iterator[Finding]:
    for user in doc.root.get("users").items:
        if user.get("name").string != RANCHERS_USER:
            continue
        if user.option("ssh_authorized_keys"):
            message = "Rancher logs in as docker with a key of its own. Your docker user's ssh_authorized_keys "
            message += "displace that key, and an RKE1 node stays at 'Waiting for SSH'."
            fix = "Give your keys to a user with another name."
            yield DOCKER_USER(error_if(doc.merged_by_rancher), user.where, message, fix)
        elif user.get("sudo") and "NOPASSWD" not in "".join(rule.text for rule in user.get("sudo").walk()):
            message = "Your docker user's sudo setting displaces the passwordless rule that Rancher needs."
            yield DOCKER_USER.warning(user.where, message, "Remove sudo from it, or rename the user.")


def _stops_installer(doc: CloudConfig) -> Iterator[Finding]:
    errexit = None
    for statement in script(doc, "runcmd").statements:
        node, ending = statement.node, _ending(statement)
        if ending and (doc.merged_by_rancher or not statement.conditional):
            verb = "can end" if statement.conditional else "ends"
            message = f"{ending} in {node.path} {verb} runcmd before it installs {_AGENT}."
            fix = "Remove it." if ending in ("exit", "exec") else "Remove it, and reboot once the node has joined."
            certain = doc.merged_by_rancher and not statement.conditional
            yield RUNCMD_STOPS(error_if(certain), node.where, message, fix)
        if statement.program == "set" and not (statement.nested or statement.conditional):
            for word in statement.argv[1:]:
                if word == "errexit" or (word[:1] in ("-", "+") and "e" in word):
                    errexit = None if "+" in word or "+o" in statement.argv else node
    if errexit and doc.merged_by_rancher:
        message = f"After set -e in {errexit.path}, any failing command ends runcmd before it installs {_AGENT}."
        yield RUNCMD_STOPS.warning(errexit.where, message, "End with set +e, or use a script of your own.")


def _ending(statement: ShellStatement) -> str | None:
    program, arguments = statement.program, statement.argv[1:]
    if program in _SHUTDOWNS or (program == "shutdown" and {"now", "0", "+0"} & set(arguments)):
        return program
    if program == "systemctl" and arguments[:1] and arguments[0] in _SHUTDOWNS:
        return f"systemctl {arguments[0]}"
    if not statement.nested and (program == "exit" or (program == "exec" and not "".join(arguments or "0").isdigit())):
        return program
    return None


def _not_lists(doc: CloudConfig) -> Iterator[Finding]:
    for key in ("users", "groups", "write_files", "runcmd"):
        node = doc.root.get(key)
        allowed = ("missing", "list", "expression", *(("null",) if key in ("write_files", "runcmd") else ()))
        if node.kind not in allowed:
            message = f"{key} is {KIND_NAMES[node.kind]}. Rancher appends to it and fails unless it is a list."
            yield NOT_A_LIST.error(node.where, message, f"Write {key} as a list, or remove it.")


def _word_booleans(doc: CloudConfig) -> Iterator[Finding]:
    for node in doc.root.walk():
        if node.kind == "bool" and node.key and not node.secret and node.text.lower() not in ("true", "false"):
            flips = not node.value and node.key.replace("-", "_") in (*UNTRANSLATED_FLAGS, "sudo")
            message = f"Rancher 2.15 rewrites {node.path}: {doc.show(node)} as a string"
            message += ", which cloud-init then takes as true." if flips else ", no longer a boolean."
            yield WORD_BOOLEAN(error_if(flips), node.where, message, f"Write {str(node.value).lower()}.")


def _same_for_every_node(doc: CloudConfig) -> Iterator[Finding]:
    hostname, power = doc.root.get("hostname"), doc.root.get("power_state")
    if hostname.string:
        message = f"Every machine of the pool gets the hostname {doc.show(hostname)}, but node names must differ."
        yield SAME_HOSTNAME.warning(hostname.where, message, "Remove hostname; Rancher sets it.")
    fqdn, preserve = doc.root.get("fqdn"), doc.root.get("preserve_hostname")
    prefer = doc.root.get("prefer_fqdn_over_hostname")
    if preserve.is_true:
        message = "Every machine of the pool keeps the host name of the template, but node names must differ."
        yield SAME_HOSTNAME.warning(preserve.where, message, "Remove preserve_hostname.")
    elif fqdn.string and (prefer.is_true or not prefer):
        where = "" if prefer else " on RHEL and its kin"
        message = f"fqdn wins over Rancher's hostname{where}, so every machine of the pool is named {doc.show(fqdn)}."
        yield SAME_HOSTNAME.warning(fqdn.where, message, "Remove fqdn.")
    mode = power.get("mode").string
    if mode in _SHUTDOWNS and power.get("condition").value is not False:
        message = f"power_state makes the node {mode} just as Rancher starts to set it up."
        certain = mode != "reboot" and not power.get("condition").listed
        yield POWER_STATE(error_if(certain), power.where, message, "Remove it; reboot after the node joins.")
