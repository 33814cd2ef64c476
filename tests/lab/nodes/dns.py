"""The site's name server. It knows a few addresses and asks nobody else."""

import contextlib
import fnmatch
import socket
import struct
import threading

NO_ERROR, SERVER_FAILURE, NO_SUCH_NAME = 0, 2, 3


class Dns:
    """`names` maps a name, or a pattern such as *.corp.test, to an address. `fault` is None, "fails" or "silent"."""

    def __init__(self, bound, names):
        self.names, self.fault, self._socket = dict(names), None, bound
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self):
        with contextlib.suppress(OSError):  # it complains that nobody is connected, and wakes the reader all the same
            self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._socket.close()

    def _serve(self):
        while (received := self._socket.recvfrom(4096))[1]:
            query, client = received
            if self.fault != "silent":
                with contextlib.suppress(OSError, IndexError, ValueError):
                    self._socket.sendto(self._answer(query), client)

    def _answer(self, query):
        labels, end = [], 12
        while length := query[end]:
            labels.append(query[end + 1 : end + 1 + length].decode().lower())
            end += length + 1
        name, question = ".".join(labels), query[12 : end + 5]
        matches = (address for pattern, address in list(self.names.items()) if fnmatch.fnmatchcase(name, pattern))
        address = self.names.get(name) or next(matches, None)
        code = SERVER_FAILURE if self.fault else NO_ERROR if address else NO_SUCH_NAME
        record = b""
        if code == NO_ERROR and question[-4:-2] == b"\0\1":
            record = struct.pack("!HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(address)
        return query[:2] + struct.pack("!5H", 0x8580 | code, 1, bool(record), 0, 0) + question + record
