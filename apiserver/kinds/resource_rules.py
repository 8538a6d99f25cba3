"""The rules for the names and amounts of resources, such as `cpu: 100m`."""

from minik8s.api.names import is_native_resource, qualified_name
from minik8s.api.quantity import milli

from ..registry.invalid import Errors, invalid
from ..registry.metadata import follows

CONTAINER_RESOURCES = ("cpu", "memory", "ephemeral-storage")
COUNTED_RESOURCES = frozenset(
    {"pods", "resourcequotas", "services", "replicationcontrollers", "secrets", "configmaps"}
    | {"persistentvolumeclaims", "services.nodeports", "services.loadbalancers"}
)
STANDARD_RESOURCES = COUNTED_RESOURCES | {
    *(f"{prefix}{name}" for prefix in ("", "requests.", "limits.") for name in CONTAINER_RESOURCES),
    "storage",
    "requests.storage",
}


def is_huge_pages(name: str) -> bool:
    return name.startswith("hugepages-")


def is_extended(name: str) -> bool:
    """Whether it is a resource that a device plugin or an operator adds to nodes, such as `example.com/gpu`."""
    return not is_native_resource(name) and not name.startswith("requests.") and not qualified_name(f"requests.{name}")


def can_overcommit(name: str) -> bool:
    """Whether a limit may exceed the request."""
    return is_native_resource(name) and not is_huge_pages(name)


def validate_resource_name(name: str, path: str) -> Errors:
    if qualified_name(name):
        yield from follows(qualified_name, path, name)
    elif "/" not in name and name not in STANDARD_RESOURCES and not is_huge_pages(name.removeprefix("requests.")):
        yield invalid(path, name, "must be a standard resource type or fully qualified")


def validate_container_resource_name(name: str, path: str) -> Errors:
    if name in CONTAINER_RESOURCES:
        return
    yield from validate_resource_name(name, path)
    if "/" not in name and not is_huge_pages(name):
        yield invalid(path, name, "must be a standard resource for containers")
    elif not is_native_resource(name) and not is_extended(name):
        yield invalid(path, name, "doesn't follow extended resource name standard")


def non_negative_quantity(path: str, amount: str) -> Errors:
    if amount.startswith("-"):
        yield invalid(path, amount, "must be greater than or equal to 0")


def validate_resource_amount(name: str, amount: str, path: str) -> Errors:
    yield from non_negative_quantity(path, amount)
    if (name in COUNTED_RESOURCES or is_extended(name)) and milli(amount) % 1000:
        yield invalid(path, amount, "must be an integer")
