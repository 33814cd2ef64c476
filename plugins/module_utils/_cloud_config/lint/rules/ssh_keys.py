"""Authorized keys that sshd will not accept. No finding quotes a key."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...._core.findings import Finding, declare
from ..envelope import from_base64
from ..tree import CloudConfig, YamlNode
from .users import user_entries

PRIVATE_KEY = declare("ssh/private-key", "A private key is among the authorized keys.")
KEY_FORMAT = declare("ssh/key-format", "An authorized key is in PuTTY's or the PEM format, a path, or several keys.")
KEY_DAMAGED = declare("ssh/key-damaged", "An authorized key is wrapped, cut short or a placeholder.")

_TYPE = re.compile(r"(?:^|\s)((?:ssh|ecdsa-sha2|sk-ssh|sk-ecdsa-sha2)-[\w@.-]{1,50})(?:\s+|$)")
_FIELD_COUNTS = {"ssh-rsa": 3, "ssh-dss": 5, "ssh-ed25519": 2}
_PASTE = "Paste the one line of the .pub file, which starts with ssh-ed25519, ssh-rsa or ecdsa-sha2."


def unusable_keys(doc: CloudConfig) -> Iterator[Finding]:
    lists = [doc.root.get("ssh_authorized_keys")]
    lists += [user.option("ssh_authorized_keys") for user in user_entries(doc) if not doc.rancheros]
    for keys in lists:
        for key in keys.listed:
            if key.string.strip():
                yield from _judge(doc, key)


def _judge(doc: CloudConfig, key: YamlNode) -> Iterator[Finding]:
    text = key.string.strip()
    typed = _TYPE.search(text)
    if "PRIVATE KEY" in text or "PuTTY-User-Key-File" in text:
        message = f"{key.path} is a private key. It lets nobody in, and anyone who reads this file has it."
        yield PRIVATE_KEY.error(key.where, message, f"Make a new key pair. {_PASTE}")
    elif "BEGIN SSH2 PUBLIC KEY" in text or "PUBLIC KEY-----" in text:
        message = f"{key.path} is in PuTTY's or the PEM format, which sshd does not read."
        yield KEY_FORMAT.error(key.where, message, "Convert it to OpenSSH's one-line form with ssh-keygen -i.")
    elif typed:
        yield from _judge_body(doc, key, typed[1], text[typed.end() :])
    elif not re.search(r"\{\{|\$\{", text):
        message = f"{key.path} does not start with a key type, so it is not a public key (a path is not read)."
        yield KEY_FORMAT.error(key.where, message, _PASTE)


def _judge_body(doc: CloudConfig, key: YamlNode, key_type: str, rest: str) -> Iterator[Finding]:
    words = rest.split()
    if words and _is_whole(key_type, words[0]):
        others = rest.partition("\n")[0] if doc.rancheros else rest  # RancherOS writes line breaks through
        if re.search(r"\sAAAA[BCE][\w+/]{30}", others):
            message = f"{key.path} holds several keys; the others become the comment of the first."
            yield KEY_FORMAT.warning(key.where, message, "Give each key a list item of its own.")
    elif any(_is_whole(key_type, "".join(words[:count])) for count in range(2, min(len(words), 40) + 1)):
        message = f"{key.path} is wrapped: a line break or a space splits the key, so sshd ignores it."
        yield KEY_DAMAGED.error(key.where, message, "Put the whole key on one line.")
    else:
        message = f"{key.path} is not a whole public key of its type: it is cut short, altered or a placeholder."
        yield KEY_DAMAGED.warning(key.where, message, _PASTE)


def _is_whole(key_type: str, body: str) -> bool:
    """Whether the body is base64 of length-prefixed fields, of which the first names the type."""
    data = from_base64(body) or b""
    if data[4 : 4 + len(key_type)] != key_type.encode():
        return False
    if "-cert-" in key_type:  # a certificate also holds bare integers
        return True
    count = position = 0
    while position + 4 <= len(data):
        position += 4 + int.from_bytes(data[position : position + 4], "big")
        count += 1
    return position == len(data) and count >= _FIELD_COUNTS.get(key_type, 3)
