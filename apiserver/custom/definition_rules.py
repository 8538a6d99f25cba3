"""What makes the spec of a CustomResourceDefinition invalid, its schemas aside."""

from collections.abc import Iterable, Mapping

from minik8s.api.names import dns_1035_label, dns_subdomain
from minik8s.api.objects import Object, annotations_of, dig

from ..kinds.cluster.webhooks import validate_client_config, validate_review_versions
from ..kinds.rules import at_most, distinct, must_be_one_of
from ..registry.invalid import Errors, forbidden, invalid, required
from .lifecycle import APPROVAL, is_protected
from .structural import validate_schema
from .structure import schema_at
from .values import validate_kind

_COLUMN_TYPES = ("boolean", "date", "integer", "number", "string")
_COLUMN_FORMATS = ("byte", "date", "date-time", "double", "float", "int32", "int64", "password")
_PARTS = {"schema": "validation"} | {
    part: part for part in ("subresources", "additionalPrinterColumns", "selectableFields")
}


def validate_spec(obj: Object) -> Errors:
    spec = obj["spec"]
    if (name := obj["metadata"].get("name")) and name != f"{spec['names']['plural']}.{spec['group']}":
        yield invalid("metadata.name", name, 'must be spec.names.plural+"."+spec.group')
    yield from _group_errors(obj)
    yield from must_be_one_of("spec.scope", spec["scope"], ("Cluster", "Namespaced"))
    if spec.get("preserveUnknownFields"):
        detail = (
            "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead"
        )
        yield invalid("spec.preserveUnknownFields", True, detail)
    yield from _name_errors(spec["names"])
    yield from _conversion_errors(spec["conversion"])
    yield from _versions_errors(spec["versions"] or [])


def _group_errors(definition: Object) -> Errors:
    group, approval = definition["spec"]["group"], annotations_of(definition).get(APPROVAL, "")
    see, field = "see https://github.com/kubernetes/enhancements/pull/1111", f"metadata.annotations[{APPROVAL}]"
    if not group:
        yield required("spec.group")
    elif complaints := dns_subdomain(group):
        yield invalid("spec.group", group, ",".join(complaints))
    elif "." not in group:
        yield invalid("spec.group", group, "should be a domain with at least one dot")
    if is_protected(group) and not approval:
        yield required(field, f'protected groups must have approval annotation "{APPROVAL}", {see}')
    elif is_protected(group) and not approval.startswith("unapproved") and "://" not in approval:
        detail = f'protected groups must have approval annotation "{APPROVAL}"'
        detail += ' with either a URL or a reason starting with "unapproved"'
        yield invalid(field, approval, f"{detail}, {see}")


def _name_errors(names: Object) -> Errors:
    for field in ("plural", "singular", "kind", "listKind"):
        if not (name := names.get(field)):
            yield required(f"spec.names.{field}")
        elif field in ("kind", "listKind"):
            yield from validate_kind(f"spec.names.{field}", name)
        elif complaints := dns_1035_label(name):
            yield invalid(f"spec.names.{field}", name, ",".join(complaints))
    if names["kind"] and names["kind"] == names["listKind"]:
        yield invalid("spec.names.listKind", names["kind"], "kind and listKind may not be the same")
    for field in ("shortNames", "categories"):
        for index, name in enumerate(names.get(field, ())):
            if complaints := dns_1035_label(name):
                yield invalid(f"spec.names.{field}[{index}]", name, ",".join(complaints))


def _conversion_errors(conversion: Object) -> Errors:
    strategy, webhook = conversion["strategy"], conversion.get("webhook", {})
    yield from must_be_one_of("spec.conversion.strategy", strategy, ("None", "Webhook"))
    for field, given, validate in (
        ("webhookClientConfig", webhook.get("clientConfig"), validate_client_config),
        ("conversionReviewVersions", webhook.get("conversionReviewVersions"), validate_review_versions),
    ):
        path = f"spec.conversion.{field}"
        if strategy != "Webhook":
            if given is not None:
                yield forbidden(path, "should not be set when strategy is not set to Webhook")
        elif given is None:
            yield required(path, "required when strategy is set to Webhook")
        else:
            yield from validate(given, path)


def _versions_errors(versions: list[Object]) -> Errors:
    names = [version["name"] for version in versions]
    if len(set(names)) < len(names):
        yield invalid("spec.versions", names, "must contain unique version names")
    if sum(version["storage"] for version in versions) != 1:
        yield invalid("spec.versions", names, "must have exactly one version marked as storage version")
    if names and names[0] and (complaints := dns_1035_label(names[0])):
        yield invalid("spec.version", names[0], ",".join(complaints))
    # The real server reports a part that all versions share under its name in the older API.
    shared = {
        part: f"spec.{older_name}"
        for part, older_name in _PARTS.items()
        if all(version.get(part) == versions[0].get(part) for version in versions)
    }
    for index, version in enumerate(versions):
        path = f"spec.versions[{index}]"
        yield from _version_errors(version, path, {part: f"{path}.{part}" for part in _PARTS} | shared)


def _version_errors(version: Object, path: str, paths: Mapping[str, str]) -> Errors:
    if complaints := dns_1035_label(version["name"]):
        yield invalid(f"{path}.name", version["name"], ",".join(complaints))
    if (warning := version.get("deprecationWarning")) is not None:
        if not version.get("deprecated"):
            yield invalid(f"{path}.deprecationWarning", warning, "can only be set for deprecated versions")
        elif not 0 < len(warning.encode()) <= 256 or not warning.isprintable():
            yield invalid(f"{path}.deprecationWarning", warning, "must be 1 to 256 printable characters")
    subresources = version.get("subresources", {})
    if (schema := dig(version, "schema", "openAPIV3Schema")) is None:
        yield required(f"{path}.schema.openAPIV3Schema")
    else:
        yield from validate_schema(schema, f"{paths['schema']}.openAPIV3Schema", has_status="status" in subresources)
        yield from _selectable_errors(version.get("selectableFields", []), schema, paths["selectableFields"])
    yield from _column_errors(version.get("additionalPrinterColumns", ()), paths["additionalPrinterColumns"])
    if "scale" in subresources:
        yield from _scale_errors(subresources["scale"], f"{paths['subresources']}.scale")


def _column_errors(columns: Iterable[Object], path: str) -> Errors:
    for index, column in enumerate(columns):
        here, types = f"{path}[{index}]", f"must be one of {','.join(_COLUMN_TYPES)}"
        if not column["name"]:
            yield required(f"{here}.name")
        if column["type"] not in _COLUMN_TYPES:
            yield invalid(f"{here}.type", column["type"], types) if column["type"] else required(f"{here}.type", types)
        if column.get("format", "byte") not in _COLUMN_FORMATS:
            yield invalid(f"{here}.format", column["format"], f"must be one of {','.join(_COLUMN_FORMATS)}")
        if not column["jsonPath"]:
            yield required(f"{here}.JSONPath")
        elif column["jsonPath"][0] != ".":
            yield invalid(f"{here}.JSONPath", column["jsonPath"], "must be a simple json path starting with .")


def _scale_errors(scale: Object, path: str) -> Errors:
    roots = {
        "specReplicasPath": [".spec"],
        "statusReplicasPath": [".status"],
        "labelSelectorPath": [".spec", ".status"],
    }
    for field, value in scale.items():
        if not value and field != "labelSelectorPath":
            yield required(f"{path}.{field}")
        elif value and not value.startswith(tuple(f"{root}." for root in roots[field])):
            yield invalid(f"{path}.{field}", value, f"should be a json path under {' or '.join(roots[field])}")


def _selectable_errors(fields: list[Object], schema: Object, path: str) -> Errors:
    json_paths = [(f"{path}[{index}].jsonPath", field["jsonPath"]) for index, field in enumerate(fields)]
    for here, json_path in json_paths:
        target = schema_at(schema, json_path) if "[" not in json_path else None
        if not json_path:
            yield required(here)
        elif target is None:
            yield invalid(here, json_path, "is an invalid path: does not refer to a valid field")
        elif json_path.startswith(".metadata."):
            yield invalid(here, json_path, "must not point to fields in metadata")
        elif target.get("type") not in ("string", "boolean", "integer"):
            why = "must point to a field of type string, boolean or integer"
            yield invalid(here, json_path, f"{why}. Enum string fields and strings with formats are allowed.")
    yield from distinct((here, json_path) for here, json_path in json_paths if json_path)
    yield from at_most(path, fields, 8)
