"""CertificateSigningRequest. One party asks, a second approves through `approval`, a third signs through `status`."""

from collections.abc import Iterable

from minik8s.api.names import dns_label, dns_subdomain
from minik8s.api.objects import Object, clone
from minik8s.api.times import age

from ...auth.csr import certificate_problem, request_problem
from ...auth.quoting import quoted
from ...fields.sets import Fields
from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, FieldError, duplicate, forbidden, invalid, required, too_long
from ...registry.kind import Kind
from ...registry.strategy import Strategy, field_at
from ...registry.subresources import Facet, put_back
from ..rules import distinct, each, must_be_one_of, needs, one_of

VERDICTS = ("Approved", "Denied")
FINAL = (*VERDICTS, "Failed")
USAGES = (
    *("any", "cert sign", "client auth", "code signing", "content commitment", "crl sign", "data encipherment"),
    *("decipher only", "digital signature", "email protection", "encipher only", "ipsec end system", "ipsec tunnel"),
    *("ipsec user", "key agreement", "key encipherment", "microsoft sgc", "netscape sgc", "ocsp signing", "s/mime"),
    *("server auth", "signing", "timestamping"),
)
_LONGEST_SIGNER = 571


def _conditions(csr: Object, type_: str | None = None) -> list[Object]:
    return [condition for condition in csr["status"].get("conditions", ()) if type_ in (None, condition["type"])]


def _state(csr: Object) -> str:
    verdict = "Denied" if _conditions(csr, "Denied") else "Approved" if _conditions(csr, "Approved") else "Pending"
    return verdict + ",Failed" * bool(_conditions(csr, "Failed")) + ",Issued" * ("certificate" in csr["status"])


def _duration(csr: Object) -> str:
    return age(csr["spec"]["expirationSeconds"]) if "expirationSeconds" in csr["spec"] else "<none>"


class Approval(Facet):
    """Changes the conditions alone."""

    def ignored(self, kind: Kind) -> Fields:
        return {"f:spec": {}, "f:status": {"f:certificate": {}}}

    def prepare(self, call: Call, obj: Object, old: Object) -> None:
        put_back(obj, old, ["spec"])
        put_back(obj["status"], old["status"], ["certificate"])
        _stamp(call, obj, old)

    def validate(self, call: Call, obj: Object, old: Object) -> Iterable[FieldError]:
        return _condition_errors(obj, old)


class SigningRequestStrategy(Strategy):
    serves = ("certificates.k8s.io", "v1", "certificatesigningrequests")
    name_rule = staticmethod(lambda _: ())
    finalizers_need_domain = True
    columns = (
        NAME,
        AGE,
        Column("SignerName", field_at("spec", "signerName")),
        Column("Requestor", field_at("spec", "username")),
        Column("RequestedDuration", _duration),
        Column("Condition", _state),
    )
    selectable = {"spec.signerName": field_at("spec", "signerName")}
    subresources = {"approval": Approval()}

    def prepare_create(self, call: Call, obj: Object) -> None:
        """An approver relies on who asked, so the server says it and not the client."""
        put_back(obj["spec"], call.user.info(), ("username", "uid", "groups", "extra"))

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        put_back(obj, old, ["spec"])

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        if problem := request_problem(obj):
            yield invalid("spec.request", spec["request"], problem)
        yield from needs(spec, "spec", "usages")
        for path, usage in each(spec, "usages", "spec"):
            yield from one_of(path, usage, USAGES)
        yield from distinct(each(spec, "usages", "spec"))
        yield from _signer_errors("spec.signerName", spec["signerName"])
        if spec.get("expirationSeconds", 600) < 600:
            detail = "may not specify a duration less than 600 seconds (10 minutes)"
            yield invalid("spec.expirationSeconds", spec["expirationSeconds"], detail)

    def validate_update(self, obj: Object, old: Object) -> Iterable[FieldError]:
        return ()

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        """A signer cannot reword a verdict."""
        for verdict in VERDICTS:
            for new, kept in zip(_conditions(obj, verdict), _conditions(old, verdict), strict=False):
                new.clear()
                new.update(clone(kept))
        _stamp(call, obj, old)

    def validate_status(self, obj: Object, old: Object) -> Errors:
        yield from _condition_errors(obj, old)
        for verdict in VERDICTS:
            if len(_conditions(obj, verdict)) > len(_conditions(old, verdict)):
                yield forbidden("status.conditions", f'updates may not add a condition of type "{verdict}"')
        if (certificate := obj["status"].get("certificate")) != old["status"].get("certificate"):
            if certificate and (problem := certificate_problem(certificate)):
                yield invalid("status.certificate", "<certificate data>", problem)
            if "certificate" in old["status"]:
                yield forbidden("status.certificate", "updates may not modify existing certificate content")


def _stamp(call: Call, csr: Object, old: Object) -> None:
    now = call.registry.timestamp()
    since = {(c["type"], c["status"]): c["lastTransitionTime"] for c in _conditions(old)}
    for condition in _conditions(csr):
        condition["lastUpdateTime"] = condition["lastUpdateTime"] or now
        unchanged = since.get((condition["type"], condition["status"]))
        condition["lastTransitionTime"] = condition["lastTransitionTime"] or unchanged or now


def _condition_errors(csr: Object, old: Object) -> Errors:
    seen: set[str] = set()
    for index, condition in enumerate(_conditions(csr)):
        path, type_, status = f"status.conditions[{index}]", condition["type"], condition["status"]
        if not type_:
            yield required(f"{path}.type")
        allowed = ["True"] if type_ in FINAL else ["False", "True", "Unknown"]
        yield from must_be_one_of(f"{path}.status", status, allowed)
        if type_ in VERDICTS and seen.intersection(VERDICTS) - {type_}:
            yield invalid("status.conditions", type_, "Approved and Denied conditions are mutually exclusive")
        if type_ in seen:
            yield duplicate(f"{path}.type", type_)
        seen.add(type_)
    for type_ in FINAL:
        if len(_conditions(csr, type_)) < len(_conditions(old, type_)):
            yield forbidden("status.conditions", f'updates may not remove a condition of type "{type_}"')


def _signer_errors(path: str, signer: str) -> Errors:
    if not signer:
        yield required(path)
    elif signer == "kubernetes.io/legacy-unknown":
        yield invalid(path, signer, "the legacy signerName is not allowed via this API version")
    elif signer.count("/") != 1:
        yield invalid(path, signer, "must be a fully qualified domain and path of the form 'example.com/signer-name'")
    else:
        domain, name = signer.split("/")
        for text, rule in ((domain, dns_label), (name, dns_subdomain)):
            for label in [label for label in text.split(".") if rule(label)][:1]:
                yield from (invalid(path, text, f"validating label {quoted(label)}: {why}") for why in rule(label))
        if "." not in domain:
            yield invalid(path, domain, "should be a domain with at least two segments separated by dots")
        if len(domain) > 253 or len(signer) > _LONGEST_SIGNER:
            yield too_long(path, 253 if len(domain) > 253 else _LONGEST_SIGNER)
