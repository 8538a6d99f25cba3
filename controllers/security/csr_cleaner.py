"""Deletes certificate requests that have served their purpose. Like certificates, it keeps to the wall clock."""

import math
from base64 import b64decode

from minik8s.api.conditions import conditions_of
from minik8s.api.objects import Object
from minik8s.api.resources import CERTIFICATE_SIGNING_REQUESTS
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Delete, Plan, Requeue

from ..base import ManagedController

KEEP_SETTLED, KEEP_UNSETTLED = 3600, 86400


class CsrCleaner(ManagedController):
    name = "certificatesigningrequest-cleaner-controller"
    aliases = ("csrcleaner",)
    resource = CERTIFICATE_SIGNING_REQUESTS

    async def reconcile(self, csr: Object) -> Plan:
        left = kept_until(csr) - self.clock.now()
        return [Requeue(left)] if left > 0 else [Delete(self.resource, csr, if_unchanged=True)]


def kept_until(csr: Object) -> float:
    """An hour after it was issued, denied or failed; a day while it waits; and never past its certificate's end."""
    created, certificate = csr["metadata"]["creationTimestamp"], csr["status"].get("certificate")
    when = {c["type"]: parse_timestamp(c.get("lastUpdateTime") or created) for c in conditions_of(csr)}
    settling = ("Denied", "Failed", "Approved") if certificate else ("Denied", "Failed")
    deadlines = [when[type_] + KEEP_SETTLED for type_ in settling if type_ in when]
    deadlines.append(when.get("Approved", parse_timestamp(created)) + KEEP_UNSETTLED)
    return min(*deadlines, _end_of(certificate) if certificate else math.inf)


def _end_of(certificate: str) -> float:
    from cryptography import x509

    try:
        return x509.load_pem_x509_certificate(b64decode(certificate)).not_valid_after_utc.timestamp()
    except ValueError:  # another signer's, in a form that only Go reads
        return math.inf
