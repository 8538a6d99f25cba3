"""What makes the spec of a CustomResourceDefinition invalid, its schemas aside."""

from collections.abc import Iterable

from minik8s.api.names import dns_1035_label, dns_subdomain
from minik8s.api.objects import Object, annotations_of, dig

from ..kinds.rules import one_of
from ..registry.invalid import Errors, duplicate, forbidden, invalid, required
from .lifecycle import APPROVAL, is_protected
from .structural import validate_schema

_COLUMN_TYPES = ("boolean", "date", "integer", "number", "string")


def validate_spec(obj: Object) -> Errors:
    spec = obj["spec"]
    if (name := obj["metadata"].get("name")) and name != f"{spec['names']['plural']}.{spec['group']}":
        yield invalid("metadata.name", name, 'must be spec.names.plural+"."+spec.group')
    yield from _group_errors(obj)
    yield from (
        one_of("spec.scope", spec["scope"], ("Cluster", "Namespaced")) if spec["scope"] else [required("spec.scope")]
    )
    if spec.get("preserveUnknownFields"):
        detail = (
            "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead"
        )
        yield invalid("spec.preserveUnknownFields", True, detail)
    yield from _name_errors(spec["names"])
    yield from _conversion_errors(spec["conversion"])
    yield from _version_errors(spec["versions"] or [])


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
        is_kind = field in ("kind", "listKind")
        if not (name := names.get(field)):
            yield required(f"spec.names.{field}")
        elif complaints := dns_1035_label(name.lower() if is_kind else name):
            lead = "may have mixed case, but should otherwise match: " if is_kind else ""
            yield invalid(f"spec.names.{field}", name, lead + ",".join(complaints))
    if names["kind"] and names["kind"] == names["listKind"]:
        yield invalid("spec.names.listKind", names["kind"], "kind and listKind may not be the same")
    for field in ("shortNames", "categories"):
        for index, name in enumerate(names.get(field, ())):
            if complaints := dns_1035_label(name):
                yield invalid(f"spec.names.{field}[{index}]", name, ",".join(complaints))


def _conversion_errors(conversion: Object) -> Errors:
    strategy, webhook = conversion["strategy"], conversion.get("webhook", {})
    yield from (
        one_of("spec.conversion.strategy", strategy, ("None", "Webhook"))
        if strategy
        else [required("spec.conversion.strategy")]
    )
    for field, given in (
        ("webhookClientConfig", webhook.get("clientConfig")),
        ("conversionReviewVersions", webhook.get("conversionReviewVersions")),
    ):
        if strategy == "Webhook" and given is None:
            yield required(f"spec.conversion.{field}", "required when strategy is set to Webhook")
        elif strategy != "Webhook" and given is not None:
            yield forbidden(f"spec.conversion.{field}", "should not be set when strategy is not set to Webhook")


def _version_errors(versions: list[Object]) -> Errors:
    names = [version["name"] for version in versions]
    if len(set(names)) < len(names):
        yield invalid("spec.versions", names, "must contain unique version names")
    if sum(version["storage"] for version in versions) != 1:
        yield invalid("spec.versions", names, "must have exactly one version marked as storage version")
    for index, version in enumerate(versions):
        here = f"spec.versions[{index}]"

        def path_of(field: str, when_shared: str = "", here: str = here) -> str:
            """The real server reports a part that all versions share under its name in the older API."""
            shared = all(other.get(field) == versions[0].get(field) for other in versions)
            return f"spec.{when_shared or field}" if shared else f"{here}.{field}"

        if complaints := dns_1035_label(version["name"]):
            for field in (f"{here}.name", *["spec.version"] * (index == 0 and bool(version["name"]))):
                yield invalid(field, version["name"], ",".join(complaints))
        if "deprecationWarning" in version and not version.get("deprecated"):
            yield invalid(
                f"{here}.deprecationWarning", version["deprecationWarning"], "can only be set for deprecated versions"
            )
        if (schema := dig(version, "schema", "openAPIV3Schema")) is None:
            yield required(f"{here}.schema.openAPIV3Schema")
        else:
            yield from validate_schema(schema, f"{path_of('schema', 'validation')}.openAPIV3Schema")
        yield from _column_errors(version.get("additionalPrinterColumns", ()), path_of("additionalPrinterColumns"))
        if (scale := dig(version, "subresources", "scale")) is not None:
            yield from _scale_errors(scale, f"{path_of('subresources')}.scale")
        yield from _selectable_errors(version.get("selectableFields", ()), schema or {}, path_of("selectableFields"))


def _column_errors(columns: Iterable[Object], path: str) -> Errors:
    for index, column in enumerate(columns):
        here, types = f"{path}[{index}]", f"must be one of {','.join(_COLUMN_TYPES)}"
        if not column["name"]:
            yield required(f"{here}.name")
        if column["type"] not in _COLUMN_TYPES:
            yield invalid(f"{here}.type", column["type"], types) if column["type"] else required(f"{here}.type", types)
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


def _selectable_errors(fields: Iterable[Object], schema: Object, path: str) -> Errors:
    seen = set()
    for index, json_path in enumerate(field["jsonPath"] for field in fields):
        here, steps = f"{path}[{index}].jsonPath", json_path.split(".")[1:]
        target = dig(schema, *(step for name in steps for step in ("properties", name)), default={})
        if not json_path:
            yield required(here)
        elif json_path[0] != "." or target.get("type") not in ("string", "boolean", "integer"):
            yield invalid(here, json_path, "must point to a field of type string, boolean or integer")
        elif json_path in seen:
            yield duplicate(here, json_path)
        seen.add(json_path)
