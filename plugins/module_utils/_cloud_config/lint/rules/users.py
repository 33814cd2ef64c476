"""cloud-init's users, groups and passwords."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ..tree import CloudConfig, YamlNode, error_if
from .keys import MISSING_KEY
from .syntax import DUPLICATE_KEY
from .values import BAD_VALUE, UNQUOTED

USER_NOT_CREATED = declare("cloud-config/user-not-created", "cloud-init or useradd refuses a user's settings.")
RUNS_TOO_EARLY = declare("cloud-config/runs-too-early", "A file or a user is used before a later stage makes it.")
NOT_HASHED = declare("cloud-config/password-not-hashed", "A password is plain text where a hash is needed.")
PASSWORD_LOCKED = declare("cloud-config/password-locked", "A password is set without `lock_passwd: false`.")
PASSWORD_IGNORED = declare("cloud-config/password-ignored", "cloud-init never sets this password.")
PASSWORD_EXPIRES = declare("cloud-config/password-expires", "The password must be changed at the first login.")
PASSWORD_LOGIN_OFF = declare("ssh/password-login-off", "A password is set without `ssh_pwauth`.")
NO_DEFAULT_USER = declare("ssh/no-default-user", "Top-level keys or a password are set, but `users` lacks `default`.")
USER_NOT_ALLOWED = declare("ssh/user-not-allowed", "`AllowUsers` leaves out a user who has keys.")

DISTRO_USERS = ("ubuntu", "debian", "centos", "rocky", "almalinux", "fedora", "cloud-user", "ec2-user", "sles")
RANCHERS_USER = "docker"
# Groups of Debian or Ubuntu that have no user of their name.
_DEBIAN_GROUPS = ("admin", "adm", "operator", "staff", "sudo", "users")
_OTHER_GROUPS = ("root", "wheel", "nobody", "nogroup", "www-data", *DISTRO_USERS)
_WITHOUT_KEYS = ("system", "no_create_home", "ssh_redirect_user")
_ALLOW_USERS = re.compile(r"\bAllowUsers +([^\n]+)")
_HASH = re.compile(r"\$\w{1,8}\$.+|[!*].*|[./0-9A-Za-z]{13}|")


def user_entries(doc: CloudConfig) -> list[YamlNode]:
    users = doc.root.get("users")
    return [node for node in (*users.items, *users.entries.values(), doc.root.get("user")) if node.kind == "map"]


def declared_users(doc: CloudConfig) -> list[str]:
    users = doc.root.get("users")
    names = [name.strip() for item in users.listed for part in item.listed for name in part.text.split(",")]
    names += [entry.get("name").text or "default" for entry in users.items if entry.kind == "map"]
    default = doc.root.get("user")
    if default.string or default.entries:
        names += ["default", default.string or default.get("name").text]
    return [name for name in (*names, *users.entries) if name]


def declared_groups(doc: CloudConfig) -> set[str]:
    groups = doc.root.get("groups")
    names = {name.strip() for item in groups.listed for name in item.string.split(",")}
    return names.union(groups.entries, *(item.entries for item in groups.items))


def bad_entries(doc: CloudConfig) -> Iterator[Finding]:
    seen: set[str] = set()
    for entry in doc.root.get("users").items:
        name = entry.get("name").string
        if entry.kind == "map" and not entry.get("name") and not entry.get("snapuser"):
            message = f"{entry.path} has no name, so cloud-init applies it to the distribution's default user."
            fix = "Add name. If these lines belong to the user above, remove the dash in front of them."
            yield MISSING_KEY.warning(entry.where, message, fix)
        elif re.search(r"[\s:]", name or entry.string.replace(", ", ",")):
            message = f"The user name in {entry.path} has a space or a colon, which useradd refuses."
            yield BAD_VALUE.error(entry.where, message, "Write - name: followed by a space and one word.")
        elif name and name in seen:
            message = f"The user {doc.show(name)} is listed twice; where both set a key, only the first counts."
            yield DUPLICATE_KEY.warning(entry.where, message, "Merge the two entries.")
        seen.add(name)
    for entry in user_entries(doc):
        sudo, shell = entry.get("sudo"), entry.get("shell")
        if sudo.value is True or any(rule.string and "=" not in rule.string for rule in sudo.listed):
            message = f"{sudo.path} is not a sudoers rule, so the user gets no sudo rights."
            yield BAD_VALUE.error(sudo.where, message, "Write sudo: 'ALL=(ALL) NOPASSWD:ALL'.")
        if shell.string and not shell.string.startswith("/"):
            message = f"{shell.path} is not an absolute path, so the user cannot be created or cannot log in."
            yield BAD_VALUE.error(shell.where, message, "Write the full path, such as /bin/bash.")


def cannot_be_created(doc: CloudConfig) -> Iterator[Finding]:
    for entry in user_entries(doc):
        has_keys = entry.option("ssh_authorized_keys") or entry.option("ssh_import_id")
        clash = next((key for key in _WITHOUT_KEYS if entry.option(key).is_true), None)
        if has_keys and clash:
            message = f"{entry.path} has SSH keys and {clash}. cloud-init refuses that, and skips the later users too."
            yield USER_NOT_CREATED.error(entry.where, message, f"Remove {clash}, or the keys.")
        if re.search(r"\w +\w", entry.get("groups").string):
            message = f"{entry.path}.groups is split at commas only, so this is one invalid name and the user fails."
            yield USER_NOT_CREATED.error(entry.get("groups").where, message, "Write a list of groups.")
        if entry.get("expiredate").kind == "date":
            message = f"YAML reads {entry.path}.expiredate as a date, which cloud-init drops: it never expires."
            yield UNQUOTED.warning(entry.get("expiredate").where, message, "Put it in quotes.")
    new = set(declared_users(doc)) - {"root", "default"}
    for member in doc.root.get("groups").walk():
        if member.string in new and not re.fullmatch(r"groups(\[\d+\])?", member.path):
            message = f"Groups are made before users, so {doc.show(member)} does not exist yet and is not added."
            yield RUNS_TOO_EARLY.warning(member.where, message, "Name the group in the user's groups.")


def group_clashes(doc: CloudConfig) -> Iterator[Finding]:
    """useradd fails if the user's own group is there already, or its primary group is not."""
    declared = declared_groups(doc)
    made = set(declared)
    seen: set[str] = set()
    for entry in user_entries(doc):
        name, primary = entry.get("name").string, entry.option("primary_group").string
        listed = {group.strip() for item in entry.get("groups").listed for group in item.string.split(",")}
        if listed and entry.option("create_groups").value is not False:
            made |= {*listed, primary}
        # Rancher's own entry for its user adds no_user_group to this one.
        is_ranchers = doc.merged_by_rancher and name == RANCHERS_USER
        wants_own = name and not (entry.option("primary_group") or entry.option("no_user_group").is_true or is_ranchers)
        if wants_own and name not in seen and (name in made or name in _DEBIAN_GROUPS):
            exists = "is created first" if name in made else "exists on Ubuntu"
            message = f"A group named {doc.show(name)} {exists}, so useradd fails for a new user of that name, and "
            message += "cloud-init skips the later users."
            fix = f"Add primary_group: {doc.show(name)} to the user."
            yield USER_NOT_CREATED(error_if(name in declared), entry.where, message, fix)
        elif primary and not primary.isdigit() and primary not in (*made, *seen, *_DEBIAN_GROUPS, *_OTHER_GROUPS):
            message = f"Nothing here creates the primary group {doc.show(primary)}, and without it useradd fails."
            yield USER_NOT_CREATED.warning(entry.where, message, "List it under groups.")
        seen.add(name)


def shut_out(doc: CloudConfig) -> Iterator[Finding]:
    needed = [user.get("name").string for user in user_entries(doc) if user.option("ssh_authorized_keys")]
    needed += [RANCHERS_USER] if doc.merged_by_rancher else []
    rules = [(node, rule) for node in doc.root.walk() for rule in _ALLOW_USERS.findall(node.string)]
    allowed = " ".join(rule for _node, rule in rules)
    names = set(re.findall(r"[\w.-]+", allowed))
    for name in needed if rules and not re.search(r"[*?$]", allowed) else ():
        if name and name not in names:
            message = f"AllowUsers leaves out {doc.show(name)}, so sshd refuses that user's key."
            yield USER_NOT_ALLOWED.warning(rules[0][0].where, message, f"Add {doc.show(name)} to AllowUsers.")


def password_surprises(doc: CloudConfig) -> Iterator[Finding]:
    changes = doc.root.get("chpasswd")
    password = doc.root.get("password") or changes.get("users") or changes.get("list")
    if password and not changes.get("expire"):
        message = "Passwords set here expire at once, so the first login must change them, also one with a key."
        yield PASSWORD_EXPIRES.info(password.where, message, "To keep them, set chpasswd.expire: false.")
    if password and not doc.root.get("ssh_pwauth"):
        message = "A password is set without ssh_pwauth, and cloud images allow passwords only on the console."
        yield PASSWORD_LOGIN_OFF.info(password.where, message, "For SSH with a password, set ssh_pwauth: true.")


def bad_passwords(doc: CloudConfig) -> Iterator[Finding]:
    changes = doc.root.get("chpasswd")
    set_later = changes.get("users") or changes.get("list")
    for entry in user_entries(doc):
        for node in (entry.get("passwd"), entry.option("hashed_passwd")):
            yield from _not_a_hash(node, "Give a hash from mkpasswd -m sha-512, or use plain_text_passwd.")
        given = entry.get("passwd") or entry.option("hashed_passwd") or entry.option("plain_text_passwd")
        lock = entry.option("lock_passwd")
        if given.text.strip("!*") and (not lock or lock.is_true) and not set_later:
            message = f"{given.path} is set, but lock_passwd is true{'' if lock else ' by default'}, which locks it."
            yield PASSWORD_LOCKED.warning(given.where, message, "Add lock_passwd: false to the user.")
        if entry.get("passwd") and entry.get("name").string == "root":
            message = "passwd is used only when a user is created, and root exists already."
            yield PASSWORD_IGNORED.warning(given.where, message, "Use hashed_passwd.")
    for entry in changes.get("users").items:
        if entry.get("type").string in ("", "hash") and entry.get("password"):
            yield from _not_a_hash(entry.get("password"), "Add type: text, or give a hash from mkpasswd -m sha-512.")
    yield from _bad_password_list(changes.get("list"))
    password = doc.root.get("password")
    if password and (changes.get("users").items or changes.get("list").listed):
        message = "cloud-init ignores password when chpasswd lists users."
        yield PASSWORD_IGNORED.warning(password.where, message, "Add the default user to chpasswd.")


def _not_a_hash(node: YamlNode, fix: str) -> Iterator[Finding]:
    if node.kind in ("text", "int") and not _HASH.fullmatch(node.text.strip()):
        message = f"{node.path} must be a password hash but looks like plain text, so no password will match."
        yield NOT_HASHED.error(node.where, message, fix)


def _bad_password_list(passwords: YamlNode) -> Iterator[Finding]:
    fix = "Write one name:password a line, without spaces, in a block that starts with |."
    lines = [line for item in passwords.listed for line in item.string.splitlines()]
    if any(":" not in line for line in lines):
        message = "A line of chpasswd.list has no colon, so cloud-init sets none of the passwords."
        yield BAD_VALUE.error(passwords.where, message, fix)
    elif any(re.search(r": |\s\w+:", line) for line in lines):
        message = "A line of chpasswd.list has a space, which becomes part of the password."
        yield BAD_VALUE.warning(passwords.where, message, fix)
    elif any(re.match(r"[^:]*:\$(y|gy|7|2b)\$.+\$", line) for line in lines):
        message = "chpasswd.list does not know this kind of hash, such as yescrypt, and takes it as plain text."
        fix = "Use chpasswd.users, or a hash from mkpasswd -m sha-512."
        yield BAD_VALUE.warning(passwords.where, message, fix)


def lost_default_user(doc: CloudConfig) -> Iterator[Finding]:
    users = doc.root.get("users")
    if "default" in declared_users(doc) or not (users or doc.merged_by_rancher):
        return
    cause = "users does not list default" if users else "Rancher adds a users list without default"
    effects = {"ssh_authorized_keys": "go only to root, whose login is usually off", "password": "is lost"}
    for key, effect in effects.items():
        node = doc.root.get(key)
        if node.listed and not (key != "password" and doc.root.get("disable_root").value is False):
            message = f"{cause}, so the distribution's default user is not created and the top-level {key} {effect}."
            fix = "Add - default to users, or set it on one of your own users."
            yield NO_DEFAULT_USER(error_if(key == "password" and bool(users)), node.where, message, fix)
