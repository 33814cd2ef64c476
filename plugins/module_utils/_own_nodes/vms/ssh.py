"""Waits until each VM answers on SSH with its own host key, and says why one does not."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..._core.errors import Refused
from ..._core.findings import Finding, declare
from ..._core.progress import Progress
from ..._core.wording import first_three
from .facts import POWERED_ON, LiveVm
from .host_keys import bare_key
from .plan import PlannedVm
from .ssh_probe import ANSWERS, NOT_SSH, OTHER_KEY, REFUSED, SILENT, Answer, probe_ssh

HOST_KEY_DIFFERS = declare("ssh/host-key-differs", "Another machine has the address, or the keys were changed.")
NO_ANSWER = declare("ssh/no-answer", "A cloned VM does not answer on SSH; the finding says why.")

_PROBE_SECONDS = 3
_PROBES_AT_ONCE = 32
_FIRST_PAUSE = 0.25
# Some images start sshd with keys of their own, and restart it once cloud-init has written ours.
_OTHER_KEY_SECONDS = 120


def address_of(live: LiveVm) -> str:
    return next(live.addresses(), "") or "".join(live.reported[:1])


@dataclass
class SshWait:
    progress: Progress
    refresh: Callable[[Sequence[PlannedVm]], None]
    port: int
    timeout: float
    interval: float
    pins_keys: bool

    def host_key(self, item: PlannedVm) -> str:
        return bare_key(item.mark.host_key) if item.mark and self.pins_keys else ""

    def until_up(self, items: Sequence[PlannedVm]) -> None:
        started, pause = time.monotonic(), _FIRST_PAUSE
        other_key_since: dict[str, float] = {}
        while items:
            with ThreadPoolExecutor(_PROBES_AT_ONCE) as pool:
                answers = list(pool.map(self._probe, items))
            down = [(item, answer) for item, answer in zip(items, answers) if answer.kind != ANSWERS]
            items, now = [item for item, _answer in down], time.monotonic()
            if not items:
                return
            self.refresh(items)
            other_key_since = {
                item.name: other_key_since.get(item.name, now) for item, answer in down if answer.kind == OTHER_KEY
            }
            left = started + self.timeout - now
            lost = [
                self._cause(item, answer, now - started)
                for item, answer in down
                if left <= 0
                or not (item.live and item.live.power == POWERED_ON)
                or now - other_key_since.get(item.name, now) > _OTHER_KEY_SECONDS
            ]
            if lost:
                raise Refused(lost)
            self.progress.say(
                f"waiting for SSH on {first_three([f'{item.name} ({answer.detail})' for item, answer in down])}"
            )
            time.sleep(min(pause, self.interval, left))
            pause = min(pause * 2, self.interval)

    def _probe(self, item: PlannedVm) -> Answer:
        address = address_of(item.live) if item.live else ""
        if not address:
            return Answer(SILENT, "it has no address yet")
        return probe_ssh(address, self.port, self.host_key(item), _PROBE_SECONDS)

    def _cause(self, item: PlannedVm, answer: Answer, waited: float) -> Finding:
        live = item.live
        address = address_of(live) if live else ""
        if answer.kind == OTHER_KEY:
            message = (
                f"{address} answers without the host key of {item.name}. Another machine has that address, the guest "
                "did not read its user-data, or its keys were changed since."
            )
            fix = f"Find out which. If you changed the keys, skip {HOST_KEY_DIFFERS.id} and keep them in known_hosts."
            return HOST_KEY_DIFFERS.error(item.name, message, fix)
        cause, fix = _diagnosis(live, address, answer)
        at = f" at {address} port {self.port}" if address else ""
        message = f"After {waited:.0f} s, {item.name} has no SSH{at}: {cause}."
        return NO_ANSWER.error(item.name, message, fix, answer.detail)


def _diagnosis(live: LiveVm | None, address: str, answer: Answer) -> tuple[str, str]:
    if not live or live.power != POWERED_ON:
        return "the VM was powered off or deleted meanwhile", "See its events in vCenter, and run again."
    if answer.kind in (REFUSED, NOT_SSH):
        return answer.detail, "Enable sshd in the template and open its port, and see that the address is free."
    if not live.tools_running:
        fix = "Look at its console. The template needs open-vm-tools, through which cloud-init reads its address."
        return "VMware Tools do not run in it, so it has not booted or lacks them", fix
    if not address:
        return "it runs, but got no address by DHCP", "Give it an address in the file, or check the network's DHCP."
    if address not in live.reported:
        fix = (
            "The template needs cloud-init 21.3 or later, with its VMware datasource and its network configuration on. "
            "Mend it, then change the pool's revision."
        )
        return f"it runs, but has {first_three(live.reported, room=80) if live.reported else 'no address'} instead", fix
    fix = "Check the port group's VLAN, the gateway and the firewalls on the way. Behind a jump host, do not wait."
    return f"it has that address, but this machine does not reach it ({answer.detail})", fix
