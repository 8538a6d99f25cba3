"""Publishes the cluster's certificate authority in every namespace, where pods mount it."""

from minik8s.api.objects import Key, Object, annotations_of, is_deleting, name_of, namespace_of
from minik8s.api.resources import CONFIG_MAPS, NAMESPACES
from minik8s.runtime.actions import Create, Plan, Update

from ..base import ManagedController
from ..options import Options
from .pem import read_root_ca

NAME = "kube-root-ca.crt"
DESCRIPTION = "kubernetes.io/description"
_PURPOSE = (
    "Holds the CA bundle with which to verify the API server at its in-cluster names, such as kubernetes.default.svc."
)


class RootCaPublisher(ManagedController):
    name = "root-ca-certificate-publisher-controller"
    aliases = ("root-ca-cert-publisher",)
    resource = NAMESPACES

    @classmethod
    def applies(cls, options: Options) -> bool:
        return options.root_ca_file is not None

    def set_up(self) -> None:
        self.authority = read_root_ca(self.options).decode()
        self.config_maps = self.watch(CONFIG_MAPS, lambda c: [Key("", namespace_of(c))] if name_of(c) == NAME else [])

    async def reconcile(self, namespace: Object) -> Plan:
        return plan_root_ca(namespace, self.config_maps.get(Key(name_of(namespace), NAME)), self.authority)


def plan_root_ca(namespace: Object, current: Object | None, authority: str) -> Plan:
    data = {"ca.crt": authority}
    if is_deleting(namespace):
        return []
    if current is None:
        metadata = {"namespace": name_of(namespace), "name": NAME, "annotations": {DESCRIPTION: _PURPOSE}}
        return [Create(CONFIG_MAPS, {"metadata": metadata, "data": data})]
    if current.get("data") == data and annotations_of(current).get(DESCRIPTION):
        return []
    metadata = current["metadata"] | {"annotations": {**annotations_of(current), DESCRIPTION: _PURPOSE}}
    return [Update(CONFIG_MAPS, current | {"metadata": metadata, "data": data})]
