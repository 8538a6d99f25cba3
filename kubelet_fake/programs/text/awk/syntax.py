"""awk's grammar. A program becomes a tree of tuples, each of which begins with its kind."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...command import decoded
from ...options import CommandError
from ..escapes import unescaped
from ..regex import BRACKETS

Node = tuple[Any, ...]
BUILTINS = {
    "length": (0, 1),
    "substr": (2, 3),
    "split": (2, 3),
    "sprintf": (1, 99),
    "strftime": (0, 2),
    **dict.fromkeys(("sub", "gsub"), (2, 3)),
    **dict.fromkeys(("index", "match", "atan2"), (2, 2)),
    **dict.fromkeys(("int", "sqrt", "exp", "log", "sin", "cos", "tolower", "toupper", "system", "close"), (1, 1)),
    **dict.fromkeys(("rand", "systime"), (0, 0)),
    **dict.fromkeys(("srand", "fflush"), (0, 1)),
}
"""The least and the most arguments of each."""
_KEYWORDS = re.compile(
    "BEGIN|END|function|if|else|while|for|do|break|continue|next|nextfile|exit|return|delete|in|getline|print|printf"
)
_TOKEN = re.compile(
    rb'(?:[ \t\r]|\\\n|#[^\n]*)*+("(?:\\.|[^"\\\n])*+"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|\w+'
    rb"|\*\*|&&|\|\||\+\+|--|>>|!~|[-+*/%^<>=!]=|.|\Z)",
    re.DOTALL,
)
_REGEX = re.compile(rb"((?:%s|\\.|[^/\n\\])*+)/" % BRACKETS)
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "^=")
_LEVELS = ("||", "&&", "in", "~ !~", "< <= == != >= >", "|", "", "+ -", "* / %")
_CONCATENATION = _LEVELS.index("")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
ASSIGNABLE = ("variable", "field", "element")
RECORD: Node = ("field", ("constant", 0.0))


class Rule(NamedTuple):
    first: Node | None
    last: Node | None
    action: Node


@dataclass(slots=True)
class Program:
    begin: list[Node] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    end: list[Node] = field(default_factory=list)
    functions: dict[str, tuple[list[str], Node]] = field(default_factory=dict)


class _Tokens:
    def __init__(self, source: bytes) -> None:
        self.source, self.start, self.end, self.token = source, 0, 0, ""
        self.advance()

    def advance(self) -> str:
        passed, match = self.token, _TOKEN.match(self.source, self.end)
        assert match
        (self.start, self.end), self.token = match.span(1), decoded(match[1])
        return passed

    def take(self, *tokens: str) -> str:
        return self.advance() if self.token in tokens else ""

    def skip(self, *tokens: str) -> None:
        while self.take(*tokens):
            pass

    def unexpected(self) -> CommandError:
        line = self.source.count(b"\n", 0, self.start) + 1
        return CommandError(f"cmd. line:{line}: Unexpected {'token' if self.token else 'end of string'}")

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected()

    def at_name(self) -> bool:
        return self.token.isascii() and self.token.isidentifier() and not _KEYWORDS.fullmatch(self.token)

    def name(self) -> str:
        if not self.at_name():
            raise self.unexpected()
        return self.advance()


class _Expressions(_Tokens):
    printing = False
    """In a print statement, `>` and `|` redirect."""

    def expressions(self) -> list[Node]:
        found = [self.expression()]
        while self.take(","):
            self.skip("\n")
            found.append(self.expression())
        return found

    def enclosed(self, closing: str) -> list[Node]:
        printing, self.printing = self.printing, False
        found = [] if self.token == closing else self.expressions()
        self.printing = printing
        self.expect(closing)
        return found

    def expression(self) -> Node:
        left = self.binary(0)
        if self.take("?"):
            chosen = self.expression()
            self.expect(":")
            return ("choice", left, chosen, self.expression())
        return left

    def at_operand(self) -> bool:
        return self.at_name() or bool(re.match(r'["$(0-9.]|\+\+|--', self.token))

    def binary(self, lowest: int) -> Node:
        left = self.unary()
        while True:
            level = _CONCATENATION if self.at_operand() else _PRECEDENCE.get(self.token, -1)
            if level < lowest or (self.printing and self.token in (">", "|")):
                return left
            symbol = "" if level == _CONCATENATION else self.advance()
            if symbol == "in":
                left = ("contains", self.name(), left)
            elif symbol == "|":
                self.expect("getline")
                left = ("getline", self.getline_target(), "|", left)
            else:
                if symbol in ("&&", "||"):
                    self.skip("\n")
                left = ("binary", symbol, left, self.binary(level + 1))

    def unary(self) -> Node:
        if symbol := self.take("!", "-", "+"):
            operand = self.unary()
            return ("negation", operand) if symbol == "!" else ("binary", symbol, ("constant", 0.0), operand)
        base = self.primary()
        if base[0] in ASSIGNABLE and (symbol := self.take(*_ASSIGNMENTS)):
            self.skip("\n")
            return ("assignment", base, symbol[:-1], self.expression())
        if base[0] in ASSIGNABLE and (symbol := self.take("++", "--")):
            base = ("postfix", base, symbol[0])
        return ("binary", "^", base, self.unary()) if self.take("^", "**") else base

    def assignable(self) -> Node:
        if (target := self.primary())[0] not in ASSIGNABLE:
            raise self.unexpected()
        return target

    def getline_target(self) -> Node:
        return self.assignable() if self.token == "$" or self.at_name() else RECORD

    def primary(self) -> Node:
        if self.token in ("/", "/=") and (match := _REGEX.match(self.source, self.start + 1)):
            self.end = match.end()
            self.advance()
            return ("regex", match[1])
        if len(self.token) > 1 and self.token.startswith('"'):
            text = self.source[self.start + 1 : self.end - 1]
            self.advance()
            return ("constant", unescaped(text))
        if re.match(r"\.?[0-9]", self.token):
            return ("constant", float(self.advance()))
        if self.take("$"):
            return ("field", self.primary())
        if symbol := self.take("++", "--"):
            return ("assignment", self.assignable(), symbol[0], ("constant", 1.0))
        if self.take("(") and (inner := self.enclosed(")")):
            return ("group", inner)
        if self.take("getline"):
            target = self.getline_target()
            return ("getline", target, "<", self.primary()) if self.take("<") else ("getline", target, "", None)
        return self.named()

    def named(self) -> Node:
        is_call, name = self.source[self.end : self.end + 1] == b"(", self.name()
        if name in BUILTINS:
            arguments = self.enclosed(")") if self.take("(") else []
            if not BUILTINS[name][0] <= len(arguments) <= BUILTINS[name][1]:
                raise CommandError(f"wrong number of arguments for {name}")
            return ("builtin", name, arguments)
        if is_call and self.take("("):
            return ("call", name, self.enclosed(")"))
        return ("element", name, ("group", self.enclosed("]"))) if self.take("[") else ("variable", name)


class _Statements(_Expressions):
    def at_end(self) -> bool:
        return self.token in (";", "\n", "}", "")

    def condition(self) -> Node:
        self.expect("(")
        found = self.expression()
        self.expect(")")
        return found

    def block(self) -> Node:
        self.skip("\n")
        self.expect("{")
        body = []
        self.skip("\n", ";")
        while not self.take("}"):
            body.append(self.statement())
            self.skip("\n", ";")
        return ("block", body)

    def statement(self) -> Node:
        self.skip("\n")
        if self.token == "{":
            return self.block()
        if self.take(";"):
            return ("block", [])
        if self.take("if"):
            condition, body = self.condition(), self.statement()
            self.skip("\n", ";")
            return ("choice", condition, body, self.statement() if self.take("else") else ("block", []))
        if self.take("while"):
            return ("loop", self.condition(), None, self.statement(), False)
        if self.take("do"):
            body = self.statement()
            self.skip("\n", ";")
            self.expect("while")
            return ("loop", self.condition(), None, body, True)
        if self.take("for"):
            return self.for_loop()
        simple = self.simple_statement()
        if not self.at_end():
            raise self.unexpected()
        return simple

    def for_loop(self) -> Node:
        self.expect("(")
        clauses: list[Node] = []
        for closing in ";;)":
            self.skip("\n")
            clauses.append(("constant", 1.0) if self.token == closing else self.expression())
            if not clauses[1:] and clauses[0][0] == "contains" and clauses[0][2][0] == "variable" and self.take(")"):
                return ("each", clauses[0][2], clauses[0][1], self.statement())
            self.expect(closing)
        return ("block", [clauses[0], ("loop", clauses[1], clauses[2], self.statement(), False)])

    def simple_statement(self) -> Node:
        if word := self.take("break", "continue", "next", "nextfile", "exit", "return"):
            return ("jump", word, None if self.at_end() else self.expression())
        if self.take("delete"):
            return ("delete", self.name(), ("group", self.enclosed("]")) if self.take("[") else None)
        if not (word := self.take("print", "printf")):
            return self.expression()
        self.printing = True
        arguments = [RECORD] if self.at_end() or self.token in (">", ">>", "|") else self.expressions()
        if not arguments[1:] and arguments[0][0] == "group":
            arguments = arguments[0][1]
        mode = self.take(">", ">>", "|")
        target = self.binary(_CONCATENATION) if mode else None
        self.printing = False
        return ("output", word, arguments, mode, target)


def read_program(source: bytes) -> Program:
    parser, program = _Statements(source), Program()
    parser.skip("\n", ";")
    while parser.token:
        if word := parser.take("BEGIN", "END"):
            (program.begin if word == "BEGIN" else program.end).append(parser.block())
        elif parser.take("function"):
            name = parser.name()
            parser.expect("(")
            parameters = parser.enclosed(")")
            if any(kind != "variable" for kind, *_ in parameters):
                raise parser.unexpected()
            program.functions[name] = [parameter for _, parameter in parameters], parser.block()
        else:
            first = None if parser.token == "{" else parser.expression()
            last = parser.expression() if parser.take(",") else None
            action = parser.block() if parser.token == "{" else ("output", "print", [RECORD], "", None)
            program.rules.append(Rule(first, last, action))
        parser.skip("\n", ";")
    return program
