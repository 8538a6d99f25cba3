import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from minik8s.api.tokens import Bearer, Binding, SigningKey, TokenError, VerifyingKeys, legacy_claims, requested_claims
from minik8s.cluster import pki

ACCOUNT = {"metadata": {"namespace": "shop", "name": "robot", "uid": "u1"}}
ISSUER, NOW = "https://issuer.example", 1_800_000_000
KEY = pki.new_key()


def pem(key):
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def claims(**bound):
    return requested_claims(ACCOUNT, ISSUER, ["api"], NOW, 600, bound)


@pytest.mark.parametrize(
    ("algorithm", "generate"),
    [
        ("RS256", lambda: rsa.generate_private_key(65537, 2048)),
        ("ES256", lambda: ec.generate_private_key(ec.SECP256R1())),
        ("ES384", lambda: ec.generate_private_key(ec.SECP384R1())),
        ("ES512", lambda: ec.generate_private_key(ec.SECP521R1())),
    ],
)
def test_a_legacy_token_verifies_with_any_of_several_keys(algorithm, generate):
    key = generate()
    token = SigningKey(pem(key)).sign(legacy_claims(ACCOUNT, "robot-token"))
    public = key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    bearer = VerifyingKeys(KEY + public).verify(token, [ISSUER], NOW)
    assert bearer == Bearer("shop", Binding("robot", "u1"), {"secret": Binding("robot-token")}, legacy=True)
    assert bearer.username == "system:serviceaccount:shop:robot"
    header = jwt.get_unverified_header(token)
    assert (header["alg"], set(header)) == (algorithm, {"alg", "kid"})


def test_a_requested_token_names_its_audiences_and_objects():
    authority, made = pki.new_authority(), claims(pod=Binding("web", "u2"))
    bearer = VerifyingKeys(authority.certificate).verify(SigningKey(authority.key).sign(made), [ISSUER], NOW + 600)
    assert bearer == Bearer("shop", Binding("robot", "u1"), {"pod": Binding("web", "u2")}, ("api",), made["jti"])


@pytest.mark.parametrize(
    ("token", "now", "reason"),
    [
        (SigningKey(KEY).sign(claims()), NOW + 661, "has expired"),
        (SigningKey(KEY).sign(claims()), NOW - 61, "not valid yet"),
        (SigningKey(KEY).sign(claims() | {"iss": "other"}), NOW, "unknown issuer"),
        (SigningKey(KEY).sign({"iss": ISSUER}), NOW, "could not be read"),
        (SigningKey(pki.new_key()).sign(claims()), NOW, "invalid bearer token"),
        (jwt.encode(claims(), None, "none"), NOW, "invalid bearer token"),
        ("not.a.tökén", NOW, "invalid bearer token"),
    ],
    ids=["expired", "early", "issuer", "claims", "other key", "unsigned", "garbage"],
)
def test_a_bad_token_is_refused(token, now, reason):
    with pytest.raises(TokenError, match=reason):
        VerifyingKeys(KEY).verify(token, [ISSUER], now)


@pytest.mark.parametrize("load", [SigningKey, VerifyingKeys])
@pytest.mark.parametrize("text", [b"", pem(ed25519.Ed25519PrivateKey.generate())], ids=["empty", "ed25519"])
def test_an_unusable_key_is_refused(load, text):
    with pytest.raises(ValueError, match="RSA"):
        load(text)
