"""Lets a user act as another, as `kubectl --as` does. Each part of the new identity needs its own permission."""

from collections import defaultdict
from urllib.parse import unquote

from minik8s.api.errors import bad_request
from minik8s.api.names import dns_label, dns_subdomain

from ..http.request import Request
from ..registry.registry import Registry
from .authorization import authorize
from .rules import Access
from .user import ANONYMOUS, UNAUTHENTICATED, User, signed_in

_PREFIX, _GROUP, _EXTRA = b"impersonate-", b"impersonate-group", b"impersonate-extra-"
_AUTHENTICATION = "authentication.k8s.io"


def wants_impersonation(request: Request) -> bool:
    return _PREFIX in b" ".join(request.headers)


def impersonated(request: Request, sender: User, registry: Registry) -> User:
    name, uid = request.header(b"impersonate-user"), request.header(b"impersonate-uid")
    groups, extra = [], defaultdict(list)
    for header, value in request.scope["headers"]:
        if header == _GROUP:
            groups.append(value.decode(errors="replace"))
        elif header.startswith(_EXTRA):
            extra[unquote(header.removeprefix(_EXTRA))].append(value.decode(errors="replace"))
    if not name:
        if groups or extra or uid:
            raise bad_request("requested groups, a UID or extra fields without impersonating a user")
        return sender

    def require(resource: str, value: str, group: str = "", subresource: str = "", namespace: str = "") -> None:
        authorize(registry, sender, Access("impersonate", group, resource, subresource, namespace, value))

    namespace, account = _account_of(name)
    require("serviceaccounts" if account else "users", account or name, namespace=namespace)
    for group in groups:
        require("groups", group)
    for key, values in extra.items():
        for value in values:
            require("userextras", value, _AUTHENTICATION, key)
    if uid:
        require("uids", uid, _AUTHENTICATION)
    if account and not groups:
        groups = ["system:serviceaccounts", f"system:serviceaccounts:{namespace}"]
    if name == ANONYMOUS.name and UNAUTHENTICATED not in groups:
        groups.append(UNAUTHENTICATED)
    return User(name, signed_in(groups), uid, dict(extra))


def _account_of(username: str) -> tuple[str, str]:
    match username.split(":"):
        case ["system", "serviceaccount", namespace, name] if not dns_label(namespace) and not dns_subdomain(name):
            return namespace, name
    return "", ""
