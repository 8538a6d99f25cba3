"""The rules for node selector terms and tolerations, which pods, volumes and RuntimeClasses share."""

from collections.abc import Iterable

from minik8s.api.names import dns_subdomain, label_value, qualified_name
from minik8s.api.nodes import TAINT_EFFECTS
from minik8s.api.objects import Object

from ..registry.invalid import Errors, forbidden, invalid, required, unsupported
from ..registry.metadata import follows


def validate_node_selector(selector: Object, path: str) -> Errors:
    if not selector["nodeSelectorTerms"]:
        yield required(f"{path}.nodeSelectorTerms", "must have at least one node selector term")
    for index, term in enumerate(selector["nodeSelectorTerms"] or ()):
        yield from validate_node_selector_term(term, f"{path}.nodeSelectorTerms[{index}]")


def validate_node_selector_term(term: Object, path: str, *, check_values: bool = True) -> Errors:
    for index, expression in enumerate(term.get("matchExpressions", ())):
        here = f"{path}.matchExpressions[{index}]"
        yield from _validate_label_requirement(expression, here)
        for position, value in enumerate(expression.get("values", ()) if check_values else ()):
            yield from follows(label_value, f"{here}.values[{position}]", value)
    for index, expression in enumerate(term.get("matchFields", ())):
        yield from _validate_field_requirement(expression, f"{path}.matchFields[{index}]")


def _validate_label_requirement(expression: Object, path: str) -> Errors:
    operator, count = expression["operator"], len(expression.get("values", ()))
    if operator not in ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"):
        yield invalid(f"{path}.operator", operator, "not a valid selector operator")
    elif operator in ("In", "NotIn") and not count:
        yield required(f"{path}.values", "must be specified when `operator` is 'In' or 'NotIn'")
    elif operator in ("Exists", "DoesNotExist") and count:
        yield forbidden(f"{path}.values", "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
    elif operator in ("Gt", "Lt") and count != 1:
        yield required(f"{path}.values", "must be specified single value when `operator` is 'Lt' or 'Gt'")
    yield from follows(qualified_name, f"{path}.key", expression["key"])


def _validate_field_requirement(expression: Object, path: str) -> Errors:
    values = expression.get("values", ())
    if expression["operator"] not in ("In", "NotIn"):
        yield invalid(f"{path}.operator", expression["operator"], "not a valid selector operator")
    elif len(values) != 1:
        detail = "must be only one value when `operator` is 'In' or 'NotIn' for node field selector"
        yield required(f"{path}.values", detail)
    if expression["key"] != "metadata.name":
        yield invalid(f"{path}.key", expression["key"], "not a valid field selector key")
    else:
        for position, value in enumerate(values):
            yield from follows(dns_subdomain, f"{path}.values[{position}]", value)


def validate_tolerations(tolerations: Iterable[Object], path: str) -> Errors:
    for index, toleration in enumerate(tolerations):
        here, operator, effect = f"{path}[{index}]", toleration.get("operator", ""), toleration.get("effect", "")
        if "key" in toleration:
            yield from follows(qualified_name, f"{here}.key", toleration["key"])
        elif operator != "Exists":
            detail = 'operator must be Exists when `key` is empty, which means "match all values and all keys"'
            yield invalid(f"{here}.operator", operator, detail)
        if "tolerationSeconds" in toleration and effect != "NoExecute":
            yield invalid(f"{here}.effect", effect, "effect must be 'NoExecute' when `tolerationSeconds` is set")
        if operator not in ("", "Equal", "Exists"):
            yield unsupported(f"{here}.operator", operator, ("Equal", "Exists"))
        elif value := toleration.get("value"):
            if operator == "Exists":
                yield invalid(f"{here}.operator", value, "value must be empty when `operator` is 'Exists'")
            elif complaints := label_value(value):
                yield invalid(f"{here}.operator", value, ";".join(complaints))
        if effect and effect not in TAINT_EFFECTS:
            yield unsupported(f"{here}.effect", effect, TAINT_EFFECTS)
