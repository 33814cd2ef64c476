"""TLS that fails before the client judges a certificate, or on the other side."""

from __future__ import annotations

from ..cause import Cause, Link, Nature, likely, possible, sure

CAUSES = (
    Cause(
        "tls/plain-http-server",
        Link.TLS,
        [
            sure("server gave http response to https client"),
            likely("first record does not look like a tls handshake|wrong version number|oversized record received"),
        ],
        "<server> speaks plain HTTP on that port, and the client expects HTTPS.",
        "For an insecure registry, give its http:// endpoint as a mirror in registries.yaml on every node (Docker: "
        "insecure-registries) and restart. Otherwise correct the port or turn TLS on.",
        "curl -sI http://<server>:<server_port>/v2/",
    ),
    Cause(
        "tls/peer-refuses-certificate",
        Link.TLS,
        [
            likely("remote error: tls & bad certificate|unknown certificate|certificate required & !handshake error"),
            possible("remote error: tls: bad certificate & rejected connection"),
        ],
        "The other side refused this certificate: it is from another CA or an old installation, has expired, lacks the "
        "address, or the two clocks differ.",
        "Read the other side's log for the reason. Compare the clocks, then rotate the certificates or clean the node "
        "and join it again.",
        "date -u; openssl x509 -noout -issuer -dates -ext subjectAltName -in CERTIFICATE",
    ),
    Cause(
        "tls/clients-refuse-certificate",
        Link.TLS,
        [possible("tls handshake error from & bad certificate|unknown certificate")],
        "A client keeps refusing this server's certificate: it has an old CA or a wrong clock, or the certificate has "
        "expired. A joining node does this once or twice.",
        "Read the log of the machine that the line names, and renew or replace its certificates.",
        "journalctl -b | grep x509  # on that machine",
        Nature.NOISE,
        echo=True,
    ),
    Cause(
        "tls/handshake-fails",
        Link.TLS,
        [
            likely("tls: handshake failure|alert handshake failure|protocol version not supported|no cipher suite"),
            likely("tls: unrecognized name|tls: internal error|unsupported protocol version|curl: (35)"),
            possible("tls handshake timeout & !@loopback", 5),
        ],
        "The connection to <server> opens, but the TLS handshake fails. A stall points to an MTU that is too large, a "
        "proxy or firewall, or an overloaded server; a refusal to the TLS version, the ciphers or the name (SNI).",
        "Try the handshake by hand. Lower network.mtu if only small packets pass; else align the TLS settings of the "
        "server or its load balancer.",
        "openssl s_client -connect <server>:<server_port> </dev/null; ping -c1 -M do -s 1472 <server>",
    ),
    Cause(
        "tls/unusable-key-pair",
        Link.TLS,
        [
            sure("private key does not match public key|key values mismatch|failed to find cert that matched private"),
            likely("failed to find any pem data|found a certificate rather than a key|x509: malformed certificate"),
        ],
        "A certificate and its key cannot be loaded: they are no pair, a file is empty or not PEM, or the chain does "
        "not start with the server's own certificate.",
        "Supply the matching PEM files, the server certificate first and the key unencrypted. Delete a generated file "
        "that is empty, and restart.",
        "openssl x509 -noout -pubkey -in CERTIFICATE; openssl pkey -pubout -in KEY",
    ),
)
