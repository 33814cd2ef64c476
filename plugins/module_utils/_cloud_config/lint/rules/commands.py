"""runcmd and bootcmd."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ..shell import ShellStatement, script
from ..tree import CloudConfig, YamlNode, error_if
from .syntax import CUT_BY_COMMENT
from .values import DISCARDS, KIND_NAMES, is_changed, unquoted

NOT_TEXT = declare("cloud-config/command-not-text", "YAML reads a command as a mapping, a number or a boolean.")
EMPTY_COMMAND = declare("cloud-config/empty-command", "A dash has nothing, or only a comment, after it.")
NEEDS_SHELL = declare("cloud-config/needs-shell", "Pipes, redirections or variables stand where no shell runs.")
UNCLOSED_QUOTE = declare("cloud-config/unclosed-quote", "The shell would stop at an open quote.")
BASH_ONLY = declare("cloud-config/bash-only", "A command uses bash's syntax under `/bin/sh`.")
NO_LOGIN_VARIABLES = declare("cloud-config/no-login-variables", "`$HOME` and `$USER` are empty at boot.")
STALLS = declare("cloud-config/stalls", "A command waits for cloud-init, a confirmation or RancherOS's Docker.")

SECTIONS = ("bootcmd", "runcmd")
SHELL_OPERATORS = ("|", "||", "&&", ">", ">>", "<", "2>", "2>&1", "&", "&>")
_PACKAGE_MANAGERS = ("apt", "apt-get", "yum", "dnf", "zypper")
_INSTALLS = ("install", "upgrade", "dist-upgrade", "full-upgrade")
_CONSENT = re.compile(r"-[a-z]{0,5}[yn][a-z]{0,5}|-qq|--(yes|assume-yes|assumeyes|non-interactive|no-confirm)")
# These hand their arguments to a shell, where operators do work.
_WRAPPERS = ("eval", "ssh", "watch")


def bad_items(doc: CloudConfig) -> Iterator[Finding]:
    for section in SECTIONS:
        effect = DISCARDS if doc.rancheros else f"cloud-init runs none of {section}"
        for item in doc.root.get(section).items:
            if item.kind == "null":
                message = f"{item.path} is empty (null): a dash with nothing, or only a comment, after it. "
                message += f"{effect}." if doc.rancheros else f"Before version 21.4, {effect}."
                yield EMPTY_COMMAND(error_if(doc.rancheros), item.where, message, "Remove the dash.")
            elif item.kind == "map":
                message = f"{item.path} has a colon followed by a space, so YAML reads it as a mapping and {effect}."
                fix = "Put the whole command in single quotes, or in a block that starts with |."
                yield NOT_TEXT.error(item.where, message, fix)
            elif item.kind not in ("text", "list", "expression"):
                message = f"{item.path} is {KIND_NAMES[item.kind]}, not a string, so {effect}."
                yield NOT_TEXT.error(item.where, message, "Put the command in quotes.")


def bad_arguments(doc: CloudConfig) -> Iterator[Finding]:
    for section in SECTIONS:
        for item in doc.root.get(section).items:
            if item.items:
                yield from _argument_types(doc, item)
                yield from _needs_a_shell(item)


def _argument_types(doc: CloudConfig, command: YamlNode) -> Iterator[Finding]:
    for word in command.items:
        if word.kind in ("text", "expression"):
            continue
        if doc.rancheros or word.kind in ("map", "list"):
            effect = DISCARDS if doc.rancheros else "the program gets Python's spelling of it"
            message = f"{word.path} is {KIND_NAMES[word.kind]}, not a string, so {effect}."
            yield NOT_TEXT.error(word.where, message, "Put the argument in quotes.")
        elif is_changed(doc, word):
            yield unquoted(doc, word, may_be_secret=command.items[0].text not in ("chmod", "mkdir", "install"))


def _needs_a_shell(command: YamlNode) -> Iterator[Finding]:
    words = [word.text for word in command.items]
    fix = "Write the command as one string, without the brackets."
    operator = next((word for word in words if word in SHELL_OPERATORS), None)
    if operator and words[0] not in _WRAPPERS:
        message = f"{command.path} is a list, so no shell reads it and {operator} is passed as a plain argument."
        yield NEEDS_SHELL.error(command.where, message, fix)
    elif " " in words[0].strip():
        message = f"{command.path} is a list, so its first item, spaces and all, is taken as the program's name."
        yield NEEDS_SHELL(error_if(not words[0].startswith("/")), command.where, message, fix)
    elif not {"-c", "-xc", "-ec", "-lc"} & set(words) and any(re.match(r"\$[({A-Z]|~/|/\S*/\*", w) for w in words):
        message = f"{command.path} is a list, so its variables, ~ and wildcards are not expanded."
        yield NEEDS_SHELL.warning(command.where, message, fix)


def unclosed_quotes(doc: CloudConfig) -> Iterator[Finding]:
    for section in SECTIONS:
        cut = [item for item in doc.root.get(section).items if _is_cut(item)]
        for item in cut:
            message = f"YAML takes ' #' in {item.path} as the start of a comment and cuts the command off mid-quote."
            fix = "Put the command in a block that starts with |, or quote all of it."
            yield CUT_BY_COMMENT.error(item.where, message, fix)
        for item in script(doc, section).unclosed_quotes if not cut else ():
            message = f"A quote in or before {item.path} is never closed; the shell stops there and skips the rest."
            yield UNCLOSED_QUOTE.warning(item.where, message, "Close the quote, or escape it.")


def _is_cut(item: YamlNode) -> bool:
    opened = re.search(r"""['"]""", re.sub(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", "", item.string[:5000]))
    return bool(item.comment and opened and opened[0] in item.comment)


def bash_only(doc: CloudConfig) -> Iterator[Finding]:
    for section in SECTIONS:
        for statement in script(doc, section).statements:
            feature = None if statement.nested else _bash_feature(statement)
            if feature:
                message = f"{statement.node.path} uses {feature}, but runs under /bin/sh, which on Debian and Ubuntu "
                message += "is not bash."
                yield BASH_ONLY.warning(statement.node.where, message, "Run it with bash -c '...'.")


def _bash_feature(statement: ShellStatement) -> str | None:
    if statement.program in ("source", "[[", "pushd", "declare", "shopt", "function"):
        return statement.program
    if statement.program == "set" and "pipefail" in statement.words:
        return "pipefail"
    return next((sign for sign, _target in statement.redirections if sign in ("<<<", "<(", "&>", "&>>")), None)


def no_home(doc: CloudConfig) -> Iterator[Finding]:
    for section in SECTIONS:
        for item in doc.root.get(section).items:
            if "HOME=" in item.string:
                break
            if re.search(r"\$\{?(HOME|USER)\b", item.string) and not re.search(r"\b(su|sudo|runuser) |'", item.string):
                message = f"{item.path} runs as root without a login, so $HOME and $USER are empty."
                yield NO_LOGIN_VARIABLES.warning(item.where, message, "Write the path or the name out.")


def stalls(doc: CloudConfig) -> Iterator[Finding]:
    """Commands that wait for something that cannot come."""
    for section in SECTIONS:
        for statement in script(doc, section).statements:
            node, argv = statement.node, statement.argv
            if statement.program == "cloud-init" and "status" in argv and {"--wait", "-w"} & set(argv):
                message = f"{node.path} waits for cloud-init, which waits for this command: the boot never ends."
                yield STALLS(error_if(not statement.conditional), node.where, message, "Remove it.")
            elif statement.program in _PACKAGE_MANAGERS and set(argv) & set(_INSTALLS) and not _consents(statement):
                message = f"{statement.program} in {node.path} asks for confirmation, gets none and gives up."
                yield STALLS.warning(node.where, message, "Add -y.")
            elif doc.rancheros and statement.program == "docker" and not statement.conditional:
                message = f"{node.path} calls docker, but RancherOS starts Docker only after {section} has ended."
                fix = "Define the container under rancher.services, or use /etc/rc.local with wait-for-docker."
                yield STALLS.warning(node.where, message, fix)


def _consents(statement: ShellStatement) -> bool:
    return any(_CONSENT.fullmatch(word) for word in statement.argv)
