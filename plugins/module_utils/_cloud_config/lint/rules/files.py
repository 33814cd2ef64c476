"""write_files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ...._core.text import closest
from ..envelope import GZIP_MAGIC, from_base64
from ..shell import script
from ..tree import CloudConfig, YamlNode, error_if
from .keys import LATE_NETWORK, MISPLACED_KEY
from .syntax import JOINED_LINES
from .users import DISTRO_USERS, RUNS_TOO_EARLY, declared_groups, declared_users
from .values import KIND_NAMES, WRONG_TYPE, read_as

PERMISSIONS = declare("cloud-config/permissions", "A mode is read as decimal, or a script is not executable.")
FILE_ENCODING = declare("cloud-config/file-encoding", "A file's `encoding` and `content` disagree.")
FILE_CONTENT = declare("cloud-config/file-content", "A file has bad JSON, a displaced `#!` or an unended cron line.")
FILE_PATH = declare("cloud-config/file-path", "A path is relative, is a directory, or is written twice.")
FILE_OWNER = declare("cloud-config/file-owner", "A file's owner does not exist yet, or is numeric.")

_ENCODINGS = ("b64", "base64", "gz", "gzip", "gz+b64", "gz+base64", "gzip+b64", "gzip+base64")
# Tools that write cloud-config from JSON give modes in decimal, on purpose.
_USUAL_MODES = (0o400, 0o440, 0o444, 0o500, 0o550, 0o555, 0o600, 0o640, 0o644, 0o660, 0o664, 0o666)
_USUAL_MODES_WITH_EXECUTE = (0o700, 0o744, 0o750, 0o755, 0o770, 0o775, 0o777)
_ALWAYS_THERE = ("", "-1", "none", "root", "bin", "daemon", "adm", "sys", "nobody", "nogroup", "www-data", "syslog")
_COMMON_GROUPS = ("wheel", "sudo", "users", "staff", "shadow", "systemd-network", "systemd-journal")
_SWALLOWED_KEY = re.compile(r"\n(permissions: ['\"]?0?[0-7]{3}['\"]?|owner: \S+|defer: true|append: true)\s*\Z")


def entries(doc: CloudConfig) -> list[YamlNode]:
    return [entry for entry in doc.root.get("write_files").items if entry.kind == "map"]


def _name(doc: CloudConfig, entry: YamlNode) -> str:
    return doc.show(entry.get("path").string) or entry.path


def _mode(doc: CloudConfig, node: YamlNode) -> int | None:
    """The mode that the guest arrives at, or None if it cannot read one."""
    if node.kind in ("missing", "null") or not node.text:
        return 0o644
    if node.kind == "int" and not doc.rancheros:
        return int(node.value)
    digits = read_as(doc, node) if doc.rancheros else node.text.strip().removeprefix("0o")
    return int(digits, 8) if re.fullmatch(r"[0-7]{1,7}", digits) else None


def bad_permissions(doc: CloudConfig) -> Iterator[Finding]:
    for entry in entries(doc):
        node = entry.get("permissions")
        if node.kind not in ("int", "text"):
            continue
        mode, name = _mode(doc, node), _name(doc, entry)
        typed = node.text.removeprefix("0o")
        meant = int(typed, 8) if re.fullmatch(r"0?[0-7]{3,4}", typed) else None
        fix = f"Write the octal mode as a string in quotes: permissions: '0{0o644 if meant is None else meant:03o}'."
        if mode is None:
            effect = "RancherOS does not write the file" if doc.rancheros else "cloud-init falls back to 0644"
            cause = "is unquoted and read as a decimal number" if meant else "is not an octal mode"
            message = f"permissions: {doc.show(node)} of {name} {cause}, so {effect}."
            yield PERMISSIONS.error(node.where, message, fix)
        elif meant not in (None, mode) and (doc.rancheros or mode not in _USUAL_MODES + _USUAL_MODES_WITH_EXECUTE):
            message = f"permissions: {doc.show(node)} is unquoted and goes through a decimal number, so {name} gets "
            message += f"the mode 0{mode:03o}."
            yield PERMISSIONS(error_if(not doc.rancheros), node.where, message, fix)


def bad_encodings(doc: CloudConfig) -> Iterator[Finding]:
    for entry in entries(doc):
        node, content = entry.get("encoding"), entry.get("content")
        encoding = node.string if doc.rancheros else node.string.strip().lower().replace("text/plain", "")
        effect = "RancherOS skips the file" if doc.rancheros else "cloud-init writes neither it nor the files after it"
        if encoding and encoding not in _ENCODINGS:
            meant = closest(encoding, _ENCODINGS)
            effect = effect if doc.rancheros else "cloud-init writes the content as it is"
            message = f"The encoding {doc.show(node)} of {_name(doc, entry)} is unknown, so {effect}."
            fix = f"Write {meant}." if meant else "Use b64, gzip or gz+b64; remove it for plain text."
            yield FILE_ENCODING(error_if(doc.rancheros or bool(meant)), node.where, message, fix)
        elif encoding and content.string and (fault := _undecodable(doc, encoding, content.string)):
            message = f"The content of {_name(doc, entry)} {fault}, so {effect}."
            fix = "Encode it again and paste all of it, or remove encoding if it is plain text."
            yield FILE_ENCODING.error(content.where, message, fix)
        elif "64" in encoding and re.search(r"[^\w+/=\s.]|\w \w+ \w{1,12} ", content.string):
            message = f"The content of {_name(doc, entry)} is not base64; cloud-init decodes it to garbage."
            yield FILE_ENCODING.warning(content.where, message, "Remove encoding for plain text.")
        elif not encoding and re.fullmatch(r"(H4sI|IyEv|LS0tLS1CRUdJT)[\w+/=\s]{12,}", content.string):
            message = f"The content of {_name(doc, entry)} looks like base64, but is written without decoding."
            yield FILE_ENCODING.warning(content.where, message, "Add encoding: b64, or gz+b64.")


def _undecodable(doc: CloudConfig, encoding: str, content: str) -> str | None:
    data: bytes | None = content.encode(errors="replace")
    if "64" in encoding:
        data = from_base64(content.replace("\n", ""), strict=doc.rancheros)
    if data is None:
        return "is not valid base64"
    return "is not gzip data" if encoding.startswith("gz") and not data.startswith(GZIP_MAGIC) else None


def bad_contents(doc: CloudConfig) -> Iterator[Finding]:
    for entry in entries(doc):
        content, name = entry.get("content"), _name(doc, entry)
        text = "" if entry.get("encoding") else content.string
        block = "Write content: | and indent the text below it."
        if not doc.rancheros and content.kind in ("map", "list", "int", "float", "bool", "date"):
            message = f"The content of {name} is {KIND_NAMES[content.kind]}, not a string, so cloud-init writes "
            message += "neither it nor the files after it."
            yield WRONG_TYPE.error(content.where, message, block)
        elif _is_folded(content) and text:
            message = f"YAML folds the lines of {name} into one, because its content does not start with |."
            yield JOINED_LINES.warning(content.where, message, block)
        elif swallowed := _SWALLOWED_KEY.search(text):
            key = swallowed[1].partition(":")[0]
            message = f"{key} is indented as far as the content of {name}, so it becomes the file's last line."
            yield MISPLACED_KEY.warning(content.where, message, f"Line {key} up with content.")
        elif text and not entry.get("append").is_true and (fault := _content_fault(entry.get("path").string, text)):
            yield FILE_CONTENT.warning(content.where, f"{name} {fault[0]}.", fault[1])


def _is_folded(content: YamlNode) -> bool:
    lines = content.last_line - content.first_line
    if content.style == ">":
        return lines > 2 and content.text.strip().count("\n") < lines - 2
    return not content.style and lines > 0


def _content_fault(path: str, text: str) -> tuple[str, str] | None:
    if re.match(r"\s+#!/", text):
        return "has white space in front of its #! line, which is then ignored", "Make #! the first two characters."
    if path.startswith("/etc/cron.d/") and not text.endswith("\n"):
        return "does not end with a line break, so cron ignores its last line", "Write content: | and not |-."
    if path.endswith(".json"):
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            return "is not valid JSON", "Look for a missing or trailing comma, and use double quotes."
    return None


def bad_paths(doc: CloudConfig) -> Iterator[Finding]:
    seen: dict[tuple[str, str], int] = {}
    runs_netplan = any("netplan" in part.text for part in doc.root.get("runcmd").walk())
    applies_netplan = doc.rancheros or runs_netplan or doc.root.get("power_state")
    for entry in entries(doc):
        path, name = entry.get("path"), _name(doc, entry)
        target = (entry.get("container").string, path.string)
        if path.string.endswith("/"):
            message = f"The path {name} is a directory; write_files makes only files."
            yield FILE_PATH.error(path.where, message, "Add the file's name, or run mkdir in runcmd.")
        elif path.string and not path.string.startswith("/"):
            message = f"The path {name} is not absolute, and ~ and variables are not expanded: it lands below /."
            yield FILE_PATH.warning(path.where, message, "Write the full path.")
        elif path.string and target in seen and not entry.get("append").is_true:
            message = f"{name} is written twice, here and on line {seen[target]}; only the last content stays."
            yield FILE_PATH.warning(path.where, message, "Merge the two entries.")
        elif path.string.startswith("/etc/netplan/") and not applies_netplan:
            message = f"{name} is written after the network is up, so it has no effect on the first boot."
            yield LATE_NETWORK.warning(path.where, message, "Run netplan apply in runcmd.")
        seen[target] = path.line


def scripts_that_cannot_run(doc: CloudConfig) -> Iterator[Finding]:
    written = {entry.get("path").string: entry for entry in entries(doc) if entry.get("path").string}
    for statement in script(doc, "bootcmd").statements if not doc.rancheros else ():
        used = [word for word in statement.argv[: 2 if statement.program in ("sh", "bash") else 1] if word in written]
        if used:
            message = f"bootcmd runs before write_files, so {doc.show(used[0])} does not exist yet on the first boot."
            yield RUNS_TOO_EARLY.warning(statement.node.where, message, "Move the command to runcmd.")
    for statement in script(doc, "runcmd").statements:
        if statement.program == "chmod":
            return
        entry = written.get("".join(statement.argv[:1]))
        if entry and not (_mode(doc, entry.get("permissions")) or 0o111) & 0o111:
            message = f"{statement.node.path} runs {_name(doc, entry)}, which write_files does not make executable."
            yield PERMISSIONS.warning(statement.node.where, message, "Give it permissions: '0755'.")


def written_before_users(doc: CloudConfig) -> Iterator[Finding]:
    users = set(declared_users(doc)) - {"root", "default"}
    new = users | declared_groups(doc)
    made_early = {word for statement in script(doc, "bootcmd").statements for word in statement.words}
    fix = "Add defer: true to the file (cloud-init 21.4 or later), or chown it in runcmd."
    for entry in entries(doc):
        owner, name = entry.get("owner"), _name(doc, entry)
        parts = [part.strip() for part in owner.text.split(":", 1)] if owner.kind in ("text", "int") else []
        absent = [part for part in parts if part.lower() not in _ALWAYS_THERE + _COMMON_GROUPS]
        absent = [part for part in absent if part not in made_early]
        home = re.match(r"/home/([^/]+)/", entry.get("path").string)
        if any(part.isdigit() for part in absent):
            message = f"cloud-init looks the owner of {name} up by name; a numeric id fails, as do the files after it."
            yield FILE_OWNER.error(owner.where, message, "Name the user, or chown the file in runcmd.")
        elif entry.get("defer").is_true:
            continue
        elif absent:
            certain = bool(new & set(absent))
            state = "does not exist yet" if certain else "may not exist yet"
            message = f"Files are written before users and packages, so the owner {doc.show(owner)} of {name} {state}. "
            message += "Then cloud-init fails on it and skips the files after it."
            yield FILE_OWNER(error_if(certain), owner.where, message, fix)
        elif home and (home[1] in users or home[1] in DISTRO_USERS):
            message = f"{name} is written before the user {doc.show(home[1])} exists, so root ends up owning that home."
            yield FILE_OWNER.warning(entry.where, message, "Add defer: true and an owner to the file.")
