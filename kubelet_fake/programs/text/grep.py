"""grep."""

from collections import deque
from collections.abc import AsyncIterator

from ...system.inodes import Directory, File
from ...system.streams import Stream
from ..command import STEP, Command, bounded, command, encoded
from ..options import CommandError
from ..shell.patterns import matches
from ..tree import base_name, walk
from .regex import Regex, check_size, literal

_OPTIONS = (
    "e|regexp= f|file= E|extended-regexp F|fixed-strings G|basic-regexp P|perl-regexp i|ignore-case v|invert-match "
    "w|word-regexp x|line-regexp c|count l|files-with-matches L|files-without-match o|only-matching q|quiet|silent "
    "s|no-messages n|line-number H|with-filename h|no-filename m|max-count= r|recursive R|dereference-recursive "
    "A|after-context= B|before-context= C|context= a|text include= exclude= exclude-dir= line-buffered color|colour?"
)


class _Search:
    def __init__(self, run: Command, regex: Regex | None, *, named: bool) -> None:
        self.run, self.regex, self.named, self.printed = run, regex, named, False
        self.before, self.after = (run.number(side, run.number("C", 0)) for side in "BA")
        self.words, self.inverted, self.only, self.numbered = (letter in run for letter in "wvon")

    async def parts(self, line: bytes) -> AsyncIterator[bytes]:
        if not self.regex:
            return
        async for match in self.regex.matches(self.run.process, line):
            begin, end = match.span()
            neighbours = (line[begin - 1 : begin], line[end : end + 1])
            if not self.words or not any(side.isalnum() or side == b"_" for side in neighbours):
                yield line[begin:end]

    async def selects(self, line: bytes) -> bool:
        if self.words:
            return bool([True async for _ in self.parts(line)]) != self.inverted
        return bool(self.regex and await self.regex.search(self.run.process, line)) != self.inverted

    async def show(self, name: bytes, number: int, mark: bytes, line: bytes) -> None:
        prefix = (name + mark) * self.named + (b"%d" % number + mark) * self.numbered
        self.printed = True
        if not self.only:
            await self.run.write(prefix + line + b"\n")
        elif mark == b":":
            async for part in self.parts(line):
                await self.run.write(prefix + part + b"\n" if part else b"")

    async def scan(self, name: bytes, stream: Stream) -> int:
        """Prints the lines of one file, and returns how many were selected."""
        run, count, number, last_shown, owed = self.run, 0, 0, -1, 0
        silent, most = run.last("q", "l", "L", "c"), 1 if run.last("q", "l", "L") else run.number("m", 2**63)
        held: deque[bytes] = deque(maxlen=bounded(self.before, 10_000))
        async for whole in run.lines(stream):
            line, number = whole.removesuffix(b"\n"), number + 1
            selected = count < most and await self.selects(line)
            count += selected
            if selected and not silent:
                if (self.before or self.after) and self.printed and number - len(held) != last_shown + 1:
                    await run.write("--\n")
                while held:
                    await self.show(name, number - len(held), b"-", held.popleft())
                owed = self.after + 1
            if owed:
                await self.show(name, number, b":" if selected else b"-", line)
                last_shown, owed = number, owed - 1
            elif self.before:
                held.append(line)
                run.require(len(line) * len(held))
            if count >= most and not owed:
                break
        return count


async def _regex(run: Command) -> Regex | None:
    """All patterns as one. An empty file of them matches nothing."""
    given = run.all("e")
    if not run.last("e", "f"):
        if not run.operands:
            raise CommandError("missing pattern")
        given = [run.operands.pop(0)]
    patterns = [line for text in given for line in encoded(text).split(b"\n")]
    patterns += await run.collected(run.all_lines(run.all("f"))) if "f" in run else []
    check_size(sum(map(len, patterns)))
    syntax = run.last("E", "F", "G", "P") or base_name(run.process.argv[0])[:1].upper()
    extended = syntax in ("E", "P")
    together = (b"|" if extended else rb"\|").join(map(literal, patterns) if syntax == "F" else patterns)
    regex = Regex(together, extended=extended, perl=syntax == "P", ignore_case="i" in run, whole="x" in run)
    return regex if patterns else None


async def _paths(run: Command) -> AsyncIterator[str]:
    recursive = run.last("r", "R")
    for top in run.operands or ["." if recursive else "-"]:
        if not recursive or not isinstance(run.files.find(top), Directory):
            yield top
            continue
        async for entry in walk(run, top, follow=999 if "R" in run else 1):
            name = base_name(entry.path)
            entry.pruned = any(matches(pattern, name) for pattern in run.all("exclude-dir"))
            included = any(matches(pattern, name) for pattern in run.all("include") or ["*"])
            if isinstance(entry.inode, File) and included and not any(matches(p, name) for p in run.all("exclude")):
                yield entry.path


@command(_OPTIONS, failure_code=2)
async def grep(run: Command) -> int:
    regex, found = await _regex(run), False
    several = len(run.operands) > 1 or (
        bool(run.last("r", "R")) and isinstance(run.files.find([*run.operands, "."][0]), Directory)
    )
    search = _Search(run, regex, named=choice == "H" if (choice := run.last("H", "h")) else several)
    async for path in _paths(run):
        name = b"(standard input)" if path == "-" else encoded(path)
        await run.process.work(STEP)
        try:
            stream = run.open(path)
        except OSError as error:
            run.exit_code = 2 if "s" in run else await run.process.fail(f"{path}: {error.strerror}", 2)
            continue
        count = await search.scan(name, stream)
        found |= bool(count) != ("L" in run)
        if "q" in run:
            if count:
                return 0
        elif listing := run.last("l", "L"):
            await run.write((name + b"\n") * (bool(count) == (listing == "l")))
        elif "c" in run:
            await run.write((name + b":") * search.named + b"%d\n" % count)
    return run.exit_code or int(not found)


egrep = fgrep = grep
