"""The schema and the strategy of one version of a custom resource, built from its definition."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from minik8s.api.errors import ApiError, bad_request, forbidden
from minik8s.api.objects import Key, Object, dig, is_deleting, name_of
from minik8s.api.resources import CUSTOM_RESOURCE_DEFINITIONS, Resource

from ..registry.call import Call
from ..registry.invalid import FieldError, invalid, refuse_if_invalid
from ..registry.schemas import Schema
from ..registry.strategy import ConvertedStrategy, Strategy, field_at
from ..registry.subresources import put_back
from ..schema.decoder import DecodeError
from ..schema.openapi import add_definitions
from ..schema.shape import Shape
from .columns import columns_of
from .lifecycle import release_if_empty
from .scale import CustomScale
from .structure import ABSENT, EMBEDDED, Normalizer, has_rules, is_same, shape_from
from .values import NO_FIELD, validate_value

if TYPE_CHECKING:
    from .rules import Rules

_BLOCKING = ("NotSupported", "Required", "TooLong", "TooMany", "TypeInvalid")


class CustomSchema(Schema):
    def __init__(self, group: str, version: Object, kind: str) -> None:
        super().__init__(group, version["name"], kind)
        self.published: Object = version["schema"]["openAPIV3Schema"]
        self.root = self.published | {EMBEDDED: True}

    @cached_property
    def shape(self) -> Shape:
        return shape_from(self.root)

    @property
    def zero(self) -> Object:
        return {"metadata": {}}

    def decode(self, value: Object) -> tuple[Object, list[str]]:
        if not value.get("kind"):
            raise DecodeError("Object 'Kind' is missing")
        if not value.get("apiVersion"):
            expected = f"the expected API version ({self.api_version})"
            raise bad_request(f"the API version in the data () does not match {expected}")
        if value["kind"] != self.kind:
            name = str(dig(value, "metadata", "name", default="")) if isinstance(value.get("metadata"), dict) else ""
            refuse_if_invalid(self.group, self.kind, name, [invalid("kind", value["kind"], f"must be {self.kind}")])
        normalizer = Normalizer()
        return self.normalized(value, normalizer), sorted(normalizer.unknown)

    def normalized(self, value: Object, normalizer: Normalizer) -> Object:
        obj: Object = normalizer.copy({"metadata": None} | value, self.root)
        return {name: part for name, part in obj.items() if name not in self.header}

    def describe(self, definitions: Object) -> str:
        name = ".".join([*reversed(self.group.split(".")), self.version, self.kind])
        common = definitions[add_definitions("core.v1.ConfigMap", definitions)]["properties"]
        properties = self.published.get("properties", {}) | {
            field: common[field] for field in (*self.header, "metadata")
        }
        kinds = [{"group": self.group, "version": self.version, "kind": self.kind}]
        definitions[name] = self.published | {"properties": properties, "x-kubernetes-group-version-kind": kinds}
        return name


class CustomStrategy(Strategy):
    has_generation = update_needs_version = True

    def __init__(self, definition: Object, version: Object, schema: CustomSchema) -> None:
        self._definition, self._schema = Key("", name_of(definition)), schema
        parts = version.get("subresources", {})
        self._not_spec = {"metadata", "status"} if "status" in parts else {"metadata"}
        self._scale = CustomScale(parts["scale"]) if "scale" in parts else None
        self.subresources = {"scale": self._scale} if self._scale else {}
        self.columns = columns_of(version, schema.header)
        paths = (field["jsonPath"][1:] for field in version.get("selectableFields", ()))
        self.selectable = {path: field_at(*path.split(".")) for path in paths}
        if version.get("deprecated"):
            self.deprecation = version.get("deprecationWarning") or _deprecation(definition, schema)

    @cached_property
    def _rules(self) -> "Rules | None":
        if not has_rules(self._schema.root):
            return None
        from .rules import Rules  # CEL is loaded with the first rule

        return Rules(self._schema.root)

    def prepare_create(self, call: Call, obj: Object) -> None:
        if is_deleting(call.registry.view(CUSTOM_RESOURCE_DEFINITIONS, self._definition) or {"metadata": {}}):
            why = "create not allowed while custom resource definition is terminating"
            raise forbidden(call.resource, call.name, why)
        if call.kind.has_status and "default" in (status := dig(self._schema.root, "properties", "status", default={})):
            obj["status"] = Normalizer().copy(status["default"], status)

    def spec_changed(self, obj: Object, old: Object) -> bool:
        names = (obj.keys() | old.keys()) - self._not_spec
        return not all(is_same(obj.get(name, ABSENT), old.get(name, ABSENT)) for name in names)

    def validate(self, obj: Object) -> Iterable[FieldError]:
        return self._errors(obj, ABSENT)

    def validate_update(self, obj: Object, old: Object) -> Iterable[FieldError]:
        return self._errors(obj, self._schema.header | old)

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        put_back(obj["metadata"], old["metadata"], (obj["metadata"] | old["metadata"]).keys() - {"managedFields"})

    def validate_status(self, obj: Object, old: Object) -> Iterable[FieldError]:
        return self.validate_update(obj, old)

    def _errors(self, obj: Object, old: Any) -> list[FieldError]:
        obj = self._schema.header | obj
        errors = [*validate_value(obj, self._schema.root, "", old), *(self._scale.errors(obj) if self._scale else ())]
        if self._rules and any(error.reason.endswith(_BLOCKING) for error in errors):
            skipped = "some validation rules were not checked because the object was invalid"
            errors.append(invalid(NO_FIELD, None, f"{skipped}; correct the existing errors to complete validation"))
        elif self._rules:
            errors += self._rules.check(obj, old)
        return errors

    def warnings(self, obj: Object, old: Object | None) -> Iterable[str]:
        known = {"orphan", "foregroundDeletion", *dig(old or {}, "metadata", "finalizers", default=())}
        for finalizer in obj["metadata"].get("finalizers", ()):
            if "/" not in finalizer and finalizer not in known:
                advice = "prefer a domain-qualified finalizer name" + " including a path (/)" * ("." in finalizer)
                advice += " to avoid accidental conflicts with other finalizer writers"
                yield f'metadata.finalizers: "{finalizer}": {advice}'

    def removed(self, call: Call, obj: Object) -> None:
        release_if_empty(call.about(CUSTOM_RESOURCE_DEFINITIONS, self._definition))


class ReshapedStrategy(CustomStrategy, ConvertedStrategy):
    """For objects that may have been stored under another schema. They are pruned and defaulted as they are read."""

    def __init__(self, definition: Object, version: Object, schema: CustomSchema) -> None:
        super().__init__(definition, version, schema)
        spec = definition["spec"]
        self._stored = CustomSchema(spec["group"], next(v for v in spec["versions"] if v["storage"]), schema.kind)
        self.stored_as = Resource(spec["group"], self._stored.version, spec["names"]["plural"], schema.kind)

    def from_storage(self, stored: Object) -> Object:
        try:
            return self._schema.normalized(self.to_storage(stored), Normalizer())
        except (DecodeError, ApiError):  # one object that the new schema cannot take must not spoil every list
            return stored

    def to_storage(self, obj: Object) -> Object:
        return self._stored.normalized(obj, Normalizer())


def _deprecation(definition: Object, schema: Schema) -> str:
    current = [v["name"] for v in definition["spec"]["versions"] if v["served"] and not v.get("deprecated")]
    best = min([schema.version, *current], key=version_order)
    advice = f"; use {schema.group}/{best} {schema.kind}" if best != schema.version else ""
    return f"{schema.api_version} {schema.kind} is deprecated{advice}"


def version_order(version: str) -> tuple[int, int, int, str]:
    """Stable versions, then beta, then alpha, each from the highest number down; then any others."""
    if match := re.fullmatch(r"v(\d+)(?:(beta|alpha)(\d+))?", version):
        return (None, "beta", "alpha").index(match[2]), -int(match[1]), -int(match[3] or 0), version
    return 3, 0, 0, version
