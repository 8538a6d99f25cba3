"""StorageClass and VolumeAttributesClass."""

from minik8s.api.names import qualified_name
from minik8s.api.objects import Object, name_of
from minik8s.api.volumes import is_default_class

from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, duplicate, forbidden, invalid, required, too_long
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..rules import distinct, each, immutable, must_follow, needs, no_longer, one_of

_MOST_PARAMETERS = 512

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

    def validate(self, obj: Object) -> Errors:
        yield from must_follow(qualified_name, "provisioner", obj["provisioner"].lower())
        yield from _parameter_errors(obj.get("parameters", {}))
        if obj["reclaimPolicy"]:
            yield from one_of("reclaimPolicy", obj["reclaimPolicy"], ("Delete", "Retain"))
        yield from one_of("volumeBindingMode", obj["volumeBindingMode"], ("Immediate", "WaitForFirstConsumer"))
        yield from _topology_errors(obj)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from _fixed(obj, old, "parameters", "provisioner", "reclaimPolicy")
        yield from immutable("volumeBindingMode", obj["volumeBindingMode"], old["volumeBindingMode"])


class VolumeAttributesClassStrategy(Strategy):
    serves = ("storage.k8s.io", "v1", "volumeattributesclasses")
    finalizers_need_domain = returns_deleted_object = True
    columns = (NAME, Column("DriverName", field_at("driverName")), AGE)

    def validate(self, obj: Object) -> Errors:
        yield from must_follow(qualified_name, "driverName", obj["driverName"].lower())
        if "parameters" not in obj:
            yield required("parameters", "must contain at least one key/value pair")
        yield from _parameter_errors(obj.get("parameters", {}))

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        yield from _fixed(obj, old, "driverName", "parameters")


def _fixed(obj: Object, old: Object, *names: str) -> Errors:
    return (forbidden(name, f"updates to {name} are forbidden.") for name in names if obj.get(name) != old.get(name))


def _parameter_errors(parameters: dict[str, str]) -> Errors:
    if len(parameters) > _MOST_PARAMETERS:
        yield too_long("parameters", _MOST_PARAMETERS)
    if "" in parameters:
        yield invalid("parameters", "", "field can not be empty.")
    yield from no_longer("parameters", "".join(key + value for key, value in parameters.items()), 256 * 1024)


def _topology_errors(storage_class: Object) -> Errors:
    seen: set[object] = {frozenset()}  # the real server calls an empty term a duplicate
    for path, term in each(storage_class, "allowedTopologies", ""):
        expressions = list(each(term, "matchLabelExpressions", path))
        yield from distinct((f"{here}.key", expression["key"]) for here, expression in expressions)
        for here, expression in expressions:
            yield from needs(expression, here, "values")
            yield from distinct(each(expression, "values", here))
            yield from follows(qualified_name, f"{here}.key", expression["key"])
        meaning = frozenset((expression["key"], frozenset(expression["values"] or ())) for _, expression in expressions)
        if meaning in seen:
            yield duplicate(f"{path}.matchLabelExpressions", "")
        seen.add(meaning)
