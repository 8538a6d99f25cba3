"""Request metrics, under upstream's names."""

from functools import lru_cache

from prometheus_client import Counter, Histogram

from ..registry.registry import Registry
from .request import Request

_LABELS = ("verb", "group", "version", "resource", "subresource")
_REQUESTS = Counter("apiserver_request_total", "Requests answered.", (*_LABELS, "code"))
_DURATION = Histogram(
    "apiserver_request_duration_seconds",
    "Time from a request to its reply, watches aside.",
    _LABELS,
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2, 10),
)
_VERBS = {"create": "POST", "update": "PUT", "deletecollection": "DELETE"}
_VERBS |= {verb: verb.upper() for verb in ("get", "list", "watch", "patch", "delete")}


def count_request(request: Request, registry: Registry, code: int, seconds: float | None) -> None:
    # Only names that exist become labels, so no client can make the metrics grow.
    kind = registry.catalog.find(request.group, request.version, request.plural)
    served = kind is not None and request.subresource in kind.verbs
    target = (request.group, request.version, request.plural, request.subresource) if served else ("", "", "", "")
    counter, histogram = _series(_VERBS.get(request.verb, "other"), target, code)
    counter.inc()
    if seconds is not None:
        histogram.observe(seconds)


@lru_cache(maxsize=1024)
def _series(verb: str, target: tuple[str, ...], code: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(verb, *target, code), _DURATION.labels(verb, *target)
