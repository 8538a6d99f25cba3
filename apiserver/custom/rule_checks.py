"""What makes a CEL rule in a definition invalid."""

import re

from minik8s.api import cel
from minik8s.api.objects import Object

from ..registry.invalid import Errors, invalid, required, unsupported
from .rules import expression
from .structure import EMBEDDED, INT_OR_STRING, RULES, schema_at, schema_of_items

_REASONS = ("FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired")
_RESERVED = frozenset(
    {"true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if", "import"}
    | {"let", "loop", "package", "namespace", "return", "var", "void", "while"}
)
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_SCALARS = {"boolean": "bool", "integer": "int", "number": "double", "string": "string"}
_FORMATS = {"date-time": "timestamp", "date": "timestamp", "duration": "duration", "byte": "bytes"}
_STRING = cel.Type("string")


def validate_rules(schema: Object, path: str, plain_list: str | None) -> Errors:
    """`plain_list` is the path of a list above that has no keys, so that its items have no past."""
    own_type = _cel_type(schema)
    for index, rule in enumerate(schema[RULES]):
        here = f"{path}.{RULES}[{index}]"
        if errors := list(_form_errors(rule, here, schema)) or list(_compile_errors(rule, here, own_type)):
            yield from errors
        elif "oldSelf" not in expression(rule["rule"]).names:
            if "optionalOldSelf" in rule:
                why = "may not be set if oldSelf is not used in rule"
                yield invalid(f"{here}.optionalOldSelf", rule["optionalOldSelf"], why)
        elif plain_list:
            why = f"oldSelf cannot be used on the uncorrelatable portion of the schema within {plain_list}"
            yield invalid(f"{here}.rule", rule["rule"], why)


def _form_errors(rule: Object, path: str, schema: Object) -> Errors:
    source, message = rule["rule"].strip(), rule.get("message", "")
    if not source:
        yield required(f"{path}.rule", "rule is not specified")
    elif message.isspace():
        yield invalid(f"{path}.message", message, "must be non-empty if specified")
    elif "\n" in message.strip():
        yield invalid(f"{path}.message", message, "must not contain line breaks")
    elif "\n" in source and not message:
        yield required(f"{path}.message", "message must be specified if rule contains line breaks")
    if rule.get("messageExpression", "").isspace():
        yield required(f"{path}.messageExpression", "messageExpression must be non-empty if specified")
    if rule.get("reason", "FieldValueInvalid") not in _REASONS:
        yield unsupported(f"{path}.reason", rule["reason"], _REASONS)
    if "fieldPath" in rule and schema_at(schema, rule["fieldPath"]) is None:
        yield invalid(f"{path}.fieldPath", rule["fieldPath"], "must be a valid path")


def _compile_errors(rule: Object, path: str, own_type: cel.Type) -> Errors:
    past = cel.Type("optional_type", (own_type,)) if rule.get("optionalOldSelf") else own_type
    for field, wanted in (("rule", "bool"), ("messageExpression", "string")):
        if (source := rule.get(field)) is None:
            continue
        try:
            if expression(source).check({"self": own_type, "oldSelf": past}).name not in (wanted, "dyn"):
                subject = "cel expression" if field == "rule" else field
                yield invalid(f"{path}.{field}", rule, f"{subject} must evaluate to a {wanted}")
        except cel.CompileError as error:
            lead = "" if field == "rule" else f"{field} "
            yield invalid(f"{path}.{field}", rule, f"{lead}compilation failed: {error.located(source)}")


def _cel_type(schema: Object) -> cel.Type:
    type_, others = schema.get("type"), schema.get("additionalProperties")
    if schema.get(INT_OR_STRING) or type_ is None:
        return cel.DYN
    if type_ == "array":
        return cel.Type("list", (_cel_type(schema_of_items(schema) or {}),))
    if type_ != "object":
        return cel.Type(_FORMATS.get(schema.get("format", ""), "string") if type_ == "string" else _SCALARS[type_])
    if isinstance(others, dict):
        return cel.Type("map", (_STRING, _cel_type(others)))
    fields: dict[str, cel.Type] = {}
    for name, child in schema.get("properties", {}).items():
        if "type" in child or INT_OR_STRING in child:  # a rule cannot see a field that has no type
            fields |= dict.fromkeys(_spellings(name), _cel_type(child))
    if schema.get(EMBEDDED):
        declared = fields.get("metadata", cel.DYN).fields or {}
        metadata = cel.Type("object", fields={**declared, "name": _STRING, "generateName": _STRING})
        fields |= {"apiVersion": _STRING, "kind": _STRING, "metadata": metadata}
    return cel.Type("object", fields=fields)


def _spellings(name: str) -> list[str]:
    """How a rule may refer to a property."""
    return [f"__{name}__", name] if name in _RESERVED else [re.sub(r"__|[./-]", lambda sign: _ESCAPES[sign[0]], name)]
