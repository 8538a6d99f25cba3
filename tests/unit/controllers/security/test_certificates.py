from base64 import b64decode, b64encode
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from minik8s.api.times import timestamp
from minik8s.cluster import pki
from minik8s.controllers.security.authority import Authority
from minik8s.controllers.security.csr_approver import JOINING, RENEWAL, grounds_for
from minik8s.controllers.security.csr_cleaner import kept_until
from minik8s.controllers.security.csr_signer import awaits_signature, plan_signing, validity
from minik8s.controllers.security.signers import read_request
from tests.harness.certificates import CLIENT_AUTH, KEY, KUBELET_CLIENT, NODE, certificate_of, csr_spec

NOW, HOUR, DAY, YEAR = 1_900_000_000, 3600, 86400, 365 * 86400


def csr(*verdicts, status=(), **spec):
    conditions = [{"type": type_, "status": "True", "lastUpdateTime": timestamp(NOW + 10)} for type_ in verdicts]
    metadata = {"name": "jane", "creationTimestamp": timestamp(NOW)}
    return {"metadata": metadata, "spec": csr_spec(**spec), "status": {"conditions": conditions, **dict(status)}}


def authority_of(key, ends=NOW + 2 * YEAR):
    name, (start, end) = x509.Name.from_rfc4514_string("CN=ca"), (datetime.fromtimestamp(t, UTC) for t in (0, ends))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1).not_valid_before(start).not_valid_after(end)
    pem = builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    return pem, key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


@pytest.mark.parametrize("generate", [lambda: KEY, lambda: rsa.generate_private_key(65537, 2048)], ids=["ec", "rsa"])
def test_a_certificate_comes_from_the_authority_and_ends_with_it(generate):
    pems = authority_of(generate(), ends=NOW + DAY)
    (update,) = plan_signing(csr("Approved"), Authority(*pems).issue, NOW)
    certificate = certificate_of(update.obj)
    certificate.verify_directly_issued_by(x509.load_pem_x509_certificate(pems[0]))
    assert (certificate.subject.rfc4514_string(), certificate.public_key()) == ("CN=jane,O=dev", KEY.public_key())
    assert certificate.not_valid_after_utc.timestamp() == NOW + DAY


def test_an_unusable_authority_says_why():
    with pytest.raises(ValueError, match="does not belong"):
        Authority(authority_of(KEY)[0], pki.new_key())
    with pytest.raises(ValueError, match="expired on"):
        plan_signing(csr("Approved"), Authority(*authority_of(KEY, ends=NOW - DAY)).issue, NOW)


@pytest.mark.parametrize(
    ("requested", "left"), [(None, YEAR - 300), (5 * YEAR, YEAR - 300), (DAY, DAY - 300), (HOUR, HOUR), (1, 600)]
)
def test_validity(requested, left):
    assert validity(requested, NOW) == (NOW - 300, NOW + left)


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (csr("Approved"), True),
        (csr(), False),
        (csr("Denied"), False),
        (csr("Approved", "Failed"), False),
        (csr("Approved", signer="example.com/other"), False),
        (csr("Approved", status={"certificate": "x"}), False),
    ],
)
def test_what_is_signed(request_, expected):
    assert awaits_signature(request_) == expected


@pytest.mark.parametrize(
    ("spec", "requester", "expected"),
    [
        ({"subject": NODE}, "system:node:node09", [RENEWAL, JOINING]),
        ({"subject": NODE, "usages": [*CLIENT_AUTH, "key encipherment"]}, "system:node:other", [JOINING]),
        ({"subject": f"{NODE},O=system:masters"}, "joiner", []),
        ({"subject": NODE, "hosts": ["kubernetes"]}, "joiner", []),
        ({"subject": "O=system:nodes"}, "", []),
    ],
)
def test_what_may_be_approved(spec, requester, expected):
    assert grounds_for(read_request(csr(signer=KUBELET_CLIENT, **spec)), requester) == expected


def issued(seconds):
    request = b64decode(csr_spec()["request"])
    pem = Authority(*authority_of(KEY)).issue(request, CLIENT_AUTH, (NOW, NOW + seconds))
    return csr("Approved", status={"certificate": b64encode(pem).decode()})


@pytest.mark.parametrize(
    ("request_", "kept"),
    [
        (csr(), DAY),
        (csr("Approved"), DAY + 10),
        (csr("Denied"), HOUR + 10),
        (csr("Approved", "Failed"), HOUR + 10),
        (issued(YEAR), HOUR + 10),
        (issued(600), 600),
        (csr("Approved", status={"certificate": "AAAA"}), HOUR + 10),
    ],
)
def test_how_long_a_request_is_kept(request_, kept):
    assert kept_until(request_) == NOW + kept
