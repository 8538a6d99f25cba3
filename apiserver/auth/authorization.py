"""Decides whether a user may do what they ask. The group system:masters may do anything; for others, RBAC decides."""

import html

from minik8s.api.errors import ApiError, forbidden
from minik8s.api.resources import Resource

from ..http.request import Request, selected_name
from ..registry.call import Call
from ..registry.registry import Registry
from .quoting import quoted
from .rbac import Decision, rbac_of
from .rules import Access
from .user import User

_ADMIN = Decision(True)


def decide(registry: Registry, user: User, access: Access) -> Decision:
    return _ADMIN if user.is_admin else rbac_of(registry).decide(user, access)


def may(call: Call, access: Access) -> bool:
    return decide(call.registry, call.user, access).allowed


def authorize(registry: Registry, user: User, access: Access) -> None:
    allowed, reason = decide(registry, user, access)
    if not allowed:
        raise _refusal(user, access, reason)


def authorize_request(request: Request, registry: Registry) -> None:
    if request.user.is_admin:
        return
    if request.plural:
        where = request.group, request.plural, request.subresource, request.namespace
        access = Access(request.verb, *where, selected_name(request))
    else:
        access = Access(request.verb, path=request.path)
    authorize(registry, request.user, access)


def authorize_call(call: Call, verb: str) -> None:
    """The same for a further verb that a request turns out to need."""
    access = Access(verb, call.resource.group, call.resource.plural, call.subresource, call.namespace, call.name)
    authorize(call.registry, call.user, access)


def _refusal(user: User, access: Access, reason: str) -> ApiError:
    if access.path is None:
        scope = f"in the namespace {quoted(access.namespace)}" if access.namespace else "at the cluster scope"
        what = f"resource {quoted(access.target)} in API group {quoted(access.group)} {scope}"
    else:
        what = f"path {quoted(access.path)}"
    why = html.escape(f"User {quoted(user.name)} cannot {access.verb} {what}", quote=False)
    why += f": {reason}" if reason else ""
    if access.path is not None:
        return ApiError(403, "Forbidden", f"forbidden: {why}", {})
    return forbidden(Resource(access.group, "", access.resource, ""), access.name, why)
