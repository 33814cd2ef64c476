"""The module `diagnose` on a log."""

from tests.support.ansible import module


def test_a_secret_of_the_users_cloud_config_is_masked():
    cluster = {"name": "prod", "guest": {"cloud_config": "#cloud-config\nruncmd:\n- echo root:Pl4inW0rd | chpasswd\n"}}
    result = module("diagnose", log="error: cannot run echo root:Pl4inW0rd", cluster=cluster)
    assert result["unexplained"][0]["text"] == "error: cannot run echo root:********"
