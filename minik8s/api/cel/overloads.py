"""Finds the function that a call means. Functions are declared by signatures, which are written in CEL too."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from .syntax import parse
from .tree import Call, Name, Node
from .types import TYPE_NAMES, VARIABLES, Type, fits, substituted

Table = Mapping[str, Callable[..., Any]]
"""By signatures such as `string.charAt(int) -> string`. The names in `_FAMILIES` stand for each of their types."""

_FAMILIES = {
    "Number": ("int", "uint", "double"),
    "Other": ("int", "uint", "double"),
    "Ordered": ("bool", "string", "bytes", "timestamp", "duration"),
}


class Overload(NamedTuple):
    parameters: tuple[Type, ...]
    result: Type
    run: Callable[..., Any]


class Library:
    def __init__(self, table: Table) -> None:
        self._overloads: defaultdict[tuple[str, bool], list[Overload]] = defaultdict(list)
        self._chosen: dict[tuple[str, bool, tuple[type, ...]], Overload] = {}
        for signatures, run in table.items():
            for signature in _spelled_out(signatures):
                call, result = map(parse, signature.split(" -> "))
                assert isinstance(call, Call)
                overload = Overload(tuple(map(_type, call.arguments)), _type(result), run)
                self._overloads[call.function, call.is_method].append(overload)

    def __contains__(self, function: str) -> bool:
        return (function, False) in self._overloads or (function, True) in self._overloads

    def candidates(self, call: Call, types: Sequence[Type]) -> Iterator[Overload]:
        """The overloads that arguments of these types may fit, each with the result that it then has."""
        for overload in self._overloads.get((call.function, call.is_method), ()):
            bound: dict[str, Type] = {}
            pairs = zip(overload.parameters, types, strict=False)
            if len(types) == len(overload.parameters) and all(fits(*pair, bound) for pair in pairs):
                yield overload._replace(result=substituted(overload.result, bound))

    def choose(self, call: Call, arguments: Sequence[Any]) -> Overload | None:
        """The overload for these values. That an argument is an `A` no longer matters: `1 == 'a'` is just false."""
        key = call.function, call.is_method, tuple(map(type, arguments))
        if key not in self._chosen:
            names = [TYPE_NAMES.get(class_) for class_ in key[2]]
            for overload in self._overloads.get(key[:2], ()):
                if len(names) == len(overload.parameters) and all(map(_takes, overload.parameters, names)):
                    return self._chosen.setdefault(key, overload)
        return self._chosen.get(key)


def _takes(parameter: Type, name: str | None) -> bool:
    return parameter.name in (name, "dyn", *VARIABLES)


def _spelled_out(signature: str) -> Iterator[str]:
    families = [family for family in _FAMILIES if family in signature]
    for members in product(*(_FAMILIES[family] for family in families)):
        spelled = signature
        for family, member in zip(families, members, strict=True):
            spelled = re.sub(rf"\b{family}\b", member, spelled)
        yield spelled


def _type(node: Node) -> Type:
    assert isinstance(node, Name | Call)
    return Type(node.name) if isinstance(node, Name) else Type(node.function, tuple(map(_type, node.arguments)))
