"""The plugins that guard CertificateSigningRequests. Approving and signing each need a permission on the signer."""

from minik8s.api.resources import CERTIFICATE_SIGNING_REQUESTS as REQUESTS
from minik8s.runtime.serving import ADMIN_GROUP

from ..auth.authorization import may
from ..auth.csr import parse_request
from ..auth.quoting import quoted
from ..auth.rules import Access
from .chain import Attempt, Plugin
from .refusal import refusal

CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client"


class CertificateApproval(Plugin):
    resources = (f"{REQUESTS}/approval",)
    operations = ("UPDATE",)

    def validate(self, attempt: Attempt) -> None:
        _require_on_signer(attempt, "approve")


class CertificateSigning(Plugin):
    resources = (f"{REQUESTS}/status",)
    operations = ("UPDATE",)

    def validate(self, attempt: Attempt) -> None:
        if attempt.old and attempt.obj["status"] != attempt.old["status"]:
            _require_on_signer(attempt, "sign")


class CertificateSubjectRestriction(Plugin):
    """A certificate cannot be revoked, and no role limits system:masters, so none is issued for that group."""

    resources = (str(REQUESTS),)

    def validate(self, attempt: Attempt) -> None:
        if attempt.obj["spec"]["signerName"] == CLIENT_SIGNER:
            subject = parse_request(attempt.obj).subject
            if any((part.rfc4514_attribute_name, part.value) == ("O", ADMIN_GROUP) for part in subject):
                raise refusal(attempt, f"use of {CLIENT_SIGNER} signer with {ADMIN_GROUP} group is not allowed")


def _require_on_signer(attempt: Attempt, verb: str) -> None:
    signer = attempt.obj["spec"]["signerName"]
    names = signer, f"{signer.partition('/')[0]}/*"
    if not any(may(attempt.call, Access(verb, REQUESTS.group, "signers", name=name)) for name in names):
        raise refusal(attempt, f"user not permitted to {verb} requests with signerName {quoted(signer)}")
