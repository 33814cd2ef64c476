"""What people write without Ansible: one login, one lookup, and the writes one after another."""

import json
import os
import ssl
import sys
import time
from pathlib import Path

from pyVim.connect import Disconnect, SmartConnect
from pyVmomi import vim, vmodl

Collector = vmodl.query.PropertyCollector


def read(content, objects, kind, path):
    wanted = Collector.FilterSpec(objectSet=objects, propSet=[Collector.PropertySpec(type=kind, pathSet=[path])])
    return {found.obj: found.propSet[0].val for found in content.propertyCollector.RetrieveContents([wanted])}


def vm_names(content):
    view = content.viewManager.CreateContainerView(content.rootFolder, [vim.VirtualMachine], True)
    members = Collector.TraversalSpec(type=vim.view.ContainerView, path="view")
    return read(content, [Collector.ObjectSpec(obj=view, skip=True, selectSet=[members])], vim.VirtualMachine, "name")


def main(settings):
    login = {"host": os.environ["VMWARE_HOST"], "port": int(os.environ["VMWARE_PORT"])}
    login |= {"user": os.environ["VMWARE_USER"], "pwd": os.environ["VMWARE_PASSWORD"]}
    service = SmartConnect(**login, sslContext=ssl._create_unverified_context())
    content = service.content
    tasks = []
    for vm, name in vm_names(content).items():
        if name in settings:
            options = [vim.option.OptionValue(key=key, value=value) for key, value in settings[name].items()]
            tasks.append(Collector.ObjectSpec(obj=vm.ReconfigVM_Task(vim.vm.ConfigSpec(extraConfig=options))))
    while {"queued", "running"} & set(states := list(read(content, tasks, vim.Task, "info.state").values())):
        time.sleep(0.05)
    Disconnect(service)
    print(f"{states.count('success')} written")


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
