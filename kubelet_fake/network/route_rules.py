"""Which rule of an HTTPRoute gets a request, and what its filters do."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl

from minik8s.api.gateways import covers
from minik8s.api.objects import Object, dig

from .http import Message, Request, Response
from .ingress_rules import has_prefix
from .patterns import captures
from .proxying import redirect


class Choice(NamedTuple):
    route: Object
    rule: Object
    prefix: str
    """The part of the path that matched."""


def specificity(hostname: str) -> tuple[bool, int]:
    return bool(hostname) and not hostname.startswith("*"), len(hostname)


def choose_rule(routes: Sequence[Object], request: Request) -> Choice | None:
    """`routes` come oldest first, which settles a tie."""
    candidates = [candidate for route in routes for candidate in _candidates(route, request)]
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _candidates(route: Object, request: Request) -> Iterator[tuple[tuple[int, ...], Choice]]:
    """Each with its precedence: by host, then path, method, headers and query."""
    if not (hosts := [name for name in route["spec"].get("hostnames") or [""] if covers(name, request.host)]):
        return
    for rule in route["spec"].get("rules", ()):
        for match in rule.get("matches") or [{}]:
            path = {"type": "PathPrefix", "value": "/"} | match.get("path", {})
            if _holds(path, request.path) and _others_hold(match, request):
                by_path = path["type"] == "Exact", len(path["value"])
                by_others = "method" in match, len(match.get("headers", ())), len(match.get("queryParams", ()))
                yield (*max(map(specificity, hosts)), *by_path, *by_others), Choice(route, rule, path["value"])


def _others_hold(match: Object, request: Request) -> bool:
    query = dict(reversed(parse_qsl(request.query)))
    return (
        match.get("method", request.method) == request.method
        and all(_holds(header, request.header(header["name"])) for header in match.get("headers", ()))
        and all(_holds(parameter, query.get(parameter["name"], "")) for parameter in match.get("queryParams", ()))
    )


def _holds(condition: Object, text: str) -> bool:
    kind, value = condition.get("type"), str(condition["value"])
    if kind == "RegularExpression":
        return captures(f"^(?:{value})$", text) is not None
    return has_prefix(text, value) if kind == "PathPrefix" else text == value


def filter_request(filters: Iterable[Object], request: Request, prefix: str, port: int) -> Response | None:
    """Changes the request. A redirect answers it instead."""
    for entry in filters:
        change_headers(request, entry.get("requestHeaderModifier", {}))
        if rewrite := entry.get("urlRewrite"):
            request.target = _new_target(rewrite, request, prefix)
            request.headers = request.with_headers({"Host": rewrite.get("hostname", request.header("host"))})
        if to := entry.get("requestRedirect"):
            scheme = to.get("scheme", "https" if request.secure else "http")
            usual = 443 if scheme == "https" else 80
            port = to.get("port", usual if "scheme" in to else port)
            authority = to.get("hostname", request.host) + ("" if port == usual else f":{port}")
            return redirect(f"{scheme}://{authority}{_new_target(to, request, prefix)}", to.get("statusCode", 302))
    return None


def change_headers(message: Message, changes: Object) -> None:
    new = {entry["name"]: entry["value"] for entry in changes.get("set", ())}
    for entry in changes.get("add", ()):
        new[entry["name"]] = ",".join(filter(None, (message.header(entry["name"]), entry["value"])))
    message.headers = message.with_headers(new | dict.fromkeys(changes.get("remove", ()), ""))


def _new_target(change: Object, request: Request, prefix: str) -> str:
    path, mark, query = request.target.partition("?")
    if (replacement := dig(change, "path", "replacePrefixMatch")) is not None:
        path = replacement.rstrip("/") + path.removeprefix(prefix.rstrip("/"))
    return f"{dig(change, 'path', 'replaceFullPath') or path or '/'}{mark}{query}"
