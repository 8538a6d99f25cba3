"""Whether a TLS Secret holds a certificate and its key. The complaints are those of Go's TLS library."""

import re
from collections.abc import Iterator

_PEM_TYPE = re.compile(rb"^-----BEGIN ([A-Z0-9 ]{1,60})-----", re.MULTILINE)


def key_pair_warnings(certificate: bytes, key: bytes) -> Iterator[str]:
    problem = (
        _missing_block(certificate, "certificate", "CERTIFICATE")
        or _missing_block(key, "key", "PRIVATE KEY")
        or _mismatch(certificate, key)
    )
    if problem:
        yield problem


def _missing_block(content: bytes, what: str, wanted: str) -> str | None:
    types = [found.decode() for found in _PEM_TYPE.findall(content)]
    if not types:
        return f"tls: failed to find any PEM data in {what} input"
    if not any(type_.endswith(wanted) for type_ in types):
        return f'tls: failed to find "{wanted}" PEM block in {what} input; PEM inputs may have been switched'
    return None


def _mismatch(certificate: bytes, key: bytes) -> str | None:
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        public = x509.load_pem_x509_certificate(certificate).public_key()
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        return "x509: malformed certificate"
    try:  # the key is never used, and proving its primes would hold up every other request
        private = load_pem_private_key(key, None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return "tls: failed to parse private key"
    return None if private.public_key() == public else "tls: private key does not match public key"
