"""The lower half of the parser: operators, and words with their quotes and expansions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from .errors import ParseError
from .escapes import unescape
from .syntax import (
    NAME,
    Arithmetic,
    Command,
    Dialect,
    Literal,
    Parameter,
    Part,
    ProcessSubstitution,
    Substitution,
    Tilde,
    Word,
)

DEEPEST_NESTING, _DEEPEST_SECOND_READING = 40, 4
WORD_ENDS = " \t\n;&|<>()"
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*)?")
_POSIX_TOKEN = r"&&|\|\||;;|<<-|<<|>>|[<>]&|<>|>\||[;&|<>()\n]|(?:[^ \t\n;&|<>()\\]|\\(?!\n))*+"
_TOKENS = {
    Dialect.DASH: re.compile(_POSIX_TOKEN),
    Dialect.BUSYBOX: re.compile(r"&>>?|[<>]\(|" + _POSIX_TOKEN),
    Dialect.BASH: re.compile(r"&>>?|[<>]\(|;;?&|\|&|<<<|" + _POSIX_TOKEN),
}
_SHORT_PARAMETER = re.compile(rf"{NAME}|[0-9@*#?$!-]")
_LONG_PARAMETER = re.compile(rf"([#!](?=\w|[@*#?$!-]}}))?({NAME}|[0-9]{{1,9}}|[@*#?$!-])")
_POSIX_OPERATOR = re.compile(r":?[-=?+]|##?|%%?")
_OPERATORS = {
    Dialect.DASH: _POSIX_OPERATOR,
    Dialect.BUSYBOX: re.compile(_POSIX_OPERATOR.pattern + r"|//?|:"),
    Dialect.BASH: re.compile(_POSIX_OPERATOR.pattern + r"|/[/#%]?|:|\^\^?|,,?"),
}
_TILDE = re.compile(r"~([\w.-]*)(?=[/:}\s;&|<>()]|\Z)")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_DOLLAR_QUOTED = re.compile(r"'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_NOT_PLAIN = re.compile(r"""[\\'"$`*?{~(]|\[.""")


@cache
def _ordinary(ends: str) -> re.Pattern[str]:
    return re.compile(f"""(?s:.)[^{re.escape(ends)}\\\\'"$`:]*""")


class Scanner(ABC):
    def __init__(self, text: str, dialect: Dialect, line: int = 1, depth: int = 0) -> None:
        self.text, self.dialect, self.depth, self.at = text, dialect, depth, 0
        self.wants_more = False
        """More lines could complete the text."""
        self.awaited = ""
        """If known, something that those lines must contain."""
        self._line, self._counted, self.steps = line, 0, 0
        self._token, self._token_at = "", -1

    @abstractmethod
    def parenthesized(self) -> Command:
        """The commands up to and including `)`."""

    @abstractmethod
    def backquoted(self, text: str) -> Command: ...

    @property
    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.at)
        self._counted = max(self.at, self._counted)
        return self._line

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise self.error("nested too deeply")
        yield
        self.depth -= 1

    def error(self, problem: str) -> ParseError:
        return ParseError(f"{'Syntax' if self.dialect is Dialect.DASH else 'syntax'} error: {problem}", self.line)

    def unterminated(self, problem: str = "unterminated quoted string") -> ParseError:
        self.wants_more = True
        return self.error(problem)

    def unexpected(self, expected: str = "") -> ParseError:
        token = self.peek()
        self.wants_more = not token
        if self.dialect is Dialect.BASH and token:
            return ParseError(f"syntax error near unexpected token `{token.strip() or 'newline'}'", self.line)
        found = {"": "end of file", "\n": "newline"}.get(token, f'"{token}"')
        problem = f"{found} unexpected" if self.dialect is Dialect.DASH else f"unexpected {found}"
        return self.error(problem + (f' (expecting "{expected}")' if expected else ""))

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self.steps += 1
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def skip(self, text: str) -> bool:
        found = self.text.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def peek(self) -> str:
        """The next operator, or enough of the next word to tell a keyword. Nothing at the end."""
        self.steps += 1
        if self._token_at != self.at:
            self.match(_BLANKS)
            token = _TOKENS[self.dialect].match(self.text, self.at)
            self._token, self._token_at = token[0] if token else "", self.at
        return self._token

    def take(self, *tokens: str) -> str:
        token = self.peek()
        return token if token in tokens and self.skip(token) else ""

    def expect(self, token: str) -> None:
        if not self.take(token):
            self.awaited = self.awaited or token
            raise self.unexpected(token)

    def at_word(self) -> bool:
        token = self.peek()
        return token[:1] not in WORD_ENDS or token in ("<(", ">(")

    def word(self) -> Word:
        if not self.at_word():
            raise self.unexpected()
        start = self.at
        if opening := self.take("<(", ">("):
            return Word((ProcessSubstitution(self.parenthesized(), opening[0]),), self.text[start : self.at])
        return self.until(WORD_ENDS)

    def until(self, ends: str, *, quoted: bool = False, is_value: bool = False) -> Word:
        """Up to one of `ends` that is not quoted. In an assignment's value, a tilde also counts after a colon."""
        start = self.at
        parts: list[Part] = []
        while (character := self.text[self.at : self.at + 1]) not in ends:
            may_be_home = not quoted and (self.at == start or (is_value and self.text[self.at - 1] == ":"))
            if may_be_home and (tilde := self.match(_TILDE)):
                parts.append(Tilde(tilde[1]))
            elif character == ":" and self.skip(":"):
                parts.append(Literal(":", quoted))
            else:
                parts += self._parts(character, ends, quoted)
        text = self.text[start : self.at]
        return Word(tuple(parts), text, bool(text) and not _NOT_PLAIN.search(text))

    def _parts(self, character: str, ends: str, quoted: bool) -> tuple[Part, ...]:
        if character == "\\":
            escaped = self.text[self.at + 1 : self.at + 2]
            self.at += 1 + len(escaped)
            if not escaped or (quoted and escaped not in "$`\\\n" + ends + '"' * bool(ends)):
                escaped = f"\\{escaped}"
            return () if escaped == "\n" else (Literal(escaped, True),)
        if character == "'" and not quoted:
            return (Literal(self._enclosed(_SINGLE_QUOTED), True),)
        # Only a here-document has no end, and in it quotes mean nothing.
        if ends and self.skip('"'):
            inside = self.until('"', quoted=True)
            if not self.skip('"'):
                self.awaited = '"'
                raise self.unterminated()
            return inside.parts or (Literal("", True),)
        if character == "`":
            body = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", self._enclosed(_BACKQUOTED))
            return (Substitution(self.backquoted(body), quoted),)
        if self.skip("$"):
            with self.nested():
                return (self._after_dollar(quoted),)
        run = self.match(_ordinary(ends))
        return (Literal(run[0] if run else "", quoted),)

    def _enclosed(self, pattern: re.Pattern[str]) -> str:
        if found := self.match(pattern):
            return found[1]
        self.awaited = self.text[self.at]
        raise self.unterminated()

    def _after_dollar(self, quoted: bool) -> Part:
        if expression := self.doubly_parenthesized():
            return Arithmetic(expression, quoted)
        if self.dialect is Dialect.BASH and self.skip("["):
            expression = self.until("]", quoted=True)
            if not self.skip("]"):
                raise self.unterminated("missing ']'")
            return Arithmetic(expression, quoted)
        if self.skip("("):
            return Substitution(self.parenthesized(), quoted)
        if self.skip("{"):
            parameter = self._braced(quoted)
            if not self.text.startswith("}", self.at):
                parameter = Parameter("", quoted, operand=self.until("}"))
            if not self.skip("}"):
                raise self.unterminated("missing '}'")
            return parameter
        if not quoted and self.dialect is not Dialect.DASH and self.text.startswith("'", self.at):
            return Literal(unescape(self._enclosed(_DOLLAR_QUOTED), also="'\"?"), True)
        if not quoted and self.dialect is Dialect.BASH and self.text.startswith('"', self.at):
            return Literal("")
        name = self.match(_SHORT_PARAMETER)
        return Parameter(name[0], quoted) if name else Literal("$", quoted)

    def _braced(self, quoted: bool) -> Parameter:
        head = self.match(_LONG_PARAMETER)
        if not head or (head[1] == "!" and self.dialect is not Dialect.BASH):
            return Parameter("", quoted)
        subscript = self.subscript()
        operator = found[0] if (found := self.match(_OPERATORS[self.dialect])) else ""
        operand = second = None
        if operator == ":" or operator.startswith("/"):
            operand = self.until(operator[0] + "}")
            second = self.until("}") if self.skip(operator[0]) else None
        elif operator:
            # A pattern is a pattern even between double quotes.
            operand = self.until("}", quoted=quoted and operator[-1] in "-=?+")
        return Parameter(head[2], quoted, head[1] or "", subscript, operator, operand, second)

    def subscript(self) -> Word | None:
        if self.dialect is not Dialect.BASH or not self.skip("["):
            return None
        subscript = self.until("]")
        if not self.skip("]"):
            raise self.unterminated("missing ']'")
        return subscript

    def doubly_parenthesized(self) -> Word | None:
        """None for `((a) || b)`, which is two subshells. Reading that twice costs double at each level."""
        start = self.at
        try:
            return self.expression("))") if self.skip("((") else None
        except ParseError:
            if self.wants_more or self.dialect is not Dialect.BASH or self.depth > _DEEPEST_SECOND_READING:
                raise
            self.at, self.awaited = start, ""
            return None

    def expression(self, end: str) -> Word:
        """Arithmetic, up to and including `end`."""
        start, depth = self.at, 0
        parts: list[Part] = []
        while True:
            parts += self.until("();", quoted=True).parts
            if depth == 0 and self.skip(end):
                return Word(tuple(parts), self.text[start : self.at - len(end)])
            if not (character := self.text[self.at : self.at + 1]):
                raise self.unterminated(f"missing '{end}'")
            if (depth := depth + (character == "(") - (character == ")")) < 0:
                raise self.error(f"missing '{end}'")
            parts.append(Literal(character, True))
            self.at += 1
