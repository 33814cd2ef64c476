"""Reads what a node's probe has posted to guestinfo. Any user of the node can write there, so nothing is trusted."""

from __future__ import annotations

import calendar
import re
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate

REPORT_KEY = "guestinfo.drover.report"
# Set on a VM that we clone, whose guest erases its cloud-config. Outside "guestinfo.", so the guest cannot change it.
PROBE_KEY = "drover.probe"
PROBE_UNIT = "drover-boot-report"
HEADER, VERSION = "drover-report", 1
MAX_LENGTH = 8192
DOCKER_HUB = "https://registry-1.docker.io"

STARTED, RUNNING, ENDED, DONE = "started", "running", "ended", "done"
DIRECT, PROXY, LOGIN, NO_LOGIN_YET = "direct", "proxy", "login", "no-login-yet"

_LONGEST_LINE, _MOST_LINES = 600, 8
_NUMBER, _WORDS = r"[0-9]{1,12}", r"[\w .:/%-]*"
_REQUEST = (
    rf"(https?://(?:[\w.-]{{1,253}}|\[[0-9a-f:.]{{2,45}}\])(?::[0-9]{{1,5}})?)"
    rf" ({DIRECT}|{PROXY}|{LOGIN}|{NO_LOGIN_YET})"
    r" ([0-9]{1,3}) ([0-9]{1,3}) ([0-9]{1,3})(?: |$)(.*)"
)
_SHAPES = {
    "probe": rf"({STARTED}|{RUNNING}|{ENDED}|{DONE}) ({_NUMBER})",
    **dict.fromkeys(("address", "gateway", "dns", "agent"), f"({_WORDS})"),
    **dict.fromkeys(("proxy", "rancher", "registry", "mirror"), _REQUEST),
    "clock": rf"({_NUMBER})(?: |$)(.*)",
    "sshd": r"(listening|closed) (needed|optional)",
    "user": r"([\w.-]{1,32}) (ok|missing|no-keys)",
    "cloud-init": rf"([\w-]{{1,20}})(?: |$)({_WORDS})",
    "log": r"(.*)",
}
_HTTP_DATE = re.compile(r"\w{3}, \d\d \w{3} [12]\d{3} \d\d:\d\d:\d\d GMT")


@dataclass(frozen=True)
class Request:
    """One run of curl."""

    url: str
    route: str
    exit: int
    status: int
    tunnel: int  # the proxy's answer to CONNECT
    error: str

    @property
    def authority(self) -> str:
        return self.url.partition("://")[2]

    @property
    def host(self) -> str:
        return re.sub(r":\d+$", "", self.authority).strip("[]")

    @property
    def port(self) -> str:
        found = re.search(r":(\d+)$", self.authority)
        return found[1] if found else "443" if self.url.startswith("https:") else "80"


@dataclass(frozen=True)
class Report:
    """None stands for what the probe did not or could not look at."""

    state: str
    seconds: int  # for which the probe has run
    addresses: tuple[str, ...] | None
    gateway: tuple[str, ...] | None  # its address, and "FAILED" if it does not answer ARP
    resolvers: tuple[str, ...] | None
    requests: Mapping[str, Request]
    skew: int | None  # by how many seconds the node is ahead of Rancher
    sshd_listens: bool | None
    ssh_needed: bool
    users: Mapping[str, str]
    stage: str
    failed_modules: tuple[str, ...]
    agent: str
    log: tuple[str, ...]


@dataclass(frozen=True)
class Unreadable:
    reason: str
    newer: bool = False


def has_probe(cloud_config: str) -> bool:
    return f"--unit={PROBE_UNIT} " in cloud_config


def posted(extra_config: Mapping[str, object]) -> str:
    """The report among a VM's advanced settings, whose keys vSphere compares without regard to case."""
    return next((str(value) for key, value in extra_config.items() if key.lower() == REPORT_KEY and value), "")


def read_report(text: str) -> Report | Unreadable:
    """Never raises. Lines with an unknown first word are skipped, so that a version can gain some."""
    if len(text) > MAX_LENGTH:
        return Unreadable(f"it has more than {MAX_LENGTH} characters")
    first, *lines = (line.strip() for line in re.sub(r"[^\n -~]", " ", text).strip().split("\n"))
    header = re.fullmatch(rf"{HEADER} ([1-9][0-9]{{0,5}})", first)
    if not header:
        return Unreadable(f"it does not start with {HEADER} and a version")
    if int(header[1]) != VERSION:
        return Unreadable(f"it has version {header[1]}, and this release reads version {VERSION}", newer=True)
    if lines[-1:] != ["end"]:
        return Unreadable("it is cut short")
    found: dict[str, list[tuple[str, ...]]] = {}
    for number, line in enumerate(lines, 2):
        key, rest = line[:_LONGEST_LINE].partition(" ")[::2]
        if key in _SHAPES:
            fields = re.fullmatch(_SHAPES[key], rest)
            if not fields:
                return Unreadable(f"its line {number}, on {key}, is malformed")
            found.setdefault(key, []).append(fields.groups())
    return _report(found) if "probe" in found else Unreadable("it does not give the probe's state")


def _report(found: Mapping[str, list[tuple[str, ...]]]) -> Report:
    last = {key: each[-1] for key, each in found.items()}

    def words(key: str) -> tuple[str, ...] | None:
        return tuple(last[key][-1].split()) if key in last else None

    return Report(
        state=last["probe"][0],
        seconds=int(last["probe"][1]),
        addresses=words("address"),
        gateway=words("gateway"),
        resolvers=words("dns"),
        requests={key: _request(*fields) for key, fields in last.items() if _SHAPES[key] == _REQUEST},
        skew=_skew(*last["clock"]) if "clock" in last else None,
        sshd_listens=last["sshd"][0] == "listening" if "sshd" in last else None,
        ssh_needed="needed" in last.get("sshd", ()),
        users={fields[0]: fields[1] for fields in found.get("user", [])[:_MOST_LINES]},
        stage=last.get("cloud-init", ("",))[0],
        failed_modules=words("cloud-init") or (),
        agent=last.get("agent", ("",))[0],
        log=tuple(fields[0] for fields in found.get("log", [])[-_MOST_LINES:]),
    )


def _request(url: str, route: str, code: str, status: str, tunnel: str, error: str) -> Request:
    return Request(url, route, int(code), int(status), int(tunnel), error)


def _skew(seconds: str, header: str) -> int | None:
    date = parsedate(header) if _HTTP_DATE.fullmatch(header) else None
    return int(seconds) - calendar.timegm(date) if date else None
