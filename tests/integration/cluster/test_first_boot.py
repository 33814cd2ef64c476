"""Real cloud-init boots from our cloud-config, on templates with the traits of other distributions."""

import functools
import http.server
import json

from plugins.module_utils._cloud_config.node_settings.functions import SCRIPT
from plugins.module_utils._cloud_config.node_settings.script import script
from plugins.module_utils._cloud_config.render.cloud_config import render
from plugins.module_utils._spec.model import Endpoints
from tests.lab.nodes import plan, repository
from tests.support.guest import own, spec_of
from tests.support.site import PLACEMENT
from tests.support.vcenter_front import serving

QUIET = {"boot_report": False}


def boot(site, cluster, prepare):
    text = render(spec_of(cluster, site.settings), Endpoints.from_urls(plan.RANCHER_URL, None))
    node = site.boot_from_seed("one", text, prepare=prepare)
    node.run("cloud-init status --wait", check=False, timeout=300)
    return node


def test_rocky_keeps_time_although_its_cloud_init_has_no_template_for_it(node_site):
    def as_rocky(node):
        node.write("/etc/os-release", 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.4"\n')
        node.write("/etc/cloud/cloud.cfg.d/95_distro.cfg", "system_info: {distro: rocky}\n")
        node.write("/etc/chrony.conf", "pool 2.rocky.pool.ntp.org iburst\n")
        node.write("/etc/systemd/system/chrony.service", "")
        node.write("/etc/systemd/system/chronyd.service", "[Service]\nExecStart=chronyd -xnf /etc/chrony.conf\n")

    node = boot(node_site, {"guest": {"ntp": [plan.DNS], **QUIET}}, as_rocky)
    assert f"server {plan.DNS} iburst" in node.read("/etc/chrony.conf")
    assert plan.DNS in node.out("chronyc -n sources")
    assert "ntp" not in node.read("/run/cloud-init/result.json")


def test_the_templates_mirror_is_reached_directly_and_firewalld_lets_the_cluster_in(node_site, tmp_path):
    def template(node):
        node.write("/etc/apt/sources.list", "deb [trusted=yes] http://mirror.corp.test:8081/ ./\n")
        # Debian's own unit would be in an ordering cycle with cloud-init's.
        start = "[Service]\nExecStartPre=systemctl start firewalld\n"
        node.write("/etc/systemd/system/cloud-config.service.d/firewall.conf", start)

    repository.fill(tmp_path)
    cluster = {"proxy": {"no_proxy": ["corp.test"]}, **own({"packages": [repository.PACKAGE]}, **QUIET)}
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with serving(http.server.ThreadingHTTPServer(("127.0.0.1", 0), files)) as mirror:
        node_site.forward(mirror.server_port, plan.RANCHER, 8081)
        node_site.dns.names["mirror.corp.test"] = plan.RANCHER
        node = boot(node_site, cluster, template)
    assert "corp.test" not in node_site.proxy_log.read_text()
    assert node.run(repository.PACKAGE, check=False).stdout == "hello\n", node.read("/var/log/cloud-init-output.log")

    def assert_prepared():
        assert node.out("command -v apt-get; sysctl -n net.ipv4.conf.all.forwarding") == "/usr/bin/apt-get\n1"
        assert node.out("firewall-cmd --zone=trusted --list-sources") == "10.42.0.0/16 10.43.0.0/16"
        # Nothing listens, so an open port refuses, and firewalld says of a closed one that there is no route.
        knock = "import socket, sys; print(socket.socket().connect_ex((sys.argv[1], int(sys.argv[2]))))"
        answers = [node_site.run(["python3", "-c", knock, node.address, port]).stdout for port in (9345, 10250, 8000)]
        assert list(map(int, answers)) == [111, 111, 113]

    assert_prepared()
    node.reboot()
    node.run("cloud-init status --wait", check=False, timeout=300)
    assert_prepared()


def test_a_slow_template_is_waited_for_and_its_key_is_enforced_as_under_awx(
    node_site, vcsim, hypervisor, rancher, tmp_path
):
    """Logins are blocked as by cloud-init 23.3, and the Python for modules comes only with runcmd."""
    held = "[Unit]\nBefore=systemd-user-sessions.service\n[Service]\nExecStartPre=sleep 20\n"
    hypervisor.prepare = lambda node: node.write("/etc/systemd/system/cloud-config.service.d/logins.conf", held)
    pool = {"name": "all", "roles": "etcd controlplane worker", "vms": [{"name": "db-1", "address": "172.16.2.11/21"}]}
    late = own({"runcmd": ["sleep 40", "ln -s /usr/bin/python3 /opt/python3"]})
    # The login is given to the role alone.
    login = {"host": vcsim.host, "port": vcsim.port, "username": vcsim.username, "password": vcsim.password}
    variables = {f"cluster_vcenter_{key}": value for key, value in {**login, "validate_certs": False}.items()}
    variables |= {"rancher_site": node_site.settings, "rancher_poll_interval": 0.5}
    variables["rancher_cluster"] = {"name": "prod", "vsphere": PLACEMENT, "pools": [pool], **late}
    groups = {"rancher_vms": {"vars": {"ansible_python_interpreter": "/opt/python3"}}}
    (tmp_path / "hosts.json").write_text(json.dumps({**groups, "all": {"vars": variables}}))
    impostor = [
        {"raw": "rm /etc/ssh/ssh_host_ecdsa_key*; ssh-keygen -A; systemctl reload ssh; sleep 2", "become": True},
        {"meta": "reset_connection"},
        {"raw": "touch /tmp/fooled"},
    ]
    plays = [
        {"import_playbook": "drover.rancher.create"},
        {"hosts": "db-1", "gather_facts": False, "tasks": impostor},
    ]
    (tmp_path / "plays.json").write_text(json.dumps(plays))
    with node_site.connected(rancher, vcsim) as logins:
        env = {name: value for name, value in logins.items() if not name.startswith("VMWARE_")}
        options = {"env": env | {"ANSIBLE_HOST_KEY_CHECKING": "False"}}
        run = node_site.playbook(tmp_path / "plays.json", "-i", tmp_path / "hosts.json", **options)
        assert len(rancher.objects("machines")) == 1, run.output
        assert (run.count("failed"), run.count("unreachable"), run.count("ignored")) == (0, 1, 0), run.output
        assert "Host key verification failed" in run.output
        node = hypervisor.node("db-1")
        assert "denied for user ubuntu by PAM account" in node.out("journalctl -u ssh")
        assert node.run("test -e /tmp/fooled", check=False).returncode == 1

        consent = ("-e", "cluster_confirm=prod")
        assert node_site.playbook("drover.rancher.destroy", "-i", tmp_path / "hosts.json", *consent, **options).changed
    assert "db-1" not in vcsim.vm_names()


def test_a_hardened_node_gets_the_etcd_user_and_the_kubelets_kernel_settings(node_site):
    cluster = {"hardened": True, "guest": QUIET}
    node = boot(node_site, cluster, None)
    node.write(SCRIPT, script(spec_of(cluster, node_site.settings), {}, (), "digest"))
    # A lab node shares the machine's kernel, so this sysctl only notes what it would set.
    node.write("/noting/sysctl", '#!/bin/sh\ncat "$2" > /run/sysctls\n', 0o755)
    for _run in range(2):
        assert node.out(f"PATH=/noting:$PATH sh {SCRIPT} apply hardened") == "digest"
    assert node.out("id -gn etcd").strip() == "etcd"
    wanted = {"vm.overcommit_memory = 1", "kernel.panic = 10", "kernel.panic_on_oops = 1"}
    for now_and_at_boot in ("cat /run/sysctls", "/usr/lib/systemd/systemd-sysctl --cat-config"):
        assert wanted <= set(node.out(now_and_at_boot).splitlines())
