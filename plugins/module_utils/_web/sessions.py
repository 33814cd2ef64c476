"""Sessions of requests that verify by our TLS context, and by nothing else."""

from __future__ import annotations

import os
import ssl
from typing import Any

from . import tls

try:
    import certifi
    import requests
except ImportError:
    HAS_REQUESTS = False
else:
    HAS_REQUESTS = True


def bundle_in_environment() -> str | None:
    return os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")


def context_for(ca_path: str | None, verify: bool) -> ssl.SSLContext:
    """Raises OSError."""
    if not verify:
        return tls.unverified()
    context = tls.verifying(ca_path)
    if not ca_path:  # some Pythons, as on macOS, see none of the system's CAs
        context.load_verify_locations(certifi.where())
    return context


def open_session(context: ssl.SSLContext) -> requests.Session:
    class Adapter(requests.adapters.HTTPAdapter):
        def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
            if conn.scheme == "https":
                conn.conn_kw["ssl_context"], conn.cert_reqs = context, context.verify_mode
                conn.ca_certs = conn.ca_cert_dir = None  # urllib3 would add them to the context

        def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
            if proxy.lower().startswith("https:"):
                options["proxy_ssl_context"] = context
            return super().proxy_manager_for(proxy, **options)

    session = requests.Session()
    for scheme in ("http://", "https://"):  # plain http may go through a proxy that speaks TLS
        session.mount(scheme, Adapter())
    return session
