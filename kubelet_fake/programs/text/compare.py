"""diff and cmp."""

import difflib
import re

from ...system.inodes import Directory
from ..command import STEP, Command, command, encoded
from ..options import CommandError
from ..tree import base_name, join

_MOST_EDITS = 2000
_Trail = tuple[difflib.Match, "_Trail"] | None


async def _common_runs(run: Command, old: list[bytes], new: list[bytes]) -> list[difflib.Match]:
    """Myers' shortest edit script. difflib's own search takes cubic time at worst, and cannot be interrupted."""
    reach: dict[int, tuple[int, _Trail]] = {1: (0, None)}
    for edits in range(_MOST_EDITS):
        for diagonal in range(-edits, edits + 1, 2):
            down = diagonal == -edits or (diagonal != edits and reach[diagonal - 1][0] < reach[diagonal + 1][0])
            x, trail = reach[diagonal + (1 if down else -1)]
            x = start = x + (not down)
            while x < len(old) and x - diagonal < len(new) and old[x] == new[x - diagonal]:
                x += 1
            reach[diagonal] = x, (difflib.Match(start, start - diagonal, x - start), trail) if x > start else trail
            await run.process.work(STEP * (1 + (x - start) // 16))
            if x >= len(old) and x - diagonal >= len(new):
                runs, trail = [], reach[diagonal][1]
                while trail:
                    runs.append(trail[0])
                    trail = trail[1]
                return runs[::-1]
    return []


def _span(start: int, end: int) -> bytes:
    return b"%d" % end if end - start == 1 else b"%d,%d" % (start + (end > start), end - start)


def _comparable(run: Command, lines: list[bytes]) -> list[bytes]:
    lines = [line.lower() for line in lines] if "i" in run else lines
    gap = b"" if "w" in run else b" "
    return [re.sub(rb"\s+", gap, line.rstrip()) for line in lines] if run.last("b", "w") else lines


async def _diff_files(run: Command, *paths: str) -> None:
    old, new = [
        []
        if "N" in run and path != "-" and not run.files.find(path)
        else await run.collected(run.lines(run.open(path)))
        for path in paths
    ]
    left, right = _comparable(run, old), _comparable(run, new)
    if left == right:
        await run.write("Files {} and {} are identical\n".format(*paths) * ("s" in run))
        return
    run.exit_code = run.exit_code or 1
    if "q" in run or any(b"\0" in line for line in old + new):
        await run.write("Files {} and {} differ\n".format(*paths))
        return
    runs = [*await _common_runs(run, left, right), difflib.Match(len(old), len(new), 0)]

    class Matcher(difflib.SequenceMatcher[bytes]):
        def get_matching_blocks(self) -> list[difflib.Match]:
            return runs

    await run.write(encoded("--- {}\n+++ {}\n".format(*paths)))
    for hunk in Matcher(None, (), ()).get_grouped_opcodes(run.number("U", 3)):
        await run.write(b"@@ -%s +%s @@\n" % (_span(hunk[0][1], hunk[-1][2]), _span(hunk[0][3], hunk[-1][4])))
        for tag, i, j, k, m in hunk:
            for mark, lines in [(b" ", old[i:j])] if tag == "equal" else [(b"-", old[i:j]), (b"+", new[k:m])]:
                for line in lines:
                    await run.write(mark + line + b"\n\\ No newline at end of file\n" * (line[-1:] != b"\n"))


async def _diff(run: Command, old: str, new: str, depth: int = 0) -> None:
    await run.process.work()
    directories = [isinstance(run.files.find(path), Directory) for path in (old, new)]
    if all(directories) and depth and "r" not in run:
        await run.write(f"Common subdirectories: {old} and {new}\n")
    elif all(directories):
        left, right = set(run.files.listing(old)), set(run.files.listing(new))
        for name in sorted(left | right):
            if (name in left and name in right) or "N" in run:
                await _diff(run, join(old, name), join(new, name), depth + 1)
            else:
                await run.write(f"Only in {old if name in left else new}: {name}\n")
                run.exit_code = run.exit_code or 1
    elif missing := [path for path in (old, new) if path != "-" and "N" not in run and not run.files.find(path)]:
        raise CommandError(f"can't stat '{missing[0]}': No such file or directory")
    else:
        await _diff_files(
            run,
            join(old, base_name(new)) if directories[0] else old,
            join(new, base_name(old)) if directories[1] else new,
        )


@command("u U|unified= q|brief s r|recursive N|new-file i|ignore-case b w", least=2, most=2, failure_code=2)
async def diff(run: Command) -> None:
    """Like busybox's, it always prints a unified diff."""
    await _diff(run, run.operands[0], run.operands[1])


@command("s|silent|quiet", least=1, most=2, failure_code=2)
async def cmp(run: Command) -> int:
    names = [*run.operands, "-"][:2]
    streams, offset, line = [stream async for _, stream in run.inputs(names)], 1, 1
    left = right = b""
    while not run.exit_code:
        left, right = left or await streams[0].read(4096), right or await streams[1].read(4096)
        size = min(len(left), len(right))
        same = size if left[:size] == right[:size] else next(n for n in range(size) if left[n] != right[n])
        offset, line = offset + same, line + left[:same].count(b"\n")
        if same < size:
            await run.write(f"{names[0]} {names[1]} differ: char {offset}, line {line}\n" * ("s" not in run))
            return 1
        if not size:
            if (left or right) and "s" not in run:
                await run.complain(f"EOF on {names[bool(left)]}")
            return int(bool(left or right))
        left, right = left[size:], right[size:]
        await run.process.work()
    return run.exit_code
