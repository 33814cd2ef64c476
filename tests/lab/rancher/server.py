"""HTTP/1.1 over TLS on loopback, with kept-alive connections."""

import contextlib
import functools
import socket
import socketserver
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler

import trustme

from tests.lab.processes import LOOPBACK
from tests.lab.rancher.messages import Request


@functools.cache
def authority():
    return trustme.CA(organization_name="Drover lab")


@functools.cache
def _tls():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority().issue_cert(LOOPBACK, "localhost").configure_cert(context)
    return context


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.answer(Request(self.command, self.path, headers, raw))
        if reply is None or reply.take_over:
            self.close_connection = True
            if reply:
                reply.take_over(self.connection)
            return
        self.send_response_only(reply.status)
        date = self.date_time_string(time.time() + self.server.clock_offset)
        for name, value in {"Date": date, "Content-Length": len(reply.raw), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.raw)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *args):
        """The stand-in keeps its own log."""


class Server(socketserver.ThreadingTCPServer):
    """`answer` turns a Request into a Reply, or into None to hang up."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, answer, tls=None):
        super().__init__((LOOPBACK, 0), _Handler)
        self.answer, self.tls = answer, tls or _tls()
        self.clock_offset = 0  # seconds, added to the Date of each reply
        self.accepted = 0
        self._open = set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def finish_request(self, request, client_address):
        # The handshake happens here, in the connection's thread. A client may refuse it, or leave at any time.
        with contextlib.suppress(OSError), self.tls.wrap_socket(request, server_side=True) as connection:
            self.accepted += 1
            self._open.add(connection)
            try:
                super().finish_request(connection, client_address)
            finally:
                self._open.discard(connection)

    def close(self):
        self.shutdown()
        self.server_close()
        for connection in list(self._open):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
