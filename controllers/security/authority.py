"""A certificate authority with an RSA or an elliptic-curve key. It is imported only when there is a request to sign."""

from collections.abc import Collection
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key

_PURPOSES = {
    "any": "2.5.29.37.0",
    "server auth": "1.3.6.1.5.5.7.3.1",
    "client auth": "1.3.6.1.5.5.7.3.2",
    "code signing": "1.3.6.1.5.5.7.3.3",
    "email protection": "1.3.6.1.5.5.7.3.4",
    "s/mime": "1.3.6.1.5.5.7.3.4",
    "ipsec end system": "1.3.6.1.5.5.7.3.5",
    "ipsec tunnel": "1.3.6.1.5.5.7.3.6",
    "ipsec user": "1.3.6.1.5.5.7.3.7",
    "timestamping": "1.3.6.1.5.5.7.3.8",
    "ocsp signing": "1.3.6.1.5.5.7.3.9",
    "microsoft sgc": "1.3.6.1.4.1.311.10.3.3",
    "netscape sgc": "2.16.840.1.113730.4.1",
}
_NAME_KINDS = (x509.DNSName, x509.RFC822Name, x509.IPAddress, x509.UniformResourceIdentifier)


class Authority:
    def __init__(self, certificate: bytes, key: bytes) -> None:
        self._certificate, private_key = x509.load_pem_x509_certificate(certificate), load_pem_private_key(key, None)
        if not isinstance(private_key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey):
            raise ValueError("the signing key must be an RSA or an elliptic-curve key")
        if private_key.public_key() != self._certificate.public_key():
            raise ValueError("the signing key does not belong to the signing certificate")
        self._key = private_key

    def issue(self, request_pem: bytes, usages: Collection[str], validity: tuple[float, float]) -> bytes:
        """Of the request it takes the subject, the key and the alternative names. It never makes an authority."""
        request, end = x509.load_pem_x509_csr(request_pem), self._certificate.not_valid_after_utc
        not_before, not_after = (datetime.fromtimestamp(seconds, UTC) for seconds in validity)
        if not_before >= end:
            raise ValueError(f"the signing certificate expired on {end:%Y-%m-%d}")
        builder = x509.CertificateBuilder(
            issuer_name=self._certificate.subject,
            subject_name=request.subject,
            public_key=request.public_key(),
            serial_number=x509.random_serial_number(),
        )
        builder = builder.not_valid_before(not_before).not_valid_after(min(not_after, end))
        for extension, critical in self._extensions(request, usages):
            builder = builder.add_extension(extension, critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)

    def _extensions(
        self, request: x509.CertificateSigningRequest, usages: Collection[str]
    ) -> list[tuple[x509.ExtensionType, bool]]:
        extensions: list[tuple[x509.ExtensionType, bool]] = []
        if any(usage not in _PURPOSES for usage in usages):
            extensions.append((_key_usage(usages), True))
        if purposes := sorted({_PURPOSES[usage] for usage in usages if usage in _PURPOSES}):
            extensions.append((x509.ExtendedKeyUsage(map(x509.ObjectIdentifier, purposes)), False))
        extensions.append((x509.BasicConstraints(ca=False, path_length=None), True))
        for own in self._certificate.extensions:
            if isinstance(own.value, x509.SubjectKeyIdentifier):
                extensions.append((x509.AuthorityKeyIdentifier.from_issuer_subject_key_identifier(own.value), False))
        asked = [
            name for e in request.extensions if isinstance(e.value, x509.SubjectAlternativeName) for name in e.value
        ]
        if names := [name for kind in _NAME_KINDS for name in asked if isinstance(name, kind)]:
            extensions.append((x509.SubjectAlternativeName(names), len(request.subject) == 0))
        return extensions


def _key_usage(usages: Collection[str]) -> x509.KeyUsage:
    agreement = "key agreement" in usages
    return x509.KeyUsage(
        digital_signature="digital signature" in usages or "signing" in usages,
        content_commitment="content commitment" in usages,
        key_encipherment="key encipherment" in usages,
        data_encipherment="data encipherment" in usages,
        key_agreement=agreement,
        key_cert_sign="cert sign" in usages,
        crl_sign="crl sign" in usages,
        encipher_only=agreement and "encipher only" in usages,
        decipher_only=agreement and "decipher only" in usages,
    )
