"""StorageClass and VolumeAttributesClass."""

from minik8s.api.objects import Object, name_of
from minik8s.api.volumes import is_default_class

from ...registry.columns import AGE, Column
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values

default_values("storage.v1.StorageClass", reclaimPolicy="Delete", volumeBindingMode="Immediate")


def _marked_name(storage_class: Object) -> str:
    return name_of(storage_class) + " (default)" * is_default_class(storage_class)


class StorageClassStrategy(Strategy):
    serves = ("storage.k8s.io", "v1", "storageclasses")
    finalizers_need_domain = returns_deleted_object = True
    columns = (
        Column("Name", _marked_name, format="name"),
        Column("Provisioner", field_at("provisioner")),
        Column("ReclaimPolicy", field_at("reclaimPolicy")),
        Column("VolumeBindingMode", field_at("volumeBindingMode")),
        Column("AllowVolumeExpansion", lambda obj: obj.get("allowVolumeExpansion", False)),
        AGE,
    )
