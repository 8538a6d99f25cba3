"""Keys, certificates, and the kubeconfig files that carry them."""

import base64
import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

AUTHORITY_LIFETIME, CERTIFICATE_LIFETIME = timedelta(days=3650), timedelta(days=365)
_CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True)
class KeyPair:
    """A certificate and its private key, both as PEM."""

    certificate: bytes
    key: bytes


def new_key() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    encoding, layout = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(encoding, layout, serialization.NoEncryption())


def new_authority(name: str = "kubernetes") -> KeyPair:
    key, subject = new_key(), _subject(name, ())
    builder = _certificate(subject, key, AUTHORITY_LIFETIME, authority=True)
    return KeyPair(_sign(builder, subject, key), key)


def issue(authority: KeyPair, name: str, *, groups: Sequence[str] = (), hosts: Sequence[str] = ()) -> KeyPair:
    """A serving certificate for `hosts` or, without any, a client certificate for the user `name`."""
    key = new_key()
    usage = ExtendedKeyUsageOID.SERVER_AUTH if hosts else ExtendedKeyUsageOID.CLIENT_AUTH
    builder = _certificate(_subject(name, groups), key, CERTIFICATE_LIFETIME, authority=False)
    builder = builder.add_extension(x509.ExtendedKeyUsage([usage]), critical=False)
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(_host_name, hosts)), critical=False)
    issuer = x509.load_pem_x509_certificate(authority.certificate).subject
    return KeyPair(_sign(builder, issuer, authority.key), key)


def kubeconfig(server: str, authority_certificate: bytes, user: str, credentials: KeyPair) -> bytes:
    """A kubeconfig that needs no other file."""

    def inline(pem: bytes) -> str:
        return base64.b64encode(pem).decode()

    cluster = {"server": server, "certificate-authority-data": inline(authority_certificate)}
    keys = {"client-certificate-data": inline(credentials.certificate), "client-key-data": inline(credentials.key)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "minik8s", "cluster": cluster}],
        "users": [{"name": user, "user": keys}],
        "contexts": [{"name": "minik8s", "context": {"cluster": "minik8s", "user": user}}],
        "current-context": "minik8s",
    }
    return yaml.safe_dump(config, sort_keys=False).encode()


def _subject(name: str, groups: Sequence[str]) -> x509.Name:
    organizations = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group) for group in groups]
    return x509.Name([*organizations, x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _load_key(pem: bytes) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(pem, None)
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise TypeError("not an elliptic-curve key")
    return key


def _certificate(subject: x509.Name, key: bytes, lifetime: timedelta, *, authority: bool) -> x509.CertificateBuilder:
    now, public_key = datetime.now(UTC), _load_key(key).public_key()
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=authority,
        crl_sign=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(public_key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + lifetime)
        .add_extension(x509.BasicConstraints(ca=authority, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), critical=False)
    )


def _sign(builder: x509.CertificateBuilder, issuer: x509.Name, issuer_key: bytes) -> bytes:
    key = _load_key(issuer_key)
    identifier = x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key())
    certificate = builder.issuer_name(issuer).add_extension(identifier, critical=False).sign(key, hashes.SHA256())
    return certificate.public_bytes(serialization.Encoding.PEM)
