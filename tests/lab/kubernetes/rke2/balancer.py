"""On a node without an API server, loopback's port 6443 leads to the first one that is ready."""

import contextlib
import json
import select
import socket
import socketserver
import threading

from . import api
from .config import API_PORT, DATA

SERVERS = DATA / "agent/etc/api-servers.json"
_unready = set()


def _servers():
    return sorted(json.loads(SERVERS.read_text()) if SERVERS.exists() else (), key=_unready.__contains__)


def check():
    """A server that has left etcd still accepts connections. RKE2 ends them, if there is a better one."""
    servers = _servers()
    failing = {address for address in servers if not api.is_ready(address)} if len(servers) > 1 else set()
    _unready.intersection_update(failing)
    _unready.update(failing if len(failing) < len(servers) else ())


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        for address in _servers():
            with contextlib.suppress(OSError):
                server = socket.create_connection((address, API_PORT), timeout=3)
                break
        else:
            return
        ends = (self.request, server)
        with server, contextlib.suppress(OSError):
            for end in ends:
                end.settimeout(None)
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while address in _servers() and address not in _unready:
                for source in select.select(ends, [], [], 1)[0]:
                    if not (data := source.recv(2**16)):
                        return
                    ends[source is ends[0]].sendall(data)


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 64


def serve():
    threading.Thread(target=_Server(("127.0.0.1", API_PORT), _Relay).serve_forever, daemon=True).start()
