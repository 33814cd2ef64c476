"""VMware's vCenter simulator: its default inventory, a template and a VM folder."""

import contextlib
import re
import ssl
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pyVim.connect import Disconnect
from pyVmomi import SoapStubAdapter, vim

from tests.lab import tools
from tests.lab.processes import LOOPBACK, running, wait_until

USERNAME = "drover"  # vcsim refuses its own -username if that has a domain
PASSWORD = "Lab-vCenter-7431"
TEMPLATE = "ubuntu-24.04"
FOLDER = "kubernetes"


@dataclass(frozen=True)
class Vcsim:
    host: str
    port: int
    username: str = USERNAME
    password: str = PASSWORD

    @property
    def env(self):
        return {
            "VMWARE_HOST": self.host,
            "VMWARE_PORT": str(self.port),
            "VMWARE_USER": self.username,
            "VMWARE_PASSWORD": self.password,
            "VMWARE_VALIDATE_CERTS": "false",
        }

    @contextlib.contextmanager
    def connect(self):
        """Gives the service content of a fresh session."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        stub = SoapStubAdapter(self.host, self.port, version="vim.version.version11", sslContext=context)
        service = vim.ServiceInstance("ServiceInstance", stub)
        try:
            content = service.RetrieveContent()
            content.sessionManager.Login(self.username, self.password)
            try:
                yield content
            finally:
                Disconnect(service)
        finally:
            stub.DropConnections()

    def vm_names(self):
        with self.connect() as content:
            return sorted(vm.name for vm in inventory(content, vim.VirtualMachine))

    def extra_config(self, name):
        with self.connect() as content:
            (vm,) = (vm for vm in inventory(content, vim.VirtualMachine) if vm.name == name)
            return {option.key: option.value for option in vm.config.extraConfig}


def inventory(content, kind, below=None):
    view = content.viewManager.CreateContainerView(below or content.rootFolder, [kind], True)
    try:
        return list(view.view)
    finally:
        view.Destroy()


def finish(task):
    """A task's result. pyVim's WaitForTask trips over vcsim's clone task."""
    info = wait_until(lambda: (info := task.info).state in ("success", "error") and info, "a vSphere task")
    if info.error:
        raise info.error
    return info.result


@contextlib.contextmanager
def start(*flags):
    """Run a vcsim of one's own; `flags` are vcsim's, such as "-vm", 500 or "-delay", 20."""
    login = ["-username", USERNAME, "-password", PASSWORD]
    command = [tools.vcsim(), "-l", f"{LOOPBACK}:0", *login, *flags]
    with tempfile.TemporaryDirectory(prefix="vcsim-") as folder:
        log = Path(folder, "log")

        def announced():
            return re.search(r"GOVC_URL=\S+:(\d+)/sdk", log.read_text())

        # Its datastores are folders under TMPDIR.
        with running(command, log, announced, env={"TMPDIR": folder}) as address:
            simulator = Vcsim(LOOPBACK, int(address[1]))
            _furnish(simulator)
            yield simulator


def _furnish(simulator):
    with simulator.connect() as content:
        find = content.searchIndex.FindByInventoryPath
        folder = find("/DC0/vm")
        folder.CreateFolder(FOLDER)
        source = find("/DC0/vm/DC0_C0_RP0_VM0")
        place = vim.vm.RelocateSpec(pool=source.resourcePool)
        template = finish(source.Clone(folder, TEMPLATE, vim.vm.CloneSpec(location=place)))
        # What vCenter knows of an Ubuntu that has booted with open-vm-tools.
        tools_seen = vim.vm.ToolsConfigInfo(toolsVersion=12421)
        finish(template.Reconfigure(vim.vm.ConfigSpec(guestId="ubuntu64Guest", tools=tools_seen)))
        template.MarkAsTemplate()
