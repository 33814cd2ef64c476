"""On a node without an API server, loopback's port 6443 leads to the first one that answers."""

import contextlib
import json
import select
import socket
import socketserver
import threading

from .config import API_PORT, DATA

SERVERS = DATA / "agent/etc/api-servers.json"


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        for address in json.loads(SERVERS.read_text()) if SERVERS.exists() else ():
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
            while data := (source := select.select(ends, [], [])[0][0]).recv(2**16):
                ends[source is ends[0]].sendall(data)


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 64


def serve():
    threading.Thread(target=_Server(("127.0.0.1", API_PORT), _Relay).serve_forever, daemon=True).start()
