"""Formats, encodings, limits and secrets."""

import base64
import gzip
import re
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._cloud_config.lint.cloud_init_keys import CLOUD_INIT_KEYS
from plugins.module_utils._cloud_config.lint.load import MAX_SIZE, load_document
from plugins.module_utils._cloud_config.lint.rancheros_keys import RANCHEROS_KEYS
from plugins.module_utils._cloud_config.lint.run import MAX_FINDINGS, lint, lint_bytes
from plugins.module_utils._core.errors import InputError
from tests.support.fuzz import examples
from tests.unit.cloud_config.lint.samples import FAULTS, SOUND, C, R, config

GOOD = "#cloud-config\nhostname: node1\n"
JINJA = "## template: jinja\n#cloud-config\nhostname: {{ ds.meta_data.name }}\n"
SECRET = "Zq7xSecretValue"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(30))


def verdicts(data, flavor, **options):
    findings = lint_bytes(data if isinstance(data, bytes) else data.encode(), flavor, **options)
    return [f"{finding.severity} {finding.id.partition('/')[2]}" for finding in findings]


def mime(text, subtype="cloud-config"):
    archive = MIMEMultipart()
    archive.attach(MIMEText("#!/bin/sh\nls\n", "x-shellscript"))
    archive.attach(MIMEText(text, subtype))
    return archive.as_string()


@pytest.mark.parametrize(
    ("data", "cloud_init", "rancheros"),
    [
        (GOOD.rstrip(), [], []),
        (GOOD.replace("config\n", "config  \n"), [], []),
        (GOOD.replace("\n", "\r\n"), [], ["warning line-ends"]),
        (GOOD.replace("\n", "\r"), [], ["error header"]),
        ("\n" + GOOD, [], ["error header"]),
        (GOOD.replace("cloud", "Cloud"), [], ["error header"]),
        ("\ufeff" + GOOD, ["error header"], ["error header"]),
        ("---\n" + GOOD, ["error header"], ["error header"]),
        (GOOD.replace("#", "#!"), ["error header"], ["error header"]),
        (GOOD.replace("\n", "\\n"), ["error empty"], ["error header", "error empty"]),
        (GOOD.encode("utf-16"), ["error encoding"], ["error encoding"]),
        (GOOD.encode("utf-16-le"), ["error encoding"], ["error encoding"]),
        (GOOD.encode() + b"# caf\xe9\n", ["error encoding"], ["error encoding"]),
        (gzip.compress(GOOD.encode(), mtime=0), [], []),
        (gzip.compress(GOOD.encode(), mtime=0)[:-9], ["error encoding"], ["error encoding"]),
        (base64.b64encode(GOOD.encode()), ["error encoding"], ["error encoding"]),
        ("", ["error empty"], ["error empty"]),
        ("#cloud-config\n", ["warning empty"], ["error empty"]),
        ("<!DOCTYPE html>\n<title>Sign in</title>", ["error not-cloud-config"], ["error not-cloud-config"]),
        ("http://files.example.com/a.yml", ["error not-cloud-config"], ["error not-cloud-config"]),
        ("#!/bin/sh\nls\n", ["info not-checked"], ["info not-checked"]),
        ("\n#!/bin/sh\nls\n", ["error header"], ["error header"]),
        (JINJA, [], ["error header", "error unrendered-template"]),
    ],
)
def test_a_file_is_judged_as_each_guest_would(data, cloud_init, rancheros):
    assert (verdicts(data, C), verdicts(data, R)) == (cloud_init, rancheros)


@pytest.mark.parametrize(
    ("encoding", "line", "fault"),
    [
        ("utf-16", 1, "is UTF-16"),
        ("utf-16-be", 1, "is UTF-16"),
        ("utf-32", 1, "is UTF-32"),
        ("utf-32-le", 1, "is UTF-32"),
        ("cp1252", 2, "has bytes that are not UTF-8"),
    ],
)
def test_a_file_in_another_encoding_is_refused_and_still_linted(encoding, line, fault):
    refusal, typo = lint_bytes("#cloud-config\r\n# caf\xe9\r\nruncmds: [ls]\r\n".encode(encoding), C)
    assert (refusal.id, refusal.where) == ("cloud-config/encoding", f"line {line}")
    assert fault in refusal.message
    assert (typo.id, typo.where) == ("cloud-config/misspelt-key", "line 3")


def test_the_parts_of_a_mime_archive_are_linted_at_their_own_lines():
    text = mime("hostname: a\nruncmds: [ls]\n")
    (found,) = lint(text, C)
    assert (found.id, found.where) == (
        "cloud-config/misspelt-key",
        f"line {text.split(chr(10)).index('runcmds: [ls]') + 1}",
    )
    assert verdicts(text, R) == ["error not-cloud-config"]


def test_a_jinja_template_is_linted_around_its_expressions():
    assert [finding.where for finding in lint(JINJA + "runcmds: [ls]\n", C)] == ["line 4"]
    either = JINJA + "{% if a %}\nfqdn: a\n{% else %}\nfqdn: b\n{% endif %}\n"
    assert verdicts(either, C) == ["warning duplicate-key"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (JINJA.replace("template: jinja", "Template: Jinja \r"), []),
        (JINJA.replace(": jinja", ":jinja"), ["error header"]),
        (JINJA.replace("jinja", "jinja2"), ["error header"]),
        ("\n" + JINJA, ["error header"]),
        (mime(JINJA, "jinja2"), []),
        (mime(JINJA.replace(": jinja", ":jinja"), "jinja2"), []),
        (mime(GOOD, "jinja2"), ["error header"]),
        (mime(JINJA), ["error header"]),
        (mime("## template: jinja\n" + GOOD), []),
    ],
    ids=range(9),
)
def test_a_template_counts_only_where_cloud_init_renders_it(text, expected):
    assert verdicts(text, C) == expected


@pytest.mark.parametrize("data", [JINJA, "\n" + GOOD, mime(GOOD), gzip.compress(GOOD.encode())], ids=range(4))
def test_rancher_takes_only_a_plain_header(data):
    assert verdicts(data, C) == []
    assert [finding for finding in verdicts(data, C, merged_by_rancher=True) if "error" in finding] == ["error header"]


@pytest.mark.parametrize(
    "body",
    [BOMB, "a: &a [*a]", "a: " + "[" * 5000, "a: " + "- " * 5000, "a: [" + "1," * 21_000 + "]", "#" * MAX_SIZE],
    ids=["aliases", "cycle", "brackets", "dashes", "values", "size"],
)
def test_limits(body):
    text = config(body.replace("a: - ", "a:\n- "))
    assert verdicts(text, C) == ["error too-big"]
    with pytest.raises(InputError, match="The cloud-config"):
        load_document(text)


def test_a_gzip_bomb_is_not_unpacked():
    assert verdicts(gzip.compress(b"#" * 20 * MAX_SIZE, 1), C) == ["error too-big"]


def test_a_flood_of_findings_is_cut_and_says_so():
    findings = lint(config("runcmd:\n" + "- a: b\n" * 150), C)
    assert len(findings) == MAX_FINDINGS + 1
    assert findings[-1].message == "50 more findings are left out."


def test_load_document_gives_plain_data():
    assert load_document("#cloud-config\r\na: &a {b: 1}\r\nc:\t{<<: *a}\r\n") == {"a": {"b": 1}, "c": {"b": 1}}
    assert load_document("#cloud-config\n") == {}


@pytest.mark.parametrize("flavor", [C, R])
@pytest.mark.parametrize(
    "body",
    [
        "password: 'S",
        "password: *S",
        "password: !S",
        "password: S: x",
        "password: @S",
        'password: "S\\q"',
        "pasword: S",
        "{password: a,S}",
        "password: S\nhostname: S_",
        "users: [{name: a, passwd: S}]",
        "users:\n- a:S",
        "chpasswd: {list: {root: S}}",
        "chpasswd:\n  root:S: x",
        "runcmd:\n- echo root:S | chpasswd: x\n- [login, S, '|', b]\n- S=1 apt install a\n- echo 'S",
        "apt: {proxy: 'u:S/@p'}",
        "rancher: {network: {http_proxy: 'http://u:S#@p', no_proxy: 'http://u:S,x@p'}}",
        "rancher: {environment: {TOKEN: a,S}}",
        "ssh_authorized_keys:\n- '-----BEGIN RSA PRIVATE KEY----- S'\n- ssh-rsa S\n- S",
        "write_files: [{path: /a.json, content: S}, {path: /b, encoding: gz, content: S}]",
    ],
)
def test_findings_and_errors_hold_no_secret(body, flavor):
    text = config(re.sub(r"\bS(?![A-Z])", SECRET, body))
    findings = lint(text, flavor)
    assert findings
    assert SECRET not in repr(findings)
    try:
        load_document(text)
    except InputError as error:
        assert SECRET not in str(error)


def check(text, flavor, merged):
    findings = lint(text, flavor, merged_by_rancher=merged)
    for finding in findings:
        assert re.fullmatch(r"line [1-9]\d*", finding.where)
        assert finding.fix
        assert len(finding.message + finding.fix) <= 500
    if text.startswith("#cloud-config\n") and not any(finding.severity == "error" for finding in findings):
        assert isinstance(load_document(text), dict)


PIECES = st.sampled_from([*"\n\t\r '\"#:-[]{},&*!|>%\\\0\x85\u2028\ud800", "<<: ", "---\n", "!!int ", "!!set ", "0x"])
BODIES = st.sampled_from([sample[1] for sample in FAULTS + SOUND])
WORDS = st.sampled_from(sorted({word for sample in FAULTS for word in re.split(r"[\n,{}\[\]]|: ", sample[1])}))
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.binary(max_size=3) | st.text(max_size=5) | WORDS
JUNK = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2))


@st.composite
def shaped(draw, shape):
    """Data that follows the key table for a while, so that it reaches the rules."""
    if shape.kinds and draw(st.integers(0, 5)):
        if shape.item:
            return draw(st.lists(shaped(shape.item), max_size=3))
        if shape.keys:
            names = draw(st.lists(st.sampled_from(list(shape.keys)[:25]), min_size=1, max_size=5))
            return {name: draw(shaped(shape.keys[name])) for name in names}
        if shape.other_keys:
            return {"eth0": draw(shaped(shape.other_keys))}
    return draw(SCALARS | JUNK)


@examples(400)
@given(BODIES, st.lists(st.tuples(st.integers(0, 80), PIECES), max_size=3), st.sampled_from([C, R]), st.booleans())
def test_a_mangled_file_never_raises(body, edits, flavor, merged):
    for position, piece in edits:
        body = body[:position] + piece + body[position:]
    check(f"#cloud-config\n{body}", flavor, merged)


@examples(150)
@given(shaped(CLOUD_INIT_KEYS), shaped(RANCHEROS_KEYS), st.booleans())
def test_any_value_in_any_place_never_raises(cloud_init, rancheros, merged):
    check("#cloud-config\n" + yaml.safe_dump(cloud_init), C, merged)
    check("#cloud-config\n" + yaml.safe_dump(rancheros), R, merged)


@given(st.sampled_from([b"", b"\x1f\x8b", b"\xff\xfe", b"MIME-Version: 1\n", b"## template: jinja\n"]), st.binary())
def test_any_bytes_never_raise(start, rest):
    assert all(finding.fix for finding in lint_bytes(start + rest, C))
