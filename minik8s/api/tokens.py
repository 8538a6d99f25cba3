"""ServiceAccount tokens: the claims that they carry, and the keys that sign and check them.

There are two layouts. A TokenRequest gives a token that expires, and may be bound to an object.
A token in a Secret has the legacy layout, and is good for as long as that Secret exists.
"""

import base64
import hashlib
import re
import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .objects import Object, name_of, namespace_of, uid_of

LEGACY_ISSUER = "kubernetes/serviceaccount"
TOKEN_SECRET_TYPE = "kubernetes.io/service-account-token"
ACCOUNT_NAME, ACCOUNT_UID = "kubernetes.io/service-account.name", "kubernetes.io/service-account.uid"
"""The annotations by which such a Secret names its ServiceAccount."""

_LEGACY = "kubernetes.io/serviceaccount/"
_BINDABLE = ("pod", "secret", "node")
_CURVE_ALGORITHMS = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}
_PEM_BLOCK = re.compile(rb"-----BEGIN ([A-Z ]+)-----.+?-----END \1-----", re.DOTALL)


class TokenError(ValueError):
    """The token is not good, for the reason given."""


class Binding(NamedTuple):
    """An object that a token names. An empty UID stands for any."""

    name: str
    uid: str = ""


@dataclass(frozen=True)
class Bearer:
    """Whom a token stands for. The caller must still check that these objects exist."""

    namespace: str
    account: Binding
    bound: Mapping[str, Binding]
    """Under `pod`, `secret` and `node`. The node of a token that is bound to a pod is for information only."""
    audiences: tuple[str, ...] = ()
    token_id: str = ""
    legacy: bool = False

    @property
    def username(self) -> str:
        return account_username(self.namespace, self.account.name)

    @property
    def groups(self) -> list[str]:
        return ["system:serviceaccounts", f"system:serviceaccounts:{self.namespace}"]


def account_username(namespace: str, name: str) -> str:
    return f"system:serviceaccount:{namespace}:{name}"


def legacy_claims(account: Object, secret_name: str) -> Object:
    return {
        "iss": LEGACY_ISSUER,
        f"{_LEGACY}namespace": namespace_of(account),
        f"{_LEGACY}secret.name": secret_name,
        f"{_LEGACY}service-account.name": name_of(account),
        f"{_LEGACY}service-account.uid": uid_of(account),
        "sub": account_username(namespace_of(account), name_of(account)),
    }


def requested_claims(
    account: Object, issuer: str, audiences: Sequence[str], now: float, seconds: int, bound: Mapping[str, Binding]
) -> Object:
    """The claims of a token from a TokenRequest. `bound` is as in Bearer."""
    named = {**bound, "serviceaccount": Binding(name_of(account), uid_of(account))}
    return {
        "aud": list(audiences),
        "exp": int(now) + seconds,
        "iat": int(now),
        "iss": issuer,
        "jti": str(uuid.uuid4()),
        "kubernetes.io": {"namespace": namespace_of(account)} | {kind: b._asdict() for kind, b in named.items()},
        "nbf": int(now),
        "sub": account_username(namespace_of(account), name_of(account)),
    }


def bearer_of(claims: Object) -> Bearer:
    """Reads claims of either layout."""
    try:
        if claims["iss"] == LEGACY_ISSUER:
            account = Binding(claims[f"{_LEGACY}service-account.name"], claims[f"{_LEGACY}service-account.uid"])
            secret = Binding(claims[f"{_LEGACY}secret.name"])
            return Bearer(claims[f"{_LEGACY}namespace"], account, {"secret": secret}, legacy=True)
        private, audiences = claims["kubernetes.io"], claims.get("aud", ())
        return Bearer(
            private["namespace"],
            Binding(**private["serviceaccount"]),
            {kind: Binding(**private[kind]) for kind in _BINDABLE if kind in private},
            (audiences,) if isinstance(audiences, str) else tuple(audiences),
            claims.get("jti", ""),
        )
    except (KeyError, TypeError) as error:
        raise TokenError("service account token claims could not be read") from error


class SigningKey:
    """An RSA or elliptic-curve private key. One that cannot be used is a ValueError."""

    def __init__(self, pem: bytes) -> None:
        self._key = _load_private_key(pem)
        self._algorithm, self._id = _algorithm(self._key.public_key()), _key_id(self._key.public_key())

    def sign(self, claims: Object) -> str:
        import jwt

        return jwt.encode(claims, self._key, self._algorithm, headers={"kid": self._id, "typ": None})


class VerifyingKeys:
    """All the public keys, private keys and certificates in a PEM text."""

    def __init__(self, pem: bytes) -> None:
        blocks = (block for block in _PEM_BLOCK.finditer(pem) if block[1] != b"EC PARAMETERS")
        keys = [_load_public_key(block[1], block[0]) for block in blocks]
        self._keys = [(key, _algorithm(key)) for key in keys]
        if not keys:
            raise ValueError("data does not contain any valid RSA or ECDSA public keys")

    def verify(self, token: str, issuers: Collection[str], now: float) -> Bearer:
        """Checks the signature, the issuer and the lifetime. Audiences are left to the caller."""
        claims = self._claims(token)
        if claims.get("iss") not in (LEGACY_ISSUER, *issuers):
            raise TokenError("service account token has an unknown issuer")
        leeway = 60  # for clocks that differ
        if now > claims.get("exp", now) + leeway:
            raise TokenError("service account token has expired")
        if now < claims.get("nbf", now) - leeway:
            raise TokenError("service account token is not valid yet")
        return bearer_of(claims)

    def as_jwks(self) -> list[Object]:
        """The public keys, as JSON Web Keys."""
        from jwt import get_algorithm_by_name

        jwks = []
        for key, algorithm in self._keys:
            numbers = get_algorithm_by_name(algorithm).to_jwk(key, as_dict=True)
            numbers.pop("key_ops", None)
            jwks.append({"use": "sig", "kid": _key_id(key), "alg": algorithm} | numbers)
        return jwks

    def _claims(self, token: str) -> Object:
        import jwt

        left_to_us: Any = {f"verify_{claim}": False for claim in ("aud", "exp", "iat", "nbf")}
        for key, algorithm in self._keys:
            try:
                return jwt.decode(token, key, [algorithm], left_to_us)
            except (jwt.InvalidTokenError, UnicodeError):
                continue
        raise TokenError("invalid bearer token")


def _load_private_key(pem: bytes) -> Any:
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        return load_pem_private_key(pem, None)
    except (TypeError, ValueError) as error:
        raise ValueError("data does not contain a valid, unencrypted RSA or ECDSA private key") from error


def _load_public_key(label: bytes, pem: bytes) -> Any:
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    if label == b"CERTIFICATE":
        from cryptography.x509 import load_pem_x509_certificate

        return load_pem_x509_certificate(pem).public_key()
    return _load_private_key(pem).public_key() if b"PRIVATE" in label else load_pem_public_key(pem)


def _algorithm(public_key: Any) -> str:
    from cryptography.hazmat.primitives.asymmetric import ec, rsa

    if isinstance(public_key, rsa.RSAPublicKey):
        return "RS256"
    if isinstance(public_key, ec.EllipticCurvePublicKey) and public_key.curve.name in _CURVE_ALGORITHMS:
        return _CURVE_ALGORITHMS[public_key.curve.name]
    raise ValueError("a key for tokens must be RSA, or ECDSA on P-256, P-384 or P-521")


def _key_id(public_key: Any) -> str:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    digest = hashlib.sha256(public_key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")
