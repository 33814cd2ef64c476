"""The texts of the cloud-config server: nginx's configuration and its systemd unit.

Every path in the configuration is relative, and nginx runs inside its folder. So the folder's name needs no
escaping, and the workers need no access to its parents.
"""

from __future__ import annotations

from urllib.parse import quote

from .site import DocumentRoute, NginxSite

HEADER = "# Written by drover.rancher.cloud_config_publish (v1). Changes are overwritten.\n"
CONFIG = "nginx.conf"
DOCUMENTS, LOGS, RUN, TLS = "documents", "logs", "run", "tls"
PID_FILE = f"{RUN}/nginx.pid"
ERROR_LOG = f"{LOGS}/error.log"
REVISION_HEADER = "X-Drover-Revision"
CLIENT_HEADER = "X-Drover-Client"
FORWARDED_HEADER = "X-Drover-Forwarded-For"

_GLOBAL = f"""\
worker_processes 1;
worker_shutdown_timeout 10s;
pid {PID_FILE};
# At the level "error", a refused request is logged with its secret path.
error_log {ERROR_LOG} crit;
events {{ worker_connections 512; }}
http {{
    # Left at their defaults, these would be the folders of the machine's own nginx, and be chowned.
    client_body_temp_path {RUN}/body;
    fastcgi_temp_path {RUN}/fastcgi;
    proxy_temp_path {RUN}/proxy;
    scgi_temp_path {RUN}/scgi;
    uwsgi_temp_path {RUN}/uwsgi;
    log_format drover '$time_iso8601 $remote_addr $request_method $drover_document $status $body_bytes_sent';
    access_log off;
    server_tokens off;
    default_type text/plain;
    client_max_body_size 1k;
    client_header_timeout 10s;
    keepalive_timeout 0;
"""


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def socket_name(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def _location(site: NginxSite, name: str, route: DocumentRoute) -> list[str]:
    lines = [
        f"alias {DOCUMENTS}/{site.file(name)};",
        f"set $drover_document {_quoted(quote(name, safe=''))};",
        f"access_log {LOGS}/access.log drover;",
        *(f"set_real_ip_from {network};" for network in route.trusted_proxies),
        *(["real_ip_header X-Forwarded-For;", "real_ip_recursive on;"] if route.trusted_proxies else []),
        *(f"allow {network};" for network in (*route.allow, route.controller_address) if network),
        "deny all;",
        "add_header Cache-Control no-store always;",
        f"add_header {CLIENT_HEADER} $remote_addr always;",
        f"add_header {FORWARDED_HEADER} $http_x_forwarded_for always;",
    ]
    return [f"location = {_quoted(f'{route.prefix}/{site.token(name)}')} {{", *(f"    {x}" for x in lines), "}"]


def _server(site: NginxSite, port: int, mark: str) -> list[str]:
    pem = site.certificates.get(str(port))
    lines = [f"listen {socket_name(a, port)}{' ssl' if pem else ''};" for a, p in site.sockets() if p == port]
    if pem:
        lines += [f"ssl_certificate {TLS}/{pem};", f"ssl_certificate_key {TLS}/{pem};"]
        lines += ["ssl_protocols TLSv1.2 TLSv1.3;"]
    lines += [
        "if ($request_method !~ ^(GET|HEAD)$) { return 405; }",
        f"location / {{ add_header {REVISION_HEADER} {_quoted(mark)} always; return 404; }}",
    ]
    for name, route in sorted(site.routes.items()):
        if route.port == port:
            lines += _location(site, name, route)
    return ["server {", *(f"    {line}" for line in lines), "}"]


def _render(site: NginxSite, group: str, mark: str) -> str:
    user = f"user {_quoted(site.user)} {_quoted(group)};\n" if site.user else ""
    servers = "".join(f"    {line}\n" for port in sorted(site.ports) for line in _server(site, port, mark))
    return f"{HEADER}{user}{_GLOBAL}{servers}}}\n"


def instance(site: NginxSite) -> str:
    """How every revision of this site begins."""
    return site.digest("instance", "")[:12]


def configuration(site: NginxSite, group: str) -> tuple[str, str]:
    """The text, and the revision that nginx answers with once it has loaded it: a failed reload is silent."""
    revision = f"{instance(site)}.{site.digest('revision', _render(site, group, ''))[:12]}"
    return _render(site, group, revision), revision


def unit(program: str, folder: str) -> str:
    command = _quoted(program).replace("%", "%%") + f" -p ./ -c {CONFIG}"
    return f"""{HEADER}[Unit]
Description=Cloud-config server of drover.rancher
Wants=network-online.target
After=network-online.target remote-fs.target

[Service]
WorkingDirectory={folder.replace("%", "%%")}/
ExecStart={command} -g "daemon off;"
ExecReload=/bin/kill -HUP $MAINPID
Restart=on-failure
RestartSec=5
KillMode=mixed
UMask=0077

[Install]
WantedBy=multi-user.target
"""
