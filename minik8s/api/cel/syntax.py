"""Parses an expression into its tree."""

from collections.abc import Callable
from typing import TypeVar

from .tokens import CompileError, Token, literal_value, tokens
from .tree import Call, Collection, Entry, Has, Literal, Loop, Name, Node, Select

T = TypeVar("T")
LONGEST_SOURCE = 100_000
TOO_DEEP = "expression recursion limit exceeded"
_LEVELS = (("||",), ("&&",), ("==", "!=", "<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols}
_NAMESPACES = {"base64", "format", "ip", "optional", "sets", "strings"}
# For each macro and number of arguments, how many of those are variables.
_MACROS = {
    **{name: {2: 1, 3: 2} for name in ("all", "exists", "exists_one")},
    **{name: {2: 1} for name in ("filter", "optMap", "optFlatMap")},
    **{name: {3: 2, 4: 2} for name in ("transformList", "transformMap", "transformMapEntry")},
    "existsOne": {3: 2},
    "map": {2: 1, 3: 1},
}


def parse(source: str) -> Node:
    if len(source) > LONGEST_SOURCE:
        raise CompileError(0, f"expression code point size exceeds limit: size: {len(source)}, limit {LONGEST_SOURCE}")
    parser = _Parser(source)
    try:
        tree = parser.expression()
    except RecursionError:
        raise CompileError(0, TOO_DEEP) from None
    parser.expect("<EOF>")
    return tree


class _Parser:
    def __init__(self, source: str) -> None:
        self._tokens = tokens(source)
        self.next = next(self._tokens)
        self._namespaces = set(_NAMESPACES)

    def take(self) -> Token:
        token, self.next = self.next, next(self._tokens, self.next)
        return token

    def accept(self, text: str) -> Token | None:
        return self.take() if self.next.text == text else None

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise _mismatch(self.next, f"'{text}'")

    def expression(self) -> Node:
        condition = self.binary(0)
        if not (mark := self.accept("?")):
            return condition
        when_true = self.binary(0)
        self.expect(":")
        return Call(mark.at, "_?_:_", (condition, when_true, self.expression()))

    def binary(self, lowest: int) -> Node:
        left = self.unary()
        while (level := _PRECEDENCE.get(self.next.text, -1)) >= lowest:
            operator = self.take()
            operands = [left, self.binary(level + 1)]
            while operator.text in ("||", "&&") and self.accept(operator.text):  # a long chain makes no deep tree
                operands.append(self.binary(level + 1))
            left = Call(operator.at, "@in" if operator.text == "in" else f"_{operator.text}_", tuple(operands))
        return left

    def unary(self) -> Node:
        if not (operator := self.accept("!") or self.accept("-")):
            return self.postfix(self.primary())
        if operator.text == "-" and self.next.kind == "int":  # the lowest integer has no positive twin
            number = Token("int", f"-{self.take().text}", operator.at)
            return self.postfix(Literal(number.at, literal_value(number)))
        return Call(operator.at, f"{operator.text}_", (self.unary(),))

    def postfix(self, operand: Node) -> Node:
        while mark := self.accept(".") or self.accept("["):
            is_optional = bool(self.accept("?"))
            if mark.text == "[":
                operand = Call(mark.at, "_[?_]" if is_optional else "_[_]", (operand, self.expression()))
                self.expect("]")
            elif (name := self.take()).kind != "name":
                raise _mismatch(name, "IDENTIFIER")
            elif not is_optional and (bracket := self.accept("(")):
                operand = self.method(bracket.at, operand, name.text)
            else:
                operand = Select(mark.at, operand, name.text, is_optional)
        return operand

    def method(self, at: int, receiver: Node, name: str) -> Node:
        arguments = self.until(")", self.macro_argument if name in _MACROS else self.expression)
        if isinstance(receiver, Name) and receiver.name in self._namespaces:
            return Call(at, f"{receiver.name}.{name}", arguments)
        if not (count := _MACROS.get(name, {}).get(len(arguments))):
            return Call(at, name, (receiver, *arguments), is_method=True)
        variables = tuple(argument.name for argument in arguments[:count] if isinstance(argument, Name))
        if len(variables) < count:
            raise CompileError(arguments[0].at, "argument must be a simple name")
        condition = arguments[count] if len(arguments) > count + 1 else None
        return Loop(at, name, receiver, variables, condition, arguments[-1])

    def macro_argument(self) -> Node:
        argument = self.expression()
        if isinstance(argument, Name):  # a variable may be called `ip` or `format`
            self._namespaces.discard(argument.name)
        return argument

    def primary(self) -> Node:
        self.accept(".")  # `.name` is `name`, since there is only one namespace
        token = self.take()
        if token.kind in ("string", "int", "double", "constant"):
            return Literal(token.at, literal_value(token))
        if token.kind == "name":
            bracket = self.accept("(")
            return self.function(bracket.at, token.text) if bracket else Name(token.at, token.text)
        if token.text == "[":
            return Collection(token.at, False, self.until("]", self.item))
        if token.text == "{":
            return Collection(token.at, True, self.until("}", self.entry))
        if token.text != "(":
            raise _mismatch(token, "an expression")
        inner = self.expression()
        self.expect(")")
        return inner

    def function(self, at: int, name: str) -> Node:
        arguments = self.until(")", self.expression)
        if name != "has" or len(arguments) != 1:
            return Call(at, name, arguments)
        if not isinstance(arguments[0], Select) or arguments[0].is_optional:
            raise CompileError(arguments[0].at, "invalid argument to has() macro")
        return Has(at, arguments[0])

    def item(self) -> Entry:
        is_optional = bool(self.accept("?"))
        return Entry(None, self.expression(), is_optional)

    def entry(self) -> Entry:
        _, key, is_optional = self.item()
        self.expect(":")
        return Entry(key, self.expression(), is_optional)

    def until(self, closing: str, read: Callable[[], T]) -> tuple[T, ...]:
        """Reads parts with commas between them, and the closing bracket."""
        parts = []
        while not self.accept(closing):
            parts.append(read())
            if self.next.text != closing:
                self.expect(",")
        return tuple(parts)


def _mismatch(token: Token, wanted: str) -> CompileError:
    return CompileError(token.at, f"Syntax error: mismatched input '{token.text}' expecting {wanted}")
