"""Servers that run in this process and listen inside one of the lab's network namespaces."""

import contextlib
import ctypes
import os
import select
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.lab.processes import LOOPBACK

CLONE_NEWNET = 0x40000000


def inside(namespace, function, *args):
    """Calls a function in a network namespace, given by its file. A socket stays in the one where it was made."""

    def call():
        with open(namespace, "rb") as file:
            if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(namespace))
        return function(*args)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(call).result()


@contextlib.contextmanager
def serving(listener, handle):
    """Gives each connection to `handle`, in a thread of its own."""

    def serve(client):
        with contextlib.suppress(OSError), client:
            handle(client)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    with listener:
        thread = threading.Thread(target=accept, daemon=True)
        thread.start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def relay(port, tls=None):
    """A handler that passes connections to a port of this machine's loopback; with `tls`, as a load balancer does."""

    def handle(client):
        with contextlib.ExitStack() as stack:
            server = stack.enter_context(socket.create_connection((LOOPBACK, port)))
            if tls:
                onward = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                onward.check_hostname, onward.verify_mode = False, ssl.CERT_NONE
                client = stack.enter_context(tls.wrap_socket(client, server_side=True))
                server = stack.enter_context(onward.wrap_socket(server))
            pump(client, server)

    return handle


def pump(*ends):
    for end in ends:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while True:
        for source in select.select(ends, [], [])[0]:
            source.setblocking(False)
            try:
                data = source.recv(2**16)
            except ssl.SSLWantReadError:  # a record that held no data
                continue
            finally:
                source.setblocking(True)
            if not data:
                return
            ends[source is ends[0]].sendall(data)
