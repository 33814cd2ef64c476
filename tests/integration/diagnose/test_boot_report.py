"""Real systemd and cloud-init boot from our cloud-config, and `diagnose` reads their reports through vCenter."""

import json
from urllib.parse import quote

import pytest

from plugins.module_utils._diagnose.live.boot_report import boot_findings
from plugins.module_utils._guestinfo.boot_report import REPORT_KEY, read_report
from plugins.module_utils._spec.parse import parse
from tests.lab.nodes import hypervisor as hypervisors
from tests.lab.nodes import plan, watch
from tests.lab.nodes.node import BOOT_LIMIT
from tests.lab.processes import wait_until
from tests.support.ansible import module
from tests.support.causes import running_node
from tests.support.site import cluster_file, passed
from tests.support.stuck import alarms, diagnose

ROLES = ["etcd", "controlplane", "worker"]
PASSWORD = quote(plan.PROXY_PASSWORD, safe="")
PORT_OF_KUBELET = "systemd-run -q python3 -m http.server 10250 -b 127.0.0.1 -d /var/empty"
FAULTS = {
    "no-dns": "dns/unresolved-on-node",
    "dead-proxy": "proxy/unreachable",
    "wrong-password": "proxy/login-refused",
    "untrusted-ca": "tls/untrusted-on-node",
    "blocked-port": "firewall/rancher-port-blocked",
    "ignored": "cloud-config/never-read",
}


class Lab:
    def __init__(self, nodes, site, vcsim, hypervisor):
        self.nodes, self.site, self.vcsim, self.hypervisor = nodes, site, vcsim, hypervisor

    def order(self, name, **settings):
        file = cluster_file(name=name, pools=[{"name": "all", "roles": ROLES, "count": 1}], **settings)
        self.site.create(file, site=self.nodes.settings, wait=False)
        return file

    def vm(self, cluster):
        return wait_until(
            lambda: next((vm for vm in self.hypervisor.boots if vm.startswith(cluster)), None), cluster, 90
        )

    def text(self, vm):
        return self.vcsim.extra_config(vm).get(REPORT_KEY, "")

    def report(self, vm, wanted):
        def posted():
            report = self.text(vm) and read_report(self.text(vm))
            return report and wanted(report) and report

        try:
            return wait_until(posted, f"the boot report of {vm}", BOOT_LIMIT, pace=0.5)
        finally:
            print(vm, self.text(vm))  # shown if the test fails

    def judged(self, vm, file):
        return boot_findings(running_node(vm, self.text(vm)), parse(file, self.nodes.settings), plan.RANCHER_URL)


@pytest.fixture
def lab(node_site, vcsim, site):
    with node_site.connected(site.rancher), hypervisors.start(node_site, vcsim, site.rancher) as hypervisor:
        yield Lab(node_site, site, vcsim, hypervisor)


def finished(report):
    return report.stage in ("installer", "done")


def assert_set_up(lab, node):
    def as_user(command):
        options = ["-o", "StrictHostKeyChecking=accept-new"]
        return lab.nodes.run(["ssh", *options, f"ubuntu@{node.address}", command], check=False)

    registry, seen = f"https://{lab.nodes.registry.name}/v2/", len(lab.nodes.proxy_log.read_text())
    assert "407" in as_user(f"curl -sS -m 20 {registry}").stderr  # the proxy's login is root's alone
    assert as_user(f"sudo -i curl -sS -m 20 {registry}").stdout == "{}"
    assert as_user(f"curl -sS -m 20 --noproxy '*' {registry}").returncode != 0
    assert as_user(f"curl -sSk -m 20 {plan.RANCHER_URL}/ping").stdout == "pong"
    assert as_user("getent hosts git.corp.test").stdout.split() == ["172.16.5.5", "git.corp.test"]
    node.run("apt-get update --error-on=any")
    wait_until(lambda: lab.nodes.registry.name in lab.nodes.proxy_log.read_text()[seen:], "Squid's log")
    assert "rancher" not in lab.nodes.proxy_log.read_text()


def test_a_healthy_boot_after_ranchers_merge_is_set_up_and_stays_so(lab):
    with watch.command_lines(lab.nodes) as seen:
        own = {"manage_etc_hosts": True}
        file = lab.order("healthy", hosts={"git.corp.test": "172.16.5.5"}, guest={"cloud_config": own})
        vm = lab.vm("healthy")
        node, report = lab.hypervisor.node(vm), lab.report(vm, lambda report: report.stage == "done")
    answers = {key: (each.route, each.exit, each.status) for key, each in report.requests.items() if key != "proxy"}
    assert answers == {"rancher": ("direct", 0, 200), "registry": ("login", 0, 200)}
    assert (report.addresses, report.resolvers) == ((f"{node.address}/21",), (plan.DNS,))
    assert (report.users, report.sshd_listens, abs(report.skew) < 300) == ({"ubuntu": "ok"}, True, True)
    assert lab.judged(vm, file) == []
    assert alarms(diagnose(lab.site, name="healthy")) == []
    assert any("info-set" in line or "drover-boot-report.sh" in line for line in seen)
    config = lab.site.rancher.objects("vmwarevsphereconfigs")[0]["cloudConfig"]
    for secret in (PASSWORD, plan.PROXY_USERNAME):
        assert secret not in "".join([*seen, lab.text(vm), config])
    assert node.out("cloud-init status; hostname").split("\n") == ["status: done", vm]
    wait_until(lambda: PASSWORD in node.read("/etc/apt/apt.conf.d/95drover-proxy"), "the agent's login", pace=0.3)
    assert_set_up(lab, node)

    node.run(PORT_OF_KUBELET)
    lab.report(vm, lambda report: report.state == "done")
    node.run(["vmware-rpctool", f"info-set {REPORT_KEY} "])  # as a power-off does
    node.reboot()
    assert lab.report(vm, lambda report: report.state == "done").requests == {}
    wait_until(lambda: node.run("pgrep -f [d]rover-boot-report", check=False).returncode, "the probe to stop", pace=0.3)
    assert node.out("systemctl is-system-running") == "running"
    assert_set_up(lab, node)


def test_each_of_six_faults_is_named_first_without_ssh(lab):
    def prepare(node):
        {
            "no-dns": lambda: node.cut_off("udp", 53),
            "dead-proxy": lambda: node.cut_off("tcp", plan.PROXY_PORT, "reject with tcp reset"),
            "blocked-port": lambda: node.cut_off("tcp", 443),
            "ignored": lambda: node.write("/etc/cloud/cloud.cfg.d/99_pinned.cfg", "datasource_list: [VMware]\n"),
        }.get(node.name.partition("-all-")[0], lambda: None)()
        node.write("/etc/ssh/sshd_not_to_be_run", "")

    lab.hypervisor.prepare = prepare
    lab.site.rancher.stall_machines()
    mistakes = {"wrong-password": {"proxy": {"password": "Wr0ng pass@word"}}, "untrusted-ca": {"ca_certs": []}}
    files = {name: lab.order(name, **mistakes.get(name, {})) for name in FAULTS}
    lab.hypervisor.node(lab.vm("ignored"))
    lab.hypervisor.set_uptime(lab.vm("ignored"), 600)
    for name in set(FAULTS) - {"ignored"}:
        lab.report(lab.vm(name), finished)

    results = {name: diagnose(lab.site, name=name) for name in FAULTS}
    errors = {name: [f["id"] for f in found["findings"] if f["severity"] == "error"] for name, found in results.items()}
    assert errors == {name: [fault] for name, fault in FAULTS.items()}
    assert {name: found["findings"][0]["id"] for name, found in results.items()} == FAULTS
    assert "Wr0ng" not in json.dumps(results) + lab.text(lab.vm("wrong-password"))
    lasting = {name for name, file in files.items() if any(found.lasting for found in lab.judged(lab.vm(name), file))}
    assert lasting == {"wrong-password", "untrusted-ca"}


def test_a_vm_that_we_clone_reports_and_awaits_the_proxys_login(lab, vcsim):
    file = cluster_file(pools=[{"name": "db", "roles": ROLES, "vms": [{"name": "db-1", "address": "172.16.2.11/21"}]}])
    file["guest"] = {"cloud_config": {"runcmd": ["echo '[ERROR]  hunter2' && false"]}}
    login = {"hostname": vcsim.host, "port": vcsim.port, "username": vcsim.username, "password": vcsim.password}
    options = {"rancher_url": plan.RANCHER_URL, "validate_certs": False, "wait": False, **login}
    lab.hypervisor.prepare = lambda node: node.write("/etc/ssh/sshd_not_to_be_run", "")
    passed(module("vsphere_vms", cluster=file, site=lab.nodes.settings, **options))
    report = lab.report("db-1", finished)
    assert (report.requests["registry"].route, report.requests["rancher"].status) == ("no-login-yet", 200)
    assert [found.id for found in lab.judged("db-1", file)] == ["ssh/not-listening", "cloud-config/module-failed"]
    assert "hunter2" not in lab.text("db-1")
    assert vcsim.extra_config("db-1")["drover.probe"] == "1"
    assert "CONNECT" not in lab.nodes.proxy_log.read_text()
