"""Judges a node's boot report, or its absence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ..._cloud_config.boot_report.targets import registry_target
from ..._core.findings import ERROR, INFO, SEVERITIES, WARNING
from ..._core.masking import Masker
from ..._core.text import shorten
from ..._guestinfo.boot_report import (
    DONE,
    ENDED,
    PROBE_KEY,
    REPORT_KEY,
    STARTED,
    Report,
    Unreadable,
    has_probe,
    posted,
    read_report,
)
from ..._guestinfo.keys import CHANNELS, CLOUD_INIT
from ..._spec.model import Spec
from ..._spec.readers.values import origin
from ..causes.cause import LIKELY, POSSIBLE, Link
from ..diagnosis import RankedFinding, diagnose
from ..redaction import redacted
from .boot_paths import path_faults

# Seconds after power-on. cloud-init starts the probe once the network is up, and waits minutes for one that is not.
TOO_EARLY, OVERDUE, OVERDUE_OFFLINE = 30, 120, 420
SLOW_CLOUD_INIT = 600
# In these stages of cloud-init nothing of the cloud-config is left to run.
_SETTLED = ("installer", "done")
_USERDATA = next(channel for channel in CHANNELS if (channel.flavor, channel.document) == (CLOUD_INIT, "userdata"))


@dataclass(frozen=True)
class BootFacts:
    """What vCenter and Rancher know of one VM that is powered on."""

    name: str
    extra_config: Mapping[str, str]
    tools_running: bool
    has_address: bool = True
    up_seconds: float | None = None
    cloud_config: str = ""  # as Rancher's driver got it for this VM; "" for a VM that we clone


def judge_boot(
    vm: BootFacts, spec: Spec | None = None, masker: Masker | None = None, rancher_url: str = ""
) -> list[RankedFinding]:
    """Worst first, then the earliest link. With `spec` and `rancher_url`, only the servers that they name count."""
    masker, text = masker or Masker(), posted(vm.extra_config)
    if not text:
        return list(_absence(vm))
    report = read_report(text)
    if isinstance(report, Unreadable):
        return [_unreadable(vm.name, report)]
    found = [*path_faults(_in_use(report, spec, rancher_url), spec), *_host_faults(report)]
    found += _log_faults(report, spec, masker, explained=any(each.severity == ERROR for each in found))
    first: dict[str, RankedFinding] = {}
    for each in sorted((_as_of(report, each) for each in found), key=_rank):
        first.setdefault(each.id, _shown(each, vm.name, masker))
    return list(first.values())


def _rank(finding: RankedFinding) -> tuple[int, bool, Link]:
    return SEVERITIES.index(finding.severity), finding.echo, finding.link


def _shown(finding: RankedFinding, name: str, masker: Masker) -> RankedFinding:
    evidence = shorten(redacted(masker.text(finding.evidence)), 700)
    return replace(finding, where=name, message=masker.text(finding.message), evidence=f"boot report: {evidence}")


def _in_use(report: Report, spec: Spec | None, rancher_url: str) -> Report:
    """A pool keeps its cloud-config when the registry or Rancher's port changes, and so its probe asks the old one."""
    current = {"rancher": origin(rancher_url)} if rancher_url else {}
    if spec:
        current.update({"registry": "", "mirror": ""}, **dict([registry_target(spec)]))
    requests = {key: each for key, each in report.requests.items() if current.get(key, each.url) == each.url}
    return replace(report, requests=requests)


def _as_of(report: Report, finding: RankedFinding) -> RankedFinding:
    """Only a probe that still looks can say that a fault is still there."""
    if report.state == DONE:
        return replace(finding, severity=INFO, heals=True, message=f"The kubelet started anyway. {finding.message}")
    if report.state == ENDED:
        message = f"As last seen, {report.seconds // 60} min after boot: {finding.message}"
        return replace(finding, heals=True, weight=min(finding.weight, LIKELY), message=message)
    # The user's own commands may still bring a CA.
    return replace(finding, heals=True) if finding.link == Link.TLS and report.stage not in _SETTLED else finding


def _absence(vm: BootFacts) -> Iterator[RankedFinding]:
    settings = {key.lower(): value for key, value in vm.extra_config.items()}
    cloned = bool(settings.get(PROBE_KEY))
    if not (vm.tools_running and (cloned or has_probe(vm.cloud_config))):
        return
    seconds = vm.up_seconds
    seen = f"VMware Tools run, and {REPORT_KEY} is empty" + ("" if seconds is None else f" {seconds:.0f} s after boot")
    if seconds is not None and seconds < (TOO_EARLY if vm.has_address else OVERDUE_OFFLINE):
        message, fix = "The VM has only just started, and has posted no boot report yet.", "Diagnose again in a minute."
        yield RankedFinding("node/no-report-yet", INFO, vm.name, message, fix, seen, "", Link.BOOT, POSSIBLE)
    elif cloned and _USERDATA.is_redacted(str(settings.get(_USERDATA.key, ""))):
        message = "cloud-init fetched the cloud-config, but its first commands have posted no boot report."
        fix = "Look at the VM's console. The template's cloud.cfg must list bootcmd among cloud_init_modules."
        confirm = "cloud-init status --long"
        yield RankedFinding("cloud-config/not-run", WARNING, vm.name, message, fix, seen, confirm, Link.BOOT, LIKELY)
    else:
        source = "VMware" if cloned else "NoCloud"
        message = "The guest runs but has posted no boot report, so cloud-init never read its cloud-config."
        fix = (
            f"In the template, install and enable cloud-init, allow {source} in datasource_list, remove "
            "/etc/cloud/cloud-init.disabled and run cloud-init clean. Then give the pool a new revision."
        )
        confirm = "cloud-init status --long; cat /run/cloud-init/ds-identify.log"
        found = RankedFinding("cloud-config/never-read", ERROR, vm.name, message, fix, seen, confirm, Link.BOOT)
        overdue = seconds is not None and seconds >= OVERDUE
        doubt = "The guest runs but has posted no boot report: cloud-init is slow, or never read its cloud-config."
        yield found if overdue else replace(found, severity=WARNING, weight=LIKELY, message=doubt)


def _unreadable(name: str, report: Unreadable) -> RankedFinding:
    """It quotes nothing, as the text may be anybody's."""
    message = f"The boot report cannot be read: {report.reason}."
    if report.newer:
        return RankedFinding(
            "node/report-version", WARNING, name, message, "Upgrade drover.rancher.", "", "", Link.BOOT, 0
        )
    fix, confirm = f"See what else writes {REPORT_KEY} on the node.", f"vmware-rpctool 'info-get {REPORT_KEY}'"
    return RankedFinding("node/report-unreadable", WARNING, name, message, fix, "", confirm, Link.BOOT, 0)


def _host_faults(report: Report) -> Iterator[RankedFinding]:
    if report.failed_modules:
        modules = shorten(", ".join(report.failed_modules), 120)
        message = f"cloud-init reports errors in: {modules}."
        fix = "Correct that part of guest.cloud_config. The node's /var/log/cloud-init-output.log has the error."
        seen, confirm = f"stage {report.stage}, failed: {modules}", "cloud-init status --long"
        yield RankedFinding("cloud-config/module-failed", WARNING, "", message, fix, seen, confirm, Link.HOST, LIKELY)
    if report.state == STARTED or report.stage not in _SETTLED:
        if report.seconds >= SLOW_CLOUD_INIT and report.stage:
            message = f"After {report.seconds // 60} min, cloud-init had not got past its stage {report.stage}."
            severity = ERROR if report.state == ENDED else WARNING
            fix = (
                "Look for a command of guest.cloud_config that hangs or asks a question, or a package mirror that does."
            )
            seen, confirm = f"stage {report.stage}", "ps -ef --forest; tail /var/log/cloud-init-output.log"
            yield RankedFinding(
                "cloud-config/never-finished", severity, "", message, fix, seen, confirm, Link.HOST, LIKELY
            )
        return
    severity = ERROR if report.ssh_needed else INFO
    if report.sshd_listens is False:
        message, fix = "Nothing listens on port 22 of the node.", "Install and enable OpenSSH's server in the template."
        confirm = "systemctl status ssh sshd"
        yield RankedFinding("ssh/not-listening", severity, "", message, fix, "sshd closed", confirm, Link.SSH, LIKELY)
    for user, state in report.users.items():
        if state != "ok":
            lack = "does not exist" if state == "missing" else "has no key in ~/.ssh/authorized_keys"
            message = f"The login user {user} {lack}."
            fix = "The template's cloud.cfg must run users-groups and ssh. Run cloud-init clean in the template."
            seen, confirm = f"user {user} {state}", f"getent passwd -- {user}"
            doubted = WARNING if severity == ERROR and state == "no-keys" else severity  # sshd may look elsewhere
            yield RankedFinding("ssh/login-user-unusable", doubted, "", message, fix, seen, confirm, Link.SSH, LIKELY)


def _log_faults(report: Report, spec: Spec | None, masker: Masker, explained: bool) -> Iterator[RankedFinding]:
    """The lines may be old, so each is only a doubt, and they stand behind what the probe saw for itself."""
    causes = [each for each in diagnose({"": "\n".join(report.log)}, spec, masker).findings if each.weight]
    for cause in causes:
        severity = WARNING if cause.severity == ERROR else cause.severity
        found = replace(cause, severity=severity, heals=True, weight=min(cause.weight, LIKELY))
        yield replace(found, severity=INFO, echo=True) if explained else found
    if report.agent in ("failed", "activating") and report.log and not (causes or explained):
        message, fix = "Rancher's agent does not stay up.", "Read its last lines in the evidence."
        confirm = "journalctl -b -u rancher-system-agent"
        yield RankedFinding(
            "rancher/agent-fails", WARNING, "", message, fix, report.log[-1], confirm, Link.AGENT, LIKELY
        )
