"""Computes the value of an expression."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .budget import Budget
from .overloads import Library
from .tree import Call, Collection, Has, Literal, Loop, Name, Node, Select
from .types import CONSTANTS
from .values import Optional, Uint

Scope = Mapping[str, Any]
NO_OVERLOAD = "no such overload"
_ESCAPES = {"underscores": "__", "dot": ".", "dash": "-", "slash": "/"}


class EvaluationError(Exception):
    """The expression has no result for these values."""


class Evaluator:
    def __init__(self, library: Library, budget: Budget) -> None:
        self._library, self._budget = library, budget

    def value(self, node: Node, scope: Scope) -> Any:
        self._budget.spend(1)
        match node:
            case Select():
                return _select(self.value(node.operand, scope), node)
            case Name():
                if node.name not in scope and node.name not in CONSTANTS:
                    raise EvaluationError(f"no such attribute(s): {node.name}")
                return scope[node.name] if node.name in scope else CONSTANTS[node.name]
            case Call():
                return self._call(node, scope)
            case Literal():
                return node.value
            case Has():
                return _field(self.value(node.selection.operand, scope), node.selection.field).has_value
            case Collection():
                return self._collection(node, scope)
            case Loop():
                return self._loop(node, scope)

    def _truth(self, node: Node, scope: Scope) -> bool:
        if not isinstance(value := self.value(node, scope), bool):
            raise EvaluationError(NO_OVERLOAD)
        return value

    def _any_is(self, decisive: bool, cases: Iterable[tuple[Node, Scope]]) -> bool:
        """`true || error` is true, and so is `error || true`: an error counts only if no other case decides."""
        failure = None
        for node, scope in cases:
            try:
                if self._truth(node, scope) is decisive:
                    return decisive
            except EvaluationError as error:
                failure = failure or error
        if failure:
            raise failure
        return not decisive

    def _call(self, node: Call, scope: Scope) -> Any:
        if node.function in ("_&&_", "_||_"):
            return self._any_is(node.function == "_||_", ((operand, scope) for operand in node.arguments))
        if node.function == "_?_:_":
            condition, when_true, when_false = node.arguments
            return self.value(when_true if self._truth(condition, scope) else when_false, scope)
        arguments = []
        for argument in node.arguments:
            arguments.append(first := self.value(argument, scope))
            if len(arguments) == 1 and node.function in ("or", "orValue") and _is_present(first):
                return first if node.function == "or" else first.value
        return self._run(node, arguments)

    def _run(self, node: Call, arguments: list[Any]) -> Any:
        if not (overload := self._library.choose(node, arguments)):
            raise EvaluationError(NO_OVERLOAD)
        try:
            self._budget.spend_on_call(node.function, arguments)
            result = overload.run(*arguments)
        except (TypeError, AttributeError, LookupError):  # the items of a list or a map are not what the function takes
            raise EvaluationError(NO_OVERLOAD) from None
        except (ValueError, ArithmeticError) as error:
            raise EvaluationError(str(error)) from None
        if overload.result.name == "uint":
            if not 0 <= result < 2**64:
                raise EvaluationError("unsigned integer overflow")
            return Uint(result)
        if type(result) is int and not -(2**63) <= result < 2**63:
            raise EvaluationError("integer overflow")
        return result

    def _collection(self, node: Collection, scope: Scope) -> Any:
        entries = []
        for key, item, is_optional in node.entries:
            value = self.value(item, scope)
            if not is_optional or _is_present(value):
                entries.append((key and self.value(key, scope), value.value if is_optional else value))
        return _map_of(entries) if node.is_map else [value for _, value in entries]

    def _turns(self, node: Loop, source: Any, scope: Scope) -> Iterator[tuple[Any, Scope]]:
        """For each item that meets the loop's condition: its first variable's value, and the scope with all."""
        if not isinstance(source, list | dict):
            raise EvaluationError(NO_OVERLOAD)
        pairs = source.items() if isinstance(source, dict) else enumerate(source)
        for values in zip(source) if len(node.variables) == 1 else pairs:
            self._budget.spend(1)
            inner = {**scope, **dict(zip(node.variables, values, strict=True))}
            if node.condition is None or self._truth(node.condition, inner):
                yield values[0], inner

    def _loop(self, node: Loop, scope: Scope) -> Any:
        source, body = self.value(node.source, scope), node.body
        turns = self._turns(node, source, scope)
        match node.macro:
            case "all" | "exists":
                return self._any_is(node.macro == "exists", ((body, inner) for _, inner in turns))
            case "exists_one" | "existsOne":
                return sum(self._truth(body, inner) for _, inner in turns) == 1
            case "filter":
                return [item for item, inner in turns if self._truth(body, inner)]
            case "map" | "transformList":
                return [self.value(body, inner) for _, inner in turns]
            case "transformMap":
                return {key: self.value(body, inner) for key, inner in turns}
            case "transformMapEntry":
                return _map_of(entry for _, inner in turns for entry in self._entries(body, inner))
        if not _is_present(source):
            return source
        result = self.value(body, {**scope, node.variables[0]: source.value})
        return Optional(True, result) if node.macro == "optMap" else result

    def _entries(self, node: Node, scope: Scope) -> Iterable[tuple[Any, Any]]:
        if not isinstance(value := self.value(node, scope), dict):
            raise EvaluationError(NO_OVERLOAD)
        self._budget.spend(len(value))
        return value.items()


def _is_present(optional: Any) -> bool:
    if not isinstance(optional, Optional):
        raise EvaluationError(NO_OVERLOAD)
    return optional.has_value


def _select(operand: Any, node: Select) -> Any:
    """Once a selection is optional, so are those after it."""
    if type(operand) is dict and node.field in operand and not node.is_optional:
        return operand[node.field]
    field = _field(operand, node.field)
    if node.is_optional or isinstance(operand, Optional):
        return field
    if not field.has_value:
        raise EvaluationError(f"no such key: {node.field}")
    return field.value


def _field(holder: Any, name: str) -> Optional:
    """A rule spells the property `max-age` as `max__dash__age`, and `if` as `__if__`."""
    if isinstance(holder, Optional):
        holder = holder.value
    if not isinstance(holder, dict):
        return Optional()
    if name not in holder and "__" in name:
        name = re.sub("__([a-z]+)__", lambda escape: _ESCAPES.get(escape[1], escape[1]), name)
    return Optional(name in holder, holder.get(name))


def _map_of(entries: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    result = {}
    for key, value in entries:
        if not isinstance(key, str | int):
            raise EvaluationError("unsupported key type")
        if key in result:
            raise EvaluationError(f"insert failed: key {key} already exists")
        result[key] = value
    return result
