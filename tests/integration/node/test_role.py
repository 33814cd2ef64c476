"""The node role in real playbooks. The molecule scenario covers its defaults from a cluster file."""

import os
import sys

import yaml

from tests.support import environments
from tests.support.ansible import playbook
from tests.support.guest import CA
from tests.support.trees import plant, settings, snapshot

PASSWORD = "['sesame word', '100%']"
PROXY = {
    "node_proxy_http": "proxy.test:8080",
    "node_proxy_https": "http://other:sesame-too@proxy.test:8443",
    "node_proxy_username": "svc",
    "node_proxy_password": PASSWORD,
}


def run_role(folder, *plays, hosts="localhost", args=(), **options):
    """One play for each mapping of role parameters."""
    path = folder / "play.yml"
    roles = [{"role": "drover.rancher.node", **parameters} for parameters in plays]
    path.write_text(yaml.safe_dump([{"hosts": hosts, "gather_facts": False, "roles": [role]} for role in roles]))
    return playbook(path, *args, **options)


def test_passwords_stay_text_and_secret_and_nothing_goes_unless_it_is_named(tmp_path):
    root = plant(tmp_path / "root")
    before = snapshot(root)
    run = run_role(tmp_path, {**PROXY, "node_root": str(root), "node_hosts_entries": {"a": "::2"}}, args=["-vvv", "-D"])
    assert run.changed == 2
    assert "sesame" not in run.output
    written = 'HTTP_PROXY="http://svc:%5B%27sesame%20word%27%2C%20%27100%25%27%5D@proxy.test:8080"'
    assert written in settings(root / "etc/default/k3s")
    prepared, plain = snapshot(root), {"node_root": str(root)}
    assert "rancher_delete: [node/hosts]" in run_role(tmp_path, plain).output
    plain["node_hosts_entries"] = {"a": "::2"}
    assert "rancher_delete: [node/proxy]" in run_role(tmp_path, plain | {"node_delete": ["other/proxy"]}).output
    assert "[node/proxy.password]" in run_role(tmp_path, plain | {"node_proxy_http": "proxy.test:8080"}).output
    assert snapshot(root) == prepared
    assert run_role(tmp_path, {"node_root": str(root), "node_delete": ["node/hosts", "node/proxy"]}).changed == 2
    assert snapshot(root) == before


def test_failed_validation_shows_no_password(tmp_path):
    run = run_role(tmp_path, {**PROXY, "node_root": str(tmp_path), "node_state": "gone"}, args=["-vvv"])
    assert "node_state must be one of" in run.output
    assert "sesame" not in run.output


def test_the_modules_need_only_the_standard_library(tmp_path):
    """DROVER_NODE_PYTHON names another interpreter to try, such as the oldest that nodes may have."""
    python = plant(tmp_path, family=None) / "python"
    python.write_text(f'#!/bin/sh\nexec {os.environ.get("DROVER_NODE_PYTHON", sys.executable)} -I -S "$@"\n')
    python.chmod(0o755)
    cluster = {"distribution": "rke1", "hosts": {"a": "::2"}}
    parameters = {**PROXY, "node_root": str(plant(tmp_path / "root")), "node_spec": cluster, "node_peers": ["10.0.0.2"]}
    assert run_role(tmp_path, parameters, args=["-e", f"ansible_python_interpreter={python}"]).changed == 4


def test_a_python_that_is_too_old_is_named(tmp_path, program):
    """With each such Python that the machine has, and with a script that ends as 3.6 does."""
    script = plant(tmp_path, family=None) / "python"
    script.write_text('#!/bin/sh\n[ "$1" = -V ] && echo Python 3.6.15 && exit\necho SyntaxError >&2\nexit 1\n')
    script.chmod(0o755)
    real = [(minor, path) for minor, path in environments.pythons().items() if minor < 9]
    pythons = [(6, script), *real]
    hosts = {f"node-{n}": {"ansible_python_interpreter": str(python)} for n, (_minor, python) in enumerate(pythons)}
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    parameters, args = {"node_root": str(plant(tmp_path / "root"))}, ["-i", tmp_path / "hosts.yml", "-c", "local"]
    run = run_role(tmp_path, parameters, hosts="all", args=args, program=program)
    for minor, python in pythons:
        assert f"{python} is Python 3.{minor}, and nodes need Python 3.9 or later" in run.output, run.output


def test_a_cluster_file_that_has_lost_its_cas_takes_none_off_the_node(tmp_path):
    root = plant(tmp_path / "root")
    given = {"node_root": str(root), "node_spec": {"name": "prod"}, "node_skip": ["firewall"]}
    assert run_role(tmp_path, given | {"node_site": {"ca_certs": [CA]}}).code == 0
    prepared = snapshot(root)
    assert "rancher_delete: [prod/ca_certs]" in run_role(tmp_path, given).output
    assert snapshot(root) == prepared
