"""Volumes whose files come from the API: from Secrets, ConfigMaps, tokens and the pod itself."""

from minik8s.api.objects import Object

from ....admission.service_account import TOKEN_VOLUME
from ....registry.invalid import Errors, forbidden, invalid, required
from ...field_rules import descending, token_lifetime
from ...rules import each, needs
from .downward_api import VOLUME_FIELDS, validate_field_ref, validate_resource_ref


def _validate_mode(holder: Object, path: str, name: str) -> Errors:
    if not 0 <= holder.get(name, 0) <= 0o777:
        yield invalid(f"{path}.{name}", holder[name], "must be a number between 0 and 0777 (octal), both inclusive")


def _validate_file_path(value: str, path: str) -> Errors:
    if not value:
        yield required(f"{path}.path")
    elif value[0] == "/" or ".." in value:
        yield from descending(f"{path}.path", value)
        if value.startswith("..") and not value.startswith("../"):
            yield invalid(f"{path}.path", value, "must not start with '..'")


def validate_keyed(source: Object, path: str, name_field: str = "name") -> Errors:
    """A Secret or a ConfigMap."""
    yield from needs(source, path, name_field)
    yield from _validate_mode(source, path, "defaultMode")
    for here, item in each(source, "items", path):
        yield from needs(item, here, "key")
        yield from _validate_file_path(item["path"], here)
        yield from _validate_mode(item, here, "mode")


def validate_downward_api(source: Object, path: str) -> Errors:
    """Kubernetes names the source in these errors, not the item."""
    yield from _validate_mode(source, path, "defaultMode")
    for item in source.get("items", ()):
        yield from _validate_file_path(item["path"], path)
        if "fieldRef" in item:
            yield from validate_field_ref(item["fieldRef"], f"{path}.fieldRef", VOLUME_FIELDS)
            if "resourceFieldRef" in item:
                yield invalid(path, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously")
        elif "resourceFieldRef" in item:
            yield from validate_resource_ref(item["resourceFieldRef"], f"{path}.resourceFieldRef", in_volume=True)
        else:
            yield required(path, "one of fieldRef and resourceFieldRef is required")
        yield from _validate_mode(item, path, "mode")


def _validate_token(token: Object, path: str, volume_path: str) -> Errors:
    yield from token_lifetime(f"{path}.expirationSeconds", token["expirationSeconds"])
    yield from _validate_file_path(token["path"], volume_path)


def validate_projected(volume: Object, path: str) -> Errors:
    if volume == TOKEN_VOLUME:
        return
    yield from _validate_mode(volume, path, "defaultMode")
    files: set[str] = set()
    for here, source in each(volume, "sources", path):
        for name, projection in source.items():
            if name == "serviceAccountToken":
                yield from _validate_token(projection, f"{here}.{name}", path)
                continue
            yield from (validate_downward_api if name == "downwardAPI" else validate_keyed)(
                projection, f"{here}.{name}"
            )
            for file in (item["path"] for item in projection.get("items", ()) if item["path"]):
                if file in files:
                    yield invalid(path, projection.get("name", file), "conflicting duplicate paths")
                files.add(file)
        if len(source) > 1:
            yield forbidden(here, "may not specify more than 1 volume type per source")
