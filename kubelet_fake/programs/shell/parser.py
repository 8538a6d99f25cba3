"""Makes commands of text, by recursive descent."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from . import syntax
from .errors import ParseError
from .scanner import WORD_ENDS, Scanner
from .syntax import NAME, Assignment, Command, Dialect, Literal, Part, Redirect, Word

LONGEST_SCRIPT, LONGEST_SHARED = 256 * 1024, 8 * 1024
DECLARATIONS = ("export", "local", "readonly", "declare", "typeset")
_CLOSERS = frozenset(("", ")", "}", ";;", ";&", ";;&", "then", "elif", "else", "fi", "do", "done", "esac"))
KEYWORDS = {"if", "while", "until", "for", "in", "case", "{", "}", "!"} | set(filter(str.isalpha, _CLOSERS))
_REDIRECTS = ("<", ">", ">>", ">|", "<>", "<&", ">&", "<<", "<<-", "<<<", "&>", "&>>")
_FD = re.compile(r"[0-9]{1,3}(?=[<>](?!\())")
_ASSIGNED = re.compile(rf"{NAME}(?==)")
_BASH_ASSIGNED = re.compile(rf"{NAME}(?=(?:\[[^]\n]{{0,200}}])?\+?=)")
_KEYED = re.compile(r"(?=\[[^]\n]{0,200}]=)")
_FUNCTION = re.compile(r"([\w:.-]++)[ \t]*\([ \t]*\)")
_LINE = re.compile(r"([^\n]*)\n?")


class Script(NamedTuple):
    """As in a real shell, the lines before a mistake run before it is reported."""

    commands: tuple[Command, ...]
    error: ParseError | None = None
    wants_more: bool = False
    steps: int = 0
    """How much work it was to parse."""
    awaited: str = ""
    """If it wants more, no line can complete it that lacks this."""


def parse(text: str, dialect: Dialect, line: int = 1) -> Script:
    if len(text) > LONGEST_SCRIPT:
        return Script((), ParseError(f"minik8s runs scripts of up to {LONGEST_SCRIPT // 1024} KiB", line))
    return (_shared if len(text) <= LONGEST_SHARED else _parse)(text, dialect, line)


def _parse(text: str, dialect: Dialect, line: int) -> Script:
    parser = _Parser(text, dialect, line)
    commands: list[Command] = []
    try:
        while parser.skip_newlines():
            commands += parser.one_line()
    except ParseError as error:
        return Script(tuple(commands), error.with_traceback(None), parser.wants_more, parser.steps, parser.awaited)
    is_continued = text.endswith("\n") and (len(text) - len(text[:-1].rstrip("\\"))) % 2 == 0
    return Script(tuple(commands), None, parser.wants_more or is_continued, parser.steps, parser.awaited)


_shared = lru_cache(256)(_parse)


class _Parser(Scanner):
    def __init__(self, text: str, dialect: Dialect, line: int, depth: int = 0) -> None:
        super().__init__(text, dialect, line, depth)
        self._awaiting_bodies: list[Redirect] = []

    def skip_newlines(self) -> str:
        """Returns the token after them."""
        while self.take("\n") or (self._awaiting_bodies and not self.peek()):
            self._read_here_documents()
        return self.peek()

    def one_line(self) -> list[Command]:
        commands = []
        while self.peek() not in ("", "\n"):
            commands.append(self._terminated())
        self.skip_newlines()
        return commands

    def parenthesized(self) -> Command:
        return self._block(")", may_be_empty=True)

    def backquoted(self, text: str) -> Command:
        inner = _Parser(text, self.dialect, self.line, self.depth + 1)
        body = inner._list(may_be_empty=True)
        self.steps += inner.steps
        if inner.peek():
            raise inner.unexpected()
        return body

    def _list(self, *, may_be_empty: bool = False) -> Command:
        commands = []
        while self.skip_newlines() not in _CLOSERS:
            commands.append(self._terminated())
        if not commands and not may_be_empty:
            raise self.unexpected()
        return commands[0] if len(commands) == 1 else syntax.Group(commands)

    def _block(self, end: str, *, may_be_empty: bool = False) -> Command:
        body = self._list(may_be_empty=may_be_empty)
        self.expect(end)
        return body

    def _terminated(self) -> Command:
        start, command = self.at, self._and_or(self._pipeline)
        text = self.text[start : self.at].strip()
        if self.take("&"):
            return syntax.Background(command, text)
        if not self.take(";") and self.peek() != "\n" and self.peek() not in _CLOSERS:
            raise self.unexpected()
        return command

    def _and_or(self, operand: Callable[[], Command], operators: tuple[str, ...] = ("&&", "||")) -> Command:
        links = [("", operand())]
        while operator := self.take(*operators):
            self.skip_newlines()
            links.append((operator, operand()))
        return syntax.AndOr(links) if len(links) > 1 else links[0][1]

    def _pipeline(self) -> Command:
        is_timed, is_negated = self.dialect is Dialect.BASH and self.take("time"), False
        while self.take("!"):
            is_negated = not is_negated
        stages = [self._command()]
        while operator := self.take("|", "|&"):
            if operator == "|&":
                stages[-1] = syntax.Redirected(stages[-1], [Redirect(2, ">&", Word((Literal("1"),), "1", True))])
            self.skip_newlines()
            stages.append(self._command())
        command = syntax.Pipeline(stages) if len(stages) > 1 else stages[0]
        command = syntax.Not(command) if is_negated else command
        return syntax.Timed(command) if is_timed else command

    def _command(self) -> Command:
        with self.nested():
            if (compound := self._compound()) is None:
                return self._function() or self._simple()
            redirects = list(iter(self._redirect, None))
            return syntax.Redirected(compound, redirects) if redirects else compound

    def _compound(self) -> Command | None:
        if self.peek() in _CLOSERS:
            raise self.unexpected()
        if self.dialect is Dialect.BASH and self.peek() in ("select", "coproc"):
            raise self.error(f"minik8s does not simulate `{self.peek()}`")
        if self.dialect is Dialect.BASH and (expression := self.doubly_parenthesized()):
            return syntax.Calculation(expression)
        if self.dialect is not Dialect.DASH and self.take("[["):
            return syntax.Conditional(self._tests("]]"))
        match self.take("(", "{", "if", "while", "until", "for", "case"):
            case "(":
                return syntax.Subshell(self._block(")"))
            case "{":
                return self._block("}")
            case "if":
                return self._if()
            case "while" | "until" as keyword:
                return syntax.While(self._block("do"), self._block("done"), keyword == "until")
            case "for":
                return self._for()
            case "case":
                return self._case()
        return None

    def _if(self) -> Command:
        branches = [(self._block("then"), self._list())]
        while self.take("elif"):
            branches.append((self._block("then"), self._list()))
        otherwise = self._list() if self.take("else") else None
        self.expect("fi")
        return syntax.If(branches, otherwise)

    def _for(self) -> Command:
        name = self.peek()
        if self.dialect is Dialect.BASH and self.skip("(("):
            return syntax.CountingFor(self.expression(";"), self.expression(";"), self.expression("))"), self._do())
        if not re.fullmatch(NAME, name):
            raise self.error("bad for loop variable")
        self.skip(name)
        self.skip_newlines()
        words: list[Word] | None = [] if self.take("in") else None
        while words is not None and self.at_word():
            words.append(self.word())
        return syntax.For(name, words, self._do())

    def _do(self) -> Command:
        self.take(";")
        self.skip_newlines()
        self.expect("do")
        return self._block("done")

    def _case(self) -> Command:
        subject, arms = self.word(), []
        self.skip_newlines()
        self.expect("in")
        while self.skip_newlines() != "esac":
            self.take("(")
            patterns = [self.word()]
            while self.take("|"):
                patterns.append(self.word())
            self.expect(")")
            arms.append(syntax.CaseArm(patterns, self._list(may_be_empty=True), self.take(";;", ";&", ";;&")))
            if not arms[-1].terminator and self.peek() != "esac":
                raise self.unexpected(";;")
        self.expect("esac")
        return syntax.Case(subject, arms)

    def _function(self) -> Command | None:
        start = self.at
        has_keyword = self.dialect is not Dialect.DASH and self.take("function") and self.peek()
        if not (head := self.match(_FUNCTION)) and not has_keyword:
            return None
        name = head[1] if head else self.word().text
        self.skip_newlines()
        return syntax.Function(name, self._command(), self.text[start : self.at])

    def _simple(self) -> Command:
        command = syntax.Simple(self.line)
        while True:
            takes_assignments = not command.words or command.words[0].text in DECLARATIONS
            if redirect := self._redirect():
                command.redirects.append(redirect)
            elif takes_assignments and (assignment := self._assignment()):
                (command.words if command.words else command.assignments).append(assignment)
            elif self.at_word():
                command.words.append(self.word())
            elif command.words or command.assignments or command.redirects:
                return command
            else:
                raise self.unexpected()

    def _assignment(self) -> Assignment | None:
        start, is_bash = self.at, self.dialect is Dialect.BASH
        if not (name := self.match(_BASH_ASSIGNED if is_bash else _ASSIGNED)):
            return None
        subscript, appends = self.subscript(), self.skip("+")
        self.skip("=")
        value = self._elements() if is_bash and self.skip("(") else self.until(WORD_ENDS, is_value=True)
        return Assignment(name[0], value, self.text[start : self.at], subscript, appends)

    def _elements(self) -> tuple[tuple[Word | None, Word], ...]:
        elements = []
        while self.skip_newlines() != ")":
            subscript = self.subscript() if self.match(_KEYED) else None
            elements.append((subscript, self.until(WORD_ENDS) if subscript and self.skip("=") else self.word()))
        self.expect(")")
        return tuple(elements)

    def _redirect(self) -> Redirect | None:
        self.peek()
        fd = self.match(_FD)
        if not (operator := self.take(*_REDIRECTS)):
            return None
        redirect = Redirect(int(fd[0]) if fd else int(operator[0] != "<"), operator, self.word())
        if operator in ("<<", "<<-"):
            self._awaiting_bodies.append(redirect)
        return redirect

    def _read_here_documents(self) -> None:
        redirects, self._awaiting_bodies = self._awaiting_bodies, []
        for redirect in redirects:
            delimiter, first_line, lines = re.sub(r"""['"\\]""", "", redirect.target.text), self.line, []
            while (found := self.match(_LINE)) and found[0]:
                line = found[1].lstrip("\t") if redirect.operator == "<<-" else found[1]
                if line == delimiter:
                    break
                lines.append(f"{line}\n")
            else:
                self.wants_more, self.awaited = True, delimiter
            body = "".join(lines)
            if delimiter == redirect.target.text:
                inner = _Parser(body, self.dialect, first_line, self.depth + 1)
                redirect.target = inner.until("", quoted=True)
                self.steps += inner.steps
            else:
                redirect.target = Word((Literal(body, True),), body)

    def _tests(self, end: str) -> Command:
        """Unlike between commands, `&&` binds more tightly than `||` here."""
        tests = self._and_or(lambda: self._and_or(self._test, ("&&", "-a")), ("||", "-o"))
        self.skip_newlines()
        self.expect(end)
        return tests

    def _test(self) -> Command:
        with self.nested():
            self.skip_newlines()
            if self.take("!"):
                return syntax.Not(self._test())
            if self.take("("):
                return self._tests(")")
        first = self.word()
        if operator := self.take("=~", *syntax.BINARY_TESTS):
            return syntax.Comparison(operator, (first, self._regular_expression() if operator == "=~" else self.word()))
        if first.text in syntax.UNARY_TESTS and self.peek() != "]]":
            return syntax.Comparison(first.text, (self.word(),))
        return syntax.Comparison("-n", (first,))

    def _regular_expression(self) -> Word:
        """Its parentheses and bars need no quotes."""
        self.peek()
        start, depth = self.at, 0
        parts: list[Part] = []
        while True:
            parts += self.until("()" if depth else "() \t\n").parts
            if not (self.skip("(") or (depth and self.skip(")"))):
                return Word(tuple(parts), self.text[start : self.at])
            parts.append(Literal(self.text[self.at - 1]))
            depth += 1 if self.text[self.at - 1] == "(" else -1
