"""A container's environment."""

from functools import partial

from minik8s.api.formats import as_prefix
from minik8s.api.names import dns_subdomain
from minik8s.api.objects import Object

from ....registry.invalid import Errors, invalid
from ....registry.metadata import follows
from ...field_rules import Check
from ...rules import config_key, each, if_set, must_follow
from .downward_api import ENV_FIELDS, validate_field_ref, validate_resource_ref

_ONLY_ONE = "may not have more than one field specified at a time"


def _variable_name(text: str) -> tuple[str, ...]:
    if text.isascii() and text.isprintable() and "=" not in text:
        return ()
    return ("a valid environment variable name must consist only of printable ASCII characters other than '='",)


def _validate_key_ref(reference: Object, path: str) -> Errors:
    yield from follows(dns_subdomain, f"{path}.name", reference.get("name", ""))
    yield from must_follow(config_key, f"{path}.key", reference["key"])


_SOURCES: dict[str, Check] = {
    "fieldRef": partial(validate_field_ref, allowed=ENV_FIELDS),
    "resourceFieldRef": validate_resource_ref,
    "configMapKeyRef": _validate_key_ref,
    "secretKeyRef": _validate_key_ref,
}


def validate_env(container: Object, path: str) -> Errors:
    for index, variable in enumerate(container["env"]):
        if not variable["name"] or _variable_name(variable["name"]):
            yield from must_follow(_variable_name, f"{path}.env[{index}].name", variable["name"])
        if "valueFrom" in variable:
            yield from _validate_value_from(variable, f"{path}.env[{index}].valueFrom")


def _validate_value_from(variable: Object, path: str) -> Errors:
    sources = variable["valueFrom"]
    for name, source in sources.items():
        yield from _SOURCES[name](source, f"{path}.{name}")
    if not sources:
        yield invalid(
            path, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`"
        )
    elif "value" in variable:
        yield invalid(path, "", "may not be specified when `value` is not empty")
    elif len(sources) > 1:
        yield invalid(path, "", _ONLY_ONE)


def validate_env_from(container: Object, path: str) -> Errors:
    for here, source in each(container, "envFrom", path):
        yield from if_set(_variable_name, f"{here}.prefix", source.get("prefix"))
        given = [field for field in ("configMapRef", "secretRef") if field in source]
        for field in given:
            yield from must_follow(as_prefix(dns_subdomain), f"{here}.{field}.name", source[field].get("name"))
        if len(given) != 1:
            yield invalid(
                f"{path}.envFrom", "", _ONLY_ONE if given else "must specify one of: `configMapRef` or `secretRef`"
            )
