"""The ways in which a command can end, other than with a status."""

from collections.abc import Sequence

from ...system.process import Program


class ShellError(Exception):
    """It ends a script. At a prompt it ends the line."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ParseError(ShellError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message, 2)
        self.line = line


class Jump(BaseException):
    """No failure, but control that leaves the commands around it."""


class Exit(Jump):
    def __init__(self, status: int) -> None:
        self.status = status


class Return(Jump):
    def __init__(self, status: int) -> None:
        self.status = status


class Break(Jump):
    """`break`, or `continue` if the last of the loops `resumes`."""

    def __init__(self, loops: int, *, resumes: bool) -> None:
        self.loops, self.resumes = loops, resumes


class Interrupt(Jump):
    """Ctrl-C at a prompt: the rest of the line is dropped."""


class Exec(Jump):
    """The shell's process is to become another program."""

    def __init__(self, program: Program, argv: Sequence[str]) -> None:
        self.program, self.argv = program, argv
