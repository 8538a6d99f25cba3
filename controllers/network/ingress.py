"""Publishes the address of the simulated ingress proxy on the Ingresses that it serves."""

from minik8s.api.gateways import INGRESS_ADDRESS, is_served
from minik8s.api.objects import Object, dig, key_of
from minik8s.api.resources import INGRESS_CLASSES, INGRESSES
from minik8s.runtime.actions import Plan, update_status

from ..base import ManagedController

_PUBLISHED = [{"ip": INGRESS_ADDRESS}]


class IngressController(ManagedController):
    name = "ingress-controller"
    resource = INGRESSES

    def set_up(self) -> None:
        self._classes = self.watch(INGRESS_CLASSES, lambda _: map(key_of, self.objects.all()))

    async def reconcile(self, ingress: Object) -> Plan:
        if is_served(ingress, self._classes.all()):
            return update_status(INGRESSES, ingress, {"loadBalancer": {"ingress": _PUBLISHED}})
        was_ours = dig(ingress, "status", "loadBalancer", "ingress") == _PUBLISHED
        return update_status(INGRESSES, ingress, {"loadBalancer": {}}) if was_ours else []
