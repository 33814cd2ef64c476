"""Readers of single values, as people type them. Each returns the one clean spelling or raises InputError."""

from __future__ import annotations

import base64
import ipaddress
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from ..._core.errors import InputError
from ..._core.masking import MASK
from ..._core.text import closest, shorten, unix_lines

MAX_LINE = 16_384
MAX_ENTRIES = 1000

_PADDING = " \t\r\n\f\v\xa0\u2003\u2009\u200b\u202f\u3000\ufeff"
_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")
_HOST_LABEL = re.compile(r"[a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----")
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def kind_of(value: Any) -> str:
    kinds = (
        (bool, "true or false"),
        (Mapping, "a mapping"),
        (list, "a list"),
        (str, "text"),
        ((int, float), "a number"),
    )
    return next((name for kind, name in kinds if isinstance(value, kind)), "empty")


def quoted(value: Any) -> str:
    """A value for a message. A mapping, a list or a login may hold a password, which once cut short defies masking."""
    if isinstance(value, (Mapping, list)):
        return kind_of(value)
    return repr(shorten(login_masked(str(value)), 60))


def login_masked(typed: str) -> str:
    login, location = typed.rpartition("@")[::2]
    return f"{MASK}@{location}" if ":" in login else typed


def trimmed(typed: str) -> str:
    """Without outer spaces, the invisible ones that come with pasted text included."""
    return typed.strip().strip(_PADDING)


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not trimmed(value))


def _scalar(value: Any) -> str:
    if isinstance(value, (bool, float)):
        raise InputError(f"YAML read this as {kind_of(value)}, which may have changed it. Put it in quotes.")
    if not isinstance(value, (str, int)):
        raise InputError(f"This must be text, but is {kind_of(value)}.")
    return str(value)


def text(value: Any) -> str:
    """One line of text without outer spaces."""
    line = trimmed(_scalar(value))
    if len(line) > MAX_LINE:
        raise InputError(f"This has {len(line)} characters; the limit is {MAX_LINE}.")
    if _CONTROL.search(line):
        raise InputError("This must be one line without control characters.")
    return line


def verbatim(value: Any) -> Any:
    """For what must arrive digit for digit: YAML reads 0123 as 83, 1_000 as 1000 and 12:30 as 750."""
    if isinstance(value, int) and not isinstance(value, bool):
        raise InputError("YAML read this as a number, which may have changed it. Quote it.")
    return value


def exact_text(value: Any) -> str:
    return text(verbatim(value))


def password(value: Any) -> str:
    """As typed, spaces included; only the line end that a vault file adds is dropped."""
    typed = _scalar(verbatim(value)).rstrip("\r\n")
    if _CONTROL.search(typed) or len(typed) > MAX_LINE:
        raise InputError(f"A password must be one line of at most {MAX_LINE} characters, without control characters.")
    return typed


def boolean(value: Any) -> bool:
    word = trimmed(str(value)).lower()
    if word not in _BOOLEANS:
        raise InputError(f"This must be true or false, not {quoted(value)}.")
    return _BOOLEANS[word]


def integer(low: int, high: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        digits = re.fullmatch(r"([+-]?[0-9]{1,18})(\.0)?", trimmed(str(value)))
        if not digits:
            raise InputError(f"This must be a whole number without a unit, not {quoted(value)}.")
        if not low <= int(digits[1]) <= high:
            raise InputError(f"This must be from {low} to {high}, not {digits[1]}.")
        return int(digits[1])

    return read


def choice(*names: str) -> Callable[[Any], str]:
    """One of `names`, whatever its letter case and its dashes, underscores or spaces."""

    def folded(word: str) -> str:
        return re.sub(r"[-_ ]", "", word.lower())

    by_folded = {folded(name): name for name in names}

    def read(value: Any) -> str:
        word = text(value)
        if folded(word) in by_folded:
            return by_folded[folded(word)]
        meant = closest(word, names)
        raise InputError(
            f"{quoted(word)} is not one of {', '.join(names)}." + (f" Did you mean {meant}?" if meant else "")
        )

    return read


def matching(pattern: str, rule: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        word = text(value)
        if not re.fullmatch(pattern, word):
            raise InputError(f"{quoted(word)} cannot be used: {rule}.")
        return word

    return read


object_name = matching(
    r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?",
    "a name has at most 63 lower-case letters, digits and dashes, and no dash at either end",
)


def ip_or_none(word: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(word)
    except ValueError:
        return None


def is_address(word: str) -> bool:
    return ip_or_none(word) is not None and "%" not in word  # an IPv6 zone may hold any text


def address(value: Any) -> str:
    word = text(value).strip("[]")
    if not is_address(word):
        raise InputError(f"{quoted(word)} is not an IP address.")
    return str(ipaddress.ip_address(word))


def _with_prefix(value: Any, example: str) -> ipaddress.IPv4Interface | ipaddress.IPv6Interface:
    word = text(value).replace(" ", "")
    if "/" not in word or "%" in word:
        raise InputError(f"{quoted(word)} needs an address and a prefix length, as in {example}.")
    try:
        return ipaddress.ip_interface(word)
    except ValueError:
        raise InputError(f"{quoted(word)} is not in CIDR form, as in {example}.") from None


def cidr(value: Any) -> str:
    return str(_with_prefix(value, "172.16.0.0/21").network)


def address_or_range(value: Any) -> str:
    """An address, or a range of more than one."""
    network = ipaddress.ip_network(cidr(value) if "/" in str(value) else address(value))
    return str(network.network_address if network.num_addresses == 1 else network)


def service_range(value: Any) -> str:
    network = ipaddress.ip_network(cidr(value))
    if network.num_addresses < 16:
        raise InputError(f"{network} has no tenth address, which the cluster's DNS needs. Use a larger range.")
    return str(network)


def interface_address(value: Any) -> str:
    return str(_with_prefix(value, "172.16.2.11/21"))


def host_name(value: Any) -> str:
    word = text(value)
    try:
        name = word.removesuffix(".").encode("idna").decode().lower() if len(word) <= 254 else ""
    except UnicodeError:
        name = ""
    labels = name.split(".")
    if len(name) > 253 or labels[-1].isdigit() or not all(_HOST_LABEL.fullmatch(label) for label in labels):
        raise InputError(f"{quoted(word)} is not a host name.")
    return name


def host(value: Any) -> str:
    """A host name or an IP address."""
    return address(value) if is_address(text(value).strip("[]")) else host_name(value)


def host_and_port(value: Any) -> tuple[str, int | None]:
    """The host and port of a URL, of `host:port` or of a bare host."""
    word = text(value)
    if is_address(word):
        return address(word), None
    try:
        parts = urlsplit(word if "://" in word else f"//{word}")
        port = parts.port
    except ValueError:
        raise InputError("Its host or port is malformed.") from None
    if port == 0:
        raise InputError("Its port must be from 1 to 65535.")
    return host(parts.hostname or ""), port


def authority(name: str, port: int | None) -> str:
    return (f"[{name}]" if ":" in name else name) + (f":{port}" if port else "")


def origin(typed: str) -> str:
    """Without login and path. A bare host means https."""
    scheme = "http" if typed.strip().lower().startswith("http://") else "https"
    name, port = host_and_port(typed)
    return f"{scheme}://{authority(name, None if (scheme, port) == ('https', 443) else port)}"


def url(value: Any) -> str:
    """An http or https URL without a trailing slash."""
    scheme, separator, rest = text(value).partition("://")
    if not separator or scheme.lower() not in ("http", "https") or re.search(r"\s", rest):
        raise InputError("This must be a URL that starts with http:// or https:// and has no spaces.")
    host_and_port(value)
    return f"{scheme.lower()}://{rest.rstrip('/')}"


def mirrored_registry(value: Any) -> str:
    """A registry, or * for all."""
    return "*" if text(value) == "*" else registry(value)


def registry(value: Any) -> str:
    """A registry as an image name spells it: host, port and path, but no scheme."""
    word = re.sub(r"^https?://", "", text(value), flags=re.IGNORECASE).rstrip("/")
    location, slash, path = word.partition("/")
    if "@" in location or not re.fullmatch(r"[A-Za-z0-9._/-]*", path):
        raise InputError(
            "A registry is a host, with a port and a path if needed; its login goes under registries.auth."
        )
    return authority(*host_and_port(location)) + slash + path


def certificates(value: Any) -> tuple[str, ...]:
    """Each certificate of a PEM text, rewrapped, so that indentation and line ends make no difference."""
    pem = unix_lines(_scalar(value)).replace("\\n", "\n")
    if "PRIVATE KEY" in pem:
        raise InputError("This holds a private key, which must not reach the nodes. Give the certificate alone.")
    bodies = ["".join(body.split()) for body in _CERTIFICATE.findall(pem)]
    if not bodies or len(bodies) != pem.count("-----BEGIN"):
        raise InputError("This is not a whole PEM certificate. Give its text from BEGIN to END, not a file name.")
    for body in bodies:
        try:
            whole = bool(base64.b64decode(body, validate=True))
        except ValueError:
            whole = False
        if not whole:
            raise InputError("The certificate's base64 text is damaged. Copy it again.")
    wrapped = ("\n".join(body[start : start + 64] for start in range(0, len(body), 64)) for body in bodies)
    return tuple(f"-----BEGIN CERTIFICATE-----\n{lines}\n-----END CERTIFICATE-----\n" for lines in wrapped)


def ssh_keys(value: Any) -> tuple[str, ...]:
    """The keys of a text in authorized_keys form."""
    lines = [" ".join(line.split()) for line in unix_lines(_scalar(value)).split("\n")]
    if any("PRIVATE KEY" in line or line.startswith("PuTTY-User-Key-File") for line in lines):
        raise InputError("This is a private key, which must not reach the nodes. Give the line of the .pub file.")
    keys = tuple(text(line) for line in lines if trimmed(line) and not line.startswith("#"))
    if not all(re.search(r"(^| )(ssh-|ecdsa-|sk-)\S+ \S+", key) for key in keys):
        raise InputError("This is not an OpenSSH public key. Give one line such as 'ssh-ed25519 AAAA... name'.")
    return keys


def kubernetes_version(value: Any) -> str:
    if isinstance(value, float):
        raise InputError(
            f"YAML read this as the number {value}, which cannot tell 1.30 from 1.3. Write it with a v, as in v1.30."
        )
    word = text(value).lower().removeprefix("v").removesuffix(".x")
    if not re.fullmatch(r"[0-9]\.[0-9]{1,3}(\.[0-9]{1,3}(\+rke2r[0-9]+|\+k3s[0-9]+|-rancher[0-9]+-[0-9]+)?)?", word):
        raise InputError(f"{quoted(value)} is not a version such as v1.33 or v1.33.4+rke2r1.")
    return f"v{word}"
