import re
import ssl
from pathlib import Path

import pytest
import requests
import yaml
from cryptography import x509

from plugins.module_utils._cloud_config.render.cloud_config import render
from plugins.module_utils._cloud_config.render.findings import guest_findings
from plugins.module_utils._web.certificates import read_pem
from tests.unit.preflight.authorities import MALFORMED, NOW, authority
from tests.unit.spec.files import ENDPOINTS, KEY, S3, file_findings, spec_with

GOOD, EXPIRED = authority(end="2060-01-01"), authority("1999-01-01", "2030-06-14", "Old Root")
LINES = GOOD.splitlines(keepends=True)
WRAPPED = f"{KEY[:50]} {KEY[50:]}"


def found(change):
    return [f"{finding.severity} {finding.id}" for finding in file_findings(spec_with(change), now=NOW)]


@pytest.mark.parametrize(
    ("certificates", "expected"),
    [
        ([GOOD], []),
        ([EXPIRED], ["error tls/ca-expired"]),
        ([GOOD + EXPIRED], ["warning tls/ca-expired"]),
        ([authority(end="2030-07-01")], ["info tls/ca-expired"]),
        ([authority(start="2031-01-01")], ["warning tls/ca-not-yet-valid"]),
        (["".join(LINES[:2] + LINES[3:])], ["error tls/bad-certificate"]),
        ([GOOD, MALFORMED], ["warning tls/bad-certificate"]),
    ],
    ids=lambda value: value[0] if value and len(value[0]) < 40 else "",
)
def test_authorities(certificates, expected):
    assert found({"ca_certs": certificates}) == expected
    assert found({**S3, "etcd.s3.ca_certs": certificates}) == expected


def test_an_authority_that_only_openssl_reads_is_not_called_malformed():
    # Its length is written in one byte more than DER allows.
    der = ssl.PEM_cert_to_DER_cert(GOOD)
    old = ssl.DER_cert_to_PEM_cert(b"\x30\x83\x00" + der[2:])
    assert read_pem(old) is None
    assert found({"ca_certs": [old]}) == []


def test_an_expired_authority_is_named_with_its_date():
    (finding,) = file_findings(spec_with({"ca_certs": [GOOD, EXPIRED]}), now=NOW)
    assert finding.message.startswith("Certificate 2 of 2 (Old Root) expired on 2030-06-14")


@pytest.mark.filterwarnings("ignore:Parsed a serial number")
def test_the_public_authorities_are_read_as_cryptography_reads_them():
    bundle = re.findall(r"-----BEGIN.*?END CERTIFICATE-----", Path(requests.certs.where()).read_text(), re.DOTALL)
    assert len(bundle) > 50
    for pem in bundle:
        ours, theirs = read_pem(pem), x509.load_pem_x509_certificate(pem.encode())
        kinds = (x509.NameOID.COMMON_NAME, x509.NameOID.ORGANIZATION_NAME)
        names = [name.value for kind in kinds for name in theirs.subject.get_attributes_for_oid(kind)]
        assert (ours.not_before, ours.not_after) == (theirs.not_valid_before_utc, theirs.not_valid_after_utc)
        assert ours.subject == next(iter(names), "")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([KEY, f'from="172.16.0.0/21" {KEY}'], []),
        (["ssh-rsa AAAAB3NzaC1yc2E me"], ["warning"]),
        (["ssh-rsa AAAA... me"], ["warning"]),
        ([KEY.replace("ssh-ed25519", "ssh-rsa")], ["warning"]),
        ([f"{KEY} {KEY}"], ["warning"]),
        ([WRAPPED], ["error"]),
        ([WRAPPED, KEY], ["warning"]),
    ],
)
def test_ssh_keys(keys, expected):
    findings = file_findings(spec_with({"guest.ssh_authorized_keys": keys}))
    assert [finding.severity for finding in findings] == expected
    assert all(finding.message.startswith("Key 1 of") and "AAAA" not in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({"users": [{"name": "docker", "ssh_authorized_keys": [KEY]}]}, "rancher/docker-user"),
        ({"runcmd": ["exit 0"]}, "rancher/runcmd-stops"),
        ({"runcmd": [["reboot"]]}, "rancher/runcmd-stops"),
    ],
)
def test_the_lint_has_what_ranchers_merge_breaks(own, expected):
    findings = guest_findings(spec_with({"guest.cloud_config": own}))
    assert expected in [finding.id for finding in findings if finding.severity == "error"]


def test_users_as_a_map_reach_rancher_as_a_list():
    spec = spec_with({"guest.cloud_config": {"users": {"ops": {"shell": "/bin/bash"}}}})
    assert {"name": "ops", "shell": "/bin/bash"} in yaml.safe_load(render(spec, ENDPOINTS, login=True))["users"]
