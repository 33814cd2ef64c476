"""What stands between a node and its servers, with faults that are really there."""

import contextlib
import http.client
import select
import socket
import socketserver
import ssl
import threading
from urllib.parse import urlsplit

import trustme

from tests.lab import squid, tools
from tests.lab.processes import LOOPBACK, free_port, listening, running, unprivileged_folder

BALANCER = """daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    server {{
        listen {address}:{port} ssl;
        ssl_certificate chain.pem;
        ssl_certificate_key key.pem;
        location / {{
            proxy_pass {upstream};
            proxy_http_version 1.1;
            {upgrade}
        }}
    }}
}}
"""
UPGRADE = 'proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";'
LOGIN_RULES = "acl known proxy_auth REQUIRED\nhttp_access deny !known\n"
# The password helper: it compares each attempt that Squid passes on with the file `login`.
CHECKER = """while read -r attempt; do
    if [ "$attempt" = "$(cat login)" ]; then echo OK; else echo ERR; fi
done
"""


def pem(authority):
    return authority.cert_pem.bytes().decode()


def serving(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


@contextlib.contextmanager
def balancer(upstream, certificate, *, websockets=True, whole_chain=True):
    """nginx in front of a server, with a certificate from trustme. Gives its port."""
    program, port = tools.packaged("nginx"), free_port()
    chain = certificate.cert_chain_pems if whole_chain else certificate.cert_chain_pems[:1]
    config = BALANCER.format(address=LOOPBACK, port=port, upstream=upstream, upgrade=UPGRADE * websockets)
    files = {"nginx.conf": config.encode(), "key.pem": certificate.private_key_pem.bytes()}
    with unprivileged_folder("nginx") as (folder, account):
        for name, content in {**files, "chain.pem": b"".join(blob.bytes() for blob in chain)}.items():
            (folder / name).write_bytes(content)
            (folder / name).chmod(0o644)
        command = [program, "-p", folder, "-c", folder / "nginx.conf"]
        with running(command, folder / "output", lambda: listening(port), **account):
            yield port


def squid_with_password(escaped_login, first=""):
    """`escaped_login` is name and password, percent-escaped, with a space between. `first` rules go first."""
    rules = (
        f"{first}\nauth_param basic program /bin/sh {{folder}}/check\nauth_param basic casesensitive on\n{LOGIN_RULES}"
    )
    return squid.start(rules, {"check": CHECKER, "login": escaped_login})


def squid_with_ntlm():
    return squid.start(f"auth_param ntlm program /bin/cat\n{LOGIN_RULES}")


@contextlib.contextmanager
def hanging():
    """A port that takes connections and never says a word."""
    with socket.create_server((LOOPBACK, 0)) as server:
        yield server.getsockname()[1]


@contextlib.contextmanager
def closed():
    """A port that is ours, and refuses."""
    with socket.socket() as bound:
        bound.bind((LOOPBACK, 0))
        yield bound.getsockname()[1]


class _Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            proxy, client = self.server, self.request
            if proxy.own_tls:
                client = stack.enter_context(proxy.own_tls.wrap_socket(client, server_side=True))
            with client.makefile("rb", buffering=0) as stream:
                words = stream.readline().decode().split()
                if not words:
                    return
                proxy.requests.append((words[1], http.client.parse_headers(stream)))
            target = urlsplit(f"//{words[1]}")
            if proxy.answer or target.hostname not in squid.NAMES.split():
                client.sendall(proxy.answer or b"HTTP/1.1 403 Forbidden\r\n\r\n")
                return
            server = stack.enter_context(socket.create_connection((LOOPBACK, target.port)))
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            if proxy.inspector:
                forged = serving(proxy.inspector.issue_cert(target.hostname))
                client = stack.enter_context(forged.wrap_socket(client, server_side=True))
                onward = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
                onward.check_hostname, onward.verify_mode = False, ssl.CERT_NONE
                server = stack.enter_context(onward.wrap_socket(server))
            _relay(client, server)


def _relay(client, server):
    for end in (client, server):
        end.setblocking(False)
    while True:
        for source in select.select([client, server], [], [])[0]:
            with contextlib.suppress(ssl.SSLWantReadError):  # a record that held no data
                data = source.recv(2**16)
                if not data:
                    return
                (server if source is client else client).sendall(data)


@contextlib.contextmanager
def small_proxy(inspector: trustme.CA = None, own_certificate=None, answer=b""):
    """A CONNECT proxy for the lab's names, for what Debian's Squid cannot do. Has `port` and `requests`.

    With `inspector` it opens TLS and signs anew; with `own_certificate` it speaks TLS itself; `answer` is all it says.
    """
    with socketserver.ThreadingTCPServer((LOOPBACK, 0), _Tunnel) as proxy:
        proxy.daemon_threads, proxy.port, proxy.requests = True, proxy.server_address[1], []
        proxy.inspector, proxy.answer, proxy.own_tls = inspector, answer, own_certificate and serving(own_certificate)
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
