"""Masks secrets that nobody has told us of, by their look or by the name before them, in logs and in a state."""

from __future__ import annotations

import dataclasses
import re
from typing import Any, TypeVar, cast

from .._core.masking import MASK, Masker
from .._core.text import shorten
from .._guestinfo.boot_report import MAX_LENGTH
from .logs.records import cleaned

T = TypeVar("T")
LONGEST_TEXT, LONGEST_LOG = 4000, 64_000
# Words of ours and of vCenter's, by which the state is judged. A password that equals one must not garble it.
_WORDS = ("made_by", "seed", "power", "connection", "state", "status", "distribution", "key")
# Nobody can tell what it holds: a compressed cloud-config, a key, a kubeconfig. Digests and paths do not look so.
_ENCODED = re.compile(r"(?<![A-Za-z0-9+/])(?:H4sI[A-Za-z0-9+/]{16,}|[A-Za-z0-9+/]{100,})={0,2}")
_NAME = (
    r"(?:passw(?:or)?d|passphrase|pwd|secret|token|credential|signature|(?:secret|access|api|private)[_-]?key|key-data)"
)
_VALUE = r"""(?:"[^"]{1,4000}"?|'[^']{1,4000}'?|[^\s"']{1,4000})"""
_WORD = r"[\w.+/=~:-]"
# The first group stays.
_SECRETS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)[^-]{1,12000}",
        rf"(?i)([?&][\w-]{{0,30}}?{_NAME}=)[^\s\"'&]{{1,4000}}(?<!:)",
        rf"(?i)((?<![?&]){_NAME}=|{_NAME}[\"'] ?[:=] ?|\"auth\" ?: ?|--[\w-]{{0,30}}?{_NAME} {{1,4}})"
        rf"(?!\*{{8}}){_VALUE}",
        # After a colon, prose is as common as a value: "invalid token: expired".
        rf"(?i)({_NAME} ?: {{0,4}})(?![a-z]{{1,11}}[:,]? |[a-z]{{1,11}}[\"\]]|\*{{8}}|https?:){_VALUE}",
        rf"(?i)(authorization\W{{1,5}}(?:bearer|basic) |bearer (?=\S{{16}})){_WORD}{{4,4000}}",
        r"(\s(?:-u|-U|--user|--proxy-user) [\"']?[^\s:]{1,128}:)\S{1,512}",
        r"(/v3/import/|with token |token starting with |token \[)[A-Za-z0-9]{20,200}",
        r"((?:token|kubeconfig-u(?:ser)?)-[a-z0-9]{5,20}:)[a-z0-9]{20,200}",
        r"(K10)[0-9a-f]{8,64}::[^\s\"']{1,512}",
        r"()eyJ[\w-]{8,4000}[\w.-]{0,4000}",
        r"(A[KS]IA)[A-Z0-9]{16}",
        r"(gh[pousr]_|glpat-|dckr_pat_)[\w-]{16,255}",
        # Rancher's tokens: 54 characters, with no vowel.
        r"()(?<![a-z0-9])[b-df-hj-np-tv-xz2-9]{54}(?![a-z0-9])",
        r"((?<![\w/.:-])[\w.\\-]{1,64}:)(?!//)[^\s\"'@/]{1,256}(?=@[\w.-]{1,253}:\d{2,5}\b|@tcp\()",
    )
)
_ANYONES = Masker()


def redacted(text: str) -> str:
    text = _ANYONES.text(text)
    for pattern in _SECRETS:
        text = pattern.sub(rf"\g<1>{MASK}", text)
    return text


def scrubbed(value: T, masker: Masker) -> T:
    """A copy of a state, or of a part of one, without secrets and control characters, and of bounded size.

    A state is judged only afterwards, so its bundle gives the same findings.
    """
    return cast("T", _scrubbed(value, masker, "", {}))


def _scrubbed(value: Any, masker: Masker, name: str, done: dict[tuple[str, str], str]) -> Any:
    if dataclasses.is_dataclass(value):
        fields = (field.name for field in dataclasses.fields(value))
        return type(value)(**{key: _scrubbed(getattr(value, key), masker, key, done) for key in fields})  # type: ignore[misc]
    if isinstance(value, tuple):
        return tuple(_scrubbed(item, masker, name, done) for item in value)
    if not isinstance(value, str) or not value or name in _WORDS:
        return value
    if (name, value) not in done:  # nodes share most of their texts
        if name == "report":
            done[name, value] = _report(value, masker)
        else:
            text = _text(value, masker)
            done[name, value] = text[-LONGEST_LOG:] if name == "log" else shorten(text, LONGEST_TEXT)
    return done[name, value]


def _report(text: str, masker: Masker) -> str:
    """The mask is a word here, or a user whose name is also a password would make the report malformed."""
    if len(text) > MAX_LENGTH:  # it is not read, so nothing of it is kept
        return "?" * (MAX_LENGTH + 1)
    lines = _text(text, masker).split("\n")
    return "\n".join(line if line.startswith("log ") else line.replace(MASK, "masked") for line in lines)


def _text(text: str, masker: Masker) -> str:
    # Masked before it is cut or cleaned, either of which could leave a secret unrecognisable.
    lines = _ENCODED.sub(MASK, redacted(masker.text(text))).splitlines()
    return "\n".join(redacted(masker.text(cleaned(line))) for line in lines)
