"""Package managers and SELinux, against a stand-in that records commands; the unit, against systemd's own check."""

import subprocess
from pathlib import Path

import pytest

from plugins.module_utils._cloud_config.server.nginx_config import unit
from plugins.module_utils._cloud_config.server.selinux import SELinux
from plugins.module_utils._cloud_config.server.service import ensure_nginx, ports_of_own_nginx
from plugins.module_utils._core.errors import DroverError
from plugins.module_utils._node.machine import Machine
from tests.support import needs

PORTS = """\
http_cache_port_t              tcp      8080, 8118, 8123, 10001-10010
http_port_t                    tcp      80, 81, 443, 488, 8008, 8009, 8443, 9000
soundd_port_t                  tcp      8000, 9433, 16001
unreserved_port_t              tcp      61000-65535, 1024-32767
"""


class StandIn(Machine):
    def __init__(self, root, *programs, answers=None):
        super().__init__(self.record, root)
        (root / "run/systemd/system").mkdir(parents=True, exist_ok=True)
        self.programs, self.answers, self.commands = set(programs), answers or {}, []

    def find(self, program):
        return program if program in self.programs else None

    def record(self, command, **options):
        self.commands.append(" ".join(command))
        code, output = self.answers.get(self.commands[-1], (0, ""))
        if "install" in command and code == 0:
            self.programs.add(command[-1])
        return code, output, ""


@pytest.mark.parametrize("manager", ["apt-get", "dnf", "zypper"])
def test_installs_nginx_without_its_default_site(tmp_path, manager):
    machine = StandIn(tmp_path, manager)
    assert ensure_nginx(machine, tmp_path) == "nginx"
    installation = machine.commands[-2].split()
    assert (installation[0], installation[-1]) == (manager, "nginx")
    assert machine.commands[-1] == "systemctl disable --now nginx.service"


def test_an_nginx_that_was_there_is_left_alone(tmp_path):
    machine = StandIn(tmp_path, "dnf", "nginx")
    ensure_nginx(machine, tmp_path)
    assert machine.commands == []


def test_an_interrupted_installation_is_finished(tmp_path):
    with pytest.raises(DroverError, match="no space"):
        ensure_nginx(StandIn(tmp_path, "dnf", answers={"dnf install -y nginx": (1, "no space")}), tmp_path)
    machine = StandIn(tmp_path, "dnf", "nginx")
    ensure_nginx(machine, tmp_path)
    assert machine.commands[-1] == "systemctl disable --now nginx.service"


def test_ports_of_an_enabled_nginx_are_known(tmp_path):
    dump = {"nginx -T": (0, "server { listen 80 default_server; listen [::]:8443 ssl;\n# listen 81;\n}")}
    assert ports_of_own_nginx(StandIn(tmp_path, "nginx", answers=dump)) == {80, 8443}
    disabled = dump | {"systemctl is-enabled --quiet nginx.service": (1, "")}
    assert ports_of_own_nginx(StandIn(tmp_path, "nginx", answers=disabled)) == set()


def test_selinux_removes_only_the_rules_that_it_added(tmp_path):
    machine = StandIn(tmp_path, "semanage", answers={"semanage port -l": (0, PORTS)})
    SELinux(machine, tmp_path).allow({80, 10005, 8099})
    added = [command for command in machine.commands if " -a " in command]
    assert [command.split()[4] for command in added] == [
        "httpd_sys_content_t",
        "httpd_log_t",
        "httpd_var_run_t",
        "http_port_t",
    ]
    assert added[-1].endswith(" 8099")
    machine.commands.clear()
    SELinux(machine, tmp_path).release({80})
    assert machine.commands == ["semanage port -d -p tcp 8099"]
    SELinux(machine, tmp_path).release(())
    assert machine.commands[1:] == [f"semanage fcontext -d {command.split()[-1]}" for command in added[:3]]


def test_selinux_never_takes_a_port_from_another_service(tmp_path):
    machine = StandIn(tmp_path, "semanage", answers={"semanage port -l": (0, PORTS)})
    with pytest.raises(DroverError, match="reserves port 8000 for soundd_port_t"):
        SELinux(machine, tmp_path).allow({8000})


def test_systemd_accepts_the_unit(tmp_path):
    analyze = needs.program("systemd-analyze", "install the package systemd")
    path = Path(tmp_path, "drover-cloud-config.service")
    path.write_text(unit(needs.program("nginx", "install the package nginx"), '/srv/a "b" $c %z\\'))
    done = subprocess.run([analyze, "verify", path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert path.name not in done.stderr
