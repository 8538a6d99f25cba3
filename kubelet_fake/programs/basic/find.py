"""find. Its expression is compiled into one test, which is applied to each entry."""

import re
from collections import deque
from collections.abc import Awaitable, Callable

from ...system.files import EXECUTE
from ...system.inodes import Directory
from ..command import STEP, Command, command, encoded
from ..options import CommandError, whole_number
from ..shell.patterns import matches
from ..text.regex import Regex
from ..tree import Entry, base_name, walk
from .accounts import Accounts
from .launchers import start
from .metadata import changed_mode, kind_of, size_of

Test = Callable[[Entry], Awaitable[bool]]
_SIZES = {"": 512, "b": 512, "c": 1, "k": 1024, "M": 1024**2, "G": 1024**3}
_MOST_WORDS = 200


def _compared(text: str) -> Callable[[float], bool]:
    number = whole_number(text.lstrip("+-"))
    return lambda value: value > number if text[0] == "+" else value < number if text[0] == "-" else value == number


def _all_of(tests: list[Test]) -> Test:
    return _until(False, tests)


def _any_of(tests: list[Test]) -> Test:
    return _until(True, tests)


def _opposite_of(original: Test) -> Test:
    async def test(entry: Entry) -> bool:
        return not await original(entry)

    return test


def _until(deciding: bool, tests: list[Test]) -> Test:
    """The tests after the first that gives the `deciding` answer are not made."""

    async def test(entry: Entry) -> bool:
        for one in tests:
            if await one(entry) == deciding:
                return deciding
        return not deciding

    return test


class _Expression:
    def __init__(self, run: Command, words: list[str]) -> None:
        self.run, self.words = run, deque(words)
        self.depths, self.bottom_up, self.acts = {"-mindepth": 0, "-maxdepth": 999}, False, False
        self.batches: list[tuple[list[str], list[str]]] = []
        if len(words) > _MOST_WORDS:
            raise CommandError("expression too long")
        self.test = self.either()
        if self.words:
            raise CommandError("unpaired ')'")
        if not self.acts:
            self.test = _all_of([self.test, self.action("-print")])

    def take(self, *words: str) -> bool:
        return bool(self.words and self.words[0] in words and self.words.popleft())

    def argument(self, name: str) -> str:
        if not self.words:
            raise CommandError(f"{name} requires an argument")
        return self.words.popleft()

    def either(self) -> Test:
        choices: list[list[Test]] = [[]]
        while self.words and self.words[0] != ")":
            if self.take("-o", "-or"):
                choices.append([])
            elif not self.take("-a", "-and"):
                choices[-1].append(self.primary(self.words.popleft()))
        return _any_of(list(map(_all_of, choices)))

    def primary(self, word: str) -> Test:
        if word == "(":
            inner = self.either()
            if not self.take(")"):
                raise CommandError("unpaired '('")
            return inner
        if word in ("-print", "-print0", "-delete", "-exec"):
            return self.action(word)
        if word in ("!", "-not"):
            return _opposite_of(self.primary(self.argument(word)))
        if word == "-regex":
            return self.regex(Regex(encoded(self.argument(word)), whole=True))
        holds = self.condition(word)

        async def test(entry: Entry) -> bool:
            await self.run.process.work(STEP)
            entry.pruned = entry.pruned or word == "-prune"
            return holds(entry)

        return test

    def regex(self, regex: Regex) -> Test:
        async def test(entry: Entry) -> bool:
            return bool(await regex.search(self.run.process, encoded(entry.path)))

        return test

    def condition(self, word: str) -> Callable[[Entry], bool]:
        self.bottom_up |= word == "-depth"
        if word in self.depths:
            self.depths[word] = whole_number(self.argument(word))
        if word in (*self.depths, "-depth", "-prune"):
            return lambda _: True
        if word == "-empty":
            return lambda e: not (e.inode.names() if isinstance(e.inode, Directory) else size_of(e.inode))
        if word == "-executable":
            return lambda entry: self.run.files.user.may(EXECUTE, entry.inode)
        if not re.fullmatch("-(i?name|i?path|type|size|perm|user|group|newer|[acm](time|min))", word):
            raise CommandError(f"unrecognized: {word}")
        return self.comparison(word[1:], self.argument(word))

    def comparison(self, name: str, value: str) -> Callable[[Entry], bool]:
        files, fold = self.run.files, str.lower if name.startswith("i") else str
        if name.endswith(("name", "path")):
            return lambda e: matches(fold(value), fold(base_name(e.path) if name.endswith("name") else e.path))
        if name == "type":
            return lambda entry: kind_of(entry.inode) in value.split(",")
        if name == "size":
            unit = value[-1:] if value[-1:] in _SIZES else ""
            fits = _compared(value.removesuffix(unit))
            return lambda entry: fits(-(-size_of(entry.inode) // _SIZES[unit]))
        if name == "perm":
            bits = changed_mode(value.lstrip("-+/"), 0)
            mask = bits if value[0] in "-+/" else 0o7777
            return lambda entry: bool(entry.inode.mode & mask) if value[0] in "+/" else entry.inode.mode & mask == bits
        if name in ("user", "group"):
            owner = Accounts(files).uid(value) if name == "user" else Accounts(files).gid(value)
            return lambda entry: owner == (entry.inode.uid if name == "user" else entry.inode.gid)
        if name == "newer":
            since = files.stat(value).mtime
            return lambda entry: entry.inode.mtime > since
        fits = _compared(value)
        return lambda entry: fits((files.system.now() - entry.inode.mtime) // (60 if "min" in name else 86400))

    def action(self, word: str) -> Test:
        run, self.acts, self.bottom_up = self.run, True, self.bottom_up or word == "-delete"
        argv: list[str] = []
        while word == "-exec" and argv[-1:] != [";"] and argv[-2:] != ["{}", "+"]:
            argv.append(self.argument(word))
        if argv == [";"]:
            raise CommandError("-exec requires an argument")
        paths: list[str] = []
        self.batches.append((argv[:-2], paths))

        async def act(entry: Entry) -> bool:
            if argv[-1:] == [";"]:
                await run.process.work()
                return await start(run, [part.replace("{}", entry.path, 64) for part in argv[:-1]]).wait() == 0
            if argv:
                paths.append(entry.path)
                await self.flush(1000)
            elif word != "-delete":
                await run.write(entry.path + ("\n" if word == "-print" else "\0"))
            elif entry.path != ".":
                async with run.attempt(entry.path):
                    run.files.remove(entry.path)
            return True

        return act

    async def flush(self, least: int) -> None:
        for argv, paths in self.batches:
            if len(paths) >= least:
                self.run.exit_code |= bool(await start(self.run, argv + paths).wait())
                paths.clear()


def _expression_as_operands(arguments: list[str]) -> list[str]:
    count = int(arguments[:1] in (["-L"], ["-H"]))
    return [*arguments[:count], "--", *arguments[count:]]


@command("L H", rewrite=_expression_as_operands)
async def find(run: Command) -> None:
    words = run.operands
    count = next((n for n, word in enumerate(words) if word.startswith("-") or word in ("!", "(")), len(words))
    expression, follow = _Expression(run, words[count:]), 999 if "L" in run else int("H" in run)
    shallowest, deepest = expression.depths.values()
    for top in words[:count] or ["."]:
        async for entry in walk(run, top, follow=follow, deepest=deepest, bottom_up=expression.bottom_up):
            if entry.depth >= shallowest:
                await expression.test(entry)
    await expression.flush(1)
