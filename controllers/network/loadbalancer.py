"""Gives each Service of type LoadBalancer an address from a simulated pool, as a cloud provider would.

The Services' own statuses are the only record of which addresses are taken.
"""

from collections.abc import Callable
from ipaddress import IPv4Address, IPv4Network

from minik8s.api.objects import Key, Object, dig, finalizers_of, is_deleting, key_of
from minik8s.api.resources import SERVICES
from minik8s.runtime.actions import Event, Plan, Update, update_status

from ..base import ManagedController

CLEANUP = "service.kubernetes.io/load-balancer-cleanup"


class NoAddressError(Exception):
    """Says why a Service cannot have an address."""


class LoadBalancerController(ManagedController):
    name = "service-lb-controller"
    aliases = ("service",)
    event_source = "service-controller"
    resource = SERVICES

    def set_up(self) -> None:
        self._promised: dict[Key, str] = {}  # handed out, but perhaps not yet in the cache
        self._waiting: set[Key] = set()
        self.objects.subscribe(self._notice_release)

    def _notice_release(self, old: Object | None, new: Object | None) -> None:
        held = by_address(old) if old else []
        if held and (new is None or by_address(new) != held):
            self._wake_waiting()

    def _wake_waiting(self) -> None:
        for key in self._waiting:
            self.queue.add(key)

    async def sync(self, key: Key) -> Plan:
        self._waiting.discard(key)
        # A key rests until the cache shows its writes, so by now a promise has been kept or has failed.
        if (promised := self._promised.pop(key, None)) and not self._is_taken(promised):
            self._wake_waiting()
        return await super().sync(key)

    async def reconcile(self, service: Object) -> Plan:
        if not wants_balancer(service):
            return plan_release(service)
        if CLEANUP not in finalizers_of(service):
            return [Update(SERVICES, _with_finalizers(service, [*finalizers_of(service), CLEANUP]))]
        try:
            address = choose_address(service, self.options.load_balancer_ip_range, self._is_taken)
        except NoAddressError as error:
            self._waiting.add(key_of(service))
            message = f"Error syncing load balancer: failed to ensure load balancer: {error}"
            return [Event(service, "SyncLoadBalancerFailed", message, warning=True)]
        if plan := plan_address(service, address):
            self._promised[key_of(service)] = address
        return plan

    def _is_taken(self, address: str) -> bool:
        return bool(self.objects.find(by_address, address)) or address in self._promised.values()


def by_address(service: Object) -> list[str]:
    return [entry["ip"] for entry in dig(service, "status", "loadBalancer", "ingress", default=()) if "ip" in entry]


def wants_balancer(service: Object) -> bool:
    """One with a loadBalancerClass is some other controller's."""
    spec = service["spec"]
    return spec.get("type") == "LoadBalancer" and "loadBalancerClass" not in spec and not is_deleting(service)


def choose_address(service: Object, pool: IPv4Network, is_taken: Callable[[str], bool]) -> str:
    """The address that the Service asks for, else the one that it has, else the lowest free one."""
    held = by_address(service)
    if requested := str(service["spec"].get("loadBalancerIP", "")):
        if not _is_in(requested, pool):
            raise NoAddressError(f'the requested address "{requested}" is not in the pool {pool}')
        if requested not in held and is_taken(requested):
            raise NoAddressError(f'the requested address "{requested}" belongs to another Service')
        return requested
    if held:
        return held[0]
    if free := next((address for address in map(str, pool.hosts()) if not is_taken(address)), None):
        return free
    raise NoAddressError(f"no address is free in the pool {pool}")


def _is_in(address: str, pool: IPv4Network) -> bool:
    try:
        return IPv4Address(address) in pool
    except ValueError:
        return False


def plan_address(service: Object, address: str) -> Plan:
    if address in by_address(service):
        return []
    status = service["status"] | {"loadBalancer": {"ingress": [{"ip": address, "ipMode": "VIP"}]}}
    return [
        Event(service, "EnsuringLoadBalancer", "Ensuring load balancer"),
        *update_status(SERVICES, service, status),
        Event(service, "EnsuredLoadBalancer", "Ensured load balancer"),
    ]


def plan_release(service: Object) -> Plan:
    """The address goes with the Service, and the API server clears it when the type changes."""
    if CLEANUP not in finalizers_of(service):
        return []
    return [
        Event(service, "DeletingLoadBalancer", "Deleting load balancer"),
        Update(SERVICES, _with_finalizers(service, [name for name in finalizers_of(service) if name != CLEANUP])),
        Event(service, "DeletedLoadBalancer", "Deleted load balancer"),
    ]


def _with_finalizers(service: Object, finalizers: list[str]) -> Object:
    return service | {"metadata": service["metadata"] | {"finalizers": finalizers}}
