"""A node that booted with our cloud-config is managed by the node modules from then on."""

import pytest

from plugins.module_utils._node.system_files import TRUST_STORES
from plugins.module_utils._spec.no_proxy import derive_no_proxy
from tests.support.ansible import module
from tests.support.guest import ENDPOINTS, LOGIN, SITE, Node, settings_of, spec_of
from tests.support.trees import RELEASES, mode

TEMPLATE = "/etc/cloud/templates/hosts.debian.tmpl"
SYSTEM_FILES = {
    "debian": {"/etc/environment": "PATH=/bin\n", TEMPLATE: "127.0.1.1 {{fqdn}}\n"},
    "rhel": {"/etc/environment": "", "/etc/dnf/dnf.conf": "[main]\ngpgcheck=1\n"},
    "suse": {"/etc/zypp/zypp.conf": "", "/etc/sysconfig/proxy": 'PROXY_ENABLED="no"\nHTTP_PROXY=""\n'},
}


@pytest.mark.parametrize(("family", "distribution"), [("debian", "rke1"), ("rhel", "rke2"), ("suse", "k3s")])
def test_takeover(tmp_path, family, distribution):
    cluster, files = {"distribution": distribution}, SYSTEM_FILES[family]
    node = Node(tmp_path, {"/etc/os-release": RELEASES[family], **files})
    node.path(TRUST_STORES[family][0]).mkdir(parents=True)
    node.first_boot(settings_of(cluster, SITE))
    root = str(tmp_path)

    assert not module("node_hosts", root=root, entries=SITE["hosts"])["changed"]
    no_proxy = derive_no_proxy(spec_of(cluster, SITE), ENDPOINTS)
    restart = module("node_proxy", root=root, http=f"{LOGIN}@proxy.example.com:8080", no_proxy=no_proxy)
    running = {"docker", "containerd"} if distribution == "rke1" else {"rancher-system-agent", f"{distribution}-agent"}
    assert not running & set(restart["restart_services"])

    shared = ["ca_certs", "kernel", "network_manager", "offload"]
    assert not module("node_system", root=root, parts=shared, ca_certs=SITE["ca_certs"])["changed"]

    assert module("node_hosts", root=root, state="absent")["changed"]
    assert module("node_proxy", root=root, state="absent")["changed"]
    assert module("node_system", root=root, parts=["kernel"], state="absent")["changed"]
    assert [path for path, data in node.snapshot().items() if b"drover.rancher" in data] == []
    assert {path: (node.read(path), mode(node.path(path))) for path in files} == {
        path: (text, 0o644) for path, text in files.items()
    }
