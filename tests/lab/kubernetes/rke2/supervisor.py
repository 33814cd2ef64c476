"""Port 9345 of a server: what a node that joins needs to know."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import etcd, pki
from .config import SHARED, SUPERVISOR_PORT


def serve(config):
    def bootstrap():
        return {"config": {key: config[key] for key in SHARED}, "files": pki.bootstrap()}

    answers = {
        "/db/info": lambda: {"members": etcd.members()},
        "/v1-rke2/config": bootstrap,
        "/v1-rke2/apiservers": etcd.api_servers,
    }
    tokens = {f"Bearer {config[key]}" for key in ("token", "agent-token") if key in config}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.client_address[0] != "127.0.0.1" and self.headers["Authorization"] not in tokens:
                return self.send_error(401)
            body = json.dumps(answers[self.path]()).encode() + b"\n"
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*pki.issue("supervisor", "rke2", hosts=[config["node-ip"]]))
    server = ThreadingHTTPServer(("", SUPERVISOR_PORT), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
