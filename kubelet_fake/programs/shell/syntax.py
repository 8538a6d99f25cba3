"""What a parsed script is made of. Many shells share one, so nothing changes it after parsing."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, TypeAlias

NAME = r"[A-Za-z_][A-Za-z0-9_]*"


class Dialect(Enum):
    """Which real shell to behave like. Each knows more syntax than the one before."""

    DASH = "dash"
    BUSYBOX = "ash"
    BASH = "bash"


class Literal(NamedTuple):
    text: str
    quoted: bool = False


class Tilde(NamedTuple):
    user: str


class Parameter(NamedTuple):
    """`${<prefix><name>[<subscript>]<operator><operand>/<second>}`. One without a name is a bad substitution."""

    name: str
    quoted: bool
    prefix: str = ""
    subscript: "Word | None" = None
    operator: str = ""
    operand: "Word | None" = None
    second: "Word | None" = None


class Substitution(NamedTuple):
    body: "Command"
    quoted: bool


class ProcessSubstitution(NamedTuple):
    body: "Command"
    direction: str


class Arithmetic(NamedTuple):
    expression: "Word"
    quoted: bool


Part: TypeAlias = Literal | Tilde | Parameter | Substitution | ProcessSubstitution | Arithmetic


@dataclass(frozen=True, slots=True)
class Word:
    parts: tuple[Part, ...]
    text: str
    """As it was written."""
    is_plain: bool = False
    """It expands to its own text."""


@dataclass(frozen=True, slots=True)
class Assignment:
    name: str
    value: "Word | tuple[tuple[Word | None, Word], ...]"
    """An array's elements each come with their subscript, if they have one."""
    text: str
    subscript: Word | None = None
    appends: bool = False


@dataclass(slots=True)
class Redirect:
    fd: int
    operator: str
    target: Word
    """For a here-document, its body."""


@dataclass(slots=True)
class Simple:
    line: int
    assignments: list[Assignment] = field(default_factory=list)
    words: list[Word | Assignment] = field(default_factory=list)
    """Commands such as `export` take assignments as arguments."""
    redirects: list[Redirect] = field(default_factory=list)


class Pipeline(NamedTuple):
    stages: list["Command"]


class Not(NamedTuple):
    body: "Command"


class AndOr(NamedTuple):
    links: list[tuple[str, "Command"]]
    """Each command with the operator before it."""


class Background(NamedTuple):
    body: "Command"
    text: str


class Group(NamedTuple):
    commands: list["Command"]


class Subshell(NamedTuple):
    body: "Command"


class Redirected(NamedTuple):
    body: "Command"
    redirects: list[Redirect]


class If(NamedTuple):
    branches: list[tuple["Command", "Command"]]
    otherwise: "Command | None"


class While(NamedTuple):
    condition: "Command"
    body: "Command"
    until: bool


class For(NamedTuple):
    name: str
    words: list[Word] | None
    body: "Command"


class CountingFor(NamedTuple):
    start: Word
    condition: Word
    step: Word
    body: "Command"


class CaseArm(NamedTuple):
    patterns: list[Word]
    body: "Command"
    terminator: str


class Case(NamedTuple):
    subject: Word
    arms: list[CaseArm]


class Function(NamedTuple):
    name: str
    body: "Command"
    text: str


class Calculation(NamedTuple):
    """`(( ... ))`"""

    expression: Word


class Comparison(NamedTuple):
    """One test between `[[` and `]]`. The logic around it is made of Not and AndOr."""

    operator: str
    operands: tuple[Word, ...]


class Conditional(NamedTuple):
    """`[[ ... ]]`"""

    body: "Command"


class Timed(NamedTuple):
    body: "Command"


Command: TypeAlias = (
    Simple
    | Pipeline
    | Not
    | AndOr
    | Background
    | Group
    | Subshell
    | Redirected
    | If
    | While
    | For
    | CountingFor
    | Case
    | Function
    | Calculation
    | Comparison
    | Conditional
    | Timed
)

UNARY_TESTS = frozenset(f"-{letter}" for letter in "bcdefgGhkLnOprsStuvwxz")
BINARY_TESTS = frozenset(("=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"))
