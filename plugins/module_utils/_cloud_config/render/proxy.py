"""The proxy on a cloud-init guest, in the files and between the markers that node_proxy manages later."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..._core.documents import Document
from ..._node.files.markers import Undo
from ..._node.proxy.files import MARKERS, PACKAGE_MANAGERS, ProxyFile, proxy_files, proxy_variables
from ..._spec.model import Endpoints, Spec
from ..._spec.no_proxy import proxy_environment
from ..shell import contained, export, text_file, with_input
from . import mirrors, proxy_login

_NAMES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
# Rancher sets only the upper-case names, and curl prefers these.
_LOWER_CASE_URLS = ("http_proxy", "https_proxy")
_SYSTEM = ("environment", "profile", *PACKAGE_MANAGERS.values())

_RESTART_RUNTIME = """\
systemctl daemon-reload
for unit in containerd docker; do
  pid=$(systemctl show --property MainPID --value "$unit")
  if [ "${pid:-0}" != 0 ] && ! grep -qz '^NO_PROXY=' "/proc/$pid/environ"; then
    systemctl --no-block try-restart "$unit"
  fi
done
"""


@dataclass
class ProxySetup:
    files: list[dict[str, str]] = field(default_factory=list)
    # Shell that needs put_block, and the files of the system that it edits.
    edits: str = ""
    edited: list[str] = field(default_factory=list)
    exports: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    repositories: Document = field(default_factory=dict)
    # Shell for before and after cloud-init's packages.
    before_packages: str = ""
    after_packages: str = ""
    login_follows: bool = False


def has_login(spec: Spec) -> bool:
    return any(url.username for url in spec.proxy.urls)


def proxy_setup(spec: Spec, endpoints: Endpoints, own: Document, *, login: bool, apt: bool) -> ProxySetup:
    if not spec.proxy.urls:
        return ProxySetup()
    environment = proxy_environment(spec, endpoints, login=login)
    http, https, no_proxy = (environment.get(name, "") for name in _NAMES)
    variables = proxy_variables(http, https, no_proxy)
    wanted = {*_SYSTEM, *spec.distribution.services} - (set() if apt else {"apt"})
    every = proxy_files(http, https, no_proxy, mirrors.apt_mirrors(own, no_proxy))
    files = [file for file in every if file.consumer in wanted]

    setup = ProxySetup(
        exports=[export(variables)],
        repositories=mirrors.direct_repositories(own, no_proxy),
        before_packages=mirrors.pass_no_proxy(no_proxy, apt=apt),
        after_packages=mirrors.STOP_PASSING_NO_PROXY,
    )
    if spec.distribution.docker:
        # Rancher installs Docker over SSH: the session reads /etc/environment, and sudo would drop what it read.
        keep = MARKERS.block([f'Defaults env_keep += "{" ".join(variables)}"'], Undo(created=True))
        setup.files.append(text_file("/etc/sudoers.d/drover-proxy", keep, 0o440))
        setup.commands.append(contained(_RESTART_RUNTIME))
    elif has_login(spec) and not login:
        setup.login_follows = True
        files = [_awaiting_login(file) for file in files]
        # A name that is exported stays so when Rancher's installer assigns it the address with the login.
        upper = {name: value for name, value in variables.items() if name not in _LOWER_CASE_URLS}
        setup.exports = [f"unset {' '.join(_LOWER_CASE_URLS)}\n{export(upper)}"]
        setup.files += proxy_login.files(spec.proxy, [file.path for file in files if not file.service])
        setup.commands.append(contained(proxy_login.START))

    setup.files += [text_file(file.path, file.content, file.mode) for file in files if not file.shared]
    setup.edits = "".join(_edit(file) for file in files if file.shared)
    setup.edited = [file.path for file in files if file.shared]
    return setup


def _awaiting_login(file: ProxyFile) -> ProxyFile:
    if file.service:
        return replace(file, lines=tuple(line for line in file.lines if not line.startswith(_LOWER_CASE_URLS)))
    return replace(file, private=file.consumer in ("apt", "dnf"))


def _edit(file: ProxyFile) -> str:
    if file.consumer == "environment":
        return with_input(f"put_block {file.path}", file.content)
    # The family is not known until the node boots.
    if file.consumer == "dnf":
        block = MARKERS.block(file.lines, Undo(mode=0o644 if file.private else None))
        protect = f"chmod 600 {file.path} && " if file.private else ""
        return with_input(f"[ -f {file.path} ] && {protect}put_block {file.path} '[main]'", block)
    return with_input(f"[ -d /etc/zypp ] && put_block {file.path}", file.content)
