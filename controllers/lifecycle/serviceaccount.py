"""Every namespace has a ServiceAccount called `default`, as which its pods run unless they name another."""

from minik8s.api.objects import Key, Object, is_deleting, name_of, namespace_of
from minik8s.api.resources import NAMESPACES, SERVICE_ACCOUNTS
from minik8s.runtime.actions import Create, Plan

from ..base import ManagedController

DEFAULT = "default"


class ServiceAccountController(ManagedController):
    name = "serviceaccount-controller"
    aliases = ("serviceaccount",)
    resource = NAMESPACES

    def set_up(self) -> None:
        self.accounts = self.watch(SERVICE_ACCOUNTS, _namespace_if_default)

    async def reconcile(self, namespace: Object) -> Plan:
        return plan_account(namespace, self.accounts.get(Key(name_of(namespace), DEFAULT)))


def plan_account(namespace: Object, account: Object | None) -> Plan:
    if account or is_deleting(namespace):
        return []
    return [Create(SERVICE_ACCOUNTS, {"metadata": {"namespace": name_of(namespace), "name": DEFAULT}})]


def _namespace_if_default(account: Object) -> list[Key]:
    return [Key("", namespace_of(account))] if name_of(account) == DEFAULT else []
