"""The module `diagnose` on a log."""

import gzip

import pytest

from tests.support.ansible import module

LOG = b"caf\xe9 starts\nHead https://quay.io/v2/?a=1&amp;b=2&region=eu: Proxy Authentication Required\n"


@pytest.mark.parametrize("data", [LOG, gzip.compress(LOG), gzip.compress(LOG)[:-4]], ids=["plain", "gzip", "cut"])
def test_a_file_is_read_as_far_as_it_goes(data, tmp_path):
    (tmp_path / "log").write_bytes(data)
    (found,) = module("diagnose", path=str(tmp_path / "log"))["findings"]
    assert (found["id"], found["where"]) == ("proxy/login-refused", "line 2")
    assert "?a=1&b=2&region=eu" in found["evidence"]


@pytest.mark.parametrize(("name", "said"), [("zip", "is a zip archive"), ("gone", "cannot be read"), ("", "regular")])
def test_what_is_no_log_is_refused(name, said, tmp_path):
    (tmp_path / "zip").write_bytes(b"PK\x03\x04")
    result = module("diagnose", path=str(tmp_path / name))
    assert result["failed"] and said in result["msg"] and result["findings"] == []


def test_a_secret_of_the_users_cloud_config_is_masked():
    cluster = {"name": "prod", "guest": {"cloud_config": "#cloud-config\nruncmd:\n- echo root:Pl4inW0rd | chpasswd\n"}}
    result = module("diagnose", log="error: cannot run echo root:Pl4inW0rd", cluster=cluster)
    assert result["unexplained"][0]["text"] == "error: cannot run echo root:********"
