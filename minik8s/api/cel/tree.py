"""The parts of a parsed expression. Each has its offset in the source, for error messages."""

from typing import Any, NamedTuple


class Literal(NamedTuple):
    at: int
    value: Any


class Name(NamedTuple):
    at: int
    name: str


class Select(NamedTuple):
    """`operand.field`, or `operand.?field` if it is optional."""

    at: int
    operand: "Node"
    field: str
    is_optional: bool


class Has(NamedTuple):
    at: int
    selection: Select


class Call(NamedTuple):
    """An operator is a function with a name such as `_+_`. A method's receiver is its first argument."""

    at: int
    function: str
    arguments: tuple["Node", ...]
    is_method: bool = False


class Entry(NamedTuple):
    """An item of a list has no key. One written after `?` is an optional, and is left out if that has no value."""

    key: "Node | None"
    value: "Node"
    is_optional: bool


class Collection(NamedTuple):
    at: int
    is_map: bool
    entries: tuple[Entry, ...]


class Loop(NamedTuple):
    """A macro such as `source.all(x, body)` or `source.map(x, condition, body)`."""

    at: int
    macro: str
    source: "Node"
    variables: tuple[str, ...]
    condition: "Node | None"
    body: "Node"


Node = Literal | Name | Select | Has | Call | Collection | Loop
