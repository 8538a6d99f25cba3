"""Certificates as openssl prints them."""

from collections.abc import Iterator
from datetime import datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID

_USAGES = {
    ExtendedKeyUsageOID.SERVER_AUTH: "TLS Web Server Authentication",
    ExtendedKeyUsageOID.CLIENT_AUTH: "TLS Web Client Authentication",
}


def distinguished(name: x509.Name) -> str:
    return ", ".join(f"{part.rfc4514_attribute_name} = {part.value!s}" for part in name)


def facts_of(certificate: x509.Certificate, digest: hashes.HashAlgorithm) -> dict[str, str]:
    """Lines by the option that asks for them."""
    start = f"notBefore={_date(certificate.not_valid_before_utc)}\n"
    end = f"notAfter={_date(certificate.not_valid_after_utc)}\n"
    return {
        "subject": f"subject={distinguished(certificate.subject)}\n",
        "issuer": f"issuer={distinguished(certificate.issuer)}\n",
        "serial": f"serial={_serial(certificate).hex().upper()}\n",
        "fingerprint": f"{digest.name} Fingerprint={certificate.fingerprint(digest).hex(':').upper()}\n",
        "startdate": start,
        "enddate": end,
        "dates": start + end,
    }


def extensions(certificate: x509.Certificate) -> Iterator[tuple[str, str, str]]:
    """The name, title and value of those that matter in a cluster."""
    for extension in certificate.extensions:
        value, mark = extension.value, "critical" * extension.critical
        if isinstance(value, x509.BasicConstraints):
            yield "basicConstraints", f"X509v3 Basic Constraints: {mark}", f"CA:{str(value.ca).upper()}"
        elif isinstance(value, x509.ExtendedKeyUsage):
            usages = (_USAGES.get(usage, usage.dotted_string) for usage in value)
            yield "extendedKeyUsage", f"X509v3 Extended Key Usage: {mark}", ", ".join(usages)
        elif isinstance(value, x509.SubjectAlternativeName):
            names = (f"{'IP Address' if isinstance(n, x509.IPAddress) else 'DNS'}:{n.value}" for n in value)
            yield "subjectAltName", f"X509v3 Subject Alternative Name: {mark}", ", ".join(names)


def as_text(certificate: x509.Certificate) -> str:
    is_rsa = isinstance(certificate.public_key(), rsa.RSAPublicKey)
    lines = [
        "Version: 3 (0x2)",
        "Serial Number:",
        f"    {_serial(certificate).hex(':')}",
        f"Issuer: {distinguished(certificate.issuer)}",
        "Validity",
        f"    Not Before: {_date(certificate.not_valid_before_utc)}",
        f"    Not After : {_date(certificate.not_valid_after_utc)}",
        f"Subject: {distinguished(certificate.subject)}",
        "Subject Public Key Info:",
        f"    Public Key Algorithm: {'rsaEncryption' if is_rsa else 'id-ecPublicKey'}",
        "X509v3 extensions:",
        *(line for _, title, text in extensions(certificate) for line in (f"    {title}", f"        {text}")),
    ]
    return "Certificate:\n    Data:\n" + "".join(f"        {line}\n" for line in lines)


def _serial(certificate: x509.Certificate) -> bytes:
    number = abs(certificate.serial_number)
    return number.to_bytes(max((number.bit_length() + 7) // 8, 1))


def _date(moment: datetime) -> str:
    return f"{moment:%b} {moment.day:2} {moment:%T %Y} GMT"
