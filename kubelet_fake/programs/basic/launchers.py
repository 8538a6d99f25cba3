"""Commands that run another command."""

import asyncio
import contextlib
import re
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence

from ...system.process import SIGHUP, SIGKILL, Process, ignore
from ...system.streams import LONGEST_LINE, Stream
from ...system.terminal import CLEAR_SCREEN
from ..command import STEP, Command, bounded, command, decoded
from ..options import CommandError
from ..units import duration
from .clock import format_time, pause
from .processes import signal_number

_MOST_ARGUMENTS = 4096
_QUOTES = {"'": "single", '"': "double"}
_WORD = re.compile(r"""(?:[^\s'"\\]++|\\.|'[^']*+'|"[^"]*+")++|(['"])""", re.DOTALL)


def _not_started(name: str, error: OSError) -> CommandError:
    code = 127 if isinstance(error, FileNotFoundError) else 126
    return CommandError(f"can't execute '{name}': {error.strerror}", code)


def start(run: Command, argv: Sequence[str], fds: dict[int, Stream] | None = None) -> Process:
    try:
        return run.process.spawn(argv, fds)
    except OSError as error:
        raise _not_started(argv[0], error) from None


async def _become(run: Command, argv: Sequence[str]) -> int:
    try:
        return await run.process.execute(argv)
    except (FileNotFoundError, PermissionError) as error:
        if error.filename != argv[0]:
            raise
        raise _not_started(argv[0], error) from None


@command("i|ignore-environment u|unset= 0|null", in_order=True)
async def env(run: Command) -> int:
    process, words = run.process, deque(run.operands)
    process.env = {name: value for name, value in process.env.items() if "i" not in run and name not in run.all("u")}
    while words and "=" in words[0]:
        name, _, process.env[name] = words.popleft().partition("=")
    if words:
        return await _become(run, list(words))
    end = "\0" if "0" in run else "\n"
    await run.write("".join(f"{name}={value}{end}" for name, value in process.env.items()))
    return 0


@command()
async def printenv(run: Command) -> int:
    variables = run.process.env
    for name in run.operands or variables:
        if name in variables:
            await run.write(f"{variables[name]}\n" if run.operands else f"{name}={variables[name]}\n")
    return int(any(name not in variables for name in run.operands))


@command(least=1, in_order=True)
async def nohup(run: Command) -> int:
    run.process.handlers[SIGHUP] = ignore
    if run.process.stream(1).is_terminal:
        await run.process.fail("appending output to nohup.out")
        output = run.files.open("nohup.out", "a")
        child = start(run, run.operands, {0: Stream(), 1: output, 2: output})
        return await child.wait()
    return await _become(run, run.operands)


@command("n|adjustment=", least=1, in_order=True)
async def nice(run: Command) -> int:
    return await _become(run, run.operands)


@command("s|signal= k|kill-after= preserve-status foreground", least=2, in_order=True)
async def timeout(run: Command) -> int:
    """Busybox's exits as the command did, and GNU's with 124."""
    steps = [(duration(run.operands[0]), signal_number(run.get("s", "TERM")))]
    steps += [(duration(seconds), SIGKILL) for seconds in run.all("k")]
    child, expired = start(run, run.operands[1:]), False
    run.process.on_exit(lambda: child.signal(steps[0][1]))
    for seconds, number in steps:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), run.process.namespace.clock.wall(min(seconds or 1e9, 1e9)))
        expired = expired or child.exit_code is None
        child.signal(number)
    code = await child.wait()
    is_gnu = run.files.find("/etc/debian_version") and "preserve-status" not in run
    return 124 if expired and is_gnu and code != 128 + SIGKILL else code


@command("p", least=1, in_order=True)
async def time(run: Command) -> int:
    clock, cpu = run.process.namespace.clock, run.process.namespace.cpu
    began, used = clock.now(), cpu.used
    code = await start(run, run.operands).wait()
    for name, seconds in (("real", (clock.now() - began) * clock.speed), ("user", cpu.used - used), ("sys", 0)):
        text = f" {seconds:.2f}" if "p" in run else f"\t{seconds // 60:.0f}m {seconds % 60:.2f}s"
        await run.write(f"{name}{text}\n", 2)
    return code


@command("n|interval= t|no-title", least=1, in_order=True)
async def watch(run: Command) -> None:
    seconds, script = max(duration(run.get("n", "2")), 0.1), " ".join(run.operands)
    while True:
        now = format_time("%F %T", run.process.namespace.clock.now())
        title = "" if "t" in run else f"{f'Every {seconds:.1f}s: {script}':60.60}{now}\n\n"
        await run.write(CLEAR_SCREEN + title)
        await start(run, ["sh", "-c", script]).wait()
        await pause(run.process, seconds)


def _words(line: str) -> Iterator[str]:
    for match in _WORD.finditer(line):
        if match[1]:
            raise CommandError(f"unmatched {_QUOTES[match[1]]} quote")
        yield (re.sub(r"""\\(.)|'([^']*)'|"([^"]*)\"""", r"\1\2\3", match[0]))


def _arguments_in(run: Command, line: str) -> Iterable[str]:
    if run.last("0", "d"):
        return [line]
    if "I" in run:
        return [line.lstrip()] if line.strip() else []
    return _words(line)


async def _batches(run: Command) -> AsyncIterator[list[str]]:
    end = "\0" if "0" in run else run.get("d", "\n").replace("\\n", "\n")[:1] or "\n"
    most = 1 if "I" in run else min(run.number("n", 0) or _MOST_ARGUMENTS, _MOST_ARGUMENTS)
    batch: list[str] = []
    is_first, size = True, 0
    async for data in run.lines(run.open(run.get("a", "-")), end.encode(errors="replace")):
        line = decoded(data).removesuffix(end)
        for word in _arguments_in(run, line):
            await run.process.work(STEP)
            batch.append(word)
            if (size := size + len(word)) > LONGEST_LINE // 8 or len(batch) == most:
                yield batch
                batch, is_first, size = [], False, 0
    if batch or (is_first and not run.last("r", "I")):
        yield batch


@command("0|null d|delimiter= n|max-args= I= r|no-run-if-empty t|verbose P|max-procs= a|arg-file=", in_order=True)
async def xargs(run: Command) -> int:
    template, at_once = run.operands or ["echo"], run.number("P", 1) or 32
    running: list[Process] = []
    codes = set()
    async for batch in _batches(run):
        argv = template + batch
        if "I" in run:
            bounded(sum(word.count(run.get("I")) for word in template) * len(batch[0]), LONGEST_LINE)
            argv = [word.replace(run.get("I"), batch[0]) for word in template]
        if "t" in run:
            await run.write(" ".join(argv) + "\n", 2)
        await run.process.work()
        running.append(start(run, argv, {0: Stream()}))
        if len(running) >= at_once:
            codes.add(await running.pop(0).wait())
        if 255 in codes:
            raise CommandError(f"{argv[0]}: exited with status 255; aborting", 124)
    codes.update([await child.wait() for child in running])
    return 123 if any(codes) else 0
