"""The role in real playbook runs."""

import json
import sys

import pytest
import yaml

from tests.support.ansible import playbook
from tests.support.hosting import CONTENT, NODES, PASSWORD, free_port, request, server_in

ROLE = {"ansible.builtin.include_role": {"name": "drover.rancher.cloud_config_server"}}
SAVE_URLS = {
    "ansible.builtin.copy": {
        "content": "{{ cloud_config_server_urls | to_json }}",
        "dest": "{{ playbook_dir }}/{{ inventory_hostname }}.json",
    },
    "changed_when": False,
    "check_mode": False,
}


@pytest.fixture
def server(tmp_path):
    with server_in(tmp_path / "server") as running:
        yield running


def write_play(server, hosts, tasks, servers=None, **variables):
    folder = server.folder.parent
    settings = {"cloud_config_server_dir": str(server.folder), "cloud_config_server_service": "process"}
    play = {"hosts": "clusters", "connection": "local", "gather_facts": False, "tasks": tasks}
    play["vars"] = {"ansible_python_interpreter": "{{ ansible_playbook_python }}"} | settings | variables
    (folder / "play.yml").write_text(yaml.safe_dump([play]))
    (folder / "hosts.yml").write_text(yaml.safe_dump({"clusters": {"hosts": hosts}, "files": {"hosts": servers or {}}}))
    (folder / "content").write_text(CONTENT)
    return folder / "play.yml", "-i", folder / "hosts.yml"


def as_the_cluster_role(server, host):
    content = "{{ lookup('ansible.builtin.file', playbook_dir ~ '/content', rstrip=false) }}"
    variables = {
        "cloud_config_server_host": "{{ files }}",
        "cloud_config_server_base_url": server.base_url,
        "cloud_config_server_allow": ["{{ nodes }}"],
        "cloud_config_server_documents": [{"name": "{{ inventory_hostname }}", "content": content}],
    }
    hosts = {f"c{n}": {"nodes": f"127.0.{n}.0/24", "files": host} for n in (1, 2, 3)}
    return hosts, [ROLE | {"vars": variables}, SAVE_URLS]


def urls_of(server, host):
    return json.loads((server.folder.parent / f"{host}.json").read_text())


def test_several_clusters_share_a_server_at_once(server):
    python = server.folder.parent / "python"
    python.write_text(f'#!/bin/sh\ntouch "$0.used"\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    files1 = {"files1": {"ansible_connection": "local", "ansible_python_interpreter": str(python)}}
    command = (*write_play(server, *as_the_cluster_role(server, "files1"), files1), "--diff", "-vvv")
    dead_proxy = {name: f"http://127.0.0.1:{free_port()}" for name in ("http_proxy", "HTTP_PROXY", "all_proxy")}

    first = playbook(*command, env=dead_proxy)
    assert first.changed == 3
    assert PASSWORD not in first.output
    assert python.with_suffix(".used").exists()
    for n in (1, 2, 3):
        url = urls_of(server, f"c{n}")[f"c{n}"]
        assert request(url, f"127.0.{n}.9") == (200, CONTENT)
        assert request(url, f"127.0.{n + 1}.9")[0] == 403
    assert playbook(*command).changed == 0
    assert playbook(*command, "-e", "cloud_config_server_state=absent").changed == 3
    assert not server.folder.exists()


def test_the_plays_local_connection_does_not_reach_the_server(server):
    files1 = {"files1": {"ansible_host": "127.0.0.1", "ansible_ssh_executable": "/bin/false"}}
    command = write_play(server, *as_the_cluster_role(server, "files1"), files1)
    run = playbook(*command, "--limit", "c1", "-vvv")
    assert "ESTABLISH SSH CONNECTION" in run.output
    assert run.code != 0
    assert not server.folder.exists()


def test_malformed_documents_are_refused_without_being_printed(server):
    shapes = [f"login {PASSWORD}", [f"login {PASSWORD}"], {"prod": PASSWORD}, [{"name": "a", "contents": PASSWORD}]]
    hosts = {f"c{n}": {"cloud_config_server_documents": shape} for n, shape in enumerate(shapes)}
    settings = {"cloud_config_server_base_url": server.base_url, "cloud_config_server_become": False}
    run = playbook(*write_play(server, hosts, [ROLE], **settings), "-vvv")
    assert run.count("failed") == len(shapes)
    assert "documents must be a list" in run.output
    assert "documents[0] must be a mapping" in run.output
    assert PASSWORD not in run.output


def test_alone_it_needs_only_the_cluster_file(server):
    cluster = {
        "name": "prod",
        "distribution": "rke1",
        "proxy": {"http": "http://proxy.example.com:8080", "username": "svc", "password": PASSWORD},
        "network": {"node_cidrs": [NODES]},
        "guest": {"flavor": "rancheros", "server": "localhost", "base_url": server.base_url},
        "vsphere": {
            "datacenter": "DC0",
            "resource_pool": "/DC0/host/DC0_C0/Resources",
            "datastore": "LocalDS_0",
            "network": "VM Network",
            "iso_url": "http://files.example.com/rancheros.iso",
        },
        "pools": [{"name": "all", "roles": ["etcd", "controlplane", "worker"], "count": 1}],
    }
    own = server.folder.parent / "own.yml"
    own.write_text("#cloud-config\nruncmd:\n- echo '{{.Names}}'\n")
    cluster["guest"]["cloud_config_file"] = str(own)
    hosts = {"prod": {"rancher_cluster": cluster}}
    command = write_play(server, hosts, [ROLE, SAVE_URLS], rancher_url="https://rancher.example.com")
    run = playbook(*command, "--diff", "-vvv")
    assert run.changed == 1
    assert PASSWORD not in run.output
    status, text = request(urls_of(server, "prod")["prod"])
    assert (status, text.splitlines()[0]) == (200, "#cloud-config")
    assert f"svc:{PASSWORD}@proxy.example.com" in text
    assert "rancher.example.com" in text
    assert "{{.Names}}" in text
    assert playbook(*command, "-e", "cloud_config_server_state=absent").changed == 1
    assert not server.folder.exists()
