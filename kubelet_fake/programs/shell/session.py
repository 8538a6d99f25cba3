"""A shell that is given its commands a line at a time, and keeps its directory and variables between them."""

from ...system.cpu import COMMAND
from ...system.process import SIGINT
from .errors import Interrupt, Return, ShellError
from .interpreter import Interpreter
from .parser import LONGEST_SCRIPT


class Session:
    """Use it inside `shell.live`, which handles `exit` and `exec`."""

    def __init__(self, shell: Interpreter) -> None:
        self.shell, self.unfinished, self._line = shell, "", 1
        self._awaited = ""

    async def _is_unfinished(self, text: str, line: str) -> bool:
        """A long command would take quadratic time, if each of its lines had it parsed again."""
        may_skip = self.unfinished and not self.shell.interactive and len(text) <= LONGEST_SCRIPT
        if may_skip and self._awaited not in line:
            await self.shell.work(COMMAND / 10)
            return True
        script = await self.shell.parse(text, self._line)
        self._awaited = script.awaited
        return script.wants_more

    async def feed(self, line: str) -> int | None:
        """Takes a line with its newline, or nothing at the end. Returns None while a command is unfinished."""
        shell, text = self.shell, self.unfinished + line
        if line and await self._is_unfinished(text, line):
            self.unfinished = text
            return None
        first_line, self._line, self.unfinished = self._line, self._line + text.count("\n"), ""
        try:
            await shell.run_traps()
            await shell.evaluate(text, first_line)
        except Interrupt:
            shell.status = 128 + SIGINT
            await shell.say("\n")
        except (ShellError, Return) as error:
            if not shell.interactive:
                raise
            shell.status = await shell.report(error) if isinstance(error, ShellError) else error.status
        return shell.status
