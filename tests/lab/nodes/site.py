"""A site: two bridges, Squid, DNS and nodes, in namespaces that end with this process."""

import contextlib
import functools
import itertools
import json
import os
import shlex
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path
from urllib.parse import quote, urlsplit

from tests.lab import fronts, registry, squid, tools
from tests.lab.kubernetes import images
from tests.lab.nodes import image, plan, repository, sockets
from tests.lab.nodes.dns import Dns
from tests.lab.nodes.node import HERE, Node
from tests.lab.processes import LOOPBACK, LabError, listening, wait_until
from tests.lab.rancher.releases import RELEASES
from tests.lab.rancher.server import authority
from tests.support import ansible
from tests.support.checkout import ansible_environment

PROGRAMS = {"ip": "iproute2", "nft": "nftables", "ssh": "openssh-client", "squid": "squid", "nginx": "nginx"}
DIAL_LIMIT = 5
LINKS = f"""link set lo up
link add first address 02:00:00:00:00:01 up type bridge
link add second address 02:00:00:00:00:02 up type bridge
address add {plan.GATEWAY}/21 dev first
address add {plan.DNS}/21 dev first
address add {plan.PROXY}/21 dev first
address add {plan.RANCHER}/21 dev first
address add {plan.SECOND_GATEWAY}/24 dev second
"""
WIRE = "table bridge wire { chain between { type filter hook forward priority 0; }; }"
DOOR = "table inet servers { chain door { type filter hook input priority 0; }; }"
NETWORK = "[Match]\nName={name}\n[Network]\nAddress={address}\nLinkLocalAddressing=no\nIPv6AcceptRA=no\n"
WEB = """daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{ access_log off; {temporary} server {{ listen {address}:{port}; root .; }} }}
"""


def provide():
    """Builds and installs what nodes need. Gives the image."""
    built = image.path()
    for program, package in PROGRAMS.items():
        tools.packaged(program, package)
    return built


def _own_cgroup():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    top = next((words[1] for words in mounts if words[2] == "cgroup2" and "rw" in words[3].split(",")), None)
    if not top:
        raise tools.MissingTool("needs a writable cgroup2 mount for its nodes' systemd")
    return Path(top + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip())


class Site:
    def __init__(self, stack, kubernetes):
        self._stack, self._numbers, self._spawned = stack, itertools.count(1), []
        self.image, parent = provide(), _own_cgroup()
        self.kubernetes = kubernetes and kubernetes()
        # Not under TMPDIR, which may be too deep for the sockets that SSH keeps here.
        self.folder = Path(tempfile.mkdtemp(prefix="site-", dir="/tmp"))
        self.cgroup = parent / f"drover-{self.folder.name}"
        self.nodes = {}
        if kubernetes:
            self.registry, self.images = stack.enter_context(images.start())
            self.images.fill(self.kubernetes, RELEASES.values())
            (self.folder / "bin").mkdir()
            (self.folder / "bin/kubectl").symlink_to(self.kubernetes / "bin/kubectl")
        else:
            self.registry = stack.enter_context(registry.start())
        self._start_keeper()
        self.run(["nft", WIRE])
        self.run(["nft", DOOR])
        self.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", self.folder / "key"])
        self.public_key = (self.folder / "key.pub").read_text().strip()
        bound = self._inside(socket.socket, socket.AF_INET, socket.SOCK_DGRAM)
        bound.bind((plan.DNS, 53))
        names = {plan.PROXY_NAME: plan.PROXY, squid.RANCHER_NAME: plan.RANCHER}
        self.dns = stack.enter_context(contextlib.closing(Dns(bound, names)))
        self.forward(urlsplit(f"//{self.registry.name}").port)
        self._start_repository()
        self._proxy, self.proxy_log = self.start_proxy(plan.PROXY_PORT)

    # The controller

    def command(self, *words):
        """A command line that runs on the site's controller: this machine's files, and the site's network alone."""
        enter = f'exec nsenter -t {self._pid} -n -m -p -i env -C "$PWD" "$@"'
        return ["sh", "-c", enter, "enter", *map(str, words)]

    def run(self, command, stdin="", check=True):
        words = self.command(*(["sh", "-c", command] if isinstance(command, str) else command))
        done = subprocess.run(words, input=stdin, env=self._environment, capture_output=True, text=True, check=False)
        if check and done.returncode:
            raise LabError(f"`{command}` ended with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def spawn(self, command, log):
        """Starts a process that ends with the site."""
        with log.open("ab") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(self.command(*command), env=self._environment, start_new_session=True, **streams)
        self._spawned.append(process)
        return process

    @property
    def env(self):
        """Sites share addresses, so each keeps its SSH connections to itself."""
        env = {"ANSIBLE_SSH_CONTROL_PATH_DIR": str(self.folder / "control")}
        if self.kubernetes:
            env["PATH"] = f"{self.folder / 'bin'}:{ansible_environment()['PATH']}"
            env["LAB_IMAGE"] = f"{self.registry.name}/{images.BUSYBOX}"
        return env

    def playbook(self, name, *args, env=None, program="ansible-playbook", **options):
        """`tests.support.ansible.playbook`, on the controller."""
        launcher = self.folder / f"run-{Path(program).name}"
        if not launcher.exists():
            launcher.write_text(f'#!/bin/sh\nexec {shlex.join(self.command(program))} "$@"\n')
            launcher.chmod(0o755)
        return ansible.playbook(name, *args, env=self.env | (env or {}), program=str(launcher), **options)

    def inventory(self, variables=None, /, **groups):
        """Writes an inventory of these groups of nodes, or of all nodes as the group `nodes`. Gives its path."""
        groups = groups or {"nodes": self.nodes.values()}
        content = {name: {"hosts": {node.name: node.variables for node in nodes}} for name, nodes in groups.items()}
        content.setdefault("all", {})["vars"] = variables or {}
        path = self.folder / f"inventory-{uuid.uuid4().hex[:8]}.json"
        path.write_text(json.dumps(content))
        return path

    @property
    def settings(self):
        """A `rancher_site` for this site."""
        return {
            "proxy": {"http": plan.PROXY_URL, "username": plan.PROXY_USERNAME, "password": plan.PROXY_PASSWORD},
            "network": {"node_cidrs": [plan.CIDR], "gateway": plan.GATEWAY, "dns": [plan.DNS]},
            "registries": {"default": self.registry.name},
            "ca_certs": [self.registry.ca],
            "guest": {"ssh_authorized_keys": [self.public_key], "ssh_user": "ubuntu"},
        }

    # Servers of this machine's loopback

    def forward(self, port, address=LOOPBACK, at=None, tls=None):
        """Makes a port of this machine's loopback reachable on the site: by default, on the controller's loopback."""
        listener = self._inside(socket.create_server, (address, at or port))
        forwarding = self._stack.enter_context(contextlib.ExitStack())
        forwarding.enter_context(sockets.serving(listener, sockets.relay(port, tls)))
        return forwarding

    @contextlib.contextmanager
    def connected(self, rancher=None, vcsim=None):
        """Lets the controller reach these at their own addresses, and all reach Rancher at plan.RANCHER_URL."""
        with contextlib.ExitStack() as stack:
            if rancher:
                port = urlsplit(rancher.url).port
                tls = fronts.serving(authority().issue_cert(squid.RANCHER_NAME, plan.RANCHER))
                stack.push(self.forward(port))
                stack.push(self.forward(port, plan.RANCHER, 443, tls))
                rancher.settings["server-url"] = plan.RANCHER_URL
                if self.kubernetes:
                    rancher.reach_nodes(lambda *place: self._inside(socket.create_connection, place, DIAL_LIMIT))
            if vcsim:
                stack.push(self.forward(vcsim.port))
            yield ((rancher.env | {"RANCHER_URL": plan.RANCHER_URL}) if rancher else {}) | (vcsim.env if vcsim else {})

    # Nodes

    def boot(self, *names, nics=1):
        """Stock servers at 172.16.1.x, and at 172.17.0.x with a second NIC. Gives them once they are up."""
        nodes = [self.make(name, nics=nics) for name in names]
        for node in nodes:
            node.install()
            self.address_statically(node)
            with (self.folder / "known_hosts").open("a") as known:
                known.write(f"{node.address} {node.host_key()}")
            node.plug_in()
            node.power_on()
        return [node.wait() for node in nodes]

    def boot_from_seed(self, name, user_data, meta_data=None, wait=True, prepare=None):
        """A cloud image whose cloud-init reads a NoCloud seed. The lab gives it an address, as DHCP would."""
        node = self.make(name)
        node.install("NoCloud")
        self.address_statically(node)
        node.write("/etc/cloud/cloud.cfg.d/91_network.cfg", "network: {config: disabled}\n")
        node.write("/var/lib/cloud/seed/nocloud/user-data", user_data, 0o600)
        node.write("/var/lib/cloud/seed/nocloud/meta-data", json.dumps(meta_data or {"local-hostname": name}))
        if prepare:
            prepare(node)
        node.plug_in()
        node.power_on()
        return node.wait() if wait else node

    def make(self, name, nics=1, macs=None):
        if name in self.nodes:
            raise LabError(f"The site already has a node {name}.")
        number = next(self._numbers)
        macs = macs or [f"00:50:56:00:{index:02x}:{number:02x}" for index in range(nics)]
        self.nodes[name] = Node(self, name, number, macs)
        return self.nodes[name]

    def address_statically(self, node):
        node.address = f"172.16.1.{10 + node.number}"
        first = NETWORK.format(name=plan.INTERFACES[0], address=f"{node.address}/21")
        node.write("/etc/systemd/network/10-first.network", f"{first}Gateway={plan.GATEWAY}\nDNS={plan.DNS}\n")
        if len(node.links) > 1:
            second = NETWORK.format(name=plan.INTERFACES[1], address=f"172.17.0.{10 + node.number}/24")
            node.write("/etc/systemd/network/10-second.network", second)

    def remove(self, *nodes):
        for node in nodes:
            node.power_off()
            del self.nodes[node.name]

    # Faults

    def filter(self, match):
        """Drops what matches, in nftables' words, on its way from one node to another."""
        self.run(["nft", f"add rule bridge wire between {match} drop"])

    def heal(self):
        self.run(["nft", "flush chain bridge wire between; flush chain inet servers door"])
        self.dns.fault = None

    # Plumbing

    def seen_from_outside(self, path):
        return Path(f"/proc/{self._pid}/root{path}")

    @functools.cached_property
    def _environment(self):
        return ansible_environment() | self.env

    def _inside(self, function, *args):
        return sockets.inside(f"/proc/{self._pid}/ns/net", function, *args)

    def _start_keeper(self):
        self.folder.chmod(0o711)
        (self.folder / "disks").mkdir()
        files = {
            "links": LINKS,
            "hosts": f"{LOOPBACK} localhost {socket.gethostname()}\n",
            "resolv.conf": f"nameserver {plan.DNS}\n",
            "ssh_config": f"IdentityFile {self.folder}/key\nUserKnownHostsFile {self.folder}/known_hosts\n",
        }
        _write(self.folder, files)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = ["sh", HERE / "keeper.sh", self.folder, self.cgroup]
        # In a session of its own, it outlives a signal to this one and can tidy up.
        keeper = subprocess.Popen(command, env=self._environment, text=True, start_new_session=True, **pipes)
        self._stack.callback(self._end, keeper)
        self.cgroup.mkdir()
        if (said := keeper.stdout.readline()) != "ready\n":
            raise tools.MissingTool(f"needs namespaces and bridges for its nodes: {said}")
        self._pid = _child(_child(keeper.pid))

    def _end(self, keeper):
        keeper.stdin.close()
        for process in (*self._spawned, keeper):
            process.wait(60)
        keeper.stdout.close()

    def _serve(self, name, command, port):
        log = self.folder / f"{name}.log"
        process = self.spawn(["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *command], log)

        def started():
            if process.poll() is not None:
                raise LabError(f"{name} ended with status {process.returncode}:\n{log.read_text()[-2000:]}")
            return self._inside(listening, port)

        wait_until(started, f"{name} to start")
        return process

    def _home(self, name, files):
        home = self.folder / name
        home.mkdir()
        _write(home, files)
        self.run(["chown", "nobody", home])
        return home

    def _start_repository(self):
        temporary = " ".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        home = self._home("apt", {"nginx.conf": WEB.format(address=LOOPBACK, port=plan.APT_PORT, temporary=temporary)})
        repository.fill(home)
        self._serve("nginx", ["nginx", "-p", home, "-c", home / "nginx.conf"], plan.APT_PORT)

    def stop_first_proxy(self):
        os.killpg(self._proxy.pid, signal.SIGKILL)
        wait_until(lambda: not self._inside(listening, plan.PROXY_PORT), "Squid to end")

    def start_proxy(self, port):
        """A Squid at the proxy's address. Gives its process and its log."""
        home = self.folder / f"squid{port}"
        rules = (
            f"auth_param basic program /bin/sh {home}/check\nauth_param basic casesensitive on\n{fronts.LOGIN_RULES}"
        )
        names = " ".join((*plan.OUTSIDE, squid.RANCHER_NAME))
        config = squid.CONFIG.format(address=LOOPBACK, port=port, folder=home, names=names, rules=rules)
        files = {
            "squid.conf": f"{config}http_port {plan.PROXY}:{port}\n",
            "hosts": f"{LOOPBACK} {' '.join(plan.OUTSIDE)}\n{plan.RANCHER} {squid.RANCHER_NAME}\n",
            "check": f"cd {home}\n{fronts.CHECKER}",
            "login": f"{plan.PROXY_USERNAME} {quote(plan.PROXY_PASSWORD, safe='@$')}",
        }
        self._home(home.name, files)
        return self._serve(
            home.name, ["squid", "-N", "-n", home.name, "-f", home / "squid.conf"], port
        ), home / "access.log"


def _write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o644)


def _child(pid):
    return int(subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=True).stdout)


@contextlib.contextmanager
def start(kubernetes=None):
    """`kubernetes` gives the folder of those programs. With it, nodes can run them and the registry holds images."""
    with contextlib.ExitStack() as stack:
        yield Site(stack, kubernetes)
