"""What kind of user-data a text is, which the guest decides from its first bytes."""

from __future__ import annotations

import base64
import email
import json
import re
import zlib
from collections.abc import Iterator

from ..._core.findings import Finding, declare
from .load import MAX_SIZE
from .tree import EXPRESSION, FIRST_LINE, RANCHEROS, at_line, guest_name

ENCODING = declare("cloud-config/encoding", "The file is not UTF-8, is base64 as a whole, or is damaged gzip.")
BAD_HEADER = declare("cloud-config/header", "`#cloud-config` or `## template: jinja` is missing, misspelt or late.")
LINE_ENDS = declare("cloud-config/line-ends", "A file for RancherOS has CRLF line ends.")
EMPTY = declare("cloud-config/empty", "The file holds no settings.")
NOT_CLOUD_CONFIG = declare("cloud-config/not-cloud-config", "The text is HTML, a URL, Ignition or broken MIME.")
NOT_CHECKED = declare("cloud-config/not-checked", "A script or another format was not checked, or findings were cut.")

HEADER = "#cloud-config"
CLOUD_CONFIG_TYPE = "text/cloud-config"
_TEMPLATE_TYPE = "text/jinja2"
GZIP_MAGIC = b"\x1f\x8b"
_JINJA_HEADER = re.compile(r"\s*##[ \t]*template:[ \t]*jinja[^\n]*\n", re.IGNORECASE)
# cloud-init picks the handler by one spelling of that line, and the handler then reads the line by another rule.
_JINJA_TYPE = "## template: jinja"
_RENDERED = re.compile(r"##[ \t]*template:[ \t]*jinja[ \t\r]*\n", re.IGNORECASE)
_JINJA_PART = re.compile(r"\{\{[^{}]{0,500}\}\}|\{%[^%]{0,500}%\}|\{#[^#]{0,500}#\}")
_MIME = re.compile(r"(From [^\n]*\n)?(content-type|mime-version):", re.IGNORECASE)
_NEAR_HEADER = re.compile(r"[#! \t]*cloud[-_ ]?(config|init)\b", re.IGNORECASE)
_OTHER_FORMATS = ("#include", "#cloud-boothook", "#part-handler", "#cloud-config-archive", "#cloud-config-jsonp")
_WEB_PAGE = re.compile(r"<(!doctype|html|head|body|\?xml|h1|title)\b", re.IGNORECASE)


def encoding_faults(data: bytes, text: str, flavor: str) -> Iterator[Finding]:
    """The guest reads only UTF-8, so saving the text as that must change no byte."""
    lines = enumerate(zip(data.split(b"\n"), text.encode().split(b"\n")), 1)
    line = next((number for number, (stored, as_utf8) in lines if stored != as_utf8), None)
    if line:
        name = json.detect_encoding(data)[:6].upper()  # for the message alone
        fault = f"is {name}" if name in ("UTF-16", "UTF-32") else "has bytes that are not UTF-8"
        message = f"The file {fault}, so {guest_name(flavor)} ignores all of it."
        yield ENCODING.error(at_line(line), message, "Save it as UTF-8 without a BOM.")


def not_a_cloud_config(text: str, flavor: str) -> Finding | None:
    """The one thing to say about a text that is something else, whether or not the guest can use it."""
    start = text.lstrip("\ufeff \t\r\n")
    first = start.partition("\n")[0]
    if not start:
        return EMPTY.error(FIRST_LINE, "The file is empty.", f"Write {HEADER} and the settings below it.")
    if _WEB_PAGE.match(start):
        message = "This is an HTML or XML page, not a cloud-config: an error page, a login page or a file viewer."
        return NOT_CLOUD_CONFIG.error(FIRST_LINE, message, "Use the URL of the raw file, open without a login.")
    if start.startswith("{") and '"ignition"' in start:
        message = f"This is an Ignition config, which {guest_name(flavor)} does not read."
        return NOT_CLOUD_CONFIG.error(FIRST_LINE, message, f"Write a {HEADER} file.")
    if first == start.strip() and re.match(r"https?://\S+$|/[\w./-]+\.(ya?ml|cfg)\s*$", first):
        message = "This is a URL or a path, not the text of a cloud-config."
        return NOT_CLOUD_CONFIG.error(FIRST_LINE, message, "Give the text itself, or use url or path.")
    if start.startswith("#!") and not _NEAR_HEADER.match(start):
        return _script(text, first, flavor)
    if text.startswith("#compose\n") if flavor == RANCHEROS else text.lstrip().lower().startswith(_OTHER_FORMATS):
        message = f"{guest_name(flavor)} accepts this format, but it is not a cloud-config and was not checked."
        return NOT_CHECKED.info(FIRST_LINE, message, "Lint the cloud-configs that it holds one by one.")
    return None


def _script(text: str, first: str, flavor: str) -> Finding:
    if not text.startswith("#!"):
        message = "Something stands in front of the #! line (a blank line, a space or a BOM), so the script cannot run."
        return BAD_HEADER.error(FIRST_LINE, message, "Make #! the first two bytes of the file.")
    if first.endswith("\r") and flavor == RANCHEROS:
        message = "The script has Windows (CRLF) line ends, so its interpreter is not found."
        return LINE_ENDS.error(FIRST_LINE, message, "Save it with LF line ends.")
    header = re.search(r"^#cloud-config\s*?$", text, re.MULTILINE)
    if header:
        message = f"The file starts with #!, so all of it runs as a script and the {HEADER} line means nothing."
        fix = f"Make {HEADER} the first line and move the commands to runcmd."
        return BAD_HEADER.warning(at_line(text.count("\n", 0, header.start()) + 1), message, fix)
    message = f"This is a script. {guest_name(flavor)} runs it, but it was not checked."
    return NOT_CHECKED.info(FIRST_LINE, message, "Check it with a linter for its language, such as shellcheck.")


def header_faults(text: str, flavor: str) -> Iterator[Finding]:
    first = text.partition("\n")[0]
    if first.rstrip() == HEADER if flavor == RANCHEROS else text.lstrip().lower().startswith(HEADER):
        return
    fix = f"Make {HEADER} the first line, exactly so."
    if text.startswith("\ufeff"):
        cause, fix = "A byte order mark (BOM) hides the header", "Save the file as UTF-8 without a BOM."
    elif "\r" in first.rstrip():
        cause, fix = "The lines end in a bare CR", "Save the file with LF line ends."
    elif is_jinja(text):
        cause = "RancherOS does not render Jinja templates"
    elif _NEAR_HEADER.match(first):
        cause = f"The header is not spelt {HEADER}, alone on its line and without spaces"
    elif re.search(r"^[ \t]*#cloud-config", text, re.MULTILINE):
        cause = f"The {HEADER} header is not on the first line: a blank line, a comment or --- comes before it"
    else:
        cause = f"The {HEADER} header is missing"
    yield BAD_HEADER.error(FIRST_LINE, f"{cause}, so {guest_name(flavor)} ignores the whole file.", fix)


def line_end_faults(text: str, flavor: str) -> Iterator[Finding]:
    if flavor == RANCHEROS and "\r\n" in text:
        message = "The file has Windows (CRLF) line ends. RancherOS boots with it, but ros config validate refuses it."
        yield LINE_ENDS.warning(FIRST_LINE, message, "Save it with LF line ends.")


def is_jinja(text: str) -> bool:
    return bool(_JINJA_HEADER.match(text))


def jinja_faults(text: str, content_type: str) -> Iterator[Finding]:
    """Why cloud-init would not render a template. Only a part of a MIME archive has a `content_type`."""
    fix = f"Make {_JINJA_TYPE} the first line, exactly so."
    if content_type == CLOUD_CONFIG_TYPE:
        if is_jinja(text) and _JINJA_PART.search(text):
            message = f"This part has the type {CLOUD_CONFIG_TYPE}, so cloud-init does not render it as a template."
            yield BAD_HEADER.error(FIRST_LINE, message, f"Give it the type {_TEMPLATE_TYPE}.")
    elif content_type == _TEMPLATE_TYPE:
        if not _RENDERED.match(text):
            yield BAD_HEADER.error(FIRST_LINE, "The template lacks its header, so cloud-init ignores it.", fix)
    elif is_jinja(text) and not (_RENDERED.match(text) and text.lower().startswith(_JINJA_TYPE)):
        message = "The template's header is misspelt or not on the first line, so cloud-init ignores the whole file."
        yield BAD_HEADER.error(FIRST_LINE, message, fix)


def without_jinja(text: str) -> str:
    """The template with its header and statements blanked and a stand-in for each expression, line for line."""

    def blank(match: re.Match[str]) -> str:
        return (EXPRESSION if match[0].startswith("{{") else "") + "\n" * match[0].count("\n")

    return _JINJA_PART.sub(blank, _JINJA_HEADER.sub(blank, text, count=1))


def is_mime(text: str) -> bool:
    return bool(_MIME.match(text))


def mime_parts(text: str) -> list[tuple[int, str, str]] | None:
    """For each cloud-config part: the lines above it, its text, and its content type."""
    try:
        message = email.message_from_string(text)
        parts = [(part.get_content_type(), part.get_payload(decode=True)) for part in message.walk()]
    except (RecursionError, ValueError):
        return None
    if "mime-version:" not in text[:4096].lower() or not any(body for _type, body in parts):
        return None
    found = []
    for content_type, body in parts:
        if isinstance(body, bytes) and content_type in (CLOUD_CONFIG_TYPE, _TEMPLATE_TYPE, "text/plain"):
            part = body.decode(errors="replace")
            found.append((text.count("\n", 0, max(text.find(part), 0)), part, content_type))
    return found


def inside_base64(text: str) -> bytes | None:
    """The user-data inside, if the whole text is base64 of something that looks like user-data."""
    data = from_base64("".join(text.split()))
    return data if data and data.startswith((b"#", GZIP_MAGIC, b"Content-Type")) else None


def from_base64(text: str, *, strict: bool = True) -> bytes | None:
    try:
        return base64.b64decode(text, validate=strict)
    except ValueError:
        return None


def gunzip(data: bytes) -> bytes | None:
    """At most one byte more than the size limit; None if the stream is damaged."""
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        plain = stream.decompress(data, MAX_SIZE + 1)
    except zlib.error:
        return None
    return plain if stream.eof or len(plain) > MAX_SIZE else None
