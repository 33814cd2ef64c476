"""The plans of Rancher's operations on an RKE2 node, each made from the node's usual plan."""

from tests.lab.rancher.kube.store import label
from tests.lab.rancher.plans import CONTROL_PLANE, DATA, ETCD


def _sh(name, command):
    return {"name": name, "command": "sh", "args": ["-c", command]}


def _without_start(plan):
    (install,) = plan["instructions"]
    return install | {"env": [*install["env"], "INSTALL_RKE2_SKIP_START=true"]}


def _is_server(machine):
    return label(machine, ETCD) or label(machine, CONTROL_PLANE)


def snapshot(plan, machine, request):
    return plan | {
        "instructions": [_without_start(plan), _sh(f"create-{request['generation']}", "rke2 etcd-snapshot save")]
    }


def shutdown(plan, machine, request):
    steps = [_sh(f"shutdown-{request['generation']}", "! command -v rke2-killall.sh || rke2-killall.sh")]
    steps += [_sh("create-etcd-tombstone", f"touch {DATA}/server/db/etcd/tombstone")] if label(machine, ETCD) else []
    steps += [_sh("remove-tls", f"rm -rf {DATA}/server/tls {DATA}/server/cred")] if _is_server(machine) else []
    return plan | {"instructions": steps, "probes": {}}


def restore(plan, machine, request):
    reset = f"rke2 server --cluster-reset --cluster-reset-restore-path=db/snapshots/{request['file']} --etcd-s3=false"
    steps = [_without_start(plan), _sh("clean-etcd-dir", f"rm -rf {DATA}/server/db/etcd"), _sh("restore", reset)]
    return plan | {"instructions": steps, "probes": {}}


def rotate_certificates(plan, machine, request):
    command = "systemctl stop rke2-server && rke2 certificate rotate && systemctl restart rke2-server"
    step = _sh(f"rotate-{request['generation']}", command if _is_server(machine) else "systemctl restart rke2-agent")
    return plan | {"instructions": [step]}
