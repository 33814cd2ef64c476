import pytest
import trustme
import yaml

from plugins.module_utils._cloud_config.lint.run import lint
from tests.unit.cloud_config.lint.samples import FAULTS, SOUND, C, M, config


def judge(dialect, body):
    return lint(config(body), C if dialect == M else dialect, merged_by_rancher=dialect == M)


@pytest.mark.parametrize(("dialect", "body", "expected", "words"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_the_first_finding(dialect, body, expected, words):
    findings = judge(dialect, body)
    assert findings
    first = findings[0]
    assert f"{first.severity} {first.id} {first.where.removeprefix('line ')}" == expected, first
    assert words in f"{first.message} {first.fix}"
    assert all(finding.fix and len(finding.message + finding.fix) <= 500 for finding in findings)


@pytest.mark.parametrize(("dialect", "body"), SOUND)
def test_a_sound_file_has_no_finding(dialect, body):
    assert judge(dialect, body) == []


@pytest.mark.parametrize(
    "body", [body for dialect, body, verdict, _ in FAULTS if dialect == M and "rancher/" in verdict]
)
def test_ranchers_merge_is_no_error_unless_asked_for(body):
    assert not [finding for finding in judge(C, body) if finding.severity == "error"]


def test_a_real_certificate_passes_and_one_with_a_lost_line_does_not():
    lines = trustme.CA().cert_pem.bytes().decode().splitlines(keepends=True)

    def ids(pem):
        return [finding.id for finding in judge(C, yaml.safe_dump({"ca_certs": {"trusted": [pem]}}))]

    assert ids("".join(lines * 2)) == []
    assert ids("".join(lines[:3] + lines[4:])) == ["tls/bad-certificate"]
