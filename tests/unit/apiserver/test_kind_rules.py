"""The parsers behind the rules for addresses and for TLS Secrets."""

import datetime
import ipaddress

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st

from minik8s.apiserver.kinds.address_rules import canonical_ip, cidr_warnings, ip_warnings, parse_cidr, parse_ip
from minik8s.apiserver.kinds.cluster.key_pair import key_pair_warnings


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("010.000.0.01", "10.0.0.1"),
        ("100.200.0.10", "100.200.0.10"),
        ("::ffff:10.0.0.1", "10.0.0.1"),
        ("2001:0DB8::0001", "2001:db8::1"),
        ("fe80::1%eth0", "None"),
        ("1.2.3", "None"),
        ("1.2.3.4\n", "None"),
    ],
)
def test_sloppy_addresses(text, meaning):
    assert str(parse_ip(text)) == meaning


@given(st.ip_addresses().filter(lambda address: not getattr(address, "ipv4_mapped", None)), st.integers(0, 32))
def test_canonical_text_draws_no_complaint(address, bits):
    network = ipaddress.ip_network((address, bits), strict=False)
    assert parse_ip(str(address)) == address
    assert parse_cidr(str(network)).network == network
    assert [*canonical_ip(str(address)), *ip_warnings("", str(address)), *cidr_warnings("", str(network))] == []


@given(st.text("0123456789af:./", max_size=20))
def test_what_parses_has_a_spelling_that_parses_alike(text):
    for parse in (parse_ip, parse_cidr):
        if (value := parse(text)) is not None:
            assert parse(str(value)) == value


def test_key_pairs():
    def pem(key):
        form = serialization.PrivateFormat.PKCS8
        return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())

    key, name, day = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=a"), datetime.datetime(2020, 1, 1)
    signed = x509.CertificateBuilder(name, name, key.public_key(), 1, day, day).sign(key, None)
    certificate = signed.public_bytes(serialization.Encoding.PEM)
    assert list(key_pair_warnings(certificate, pem(key))) == []
    for pair, complaint in [
        ((certificate, pem(Ed25519PrivateKey.generate())), "private key does not match public key"),
        ((pem(key), certificate), "may have been switched"),
        ((certificate[:60], pem(key)), "malformed certificate"),
        ((certificate, pem(key)[:40]), "failed to parse private key"),
    ]:
        [warning] = key_pair_warnings(*pair)
        assert complaint in warning
