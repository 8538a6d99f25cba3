"""What kube-proxy does: which endpoints stand behind a Service's port."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .objects import Key, Object

API_SERVICE = Key("default", "kubernetes")
SERVICE_NAME = "kubernetes.io/service-name"
"""The label that ties an EndpointSlice to its Service."""


class Backend(NamedTuple):
    address: str
    port: int


def is_ready(endpoint: Object) -> bool:
    return endpoint.get("conditions", {}).get("ready") is not False


def backends(slices: Iterable[Object], service_port: Object, only_on: str | None = None) -> list[Backend]:
    """The ready endpoints or, when there are none, those that still serve while they terminate.

    A Service's port and a slice's are paired by name. `only_on` names a node, for a traffic policy of Local.
    """
    ready, draining = [], []
    for endpoint_slice in slices:
        if (port := _target_port(endpoint_slice.get("ports") or (), service_port)) is None:
            continue
        for endpoint in endpoint_slice.get("endpoints") or ():
            if only_on is not None and endpoint.get("nodeName") != only_on:
                continue
            if is_ready(endpoint):
                ready.append(Backend(endpoint["addresses"][0], port))
            elif endpoint["conditions"].get("terminating") and endpoint["conditions"].get("serving") is not False:
                draining.append(Backend(endpoint["addresses"][0], port))
    return ready or draining


def _target_port(ports: Sequence[Object], service_port: Object) -> int | None:
    wanted = service_port.get("name", ""), service_port.get("protocol", "TCP")
    return next((p.get("port") for p in ports if (p.get("name", ""), p.get("protocol", "TCP")) == wanted), None)


def find_port(service: Object, field: str, value: int | str, protocol: str = "TCP") -> Object | None:
    """The entry of `spec.ports` whose `port`, `nodePort` or `name` has this value."""
    ports = service["spec"].get("ports", ())
    return next((port for port in ports if port.get(field) == value and port.get("protocol", "TCP") == protocol), None)
