"""The kinds that CSI drivers write: CSIDriver, CSINode, CSIStorageCapacity and VolumeAttachment."""

from minik8s.api.names import dns_subdomain, qualified_name
from minik8s.api.objects import Object

from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import Errors, forbidden, invalid, required
from ...registry.metadata import follows
from ...registry.strategy import Strategy, field_at
from ...schema.defaults import default_values
from ..cells import NONE, UNSET
from ..field_rules import token_lifetime
from ..resource_rules import non_negative_quantity
from ..rules import (
    distinct,
    each,
    if_set,
    immutable,
    needs,
    no_longer,
    non_negative,
    one_of,
    validate_driver_name,
    validate_label_selector,
)
from .volume_spec import validate_volume_spec

_FAILURES = ("attachError", "detachError")
_GROUP_POLICIES = ("File", "None", "ReadWriteOnceWithFSType")

default_values(
    "storage.v1.CSIDriverSpec",
    attachRequired=True,
    podInfoOnMount=False,
    storageCapacity=False,
    requiresRepublish=False,
    seLinuxMount=False,
    fsGroupPolicy="ReadWriteOnceWithFSType",
    volumeLifecycleModes=["Persistent"],
)


def _flag(title: str, name: str) -> Column:
    return Column(title, lambda driver: driver["spec"][name], "boolean")


def _audiences(driver: Object) -> str:
    requests = driver["spec"].get("tokenRequests")
    return ",".join(request["audience"] for request in requests) if requests else UNSET


class CSIDriverStrategy(Strategy):
    serves = ("storage.k8s.io", "v1", "csidrivers")
    finalizers_need_domain = returns_deleted_object = update_needs_version = True
    columns = (
        NAME,
        _flag("AttachRequired", "attachRequired"),
        _flag("PodInfoOnMount", "podInfoOnMount"),
        _flag("StorageCapacity", "storageCapacity"),
        Column("TokenRequests", _audiences),
        _flag("RequiresRepublish", "requiresRepublish"),
        Column("Modes", lambda driver: ",".join(driver["spec"]["volumeLifecycleModes"]) or NONE),
        AGE,
    )

    def prepare_create(self, call: Call, obj: Object) -> None:
        obj["spec"].pop("nodeAllocatableUpdatePeriodSeconds", None)  # it is behind a feature gate

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        self.prepare_create(call, obj)
        if obj["spec"] != old["spec"]:  # a new driver has no generation, yet a change counts
            obj["metadata"]["generation"] = old["metadata"].get("generation", 0) + 1

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from one_of("spec.fsGroupPolicy", spec["fsGroupPolicy"], _GROUP_POLICIES)
        requests = list(each(spec, "tokenRequests", "spec"))
        yield from distinct((f"{path}.audience", request["audience"]) for path, request in requests)
        for path, request in requests:
            if "expirationSeconds" in request:
                yield from token_lifetime(f"{path}.expirationSeconds", request["expirationSeconds"])
        for mode in spec["volumeLifecycleModes"]:
            yield from one_of("spec.volumeLifecycleModes", mode, ("Persistent", "Ephemeral"))

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        for name, path in (("attachRequired", "attachedRequired"), ("volumeLifecycleModes", "volumeLifecycleModes")):
            yield from immutable(f"spec.{path}", obj["spec"][name], old["spec"][name])


class CSINodeStrategy(Strategy):
    serves = ("storage.k8s.io", "v1", "csinodes")
    finalizers_need_domain = returns_deleted_object = update_needs_version = True
    columns = (NAME, Column("Drivers", lambda node: len(node["spec"]["drivers"] or ()), "integer"), AGE)

    def validate(self, obj: Object) -> Errors:
        drivers = list(each(obj["spec"], "drivers", "spec"))
        yield from distinct((f"{path}.name", driver["name"]) for path, driver in drivers)
        for path, driver in drivers:
            yield from validate_driver_name(f"{path}.name", driver["name"])
            yield from needs(driver, path, "nodeID")
            if len(driver["nodeID"]) > 256:
                yield invalid(f"{path}.nodeID", driver["nodeID"], "must be 256 characters or less")
            yield from non_negative(f"{path}.allocatable.count", driver.get("allocatable", {}).get("count"))
            yield from distinct((path, key) for key in driver["topologyKeys"] or ())
            for key in driver["topologyKeys"] or ():
                if not key:
                    yield required(path)
                yield from follows(qualified_name, path, key)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        """Drivers come and go, but none changes."""
        yield from self.validate(obj)
        before = {driver["name"]: driver for driver in old["spec"]["drivers"] or ()}
        for driver in obj["spec"]["drivers"] or ():
            yield from immutable("spec.drivers", driver, before.get(driver["name"], driver))


class CSIStorageCapacityStrategy(Strategy):
    serves = ("storage.k8s.io", "v1", "csistoragecapacities")
    finalizers_need_domain = update_needs_version = True

    def validate(self, obj: Object) -> Errors:
        yield from validate_label_selector(obj.get("nodeTopology"), "nodeTopology")
        yield from follows(dns_subdomain, "storageClassName", obj["storageClassName"])
        yield from non_negative_quantity("capacity", obj.get("capacity", "0"))

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from self.validate(obj)
        for name in ("nodeTopology", "storageClassName"):
            yield from immutable(name, obj.get(name), old.get(name))


class VolumeAttachmentStrategy(Strategy):
    serves = ("storage.k8s.io", "v1", "volumeattachments")
    finalizers_need_domain = returns_deleted_object = update_needs_version = True
    columns = (
        NAME,
        Column("Attacher", field_at("spec", "attacher"), format="name"),
        Column("PV", field_at("spec", "source", "persistentVolumeName")),
        Column("Node", field_at("spec", "nodeName")),
        Column("Attached", lambda attachment: attachment["status"]["attached"], "boolean"),
        AGE,
    )

    def validate(self, obj: Object) -> Errors:
        spec = obj["spec"]
        yield from _attachment_errors(spec)
        yield from validate_driver_name("spec.attacher", spec["attacher"])
        yield from if_set(dns_subdomain, "spec.source.persistentVolumeName", spec["source"].get("persistentVolumeName"))

    def validate_update(self, obj: Object, old: Object) -> Errors:
        yield from _attachment_errors(obj["spec"])
        yield from immutable("spec", obj["spec"], old["spec"])

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        for name in _FAILURES:
            obj["status"].get(name, {}).pop("errorCode", None)  # it is behind a feature gate

    def validate_status(self, obj: Object, old: Object) -> Errors:
        for name in _FAILURES:
            yield from no_longer(f"status.{name}.message", obj["status"].get(name, {}).get("message"), 1024)


def _attachment_errors(spec: Object) -> Errors:
    source = spec["source"]
    yield from needs(spec, "spec", "attacher")
    yield from follows(dns_subdomain, "spec.nodeName", spec["nodeName"])
    if len(source) != 1:
        error = forbidden if source else required
        yield error("spec.source", "must specify exactly one of inlineVolumeSpec and persistentVolumeName")
    elif "inlineVolumeSpec" in source:
        yield from validate_volume_spec(source["inlineVolumeSpec"], "spec.source.inlineVolumeSpec", inline=True)
    elif not source["persistentVolumeName"]:
        yield required("spec.source.persistentVolumeName", "must specify non empty persistentVolumeName")
