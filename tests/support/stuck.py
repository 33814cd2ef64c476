"""Clusters that are stuck at a simulated site, and the hands that break their VMs."""

from pyVmomi import vim

from plugins.module_utils._guestinfo.boot_report import REPORT_KEY
from tests.lab.vcsim import finish, inventory
from tests.support.site import cluster_file, passed

ALARMS = ("error", "warning")
UNTRUSTED = (
    "drover-report 1\nprobe running 60\naddress 192.0.2.10/24\ngateway 192.0.2.1\ndns 192.0.2.2\n"
    "rancher {url} direct 60 000 000 SSL certificate problem: unable to get local issuer certificate\n"
    "cloud-init installer\n{more}end\n"
)
BLOCKED = UNTRUSTED.replace("60 000 000 SSL certificate problem: unable to get local issuer certificate", "28 000 000")


def diagnose(site, **params):
    login = {**site.vcenter, "vcenter_validate_certs": False} if site.rancher.world.has_vcenter else {}
    return passed(site.call("diagnose", **{"name": "prod", **login, **params}))


def alarms(result):
    return [finding["id"] for finding in result["findings"] if finding["severity"] in ALARMS]


def build(site, file=None):
    """As far as the stand-in gets. Its clock then stands still."""
    site.rancher.pace = "request"
    site.create(file or cluster_file(), wait=False)
    site.rancher.pace = "manual"
    site.rancher.settle()


def workers(site):
    return [name for name in site.vms() if "-work-" in name]


def on_vm(vcsim, name, action):
    with vcsim.connect() as content:
        (vm,) = (vm for vm in inventory(content, vim.VirtualMachine) if vm.name == name)
        finish(action(vm))


def settings(values):
    options = [vim.option.OptionValue(key=key, value=value) for key, value in values.items()]
    return lambda vm: vm.Reconfigure(vim.vm.ConfigSpec(extraConfig=options))


def posting(report, url, more=""):
    return settings({REPORT_KEY: report.format(url=url, more=more)})


def unplugging(kind):
    def unplug(vm):
        devices = [device for device in vm.config.hardware.device if isinstance(device, kind)]
        for device in devices:
            device.connectable = vim.vm.device.VirtualDevice.ConnectInfo(
                connected=False, startConnected=False, allowGuestControl=True
            )
        changes = [vim.vm.device.VirtualDeviceSpec(operation="edit", device=device) for device in devices]
        return vm.Reconfigure(vim.vm.ConfigSpec(deviceChange=changes))

    return unplug
