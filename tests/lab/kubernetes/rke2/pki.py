"""Certificates, under the names at which Rancher's probes look for them. One CA signs all, and every node has it."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from .config import API_PORT, DATA, write

TLS = DATA / "server/tls"
CA, CA_KEY, ACCOUNT_KEY = TLS / "server-ca.crt", TLS / "server-ca.key", TLS / "service.key"
BOOTSTRAP = (CA, CA_KEY, ACCOUNT_KEY)


def _new_key(path):
    key, forms = ec.generate_private_key(ec.SECP256R1()), serialization
    write(
        path,
        key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.TraditionalOpenSSL, forms.NoEncryption()).decode(),
    )
    return key


def _sign(path, subject, key, issuer, issuer_key, extension):
    now = datetime.datetime.now(datetime.timezone.utc)
    span = now - datetime.timedelta(hours=1), now + datetime.timedelta(days=365)
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(), *span)
    signed = builder.add_extension(extension, critical=False).sign(issuer_key, hashes.SHA256())
    write(path, signed.public_bytes(serialization.Encoding.PEM).decode())


def _subject(user, *groups):
    parts = [(NameOID.COMMON_NAME, user), *((NameOID.ORGANIZATION_NAME, group) for group in groups)]
    return x509.Name([x509.NameAttribute(*part) for part in parts])


def _alternative(name):
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def found():
    """Makes a new cluster's keys."""
    _new_key(ACCOUNT_KEY)
    subject, key = _subject("rke2-server-ca"), _new_key(CA_KEY)
    _sign(CA, subject, key, subject, key, x509.BasicConstraints(ca=True, path_length=None))


def bootstrap():
    return {str(path): path.read_text() for path in BOOTSTRAP}


def discard_issued():
    """The next start issues them anew."""
    for path in [*TLS.rglob("*.crt"), *TLS.rglob("*.key")]:
        if path not in BOOTSTRAP:
            path.unlink()


def issue(name, user, *groups, hosts=()):
    """Gives the paths of a certificate and its key, which serve a client and a server alike."""
    certificate, key = TLS / f"{name}.crt", TLS / f"{name}.key"
    if not certificate.exists():
        issuer = x509.load_pem_x509_certificate(CA.read_bytes()).subject
        issuer_key = serialization.load_pem_private_key(CA_KEY.read_bytes(), None)
        names = x509.SubjectAlternativeName([_alternative(host) for host in ("localhost", "127.0.0.1", *hosts)])
        _sign(certificate, _subject(user, *groups), _new_key(key), issuer, issuer_key, names)
    return str(certificate), str(key)


def admin():
    return issue("client-admin", "system:admin", "system:masters")


def kubeconfig(path, login):
    cluster = {"server": f"https://127.0.0.1:{API_PORT}", "certificate-authority": str(CA)}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "default", "cluster": cluster}],
        "users": [{"name": "default", "user": dict(zip(("client-certificate", "client-key"), login))}],
        "contexts": [{"name": "default", "context": {"cluster": "default", "user": "default"}}],
        "current-context": "default",
    }
    write(path, document)
    return path
