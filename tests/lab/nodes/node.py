"""One host: an overlay of the image, with systemd as process 1 of its own namespaces."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import uuid
from pathlib import Path

from tests.lab.nodes import plan
from tests.lab.processes import LabError, wait_until
from tests.support import cache

HERE = Path(__file__).parent
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
PACKAGES = "/usr/lib/python3/dist-packages"
# What would reach past the namespaces, to the host's clock, kernel or devices.
WITHHELD = "sys_time sys_module sys_rawio sys_boot mknod syslog wake_alarm mac_admin mac_override audit_control"
POWER_OFF = signal.SIGRTMIN + 4
BOOT_LIMIT = 180
FIRMWARE = {"product_name": "VMware Virtual Platform", "sys_vendor": "VMware, Inc."}
ANY_NODE = '"node*"'


class Node:
    def __init__(self, site, name, number, macs):
        self.site, self.name, self.number, self.macs = site, name, number, macs
        self.address = None
        self.on_plugged = lambda: None
        self.links = [f"node{number}-{index}" for index in range(len(macs))]  # the bridge's ends
        self.folder, self._cgroup = site.folder / "disks" / str(number), site.cgroup / str(number)
        self._process, self._log = None, site.folder / f"{number}.log"
        # runc makes each container's /dev.
        withheld = [name for name in WITHHELD.split() if not (site.kubernetes and name == "mknod")]
        self._confined = ["/usr/bin/setpriv", "--bounding-set", ",".join(f"-{name}" for name in withheld)]

    def run(self, command, check=True, stdin="", timeout=120):
        """As root, with a bare environment. A string goes to the shell; gives a CompletedProcess with text."""
        words = ["sh", "-c", command] if isinstance(command, str) else list(map(str, command))
        enter = ["nsenter", "-t", str(self.pid), "-m", "-u", "-i", "-n", "-p", "-C", *self._confined]
        bare = ["env", "-i", f"PATH={PATH}", "HOME=/root", "LC_ALL=C.UTF-8"]
        done = subprocess.run(
            [*enter, *bare, *words], input=stdin, capture_output=True, text=True, timeout=timeout, check=False
        )
        if check and done.returncode:
            raise LabError(f"{self.name}: `{command}` ended with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def out(self, command):
        return self.run(command).stdout.strip()

    def read(self, path):
        return self.run(["cat", path]).stdout

    def write(self, path, text, mode=0o644):
        """Also before the first boot."""
        script = f'mkdir -p "$(dirname "$0")" && cat > "$0" && chmod {mode:o} "$0"'
        if self.is_on:
            self.run(["sh", "-c", script, path], stdin=text)
        else:
            self.site.run(["chroot", self.folder / "root", "sh", "-c", script, path], stdin=text)

    @property
    def variables(self):
        """For an inventory."""
        return {
            "ansible_host": self.address,
            "ansible_user": plan.LOGIN,
            "ansible_python_interpreter": "/usr/bin/python3",
        }

    # Faults

    def drop(self, protocol, *ports, source=None):
        """Loses what other nodes, or the node `source`, send here. On the wire: the node's own rules do not show it."""
        match = f"meta l4proto {protocol}" + (f" th dport {{ {', '.join(map(str, ports))} }}" if ports else "")
        self._lose(match, source)

    def cut_off(self, protocol, port, verdict="drop"):
        """From that port of the site's own servers. The verdict is nftables', such as `reject with tcp reset`."""
        self.site.run(["nft", f"add rule inet servers door ip saddr {self.address} {protocol} dport {port} {verdict}"])

    def limit_mtu(self, size, source=None):
        """Loses larger packets without a word, as a switch does. The node's interface still says 1500."""
        self._lose(f"ip length > {size}", source)
        self.site.filter(
            f"iifname {self.links[0]} oifname {source.links[0] if source else ANY_NODE} ip length > {size}"
        )

    def _lose(self, match, source):
        self.site.filter(f"iifname {source.links[0] if source else ANY_NODE} oifname {self.links[0]} {match}")

    # Power

    @property
    def is_on(self):
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self):
        """Of systemd, as this process counts."""
        with contextlib.suppress(OSError):
            for pid in (self._cgroup / "init.scope/cgroup.procs").read_text().split():
                if re.search(r"^NSpid:.*\t1$", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE):
                    return int(pid)
        return None

    @property
    def namespace(self):
        """The file of its network namespace, while it is plugged in."""
        return self.site.seen_from_outside(self.folder / "net")

    def install(self, datasource="", hardware_uuid=None):
        settings = {
            "NAME": "template" if datasource else self.name,
            "DATASOURCE": datasource,
            "APT_URL": plan.APT_URL,
            "DNS": plan.DNS,
            "LOGIN": plan.LOGIN,
            "PUBLIC_KEY": self.site.public_key,
            "PATH": PATH,
        }
        script = """mkdir "$0" && cd "$0" && mkdir root upper work lower && touch net && mount --bind "$1" lower &&
            mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work disk root && shift &&
            exec env -i "$@" chroot root sh"""
        assignments = [f"{name}={value}" for name, value in settings.items()]
        installer = (HERE / "install.sh").read_text()
        self.site.run(["sh", "-c", script, self.folder, self.site.image, *assignments], stdin=installer)
        firmware = self.site.seen_from_outside(self.folder / "class/dmi/id")
        firmware.mkdir(parents=True)
        (firmware.parents[1] / "net").mkdir()
        facts = FIRMWARE | {"product_uuid": hardware_uuid or uuid.uuid4()}
        for name, value in facts.items():
            (firmware / name).write_text(f"{value}\n")
        if datasource:
            self.write("/usr/bin/vmware-rpctool", (HERE / "rpctool.py").read_text(), 0o755)
        if cache.folder():
            self.write(f"{PACKAGES}/lab_cache.py", (cache.STARTUP / "lab_cache.py").read_text())
            self.write(f"{PACKAGES}/lab_cache.pth", "import lab_cache; lab_cache.enable('/run/host/cache')\n")

    def host_key(self):
        return self.site.run(["cat", self.folder / "root/etc/ssh/ssh_host_ed25519_key.pub"]).stdout

    def plug_in(self):
        """New links, with no address: what a boot does not set up again is gone."""
        net = shlex.quote(str(self.folder / "net"))
        lines = [f"unshare --net={net} true"]
        for index, (link, mac) in enumerate(zip(self.links, self.macs)):
            far = f"name {plan.INTERFACES[index]} address {mac} netns {net}"
            lines.append(f"ip link add {link} up master {'second' if index else 'first'} type veth peer {far}")
        self.site.run(" && ".join(lines))
        self.on_plugged()

    def power_on(self):
        self._cgroup.mkdir(exist_ok=True)
        # Only the child that becomes systemd joins the cgroup: systemd takes over whatever it finds there.
        join = ["sh", "-c", 'echo 0 > "$0/cgroup.procs" && exec unshare --cgroup "$@"', self._cgroup]
        apart = ["nsenter", f"--net={self.folder}/net", "unshare", "--mount", "--pid", "--uts", "--ipc", "--fork"]
        boot = [
            "sh",
            HERE / "boot.sh",
            self.folder,
            self.site.kubernetes or "",
            *self._confined,
            "/lib/systemd/systemd",
        ]
        self._process = self.site.spawn([*apart, *join, *boot], self._log)

    def wait(self):
        """Until systemd has finished starting, cloud-init included."""

        def listening():
            if not self.is_on:
                raise LabError(f"{self.name} did not boot:\n{self._log.read_text()[-2000:]}")
            return self.pid and Path(f"/proc/{self.pid}/root/run/systemd/private").exists()

        def started():
            state = self.run("systemctl is-system-running --wait", check=False, timeout=BOOT_LIMIT).stdout.strip()
            return state in ("running", "degraded")

        wait_until(listening, f"systemd on {self.name}")
        wait_until(started, f"{self.name} to boot", BOOT_LIMIT)
        if self.address:
            shown = ["ip", "-brief", "address"]
            wait_until(lambda: f" {self.address}/" in self.out(shown), f"the address of {self.name}")
        return self

    def power_off(self, gently=False):
        if self.is_on:
            os.kill(wait_until(lambda: self.pid, f"systemd on {self.name}"), POWER_OFF if gently else signal.SIGKILL)
            self._process.wait(BOOT_LIMIT)
        if self._process:
            self._process = None
            unplug = "".join(f"ip link delete {link} && " for link in self.links)
            script = f'{unplug}umount -l "$0/net" && find "$1" -depth -type d -delete'
            self.site.run(["sh", "-c", script, self.folder, self._cgroup])

    def reboot(self):
        self.power_off(gently=True)
        self.plug_in()
        self.power_on()
        self.wait()
