"""A short-lived process that listens on the cluster's ports, and notes what arrives.

It writes no file. Its control socket is an abstract one, which goes with the process, and an alarm ends the process
whatever becomes of the controller.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import selectors
import signal
import socket
import struct
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..._core.documents import Document
from ..._core.errors import DroverError
from ..._spec.ports import TCP, UDP
from . import wire

_CALLER_SECONDS = 10  # for a caller to say what it wants
_MOST_CALLERS = 512
Place = tuple[str, int]  # a protocol and a port


def start(address: str, places: Sequence[Place], key: str, lifetime: int) -> list[Document]:
    """Returns each place, with an `error` if it could not be had."""
    stop(address, key)
    sockets: dict[Place, socket.socket] = {}
    errors: dict[Place, str] = {}
    with contextlib.ExitStack() as opened:
        for place in places:
            try:
                sockets[place] = opened.enter_context(_bound(address, *place))
            except OSError as error:
                in_use = error.errno == errno.EADDRINUSE
                errors[place] = "another program has the port" if in_use else f"nothing could listen ({error.strerror})"
        if sockets:
            control = opened.enter_context(socket.socket(socket.AF_UNIX))
            try:
                control.bind(_control_name(address))
            except OSError:
                raise DroverError(f"Another user's path check is listening on {address}. It ends by itself.") from None
            control.listen()
            _detach(_Listener(address, key, sockets, control), lifetime)
    return [
        {"protocol": protocol, "port": port, "error": errors.get((protocol, port), "")} for protocol, port in places
    ]


def stop(address: str, key: str) -> list[Document] | None:
    """Ends any listener, also one of an earlier run. Returns what arrived, or None if none had this key."""
    with socket.socket(socket.AF_UNIX) as control:
        control.settimeout(_CALLER_SECONDS)
        try:
            control.connect(_control_name(address))
            if not _is_ours(control):
                return None
            # The listener never closes this socket, so it ends when the process does and the ports are free.
            report = json.loads(b"".join(iter(partial(control.recv, wire.LARGEST), b"")))
        except (OSError, ValueError):
            return None
    return list(report["arrivals"]) if report["key"] == wire.question(key).hex() else None


def _control_name(address: str) -> str:
    return f"\0{wire.LISTENER_NAME} {address}"


def _is_ours(connection: socket.socket) -> bool:
    """Anyone can call an abstract socket, or take its name."""
    user = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1]
    return user in (0, os.geteuid())


def _bound(address: str, protocol: str, port: int) -> socket.socket:
    handle = wire.open_socket(protocol, address)
    try:
        if protocol == TCP:  # gets past TIME_WAIT; unlike for UDP, it shares no port with a live listener
            handle.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        handle.bind((address, port))
        if protocol == TCP:
            handle.listen(_MOST_CALLERS)
        handle.setblocking(False)
    except OSError:
        handle.close()
        raise
    return handle


def _detach(listener: _Listener, lifetime: int) -> None:
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        with contextlib.suppress(OSError):
            Path("/proc/self/comm").write_text(wire.LISTENER_NAME)
        if os.fork() == 0:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
            signal.alarm(lifetime)
            os.chdir("/")
            # SSH waits for as long as anything holds the module's output open.
            null, keep = os.open(os.devnull, os.O_RDWR), listener.descriptors()
            for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - keep:
                os.dup2(null, descriptor)
            listener.serve()
    finally:
        os._exit(0)


class _Listener:
    def __init__(self, address: str, key: str, sockets: dict[Place, socket.socket], control: socket.socket) -> None:
        self._address, self._key, self._sockets, self._control = address, key, sockets, control
        self._question = wire.question(key)
        self._largest: dict[tuple[str, str, int], int] = {}  # by source, protocol and port
        self._callers: dict[socket.socket, float] = {}  # and when each came

    def descriptors(self) -> set[int]:
        return {handle.fileno() for handle in (self._control, *self._sockets.values())}

    def serve(self) -> None:
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._control, selectors.EVENT_READ, self._report)
        for place, handle in self._sockets.items():
            handler = partial(self._accept, handle) if place[0] == TCP else partial(self._receive, handle, place)
            self._selector.register(handle, selectors.EVENT_READ, handler)
        while True:
            for event, _mask in self._selector.select(1):
                with contextlib.suppress(OSError):
                    event.data()
            for caller, since in list(self._callers.items()):
                if len(self._callers) > _MOST_CALLERS or time.monotonic() - since > _CALLER_SECONDS:
                    self._hang_up(caller)

    def _accept(self, handle: socket.socket) -> None:
        caller = handle.accept()[0]
        caller.setblocking(False)
        self._callers[caller] = time.monotonic()
        self._selector.register(caller, selectors.EVENT_READ, partial(self._reply, caller))

    def _reply(self, caller: socket.socket) -> None:
        """The caller closes first, so that no TIME_WAIT stays on the cluster's port."""
        with contextlib.suppress(OSError):
            if caller.recv(len(self._question)) == self._question:
                caller.send(wire.answer(self._key))
                return
        self._hang_up(caller)

    def _hang_up(self, caller: socket.socket) -> None:
        del self._callers[caller]
        self._selector.unregister(caller)
        caller.close()

    def _receive(self, handle: socket.socket, place: Place) -> None:
        data, source = handle.recvfrom(wire.LARGEST)
        data = wire.payload(data, place[0], self._address)
        if data.startswith(self._question):
            size, path = len(data) + wire.overhead(place[0], self._address), (source[0], *place)
            self._largest[path] = max(size, self._largest.get(path, 0))
            handle.sendto(wire.answer(self._key, size), source if place[0] == UDP else (source[0], 0))

    def _report(self) -> None:
        with self._control.accept()[0] as asker:
            if not _is_ours(asker):
                return
            for handle in (self._control, *self._sockets.values(), *self._callers):
                handle.close()
            arrivals = [
                {"source": source, "protocol": protocol, "port": port, "size": size}
                for (source, protocol, port), size in self._largest.items()
            ]
            try:
                asker.sendall(json.dumps({"key": self._question.hex(), "arrivals": arrivals}).encode())
            finally:
                os._exit(0)
