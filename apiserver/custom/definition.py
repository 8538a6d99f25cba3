"""CustomResourceDefinition, the built-in kind."""

from collections.abc import Iterable

from minik8s.api.formats import FORMATS
from minik8s.api.objects import Object, annotations_of, dig, finalizers_of, is_deleting, name_of

from ..kinds.rules import immutable
from ..registry.call import Call
from ..registry.invalid import Errors, FieldError, invalid, show
from ..registry.strategy import Strategy
from ..schema.decoder import DecodeError, decode_leniently
from ..schema.defaults import defaults_for
from .definition_rules import validate_spec
from .lifecycle import APPROVAL, CLEANUP, delete_objects, set_condition, settle_names
from .structure import all_schemas

_SCHEMA = "apiextensions.v1.JSONSchemaProps"


@defaults_for(_SCHEMA)
def _decode_nested_schemas(schema: Object) -> None:
    """These may each hold a schema or something else, so the decoder has left them as they came."""
    for keyword, other in (("items", list), ("additionalProperties", bool)):
        if isinstance(schema.get(keyword), dict):
            schema[keyword] = decode_leniently(_SCHEMA, schema[keyword])
        elif not isinstance(schema.get(keyword, other()), other):
            raise DecodeError(f"{keyword} must be a schema")


@defaults_for("apiextensions.v1.CustomResourceDefinition")
def _default_definition(definition: Object) -> None:
    spec, names = definition["spec"], definition["spec"]["names"]
    if names["kind"]:
        names.setdefault("singular", names["kind"].lower())
        names.setdefault("listKind", f"{names['kind']}List")
    spec.setdefault("conversion", {"strategy": "None"})
    if service := dig(spec, "conversion", "webhook", "clientConfig", "service"):
        service.setdefault("port", 443)


def _unknown_formats(definition: Object) -> set[str]:
    roots = (version["schema"]["openAPIV3Schema"] for version in definition["spec"]["versions"])
    strings = (schema for root in roots for _, schema in all_schemas(root) if schema.get("type") == "string")
    return {name for schema in strings if (name := schema.get("format")) and name.replace("-", "") not in FORMATS}


class DefinitionStrategy(Strategy):
    serves = ("apiextensions.k8s.io", "v1", "customresourcedefinitions")
    has_generation = update_needs_version = returns_deleted_object = True

    def prepare_create(self, call: Call, obj: Object) -> None:
        self.prepare_update(call, obj, obj)

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        stored = obj["status"]["storedVersions"] or []
        now = [version["name"] for version in obj["spec"]["versions"] or () if version["storage"]][:1]
        obj["status"] = obj["status"] | {"storedVersions": list(dict.fromkeys(stored + now)) or None}

    def validate(self, obj: Object) -> Errors:
        yield from validate_spec(obj)
        yield from self.validate_status(obj, obj)

    def validate_update(self, obj: Object, old: Object) -> Errors:
        if obj["spec"] != old["spec"] or annotations_of(obj).get(APPROVAL) != annotations_of(old).get(APPROVAL):
            yield from self.validate(obj)
        for path in ("group", "scope", "names.kind", "names.plural"):
            yield from immutable(f"spec.{path}", *(dig(version["spec"], *path.split(".")) for version in (obj, old)))

    def prepare_status(self, call: Call, obj: Object, old: Object) -> None:
        if not obj["status"]["storedVersions"]:
            self.prepare_update(call, obj, old)

    def validate_status(self, obj: Object, old: Object) -> Iterable[FieldError]:
        stored, versions = obj["status"]["storedVersions"], obj["spec"]["versions"] or []
        if not stored:
            yield invalid("status.storedVersions", stored, "must have at least one stored version")
        for missing in (v["name"] for v in versions if stored and v["storage"] and v["name"] not in stored):
            yield invalid("status.storedVersions", stored, f"must have the storage version {missing}")
        names = {version["name"] for version in versions}
        for index, name in enumerate(stored or ()):
            if name not in names:
                why = f"{name} was previously a storage version, and must remain in spec.versions until a"
                why += f" storage migration ensures no data remains persisted in {name}"
                why += f" and removes {name} from status.storedVersions"
                yield invalid(f"status.storedVersions[{index}]", name, f"missing from spec.versions; {why}")

    def warnings(self, obj: Object, old: Object | None) -> Iterable[str]:
        unknown = _unknown_formats(obj) - (_unknown_formats(old) if old else set())
        return (f"unrecognized format {show(name)}" for name in sorted(unknown))

    def stored(self, call: Call, obj: Object, old: Object | None) -> None:
        if old and is_deleting(obj) and not is_deleting(old):
            delete_objects(call, obj)
        else:
            settle_names(call, obj["spec"]["group"])
        call.registry.store.collection(name_of(obj)).wake_watchers()  # those of a kind that changed must end

    def prepare_delete(self, call: Call, obj: Object) -> None:
        obj["metadata"]["finalizers"] = list(dict.fromkeys([*finalizers_of(obj), CLEANUP]))
        del obj["metadata"]["deletionGracePeriodSeconds"]
        obj["metadata"]["generation"] -= 1  # unlike other kinds, it does not count its deletion as a change
        message = "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon"
        set_condition(call, obj, "Terminating", True, "InstanceDeletionPending", message)

    def removed(self, call: Call, obj: Object) -> None:
        settle_names(call, obj["spec"]["group"])
        call.registry.store.collection(name_of(obj)).wake_watchers()
