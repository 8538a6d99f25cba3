"""Works out the type of an expression, so that a mistake shows before there is a value to try it on."""

from collections.abc import Mapping

from ..formats import FORMATS, compile_pattern, parses
from ..times import parse_duration
from .overloads import Library
from .tokens import CompileError
from .tree import Call, Collection, Entry, Has, Literal, Loop, Name, Node, Select
from .types import BOOL, CONSTANTS, DYN, INT, Type, agree, common, type_of

Scope = Mapping[str, Type]
_LONGEST_TYPE = 200
_LITERAL_CHECKS = {
    "duration": parses(parse_duration),
    "timestamp": FORMATS["datetime"],
    "matches": parses(compile_pattern),
}


class Checker:
    def __init__(self, library: Library) -> None:
        self._library = library

    def check(self, node: Node, scope: Scope) -> Type:
        """Raises CompileError."""
        match node:
            case Literal():
                return type_of(node.value)
            case Name():
                if node.name not in scope and node.name not in CONSTANTS:
                    raise _undeclared(node.at, node.name)
                return scope.get(node.name, DYN)
            case Select():
                return self._select(node, scope)
            case Has():
                self._select(node.selection, scope)
                return BOOL
            case Call():
                return self._call(node, scope)
            case Collection():
                return self._collection(node, scope)
            case Loop():
                return self._loop(node, scope)

    def _expect(self, wanted: Type, node: Node, scope: Scope) -> Type:
        if not agree(wanted, actual := self.check(node, scope)):
            raise CompileError(node.at, f"expected type '{wanted}' but found '{actual}'")
        return actual

    def _select(self, node: Select, scope: Scope) -> Type:
        operand = self.check(node.operand, scope)
        is_chained = operand.name == "optional_type"
        holder = operand.parameters[0] if is_chained else operand
        if holder.fields is not None:
            if node.field not in holder.fields:
                raise CompileError(node.at, f"undefined field '{node.field}'")
            field = holder.fields[node.field]
        elif holder.name in ("map", "dyn"):
            field = _last_parameter(holder)
        else:
            raise CompileError(node.at, f"type '{holder}' does not support field selection")
        return _of("optional_type", field) if is_chained or node.is_optional else field

    def _call(self, node: Call, scope: Scope) -> Type:
        if node.function in ("_&&_", "_||_"):
            for operand in node.arguments:
                self._expect(BOOL, operand, scope)
            return BOOL
        types = [self.check(argument, scope) for argument in node.arguments]
        if node.function not in self._library:
            raise _undeclared(node.at, node.function)
        if not (results := [overload.result for overload in self._library.candidates(node, types)]):
            receiver, rest = (f"{types[0]}.", types[1:]) if node.is_method else ("", types)
            shown = f"{receiver}({', '.join(map(str, rest))})"
            raise CompileError(node.at, f"found no matching overload for '{node.function}' applied to '{shown}'")
        match node.arguments:
            case (*_, Literal(at, str(text))) if not _LITERAL_CHECKS.get(node.function, lambda _: True)(text):
                raise CompileError(at, f"invalid {node.function} argument")
        return common(results)

    def _collection(self, node: Collection, scope: Scope) -> Type:
        values = common([self._entry(entry, scope) for entry in node.entries])
        keys = common([self.check(entry.key, scope) for entry in node.entries if entry.key])
        return _of("map", keys, values) if node.is_map else _of("list", values)

    def _entry(self, entry: Entry, scope: Scope) -> Type:
        if entry.is_optional:
            return _last_parameter(self._expect(_of("optional_type", DYN), entry.value, scope))
        return self.check(entry.value, scope)

    def _loop(self, node: Loop, scope: Scope) -> Type:
        source = self.check(node.source, scope)
        if source.name not in (("optional_type", "dyn") if node.macro.startswith("opt") else ("list", "map", "dyn")):
            why = "cannot be range of a comprehension (must be list, map, or dynamic)"
            raise CompileError(node.source.at, f"expression of type '{source}' {why}")
        key = INT if source.name == "list" else source.parameters[0] if source.parameters else DYN
        item = key if source.name == "map" else _last_parameter(source)
        types = (item,) if len(node.variables) == 1 else (key, _last_parameter(source))
        scope = {**scope, **dict(zip(node.variables, types, strict=True))}
        if node.condition:
            self._expect(BOOL, node.condition, scope)
        if node.macro in ("all", "exists", "exists_one", "existsOne", "filter"):
            self._expect(BOOL, node.body, scope)
            return _of("list", item) if node.macro == "filter" else BOOL
        body = self.check(node.body, scope)
        results = {"optMap": _of("optional_type", body), "transformMap": _of("map", key, body)}
        return body if node.macro in ("optFlatMap", "transformMapEntry") else results.get(node.macro, _of("list", body))


def _of(name: str, *parameters: Type) -> Type:
    """A type that has grown very long is forgotten, since each `.map(x, {x: x})` would double it."""
    return Type(name, tuple(DYN if len(str(parameter)) > _LONGEST_TYPE else parameter for parameter in parameters))


def _last_parameter(type_: Type) -> Type:
    return type_.parameters[-1] if type_.parameters else DYN


def _undeclared(at: int, name: str) -> CompileError:
    return CompileError(at, f"undeclared reference to '{name}' (in container '')")
