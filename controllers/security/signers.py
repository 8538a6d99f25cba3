"""The four built-in signers, and what each demands of a certificate request."""

from base64 import b64decode
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from minik8s.api.conditions import conditions_of, is_true
from minik8s.api.objects import Object
from minik8s.api.times import timestamp

KUBELET_CLIENT = "kubernetes.io/kube-apiserver-client-kubelet"
_KEY_USAGES = {"digital signature", "key encipherment"}


@dataclass(frozen=True)
class Request:
    """What a CertificateSigningRequest asks to have certified."""

    common_name: str
    organizations: tuple[str, ...]
    usages: tuple[str, ...]
    name_kinds: frozenset[str] = frozenset()
    """The kinds of subjectAltName that it has: DNS, Email, IP, URI."""


def read_request(csr: Object) -> Request:
    from cryptography import x509

    request = x509.load_pem_x509_csr(b64decode(csr["spec"]["request"]))
    kinds: dict[type, str] = {
        x509.DNSName: "DNS",
        x509.RFC822Name: "Email",
        x509.IPAddress: "IP",
        x509.UniformResourceIdentifier: "URI",
    }
    names = [name for e in request.extensions if isinstance(e.value, x509.SubjectAlternativeName) for name in e.value]

    def attributes(oid: x509.ObjectIdentifier) -> tuple[str, ...]:
        return tuple(str(attribute.value) for attribute in request.subject.get_attributes_for_oid(oid))

    return Request(
        ("", *attributes(x509.NameOID.COMMON_NAME))[-1],
        attributes(x509.NameOID.ORGANIZATION_NAME),
        tuple(csr["spec"].get("usages", ())),
        frozenset(kinds[type(name)] for name in names if type(name) in kinds),
    )


def is_undecided(csr: Object) -> bool:
    return not is_true(csr, "Approved") and not is_true(csr, "Denied")


def with_verdict(csr: Object, type_: str, reason: str, message: str, now: float) -> Object:
    verdict = {"type": type_, "status": "True", "reason": reason, "message": message, "lastUpdateTime": timestamp(now)}
    return csr | {"status": csr["status"] | {"conditions": [*conditions_of(csr), verdict]}}


def _client(request: Request) -> Iterator[str]:
    for usage in request.usages:
        if usage not in (*_KEY_USAGES, "client auth"):
            yield f"invalid usage for client certificate: {usage}"
    if "client auth" not in request.usages:
        yield "missing required usage for client certificate: client auth"


def _kubelet_client(request: Request) -> Iterator[str]:
    yield from _in_nodes_group(request)
    yield from _without_names(request, "DNS", "Email", "IP", "URI")
    yield from _named_as_node(request)
    yield from _used_only_for(request, "client auth")


def _kubelet_serving(request: Request) -> Iterator[str]:
    yield from _in_nodes_group(request)
    if not request.name_kinds & {"DNS", "IP"}:
        yield "DNS or IP subjectAltName is required"
    yield from _without_names(request, "Email", "URI")
    yield from _used_only_for(request, "server auth")
    yield from _named_as_node(request)


def _in_nodes_group(request: Request) -> Iterator[str]:
    if request.organizations != ("system:nodes",):
        yield "subject organization is not system:nodes"


def _named_as_node(request: Request) -> Iterator[str]:
    if not request.common_name.startswith("system:node:"):
        yield "subject common name does not begin with system:node:"


def _without_names(request: Request, *kinds: str) -> Iterator[str]:
    return (f"{kind} subjectAltNames are not allowed" for kind in kinds if kind in request.name_kinds)


def _used_only_for(request: Request, purpose: str) -> Iterator[str]:
    """Key encipherment is optional, since only an RSA key can do it."""
    if set(request.usages) | {"key encipherment"} != (expected := _KEY_USAGES | {purpose}):
        yield f"usages did not match [{' '.join(sorted(expected))}]"


SIGNERS: dict[str, Callable[[Request], Iterator[str]]] = {
    "kubernetes.io/kube-apiserver-client": _client,
    KUBELET_CLIENT: _kubelet_client,
    "kubernetes.io/kubelet-serving": _kubelet_serving,
    "kubernetes.io/legacy-unknown": lambda request: iter(()),
}


def objection(signer: str, request: Request) -> str | None:
    """The first reason for which the signer refuses the request."""
    return next(SIGNERS[signer](request), None)
