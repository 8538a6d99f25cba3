"""Which backend an Ingress gives a request to. Where the API leaves it open, this follows ingress-nginx."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minik8s.api.objects import Object, annotations_of, dig

from .http import Request
from .patterns import captures, substituted

_ANNOTATION = "nginx.ingress.kubernetes.io/"


class Choice(NamedTuple):
    ingress: Object
    backend: Object
    target: str
    """The path and query to ask the backend for."""


def choose_backend(ingresses: Sequence[Object], request: Request) -> Choice | None:
    """The most specific host wins, and then the longest of its paths. `ingresses` come oldest first."""
    rules = [(ingress, rule) for ingress in ingresses for rule in ingress["spec"].get("rules", ())]
    hosts = (*_patterns(request.host), "")
    host = next((host for host in hosts if any(rule.get("host", "") == host for _, rule in rules)), "")
    rules = [(ingress, rule) for ingress, rule in rules if rule.get("host", "") == host]
    if matches := [match for ingress, rule in rules for match in _matches(ingress, rule, request)]:
        return max(matches, key=lambda match: match[0])[1]
    for ingress in (*(ingress for ingress, _ in rules), *(i for i in ingresses if not i["spec"].get("rules"))):
        if backend := ingress["spec"].get("defaultBackend"):
            return Choice(ingress, backend, request.target)
    return None


def insists_on_tls(ingress: Object, host: str) -> bool:
    has_tls = any(
        name in _patterns(host) for entry in ingress["spec"].get("tls", ()) for name in entry.get("hosts", ())
    )
    return _setting(ingress, "force-ssl-redirect") == "true" or (
        has_tls and _setting(ingress, "ssl-redirect") != "false"
    )


def has_prefix(path: str, prefix: str) -> bool:
    """By whole elements: `/a` is a prefix of `/a/b`, and not of `/ab`."""
    return f"{path}/".startswith(f"{prefix.rstrip('/')}/")


def _patterns(host: str) -> tuple[str, str]:
    return host, f"*.{host.partition('.')[2]}"


def _setting(ingress: Object, name: str) -> str:
    return annotations_of(ingress).get(_ANNOTATION + name, "")


def _matches(ingress: Object, rule: Object, request: Request) -> Iterator[tuple[tuple[int, bool], Choice]]:
    rewrite = _setting(ingress, "rewrite-target")
    for entry in dig(rule, "http", "paths", default=()):
        path, kind, groups = entry.get("path", "/"), entry["pathType"], None
        if kind == "Exact":
            found = request.path == path
        elif rewrite or _setting(ingress, "use-regex") == "true":
            found = bool(groups := captures(f"(?i)^{path}", request.target.partition("?")[0]))
        else:
            found = has_prefix(request.path, path) if kind == "Prefix" else request.path.startswith(path)
        if found:
            query = f"?{request.query}" if request.query else ""
            target = substituted(rewrite, groups or []) + query if rewrite else request.target
            yield (len(path.rstrip("/")), kind == "Exact"), Choice(ingress, entry["backend"], target)
