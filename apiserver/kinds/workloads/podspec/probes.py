"""Probes and lifecycle hooks."""

from minik8s.api.names import pattern_rule
from minik8s.api.objects import Object

from ....registry.invalid import Errors, invalid, required
from ....registry.metadata import follows
from ...field_rules import Check, at_most_one
from ...rules import needs, non_negative, one_of, port_or_name

PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_COUNTS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")
_header_name = pattern_rule(
    "[-A-Za-z0-9]+", "a valid HTTP header must consist of alphanumeric characters or '-'", "X-Header-Name", limit=2**31
)


def _validate_port(action: Object, path: str) -> Errors:
    return port_or_name(f"{path}.port", action["port"])


def _validate_http_get(action: Object, path: str) -> Errors:
    yield from _validate_port(action, path)
    yield from one_of(f"{path}.scheme", action["scheme"], ("HTTP", "HTTPS"))
    for header in action.get("httpHeaders", ()):
        yield from follows(_header_name, f"{path}.httpHeaders", header["name"])


_HANDLERS: dict[str, Check] = {
    "exec": lambda action, path: needs(action, path, "command"),
    "httpGet": _validate_http_get,
    "tcpSocket": _validate_port,
    "grpc": _validate_port,
}


def _validate_handler(handler: Object, path: str, handlers: dict[str, Check]) -> Errors:
    if handlers.keys().isdisjoint(handler):
        yield required(path, "must specify a handler type")
    yield from at_most_one(handler, path, handlers, "handler")


def validate_probe(probe: Object, path: str, name: str) -> Errors:
    yield from _validate_handler(probe, path, _HANDLERS)
    for count in _COUNTS:
        if probe.get(count, 0) < 0:
            yield from non_negative(f"{path}.{count}", probe[count])
    if (grace := probe.get("terminationGracePeriodSeconds")) is not None:
        if grace <= 0:
            yield invalid(f"{path}.terminationGracePeriodSeconds", grace, "must be greater than 0")
        if name == "readinessProbe":
            yield invalid(f"{path}.terminationGracePeriodSeconds", grace, "must not be set for readinessProbes")
    if name != "readinessProbe" and probe["successThreshold"] != 1:
        yield invalid(f"{path}.successThreshold", probe["successThreshold"], "must be 1")


def validate_lifecycle(lifecycle: Object, path: str, grace_period: int) -> Errors:
    def validate_sleep(sleep: Object, here: str) -> Errors:
        if not 0 <= sleep["seconds"] <= grace_period:
            detail = f"must be non-negative and less than terminationGracePeriodSeconds ({grace_period})"
            yield invalid(here, sleep["seconds"], detail)

    for name, hook in lifecycle.items():
        yield from _validate_handler(hook, f"{path}.{name}", _HANDLERS | {"sleep": validate_sleep})
