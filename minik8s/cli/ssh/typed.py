"""Finds, in what the user typed, the commands that are theirs to run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

EDITORS, CLIENTS = ("vi", "vim", "nano"), ("kubectl", "k", "helm")
_BEFORE_A_COMMAND = ("sudo", "time", "!", "{", "if", "then", "else", "elif", "while", "until", "do")
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    | (?P<redirect>[0-9]*(?:<<<|<<-?|&>>?|[<>]&|>>|>\||[<>](?!\()))
    | (?P<separator>[$<>]?\(|[;&|\n)`])
    | (?P<word>(?:[^\s;&|<>()`'"\\$]|\$(?!\()|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)""",
    re.VERBOSE | re.DOTALL,
)
_PART = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|\$(\w+|\{\w+\})|(.)""", re.DOTALL)
_IN_QUOTES = re.compile(r'\\([$`"\\])|\$(\w+|\{\w+\})')
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


@dataclass
class Typed:
    variables: dict[str, str] = field(default_factory=lambda: {"HOME": "/root"})
    """Those whose values the user typed, as in `export do="--dry-run=client -o yaml"`."""
    commands: list[list[str]] = field(default_factory=list)

    def read(self, text: str) -> None:
        """Forgets the commands of the line before."""
        self.commands = []
        for words in _simple_commands(text):
            while words and (words[0] in (*_BEFORE_A_COMMAND, "export") or _ASSIGNMENT.fullmatch(words[0])):
                if assignment := _ASSIGNMENT.fullmatch(words.pop(0)):
                    self.variables[assignment[1]] = " ".join(self._fields(assignment[2]))
            argv = [expanded for word in words for expanded in self._fields(word)]
            if argv and argv[0] in (*EDITORS, *CLIENTS):
                self.commands.append(_unaliased(argv))

    def take(self, argv: list[str]) -> list[str] | None:
        """The command, if it was typed. Each is good for one run."""
        if (wanted := _unaliased(argv)) not in self.commands:
            return None
        return self.commands.pop(self.commands.index(wanted))

    def _fields(self, word: str) -> list[str]:
        fields: list[str | None] = [None]
        for part in _PART.finditer(re.sub(r"^~(?=/|$)", "/root", word)):
            single, double, escaped, variable, plain = part.groups()
            if variable:
                first, *more = re.split(r"\s+", self._value(variable))
                fields[-1:] = [(fields[-1] or "") + first or fields[-1], *(piece or None for piece in more)]
            else:
                text = single or escaped or plain or _IN_QUOTES.sub(lambda m: m[1] or self._value(m[2]), double or "")
                fields[-1] = (fields[-1] or "") + text
        return [text for text in fields if text is not None]

    def _value(self, name: str) -> str:
        return self.variables.get(name.strip("{}"), "")


def _unaliased(argv: list[str]) -> list[str]:
    return ["kubectl", *argv[1:]] if argv[:1] == ["k"] else argv


def _simple_commands(text: str) -> Iterator[list[str]]:
    """The words of each, without redirects and here-documents, and those in a quoted `$(...)` too."""
    text, position, redirect = text.replace("\\\n", "") + "\n", 0, ""
    words: list[str] = []
    delimiters: list[str] = []
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token["redirect"]:
            redirect = token["redirect"].lstrip("0123456789")
        elif token["word"] and redirect:
            if redirect in ("<<", "<<-"):
                delimiters.append(re.sub(r"""['"\\]""", "", token["word"]))
            redirect = ""
        elif token["word"]:
            words.append(token["word"])
            for inner in re.findall(r"\$\(([^()]*)\)", token["word"]) if token["word"][-1] == '"' else ():
                yield from _simple_commands(inner)
        elif token["separator"]:
            yield words
            words = []
            while token[0] == "\n" and delimiters:
                end = re.compile(rf"(?m)^\t*{re.escape(delimiters.pop(0))}$").search(text, position)
                position = end.end() if end else len(text)
