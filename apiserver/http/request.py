"""What an HTTP request asks for, in the terms in which it is authorized."""

from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from starlette.types import Scope

from minik8s.api.selectors import parse_field_selector

from ..auth.user import ANONYMOUS, User

_VERBS = {"GET": "get", "HEAD": "get", "POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}


@dataclass(slots=True)
class Request:
    scope: Scope
    headers: dict[bytes, bytes]
    query: dict[str, str]
    path: str
    verb: str
    """For a resource, as RBAC spells it. For any other path, the method in lower case."""
    group: str = ""
    version: str = ""
    plural: str = ""
    """Empty unless the path names a resource."""
    namespace: str = ""
    name: str = ""
    subresource: str = ""
    has_tail: bool = False
    """Whether the path goes on after the subresource."""
    user: User = ANONYMOUS
    body: bytes = b""
    warnings: list[str] = field(default_factory=list)

    def header(self, name: bytes) -> str:
        return self.headers.get(name, b"").decode(errors="replace")

    def flag(self, name: str) -> bool:
        return self.query.get(name, "0").lower() not in ("0", "false")


def parse_request(scope: Scope) -> Request:
    text = scope["query_string"]
    query = dict(reversed(parse_qsl(text.decode(errors="replace"), keep_blank_values=True))) if text else {}
    request = Request(scope, dict(scope["headers"]), query, scope["path"], scope["method"].lower())
    match scope["path"].strip("/").split("/"):
        case ["api", version, *rest] if rest:
            request.version = version
            _parse_resource(request, rest)
        case ["apis", group, version, *rest] if rest:
            request.group, request.version = group, version
            _parse_resource(request, rest)
    return request


def _parse_resource(request: Request, steps: list[str]) -> None:
    verb = _VERBS.get(request.scope["method"], "")
    if steps[0] == "watch" and verb == "get" and len(steps) > 1:
        verb, steps = "watch", steps[1:]
    if steps[0] == "namespaces" and len(steps) > 1:
        request.namespace = steps[1]
        if len(steps) > 2 and steps[2] not in ("status", "finalize"):
            steps = steps[2:]
    request.plural, request.name, request.subresource = (*steps, "", "")[:3]
    request.has_tail = len(steps) > 3
    if not request.name and verb == "get":
        verb = "watch" if request.flag("watch") else "list"
    elif not request.name and verb == "delete":
        verb = "deletecollection"
    request.verb = verb


def selected_name(request: Request) -> str:
    """The one object that a request is about. A role for one name allows a list or a watch that selects it."""
    if request.name or request.verb not in ("list", "watch"):
        return request.name
    try:
        return parse_field_selector(request.query.get("fieldSelector", "")).exactly("metadata.name") or ""
    except ValueError:
        return ""
