"""A TLS front for vcsim that records calls, and gives the refusals that vcsim never does."""

import contextlib
import http.client
import http.server
import re
import ssl
import threading

import trustme

XSI = "http://www.w3.org/2001/XMLSchema-instance"
ENVELOPE = (
    '<?xml version="1.0" encoding="UTF-8"?><s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" '
    'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><s:Body><s:Fault><faultcode>ServerFaultCode</faultcode>'
    '<faultstring>{0}</faultstring><detail><{0}Fault xmlns="urn:vim25" xsi:type="{0}">{1}</{0}Fault></detail>'
    "</s:Fault></s:Body></s:Envelope>"
)


def fault(name, details=""):
    return 500, ENVELOPE.format(name, details)


def unread(reply, path, name, details=""):
    """vCenter answers 200 for a property that it could not read, and puts the fault in its place."""
    failure = f'<fault><fault xmlns:x="{XSI}" x:type="{name}">{details}</fault></fault>'

    def moved(item):
        rest, found = re.subn(f"<propSet><name>{path}</name>.*?</propSet>", "", item[1], flags=re.DOTALL)
        missing = f"<missingSet><path>{path}</path>{failure}</missingSet>" if found else ""
        return f"<objects>{rest}{missing}</objects>"

    return reply[0], re.sub("<objects>(.*?)</objects>", moved, reply[1], flags=re.DOTALL)


class Front(http.server.ThreadingHTTPServer):
    """`answer(method, request, forward)` gives a status and a body, or None to hang up."""

    request_queue_size = 64

    def __init__(self, vcsim):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.vcsim, self.ca, self.calls = vcsim, trustme.CA(), []
        self.answer = lambda method, request, forward: forward()
        self.keeps_connections = True
        self._inward, self._idle = ssl._create_unverified_context(), []
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.ca.issue_cert("127.0.0.1").configure_cert(context)
        self.socket = context.wrap_socket(self.socket, server_side=True)

    def requests(self, method):
        return [request for called, request in self.calls if called == method]

    @contextlib.contextmanager
    def connection(self):
        """To vcsim, and used again: a handshake costs more than most calls."""
        try:
            inner = self._idle.pop()
        except IndexError:
            inner = http.client.HTTPSConnection(self.vcsim.host, self.vcsim.port, context=self._inward, timeout=60)
        try:
            yield inner
        except BaseException:
            inner.close()
            raise
        self._idle.append(inner)

    def server_close(self):
        super().server_close()
        for inner in self._idle:
            inner.close()


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        front, headers = self.server, {}
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        method = re.search(r"Body>\s*<(\w+)", request)[1]
        front.calls.append((method, request))

        def forward(request=request):
            with front.connection() as inner:
                inner.request("POST", self.path, request.encode(), {"Cookie": self.headers["Cookie"]})
                response = inner.getresponse()
                if cookie := response.getheader("Set-Cookie"):
                    headers["Set-Cookie"] = cookie
                return response.status, response.read().decode()

        answer = front.answer(method, request, forward)
        if answer is None:
            self.close_connection = True
            return
        body = answer[1].encode()
        self.send_response(answer[0])
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection |= not front.keeps_connections
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()
