"""Checks a value against a built-in type, and gives it the form in which the real server returns it.

That form is what a trip through Go structs leaves: no unknown fields, no nulls, no empty values where
the field is `omitempty`, every plain struct present, canonical quantities and times, and the defaults.
One pydantic-core validator per type does all of it in a single pass, and returns a fresh copy.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from pydantic_core import PydanticCustomError, PydanticOmit, PydanticUseDefault, SchemaValidator, ValidationError
from pydantic_core import core_schema as core
from pydantic_core.core_schema import CoreSchema

from minik8s.api.objects import Object

from . import scalars
from .defaults import DEFAULTERS, VALUES
from .shape import shape_of, unknown_fields
from .table import Field, is_struct, type_named

_BITS = {"int32": 31, "int64": 63}
_ZERO: dict[str, Any] = {"string": "", "bytes": "", "bool": False, "int32": 0, "int64": 0, "float64": 0}
_OPAQUE_ZERO: dict[str, Any] = {"IntOrString": 0, "Quantity": "0"}
_CONVERTED: dict[str, Callable[[Any], Any]] = {
    "Quantity": scalars.quantity,
    "ResourceAmount": scalars.resource_amount,
    "Time": scalars.time,
    "MicroTime": scalars.micro_time,
    "IntOrString": scalars.int_or_string,
    "bytes": scalars.binary,
}
_OMIT = object()


class DecodeError(Exception):
    """A value does not fit its type."""


def decode(type_name: str, value: Object) -> tuple[Object, list[str]]:
    """The value in its canonical form, and the paths of the unknown fields that were dropped."""
    try:
        return _validator(type_name).validate_python(value), []
    except ValidationError:
        return decode_leniently(type_name, value), unknown_fields(value, shape_of(type_name))


def decode_leniently(type_name: str, value: Object) -> Object:
    """Like `decode`, and silent about unknown fields."""
    try:
        decoded: Object = _validator(type_name).validate_python(value, extra="ignore")
        return decoded
    except ValidationError as error:
        raise DecodeError(_explain(type_name, error)) from None


def zero_value(type_name: str) -> Object:
    """A struct of which no field is set, and no default either."""
    blanks = {f.name: zero_value(f.type) if is_struct(f.type) else _blank(f) for f in type_named(type_name).fields}
    return {name: blank for name, blank in blanks.items() if blank is not _OMIT}


def _explain(type_name: str, error: ValidationError) -> str:
    first = next(e for e in error.errors(include_url=False, include_input=False) if e["type"] == "value_error")
    owner, names, current = type_name, [], type_name
    for step in first["loc"]:
        if is_struct(current) and (field := next((f for f in type_named(current).fields if f.name == step), None)):
            owner, current = current, field.type.lstrip("*[]{}")
            names.append(field.name)
    return str(first["ctx"]["error"]).replace("\0", ".".join([owner.rpartition(".")[2], *names]))


@cache
def _validator(type_name: str) -> SchemaValidator:
    builder = _Builder()
    root = builder.value(type_name)
    return SchemaValidator(core.definitions_schema(root, list(builder.structs.values())))


class _Builder:
    def __init__(self) -> None:
        self.structs: dict[str, CoreSchema] = {}

    def struct(self, name: str) -> CoreSchema:
        if name not in self.structs:
            self.structs[name] = core.any_schema()  # a placeholder, since a type may contain itself
            struct = type_named(name)
            headers = [Field(header, "string", omit_empty=True) for header in ("kind", "apiVersion") if struct.kinds]
            fields = {f.name: self.field(name, f) for f in (*headers, *struct.fields)}
            schema: CoreSchema = core.typed_dict_schema(fields, extra_behavior="forbid", strict=True)
            if name in DEFAULTERS:
                schema = core.no_info_after_validator_function(_in_place(DEFAULTERS[name]), schema)
            self.structs[name] = schema | {"ref": name}  # type: ignore[operator]
        return core.definition_reference_schema(name)

    def field(self, owner: str, field: Field) -> core.TypedDictField:
        spelling = field.type.removeprefix("*")
        pointer = spelling != field.type
        if spelling == "{}Quantity" and owner.startswith("core."):
            spelling = "{}ResourceAmount"
        collection = spelling.startswith(("[]", "{}"))
        blank = VALUES[owner].get(field.name, _blank(field) if field.default is None else field.default)
        # A pointer keeps its empty value. Anything else cannot tell empty from absent.
        empty_is_blank = not pointer and (collection or (spelling in _ZERO and blank != _ZERO[spelling]))
        schema = self.either(spelling, _omit if blank is _OMIT else _use_default, empty_is_blank)
        if blank is not _OMIT:
            schema = core.with_default_schema(schema, default=blank, validate_default=isinstance(blank, dict | list))
        return core.typed_dict_field(schema, required=False)

    def either(self, spelling: str, when_blank: Callable[[], Any], empty_is_blank: bool = False) -> CoreSchema:
        """The usual value passes in Rust. Python sees only nulls, empty values and mistakes."""
        container = list if spelling.startswith("[]") else dict if spelling[0] == "{" or is_struct(spelling) else None
        empty = container() if container else _ZERO.get(spelling)

        def unusual(value: Any) -> Any:
            if value is None or (empty_is_blank and value == empty and type(value) is type(empty)):
                return when_blank()
            if type(value) is container or spelling in _CONVERTED:
                raise PydanticCustomError("inside", "the first choice has the reason")
            if spelling in _BITS and type(value) is int and -(2 ** _BITS[spelling]) <= value < 0:
                return value
            raise scalars.MismatchError(value, _go_name(spelling))

        choices = [self.value(spelling, nonempty=empty_is_blank), core.no_info_plain_validator_function(unusual)]
        return core.union_schema([(choice, "") for choice in choices], mode="left_to_right")

    def value(self, spelling: str, nonempty: bool = False) -> CoreSchema:
        least = 1 if nonempty else 0
        if spelling.startswith("[]"):
            return core.list_schema(self.element(spelling[2:]), min_length=least, strict=True, fail_fast=True)
        if spelling.startswith("{}"):
            return core.dict_schema(None, self.element(spelling[2:]), min_length=least, strict=True, fail_fast=True)
        if is_struct(spelling):
            return self.struct(spelling)
        if spelling == "string":
            return core.str_schema(strict=True, min_length=least or None)
        if spelling in _BITS:
            return core.int_schema(strict=True, ge=least, lt=2 ** _BITS[spelling])
        if spelling == "bool":
            return _true() if nonempty else core.bool_schema(strict=True)
        if spelling == "float64":
            return core.union_schema([core.int_schema(strict=True), core.float_schema(strict=True)])
        return core.no_info_plain_validator_function(_converter(_CONVERTED.get(spelling), nonempty))

    def element(self, spelling: str) -> CoreSchema:
        """A null in a list or a map stands for the zero value."""
        if is_struct(spelling):
            return self.either(spelling, lambda: decode(spelling, {})[0])
        zero = "0" if spelling == "ResourceAmount" else _ZERO.get(spelling, _OPAQUE_ZERO.get(spelling))
        return self.either(spelling, lambda: zero)


def _blank(field: Field) -> Any:
    """What the field holds when it is not given."""
    if field.omit_zero:
        return _OMIT
    if is_struct(field.type):
        return {}
    if field.type[0] in "*[{" or field.type == "bytes":
        return _OMIT if field.omit_empty else None
    if field.type in _ZERO:
        return _OMIT if field.omit_empty else _ZERO[field.type]
    return _OPAQUE_ZERO.get(field.type)


def _true() -> CoreSchema:
    return core.chain_schema([core.bool_schema(strict=True), core.literal_schema([True])])


def _omit() -> NoReturn:
    raise PydanticOmit


def _use_default() -> NoReturn:
    raise PydanticUseDefault


def _converter(convert: Callable[[Any], Any] | None, nonempty: bool) -> Callable[[Any], Any]:
    def converted(value: Any) -> Any:
        if value is None or (nonempty and value == ""):
            raise PydanticCustomError("blank", "left to the second choice")
        return convert(value) if convert else value

    return converted


def _in_place(defaulter: Callable[[Object], None]) -> Callable[[Object], Object]:
    def defaulted(value: Object) -> Object:
        defaulter(value)
        return value

    return defaulted


def _go_name(spelling: str) -> str:
    prefix, name = spelling[: len(spelling) - len(spelling.lstrip("[]{}"))], spelling.lstrip("[]{}")
    name = {"bytes": "[]uint8", "ResourceAmount": "resource.Quantity"}.get(name, name.partition(".")[2] or name)
    return prefix.replace("{}", "map[string]") + name
