"""One login to vCenter or ESXi, with a time limit on every request and a named cause for every failure."""

from __future__ import annotations

import contextlib
import functools
import inspect
import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPSConnection
from typing import Any, TypeVar
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError

from .._core.errors import InputError, MissingLibrary
from .._core.parallel import within
from .._web import tls
from .errors import LoginRefused, MissingPrivilege, NotFound, Unreachable, UntrustedCertificate, VsphereError
from .retries import retried

try:
    from pyVmomi import SoapStubAdapter, vim, vmodl

    HAS_PYVMOMI = True
except ImportError:
    HAS_PYVMOMI = False

CONNECTIONS = 32
_REQUEST_SECONDS = 60
# pyvmomi would reuse a connection for 15 minutes, and fail if vCenter, a proxy or a firewall has closed it.
_IDLE_SECONDS = 4
# vSphere 6.5, which later releases also speak. pyvmomi's own negotiation has no time limit.
_API_VERSION = "vim.version.version11"
_FIRST_CALL = "RetrieveServiceContent"
# Those that are safe to repeat one by one. A listing of several pages is repeated as a whole.
_READS = (_FIRST_CALL, "Fetch", "CreateContainerView", "FindChild", "HasPrivilegeOnEntities")
_REQUIRED = {"hostname": "VMWARE_HOST", "username": "VMWARE_USER", "password": "VMWARE_PASSWORD"}

T = TypeVar("T")


@dataclass(frozen=True)
class VcenterLogin:
    host: str
    username: str
    password: str = field(repr=False)
    port: int = 443
    validate_certs: bool = True
    ca_path: str | None = None
    proxy: tuple[str, int] | None = None
    timeout: int = 600

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> VcenterLogin:
        missing = [f"{option} (or {variable})" for option, variable in _REQUIRED.items() if not params[option]]
        if missing:
            raise InputError(f"The vCenter login is incomplete. Set {', '.join(missing)}.")
        if params["timeout"] < 1:
            raise InputError("timeout must be at least 1 second.")
        host, port = _endpoint("hostname", params["hostname"], params["port"])
        proxy = None
        if params["proxy_host"]:
            proxy = _endpoint("proxy_host", params["proxy_host"], params["proxy_port"] or 80)
        verify = params["validate_certs"] is not False
        username = params["username"].strip()
        return cls(host, username, params["password"], port, verify, params["ca_path"], proxy, params["timeout"])

    @property
    def place(self) -> str:
        through = f" through the proxy {self.proxy[0]}:{self.proxy[1]}" if self.proxy else ""
        return f"{self.host}:{self.port}{through}"


def _endpoint(option: str, typed: str, port: int) -> tuple[str, int]:
    """People also type host:port, or paste a URL."""
    text = typed.strip()
    if text.count(":") > 1 and not set(text) & set("[/@"):
        text = f"[{text}]"
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port or port
    except ValueError:
        host = ""
    if not host or "@" in text or " " in host or not 0 < port < 65536:
        raise InputError(f"{option} must be a host name or an address, without a login, and its port 1 to 65535.")
    return host, port


class TimeLimit:
    """Limits each request as a whole, name lookup included, and sends no more after one went unanswered."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._spent = False

    def call(self, request: Callable[[], T]) -> T:
        if not self._spent:
            try:
                return within(self.seconds, request)
            except (TimeoutError, socket.timeout):
                self._spent = True
        raise TimeoutError(f"no answer within {self.seconds:g} s")


@dataclass(frozen=True)
class Session:
    """May be shared by up to CONNECTIONS threads."""

    login: VcenterLogin
    stub: Any
    content: Any
    key: str = field(default="", repr=False)

    def vm(self, moid: str) -> Any:
        return vim.VirtualMachine(moid, self.stub)

    def doing(self, action: str) -> contextlib.AbstractContextManager[None]:
        """Turns whatever a request raises into our errors. `action` completes "Cannot ..."."""
        return _doing(self.login, action)


@contextlib.contextmanager
def connect(login: VcenterLogin, limit: TimeLimit | None = None) -> Iterator[Session]:
    if not HAS_PYVMOMI:
        raise MissingLibrary("pyvmomi")
    if "httpConnectionTimeout" not in inspect.signature(SoapStubAdapter).parameters:
        raise MissingLibrary("pyvmomi>=8")
    trust = tls_context(login)
    seconds = limit.seconds if limit else min(login.timeout, _REQUEST_SECONDS)
    stub = SoapStubAdapter(
        host=login.host,
        port=login.port,
        version=_API_VERSION,
        sslContext=trust,
        poolSize=CONNECTIONS,
        connectionPoolTimeout=_IDLE_SECONDS,
        httpConnectionTimeout=seconds,
    )
    # pyvmomi's own tunnel differs from release to release, and in 8.0.3 it raises a TypeError.
    stub.scheme = lambda *_address, **_options: https_connection(login, trust, seconds)
    invoke = stub.InvokeMethod

    def send(target: Any, method: Any, *arguments: Any) -> Any:
        request = functools.partial(invoke, target, method, *arguments)
        once = functools.partial(limit.call, request) if limit else request
        return retried(once, reached=method.wsdlName != _FIRST_CALL) if method.wsdlName in _READS else once()

    stub.InvokeMethod = send
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(stub.DropConnections)
        with _doing(login, "log in"):
            content: Any = vim.ServiceInstance("ServiceInstance", stub).RetrieveContent()
            if content is None:
                raise HTTPException("a web page")
            key = retried(lambda: _log_in(login, stub, content))
        cleanup.callback(_log_out, login, content)
        yield Session(login, stub, content, key)


def _log_in(login: VcenterLogin, stub: Any, content: Any) -> str:
    try:
        return str(content.sessionManager.Login(login.username, login.password).key)
    except (OSError, HTTPException, ExpatError):
        stub.cookie = ""  # that session may be logged in by now, and would refuse a second login
        raise


def _log_out(login: VcenterLogin, content: Any) -> None:
    # The session expires by itself, and a failure here must not hide the result.
    with contextlib.suppress(VsphereError), _doing(login, "log out"):
        content.sessionManager.Logout()


def https_connection(login: VcenterLogin, trust: ssl.SSLContext, seconds: float) -> HTTPSConnection:
    host, port = login.proxy or (login.host, login.port)
    connection = HTTPSConnection(host, port, timeout=seconds, context=trust)
    if login.proxy:
        connection.set_tunnel(login.host, login.port)
    return connection


def tls_context(login: VcenterLogin) -> ssl.SSLContext:
    try:
        return tls.verifying(login.ca_path) if login.validate_certs else tls.unverified()
    except OSError as error:
        raise InputError(f"ca_path {login.ca_path} is not a readable file of PEM certificates: {error}") from None


@contextlib.contextmanager
def _doing(login: VcenterLogin, action: str) -> Iterator[None]:
    try:
        yield
    except vmodl.MethodFault as fault:
        raise explain(fault, login, action) from None
    except ssl.SSLCertVerificationError as error:
        raise UntrustedCertificate(
            f"Cannot {action}: the TLS certificate of vCenter at {login.place} is not trusted: {error.verify_message}. "
            "Use the name that is in the certificate and give its CA in ca_path, or set validate_certs to false.",
            error.verify_message,
        ) from None
    except ssl.SSLError as error:
        # In mid-session it is a broken connection, after which the request's fate is unknown.
        kind = VsphereError if action == "log in" else Unreachable
        message = f"Cannot {action}: TLS with {login.place} failed ({error}). Is that vCenter's HTTPS port?"
        raise kind(message, f"TLS failed: {error}") from None
    except OSError as error:
        raise Unreachable(
            f"Cannot {action}: vCenter at {login.place} is unreachable ({error}). "
            "Check hostname, port, proxy_host and the firewall.",
            str(error),
        ) from None
    except (HTTPException, ExpatError) as error:
        raise Unreachable(
            f"Cannot {action}: the answer of {login.place} is not from the vSphere API ({str(error)[:100]}). "
            "Check hostname and port, and that vCenter's services are running.",
            f"the answer is not from the vSphere API: {str(error)[:100]}",
        ) from None


def explain(fault: Any, login: VcenterLogin, action: str) -> VsphereError:
    """Our error for a vSphere fault, whether a request raised it or a task ended with it."""
    lead = f"Cannot {action}:"
    if isinstance(fault, vim.fault.InvalidLogin):
        return LoginRefused(
            f"{lead} vCenter at {login.place} refused the user name {login.username} or its password. "
            "Check both; the name usually needs its domain, as in name@vsphere.local."
        )
    if isinstance(fault, vim.fault.NotAuthenticated):  # a kind of NoPermission
        return LoginRefused(f"{lead} vCenter ended the session. Run the task again.")
    if isinstance(fault, vim.fault.NoPermission):
        privilege = f"the privilege {fault.privilegeId}" if fault.privilegeId else "a privilege"
        on = f" on {fault.object._wsdlName} {fault.object._moId}" if fault.object else ""
        return MissingPrivilege(f"{lead} {login.username} lacks {privilege}{on}. Grant it in vCenter.")
    if isinstance(fault, vim.fault.ConcurrentAccess):
        return VsphereError(f"{lead} someone changed it after it was read (stale changeVersion). Run the task again.")
    if isinstance(fault, vmodl.fault.ManagedObjectNotFound):
        return NotFound(f"{lead} it no longer exists.")
    # The main text is often general, as in "Invalid configuration for device '0'", and the reason is in the others.
    texts = dict.fromkeys(filter(None, (fault.msg, *(each.message for each in fault.faultMessage))))
    return VsphereError(" ".join((f"{lead} vCenter answered {fault._wsdlName}.", *texts)))
