"""Reads the PEM texts in a CertificateSigningRequest. The library is imported late, since that is slow."""

import base64
import re
from typing import TYPE_CHECKING

from minik8s.api.objects import Object

if TYPE_CHECKING:
    from cryptography.x509 import CertificateSigningRequest

_BEGIN = re.compile(rb"^-----BEGIN ([^\r\n]*)-----[ \t]*\r?\n([^\r\n]*)", re.MULTILINE)


def parse_request(csr: Object) -> "CertificateSigningRequest":
    """Raises ValueError."""
    from cryptography import x509

    pem = base64.b64decode(csr["spec"]["request"] or "")
    if not (block := _BEGIN.search(pem)) or block[1] != b"CERTIFICATE REQUEST":
        raise ValueError("PEM block type must be CERTIFICATE REQUEST")
    try:
        request = x509.load_pem_x509_csr(pem[block.start() :])
        _ = request.subject  # it is parsed only when read
    except (ValueError, TypeError, KeyError, x509.InvalidVersion) as error:
        raise ValueError("x509: malformed certificate request") from error
    return request


def request_problem(csr: Object) -> str | None:
    from cryptography.exceptions import UnsupportedAlgorithm

    try:
        if (request := parse_request(csr)).is_signature_valid:
            return None
        if (digest := request.signature_hash_algorithm) and digest.name in ("md5", "sha1"):
            return f"x509: cannot verify signature: insecure algorithm {digest.name}"
        return "x509: signature verification failure"
    except (ValueError, UnsupportedAlgorithm) as error:
        return str(error)


def certificate_problem(encoded: str) -> str | None:
    from cryptography import x509

    pem = base64.b64decode(encoded)
    if not (blocks := _BEGIN.findall(pem)):
        return "must contain at least one CERTIFICATE PEM block"
    for label, first_line in blocks:
        if label != b"CERTIFICATE":
            return f'only CERTIFICATE PEM blocks are allowed, found "{label.decode(errors="replace")}"'
        if b":" in first_line:
            return "no PEM block headers are permitted"
    try:
        x509.load_pem_x509_certificates(pem)
    except (ValueError, x509.InvalidVersion):
        return "x509: malformed certificate"
    return None
