import ssl
import sys
from datetime import UTC, datetime

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._core.unknown import NotChecked
from plugins.module_utils._web.certificates import Certificate, read_pem

START, END = datetime(1999, 2, 3, 4, 5, 6, tzinfo=UTC), datetime(2051, 7, 8, tzinfo=UTC)  # DER's two forms of time
NAMES = ("*.example.com", "10.1.2.3", "fd00::1")
LEAF = trustme.CA(organization_name="M\u00fcller\nAG").issue_cert(*NAMES, not_before=START, not_after=END)
DER = ssl.PEM_cert_to_DER_cert(LEAF.cert_chain_pems[0].bytes().decode())


def read_certificate(der):
    return read_pem(ssl.DER_cert_to_PEM_cert(der))


def test_it_reads_issuer_names_and_dates():
    assert read_certificate(DER) == Certificate("M\u00fcller?AG", NAMES, START, END)


def test_one_that_is_cut_off_is_none():
    assert {read_certificate(DER[:length]) for length in range(len(DER))} == {None}


@given(st.integers(0, len(DER) - 1), st.binary(min_size=1, max_size=1))
def test_a_damaged_one_raises_nothing_and_stays_printable(at, byte):
    read = read_certificate(DER[:at] + byte + DER[at + 1 :])
    assert read is None or "".join((read.issuer, *read.names)).isprintable()


def test_without_the_library_the_rule_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography", None)
    with pytest.raises(NotChecked, match="cryptography is missing"):
        read_certificate(DER)
