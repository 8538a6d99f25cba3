"""The certificates on nodes. They are real X.509, from authorities that nothing outside the simulation trusts.

Each key follows from a name, so it is no secret, and all nodes agree on the authorities without storing them.
"""

import hashlib
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ..nodes.machine import CONTROL_PLANE, Machine

AUTHORITIES = {"ca": "kubernetes", "etcd/ca": "etcd-ca", "front-proxy-ca": "front-proxy-ca"}
"""Their common names, by the stem of their files."""
_PEM = serialization.Encoding.PEM


class Identity(NamedTuple):
    name: str
    authority: str = "ca"
    group: str = ""
    hosts: tuple[str, ...] = ()
    """Those that it may serve."""
    is_client: bool = True


_ADDRESS = Machine(0).address
_ETCD_HOSTS = (CONTROL_PLANE, "localhost", _ADDRESS, "127.0.0.1", "::1")
_API_NAMES = ("kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")
PAIRS = {
    "apiserver": Identity("kube-apiserver", hosts=(CONTROL_PLANE, *_API_NAMES, "10.96.0.1", _ADDRESS), is_client=False),
    "apiserver-etcd-client": Identity("kube-apiserver-etcd-client", "etcd/ca"),
    "apiserver-kubelet-client": Identity("kube-apiserver-kubelet-client", group="kubeadm:cluster-admins"),
    "etcd/healthcheck-client": Identity("kube-etcd-healthcheck-client", "etcd/ca"),
    "etcd/peer": Identity(CONTROL_PLANE, "etcd/ca", hosts=_ETCD_HOSTS),
    "etcd/server": Identity(CONTROL_PLANE, "etcd/ca", hosts=_ETCD_HOSTS),
    "front-proxy-client": Identity("front-proxy-client", "front-proxy-ca"),
}
KUBECONFIGS = {
    "admin.conf": Identity("kubernetes-admin", group="kubeadm:cluster-admins"),
    "controller-manager.conf": Identity("system:kube-controller-manager"),
    "scheduler.conf": Identity("system:kube-scheduler"),
    "super-admin.conf": Identity("kubernetes-super-admin", group="system:masters"),
}


def key_pem(label: str) -> bytes:
    layout = serialization.PrivateFormat.TraditionalOpenSSL
    return _key(label).private_bytes(_PEM, layout, serialization.NoEncryption())


def public_key_pem(label: str) -> bytes:
    return _key(label).public_key().public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def authority_hash() -> str:
    """What `kubeadm join` pins."""
    key = _key("ca").public_key()
    der = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return f"sha256:{hashlib.sha256(der).hexdigest()}"


@lru_cache
def authority_pem(stem: str) -> bytes:
    builder = _begin(_subject(AUTHORITIES[stem]), stem, days=3650, is_authority=True)
    return _sign(builder, stem)


def issue(identity: Identity, label: str) -> bytes:
    """A certificate for a year, whose key is `key_pem(label)`."""
    builder = _begin(_subject(identity.name, identity.group), label, days=365, is_authority=False)
    usages = [ExtendedKeyUsageOID.SERVER_AUTH] if identity.hosts else []
    if identity.is_client:
        usages.append(ExtendedKeyUsageOID.CLIENT_AUTH)
    builder = builder.add_extension(x509.ExtendedKeyUsage(usages), critical=False)
    if identity.hosts:
        names = (
            x509.DNSName(host) if host[0].isalpha() else x509.IPAddress(ip_address(host)) for host in identity.hosts
        )
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    return _sign(builder, identity.authority)


def parse(pem: str | bytes) -> x509.Certificate | None:
    try:
        return x509.load_pem_x509_certificate(pem.encode() if isinstance(pem, str) else pem)
    except (ValueError, x509.InvalidVersion):
        return None


def is_authority(pem: str, stem: str) -> bool:
    certificate = parse(pem)
    return bool(certificate and certificate.subject == _subject(AUTHORITIES[stem]) and is_from(pem, stem))


def is_from(pem: str, stem: str) -> bool:
    """Whether that authority signed it, and it has not expired."""
    if not (certificate := parse(pem)):
        return False
    try:
        certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(authority_pem(stem)))
    except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        return False
    return certificate.not_valid_after_utc > datetime.now(UTC)


def fault_of_pair(certificate_pem: str, private_pem: str) -> str:
    """What Go's TLS library would say of them."""
    if not (certificate := parse(certificate_pem)):
        return "tls: failed to find any PEM data in certificate input"
    try:
        key = serialization.load_pem_private_key(private_pem.encode(), None, unsafe_skip_rsa_key_validation=True)
        return "" if key.public_key() == certificate.public_key() else "tls: private key does not match public key"
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return "tls: failed to find any PEM data in key input"


@lru_cache(maxsize=64)
def _key(label: str) -> ec.EllipticCurvePrivateKey:
    secret = int.from_bytes(hashlib.sha256(f"minik8s, simulated: {label}".encode()).digest()[:31])
    return ec.derive_private_key(secret, ec.SECP256R1())


def _subject(name: str, group: str = "") -> x509.Name:
    parts = ((NameOID.ORGANIZATION_NAME, group), (NameOID.COMMON_NAME, name))
    return x509.Name([x509.NameAttribute(oid, value) for oid, value in parts if value])


def _begin(subject: x509.Name, label: str, *, days: int, is_authority: bool) -> x509.CertificateBuilder:
    now, serial = datetime.now(UTC), x509.random_serial_number() >> 96
    builder = x509.CertificateBuilder(None, subject, _key(label).public_key(), serial + 1)
    builder = builder.not_valid_before(now - timedelta(minutes=5)).not_valid_after(now + timedelta(days=days))
    return builder.add_extension(x509.BasicConstraints(is_authority, None), critical=True)


def _sign(builder: x509.CertificateBuilder, authority: str) -> bytes:
    builder = builder.issuer_name(_subject(AUTHORITIES[authority]))
    return builder.sign(_key(authority), hashes.SHA256()).public_bytes(_PEM)
