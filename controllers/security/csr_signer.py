"""Issues the certificate for each approved request that names a built-in signer."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from minik8s.api.conditions import is_true
from minik8s.api.objects import Object
from minik8s.api.resources import CERTIFICATE_SIGNING_REQUESTS
from minik8s.runtime.actions import Plan, Update, update_status
from minik8s.runtime.process import FatalError

from ..base import ManagedController
from ..options import Options
from .pem import read_pem
from .signers import SIGNERS, objection, read_request, with_verdict

if TYPE_CHECKING:
    from .authority import Authority

SHORTEST_LIFE, SHORT_LIFE, LONGEST_LIFE = 600, 8 * 3600, 365 * 86400
BACKDATE = 300
"""A certificate starts a little in the past, for clocks that differ."""


class Validity(NamedTuple):
    not_before: float
    not_after: float


Issue = Callable[[bytes, list[str], Validity], bytes]
"""From a PEM request and its usages to a PEM certificate."""


class CsrSigner(ManagedController):
    name = "certificatesigningrequest-signing-controller"
    aliases = ("csrsigning",)
    resource = CERTIFICATE_SIGNING_REQUESTS

    @classmethod
    def applies(cls, options: Options) -> bool:
        if (options.cluster_signing_cert_file is None) != (options.cluster_signing_key_file is None):
            raise FatalError("--cluster-signing-cert-file and --cluster-signing-key-file must be given together")
        return options.cluster_signing_cert_file is not None

    def set_up(self) -> None:
        self._pems = (
            read_pem("--cluster-signing-cert-file", self.options.cluster_signing_cert_file, "CERTIFICATE"),
            read_pem("--cluster-signing-key-file", self.options.cluster_signing_key_file, "PRIVATE KEY"),
        )

    @cached_property
    def _authority(self) -> "Authority":
        from .authority import Authority

        return Authority(*self._pems)

    async def reconcile(self, csr: Object) -> Plan:
        return plan_signing(csr, self._authority.issue, self.clock.now()) if awaits_signature(csr) else []


def awaits_signature(csr: Object) -> bool:
    approved = is_true(csr, "Approved") and not is_true(csr, "Denied") and not is_true(csr, "Failed")
    return approved and csr["spec"]["signerName"] in SIGNERS and "certificate" not in csr["status"]


def plan_signing(csr: Object, issue: Issue, now: float) -> Plan:
    spec = csr["spec"]
    if reason := objection(spec["signerName"], read_request(csr)):
        failed = with_verdict(csr, "Failed", "SignerValidationFailure", reason, now)
        return [Update(CERTIFICATE_SIGNING_REQUESTS, failed, "status")]
    certificate = issue(b64decode(spec["request"]), spec["usages"], validity(spec.get("expirationSeconds"), now))
    status = csr["status"] | {"certificate": b64encode(certificate).decode()}
    return update_status(CERTIFICATE_SIGNING_REQUESTS, csr, status)


def validity(requested_seconds: int | None, now: float) -> Validity:
    """A short life is counted from now, and a long one from its backdated start."""
    life = min(max(requested_seconds or LONGEST_LIFE, SHORTEST_LIFE), LONGEST_LIFE)
    return Validity(now - BACKDATE, now + life - (0 if life < SHORT_LIFE else BACKDATE))
