"""References from a container's environment or files to the pod's own fields."""

from collections.abc import Collection

from minik8s.api.names import qualified_name
from minik8s.api.objects import Object

from ....registry.invalid import Errors, invalid, required, unsupported
from ....registry.metadata import follows
from ...resource_rules import is_huge_pages
from ...rules import one_of

_MAPS = ("metadata.annotations", "metadata.labels")
_IDENTITY = ("metadata.name", "metadata.namespace", "metadata.uid")
VOLUME_FIELDS = (*_MAPS, *_IDENTITY)
ENV_FIELDS = (
    *_IDENTITY,
    *("spec.nodeName", "spec.serviceAccountName"),
    *("status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"),
)
_KNOWN_FIELDS = {*VOLUME_FIELDS, *ENV_FIELDS, "spec.restartPolicy", "spec.schedulerName", "status.phase"}
_RESOURCES = [f"{which}.{name}" for which in ("limits", "requests") for name in ("cpu", "ephemeral-storage", "memory")]
_BYTE_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
_MEASURED_IN_BYTES = {"memory": "memory", "ephemeral-storage": "local ephemeral storage", "hugepages": "hugepages"}


def validate_field_ref(reference: Object, path: str, allowed: Collection[str]) -> Errors:
    field = reference["fieldPath"]
    if field in allowed and reference["apiVersion"] == "v1":
        return
    name, bracket, key = field.removesuffix("']").partition("['") if field.endswith("']") else (field, "", "")
    field = "spec.nodeName" if field == "spec.host" else field
    problem = None
    if not field:
        yield required(f"{path}.fieldPath")
    elif reference["apiVersion"] != "v1":
        problem = f"unsupported pod version: {reference['apiVersion']}"
    elif bracket and name in _MAPS:
        yield from follows(qualified_name, path, key.lower() if name == "metadata.annotations" else key)
    elif field in _KNOWN_FIELDS:
        yield from one_of(f"{path}.fieldPath", field, allowed)
    else:
        problem = f"field label {'does not support subscript' if bracket else 'not supported'}: {field}"
    if problem:
        yield invalid(f"{path}.fieldPath", field, f"error converting fieldPath: {problem}")


def validate_resource_ref(reference: Object, path: str, *, in_volume: bool = False) -> Errors:
    resource, divisor = reference["resource"], reference["divisor"]
    which, _, name = resource.partition(".")
    known = resource in _RESOURCES or (which in ("limits", "requests") and is_huge_pages(name))
    if in_volume and "containerName" not in reference:
        yield required(f"{path}.containerName")
    elif not resource:
        yield required(f"{path}.resource")
    elif not known:
        yield unsupported(f"{path}.resource", resource, _RESOURCES)
    if known and divisor not in ("0", *(("1m", "1") if name == "cpu" else _BYTE_DIVISORS)):
        values = "1m and 1" if name == "cpu" else ", ".join(_BYTE_DIVISORS)
        what = _MEASURED_IN_BYTES.get("hugepages" if is_huge_pages(name) else name, name)
        detail = f"only divisor's values {values} are supported with the {what} resource"
        yield invalid(f"{path}.divisor", resource, detail)
