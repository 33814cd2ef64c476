"""The playbook export: files that create takes as they are, with the secrets apart."""

import json

import pytest
import yaml

from tests.support.ansible import playbook
from tests.support.foreign import DEFINITIONS, build
from tests.support.site import cluster_file, ids, passed

AWKWARD = "[1] {{ x }}-Pa55word"
SECRETS = {
    "proxy": {"http": "http://proxy.example.com:8080", "username": "svc", "password": "proxy-Pa55word"},
    "network": {"node_cidrs": ["172.16.0.0/21"]},
    "registries": {"auth": {"registry.example.com": {"username": "puller", "password": AWKWARD}}},
    "rancher": {"agent_env": {"API_TOKEN": "agent-Pa55word", "SITE": "north"}},
    "chart_values": {"vip": {"license": "chart-Pa55word", "env": [{"name": "DB_PASSWORD", "value": "env-Pa55word"}]}},
    "config": {"datastore-endpoint": "postgres://k8s:store-Pa55word@db/k8s"},
    "manifests": ["apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {uri: manifest-Pa55word}\n"],
    "guest": {"cloud_config": {"runcmd": ["enrol --token guest-Pa55word", "docker ps --format '{{.Names}}'"]}},
}


def test_one_cluster_becomes_a_file_without_secrets_and_a_private_file_of_them(site, tmp_path):
    site.create(cluster_file(**SECRETS))
    path, private = tmp_path / "prod.yml", tmp_path / "prod.secrets.yml"
    arguments = ("drover.rancher.export", "-e", "rancher_name=prod", "-e", f"rancher_export_path={path}")
    mark = site.rancher.mark()
    run = playbook(*arguments, "-vvv", "--diff", env=site.rancher.env)
    assert (run.changed, site.rancher.writes(since=mark)) == (1, [])
    assert "Pa55word" not in run.output + path.read_text()
    assert f"ansible-vault encrypt {private}" in run.output
    assert (private.stat().st_mode & 0o777, private.read_text().count("Pa55word")) == (0o600, 8)
    assert "SITE: north" in path.read_text()

    login = {
        f"vmware_{key}": site.vcenter[f"vcenter_{name}"]
        for key, name in (("host", "host"), ("user", "username"), ("password", "password"))
    }
    variables = json.dumps({**login, "rancher_offline": True})
    run = playbook(
        "drover.rancher.create",
        "-e",
        f"@{path}",
        "-e",
        f"@{private}",
        "-e",
        variables,
        "--check",
        "--diff",
        env=site.rancher.env,
    )
    assert run.code == 0, run.output
    assert run.changed == 0, run.output


@pytest.mark.usefixtures("quick_digests")
def test_a_file_with_other_content_stops_the_whole_export(site, tmp_path):
    build(site.rancher, DEFINITIONS["cis-mirrors"])
    options = {"name": "prod", "path": str(tmp_path)}
    assert passed(site.call("export", **options, check=True))["changed"]
    assert list(tmp_path.iterdir()) == []
    path, private = (tmp_path / name for name in ("prod.yml", "prod.secrets.yml"))
    assert passed(site.call("export", **options))["files"] == [str(path), str(private)]
    assert not passed(site.call("export", **options))["changed"]

    path.unlink()
    private.write_text("$ANSIBLE_VAULT;1.1;AES256\n")
    assert ids(site.call("export", **options)) == ["rancher/export-exists"]
    assert not path.exists()
    passed(site.call("export", **options, overwrite=True))
    assert "registry-Pa55word" in private.read_text()


def test_all_clusters_become_an_inventory_that_adopts_them_unchanged(site, tmp_path):
    for name, definition in (("north", "cis-mirrors"), ("south", "autoscale-vip")):
        build(site.rancher, DEFINITIONS[definition], name)
    site.rancher.seed("v3/clusters", 1)
    run = playbook("drover.rancher.export", "-e", f"rancher_export_path={tmp_path}/fleet", env=site.rancher.env)
    assert "Not exported" in run.output
    shared = yaml.safe_load((tmp_path / "fleet/group_vars/rancher_clusters/site.yml").read_text())["rancher_site"]
    assert shared["vsphere"] == {"datacenter": "dc1", "datastore": "ds1", "template": "node-template"}
    assert "kubernetes_version" not in shared
    assert "datastore" not in (tmp_path / "fleet/host_vars/north/cluster.yml").read_text()

    mark = site.rancher.mark()
    variables = json.dumps({"rancher_adopt": True, "rancher_offline": True})
    run = playbook("drover.rancher.create", "-i", f"{tmp_path}/fleet", "-e", variables, "--diff", env=site.rancher.env)
    assert run.code == 0, run.output
    assert "adopt cluster north" in run.output and "before: cluster" not in run.output
    assert len(site.rancher.writes(since=mark)) == 2
