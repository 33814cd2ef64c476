"""Throwaway authorities with chosen dates."""

from datetime import datetime, timezone

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

NOW = datetime(2030, 6, 15, tzinfo=timezone.utc)
MALFORMED = "-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n-----END CERTIFICATE-----\n"


def authority(start="2020-01-01", end="2040-01-01", name="Corp Root"):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    dates = map(datetime.fromisoformat, (start, end))
    certificate = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *dates).sign(key, hashes.SHA256())
    return certificate.public_bytes(serialization.Encoding.PEM).decode()


def server_certificate(issuer, host, start, end):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={issuer}")
    builder = x509.CertificateBuilder(name, x509.Name([]), key.public_key(), 1, start, end)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=True)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()
