"""The pods behind a Service, as the Endpoints and the EndpointSlice controller both see them."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.errors import ApiError
from minik8s.api.objects import Key, Object, is_deleting, key_of, labels_of, name_of, namespace_of
from minik8s.api.pods import is_finished, is_ready, is_sidecar
from minik8s.api.resources import PODS, SERVICES
from minik8s.runtime.actions import Event, Plan, Requeue

from ..base import ManagedController

HEADLESS = "service.kubernetes.io/headless"
TRIGGER_TIME = "endpoints.kubernetes.io/last-change-trigger-time"

LARGE_SERVICE, REST_PER_POD = 100, 0.0005
"""A large Service rests after each pass, so that a rollout costs a few writes a second and not one per pod."""


class Port(NamedTuple):
    name: str
    port: int
    protocol: str
    app_protocol: str = ""

    @classmethod
    def read(cls, port: Object) -> "Port":
        return cls(port.get("name", ""), port.get("port", 0), port["protocol"], port.get("appProtocol", ""))

    def as_object(self) -> Object:
        fields = {"name": self.name, "port": self.port, "protocol": self.protocol, "appProtocol": self.app_protocol}
        return {field: value for field, value in fields.items() if value}


def selects_pods(service: Object) -> bool:
    """The endpoints of any other Service are the user's to write."""
    return bool(service["spec"].get("selector")) and service["spec"].get("type") != "ExternalName"


def is_headless(service: Object) -> bool:
    return service["spec"].get("clusterIP") in (None, "None")


def inherited_labels(service: Object) -> dict[str, str]:
    labels = {key: value for key, value in labels_of(service).items() if key != HEADLESS}
    return labels | {HEADLESS: ""} if is_headless(service) else labels


def families_of(service: Object) -> list[str]:
    return service["spec"].get("ipFamilies") or ["IPv4"]


def family_of(address: str) -> str:
    return "IPv6" if ":" in address else "IPv4"


def address_of(pod: Object, family: str) -> str | None:
    for entry in pod["status"].get("podIPs") or ({"ip": pod["status"]["podIP"]},):
        address: str = entry["ip"]
        if family_of(address) == family:
            return address
    return None


def ports_of(service: Object, pod: Object) -> tuple[Port, ...]:
    """Where each port of the Service leads on this pod. A name may mean another number on each pod, or none."""
    ports = []
    for port in service["spec"].get("ports", ()):
        target = port["targetPort"]
        number = target if isinstance(target, int) else _named_port(pod, target, port["protocol"])
        if number:
            ports.append(Port(port.get("name", ""), number, port["protocol"], port.get("appProtocol", "")))
    return tuple(ports)


def _named_port(pod: Object, name: str, protocol: str) -> int | None:
    for container in (*pod["spec"]["containers"], *filter(is_sidecar, pod["spec"].get("initContainers", ()))):
        for port in container.get("ports", ()):
            if port.get("name") == name and port["protocol"] == protocol:
                return int(port["containerPort"])
    return None


def identity_of(pod: Object, service: Object) -> Object:
    """The fields that say which pod an endpoint is. It has a DNS name only under the Service it names."""
    metadata, spec = pod["metadata"], pod["spec"]
    target = {"kind": "Pod", "namespace": metadata["namespace"], "name": metadata["name"], "uid": metadata["uid"]}
    identity = {"targetRef": target, "nodeName": spec["nodeName"]} if "nodeName" in spec else {"targetRef": target}
    if "hostname" in spec and spec.get("subdomain") == name_of(service):
        identity["hostname"] = spec["hostname"]
    return identity


def trigger_time(service: Object, pods: Iterable[Object]) -> dict[str, str]:
    """An annotation with the time of the latest change, by which proxies measure their delay."""
    readiness = (find_condition(conditions_of(pod), "Ready") or {} for pod in pods)
    latest = max((condition.get("lastTransitionTime") or "" for condition in readiness), default="")
    return {TRIGGER_TIME: max(latest, service["metadata"]["creationTimestamp"])}


def backends_by_label(pod: Object) -> list[tuple[str, str, str]]:
    """Only a pod that has an address and has not finished can be behind a Service."""
    if "podIP" not in pod["status"] or is_finished(pod):
        return []
    namespace = namespace_of(pod)
    return [(namespace, key, value) for key, value in labels_of(pod).items()]


def by_selector(service: Object) -> list[tuple[str, str, str]]:
    """A pod must have every label of a selector, so any one of them finds the Service."""
    if not selects_pods(service):
        return []
    key, value = max(service["spec"]["selector"].items())
    return [(namespace_of(service), key, value)]


def selects(service: Object, pod: Object) -> bool:
    selector: dict[str, str] = service["spec"]["selector"]
    return selector.items() <= labels_of(pod).items()


def backend_changed(old: Object, new: Object) -> bool:
    def facts(pod: Object) -> tuple[object, ...]:
        addresses = pod["status"].get("podIP"), pod["status"].get("podIPs")
        return addresses, labels_of(pod), is_ready(pod), is_deleting(pod), is_finished(pod)

    return "podIP" in (old["status"].keys() | new["status"].keys()) and facts(old) != facts(new)


class BackendController(ManagedController):
    """A loop over Services that also runs when one of their pods changes."""

    resource = SERVICES
    failure: ClassVar[tuple[str, str]]
    """The reason of the event for a refused write, and how its message begins."""

    def set_up(self) -> None:
        self._resting: dict[Key, float] = {}
        self.pods = self.watch(PODS, self._services_of, backend_changed)

    @abstractmethod
    def publish(self, service: Object, pods: list[Object]) -> Plan: ...

    async def sync(self, key: Key) -> Plan:
        rest = self._resting.get(key, 0) - asyncio.get_running_loop().time()
        if rest > 0:
            return [Requeue(rest)]
        self._resting.pop(key, None)
        return await super().sync(key)

    async def reconcile(self, service: Object) -> Plan:
        if not selects_pods(service):
            return []
        namespace, selector = namespace_of(service), service["spec"]["selector"]
        fewest = min((self.pods.find(backends_by_label, (namespace, *label)) for label in selector.items()), key=len)
        pods = [pod for pod in fewest if selects(service, pod)]
        if len(pods) > LARGE_SERVICE:
            self._resting[key_of(service)] = asyncio.get_running_loop().time() + len(pods) * REST_PER_POD
        return self.publish(service, pods)

    def on_refusal(self, key: Key, error: ApiError) -> Plan:
        service, (reason, lead) = self.objects.get(key), self.failure
        return [Event(service, reason, f"{lead} {key}: {error}", warning=True)] if service else []

    def _services_of(self, pod: Object) -> list[Key]:
        candidates = (service for label in backends_by_label(pod) for service in self.objects.find(by_selector, label))
        return [key_of(service) for service in candidates if selects(service, pod)]
