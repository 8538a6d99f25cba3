"""Filters that work line by line or byte by byte."""

import re
import string

from ..command import Command, bounded, command, decoded, encoded
from ..options import CommandError
from .escapes import unescaped

_CLASSES = {
    "alnum": string.digits + string.ascii_letters,
    "alpha": string.ascii_letters,
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(32), 127])),
    "digit": string.digits,
    "graph": "".join(map(chr, range(33, 127))),
    "lower": string.ascii_lowercase,
    "print": "".join(map(chr, range(32, 127))),
    "punct": string.punctuation,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "xdigit": string.hexdigits,
}


@command("l|lines w|words m|chars c|bytes L|max-line-length")
async def wc(run: Command) -> None:
    wanted = [letter for letter in "lwmcL" if letter in run] or list("lwc")
    width, total = 9 if wanted[1:] or run.operands[1:] else 1, dict.fromkeys("lwmcL", 0)

    async def show(counts: dict[str, int], names: list[str]) -> None:
        await run.write(" ".join([*(f"{counts[letter]:{width}}" for letter in wanted), *names]) + "\n")

    async for name, stream in run.inputs():
        counts, previous = dict.fromkeys(total, 0), b" "
        async for data in run.lines(stream) if "L" in run else run.chunks(stream):
            counts["l"] += data.count(b"\n")
            counts["w"] += len((previous + data).split()) - len(previous.split()) if "w" in wanted else 0
            counts["m"] += len(data.translate(None, bytes(range(0x80, 0xC0))))
            counts["c"] += len(data)
            counts["L"] = max(counts["L"], len(data.rstrip(b"\n").expandtabs()) if "L" in wanted else 0)
            previous = data[-1:]
        total = {key: max(total[key], count) if key == "L" else total[key] + count for key, count in counts.items()}
        await show(counts, [name] if run.operands else [])
    if run.operands[1:]:
        await show(total, ["total"])


@command("c|count d|repeated u|unique i|ignore-case f|skip-fields= s|skip-chars= w|check-chars=", most=2)
async def uniq(run: Command) -> None:
    output = run.open([*run.operands, "-", "-"][1], "w")
    fields = re.compile(rb"(?:[ \t]*+[^ \t]*+){0,%d}" % min(run.number("f", 0), 1000))
    first, first_key, count = b"", None, 0

    async def flush() -> None:
        if count and ("u" if count > 1 else "d") not in run:
            await run.send(output, (b"%7d " % count if "c" in run else b"") + first + b"\n")

    async for line in run.all_lines(run.operands[:1]):
        key = fields.sub(b"", line, count=1)[run.number("s", 0) :][: run.number("w", len(line))]
        key = key.lower() if "i" in run else key
        if key != first_key:
            await flush()
            first, first_key, count = line, key, 0
        count += 1
    await flush()


def _ranges(text: str) -> list[slice]:
    """Sorted, and without overlaps."""
    pairs, ranges, covered = [], [], 0
    for part in text.split(","):
        if not (match := re.fullmatch(r"(?=.*[0-9])([1-9][0-9]{0,8})?(-?)([1-9][0-9]{0,8})?", part)):
            raise CommandError(f"invalid range '{part}'")
        pairs.append((int(match[1] or 1) - 1, int(match[3] or 10**9) if match[2] else int(match[1])))
    for start, end in sorted(pairs)[:1000]:
        ranges.append(slice(max(start, covered), end))
        covered = max(covered, end)
    return ranges


@command("c|b|characters|bytes= f|fields= d|delimiter= s|only-delimited n output-delimiter=")
async def cut(run: Command) -> None:
    if not (unit := run.last("c", "f")):
        raise CommandError("expected a list of bytes, characters, or fields")
    ranges, delimiter = _ranges(run.get(unit)), encoded(run.get("d", "\t"))[:1] or b"\0"
    joiner = encoded(run.get("output-delimiter")[:16]) or delimiter
    async for line in run.all_lines():
        if unit == "c":
            await run.write(b"".join(line[part] for part in ranges) + b"\n")
        elif (fields := line.split(delimiter))[1:]:
            await run.write(joiner.join(field for part in ranges for field in fields[part]) + b"\n")
        elif "s" not in run:
            await run.write(line + b"\n")


def _members(text: str) -> bytes:
    def expand(match: re.Match[bytes]) -> bytes:
        if match[1]:
            return bytes(sorted(_CLASSES[match[1].decode()].encode()))
        return bytes(range(unescaped(match[2])[-1], unescaped(match[3] or match[2])[-1] + 1))

    names, member = "|".join(_CLASSES).encode(), rb"(\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2}|\\?.)"
    return re.sub(rb"(?s)\[:(%s):\]|%s(?:-%s)?" % (names, member, member), expand, encoded(text[:4096]))


@command("c|C|complement d|delete s|squeeze-repeats", least=1, most=2, in_order=True)
async def tr(run: Command) -> None:
    sets = list(map(_members, run.operands))
    if "c" in run:
        sets[0] = bytes(range(256)).translate(None, sets[0])
    table, deleted, previous = None, sets[0] if "d" in run else b"", b""
    if "d" not in run and (sets[1:] or "s" not in run):
        if not sets[1:] or not sets[1]:
            raise CommandError("STRING2 cannot be empty")
        table = bytes.maketrans(sets[0], sets[1].ljust(len(sets[0]), sets[1][-1:])[: len(sets[0])])
    repeats = re.compile(rb"([%s])\1++" % re.escape(bytes(set(sets[-1])))) if "s" in run and sets[-1] else None
    async for chunk in run.chunks(run.process.stdin):
        data = chunk.translate(table, deleted)
        if repeats:
            data = repeats.sub(lambda match: match[1], previous + data)[len(previous) :]
            previous = data[-1:] or previous
        await run.write(data)


@command()
async def rev(run: Command) -> None:
    async for line in run.all_lines():
        await run.write(decoded(line)[::-1] + "\n")


@command()
async def tac(run: Command) -> None:
    async for _, stream in run.inputs():
        await run.write(b"".join(reversed(await run.collected(run.lines(stream)))))


@command("b|body-numbering= i|line-increment= s|number-separator= v|starting-line-number= w|number-width=")
async def nl(run: Command) -> None:
    style, number, width = run.get("b", "t"), run.number("v", 1), bounded(run.number("w", 6), 1000)
    if style not in ("a", "t", "n"):
        raise CommandError(f"invalid numbering style '{style}'")
    separator = encoded(run.get("s", "\t"))
    async for line in run.all_lines():
        counts = style == "a" or (style == "t" and bool(line))
        await run.write((b"%*d" % (width, number) + separator if counts else b" " * (width + len(separator))) + line)
        await run.write("\n")
        number += counts * run.number("i", 1)


@command("w|width= b|bytes")
async def fold(run: Command) -> None:
    width = run.number("w", 80) or 1
    async for _, stream in run.inputs():
        partial = b""
        async for chunk in run.chunks(stream):
            *lines, partial = (partial + chunk).split(b"\n")
            done = max(len(partial) - 1, 0) // width * width
            for line in lines + [partial[:done]] * bool(done):
                await run.write(b"\n".join(line[n : n + width] for n in range(0, len(line), width)) + b"\n")
            partial = partial[done:]
            run.require(len(partial))
        await run.write(partial)


@command("d|delimiters= s|serial", most=100)
async def paste(run: Command) -> None:
    delimiters = unescaped(encoded(run.get("d", "\t"))) or b"\0"
    streams = [stream async for _, stream in run.inputs()]

    def joined(cells: list[bytes]) -> bytes:
        gaps = (bytes([delimiters[n % len(delimiters)]]).strip(b"\0") for n in range(len(cells) - 1))
        return b"".join(gap + cell.removesuffix(b"\n") for gap, cell in zip([b"", *gaps], cells, strict=False)) + b"\n"

    for stream in streams if "s" in run else ():
        await run.write(joined(await run.collected(run.lines(stream))))
    while "s" not in run and any(cells := [await stream.readline() for stream in streams]):
        await run.write(joined(cells))


_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*+)|\{([A-Za-z_]\w*+)\})", re.ASCII)


@command(most=1)
async def envsubst(run: Command) -> None:
    chosen = {plain or braced for plain, braced in _VARIABLE.findall("".join(run.operands))}
    async for data in run.lines(run.process.stdin):
        line, done = decoded(data), 0
        for match in _VARIABLE.finditer(line):
            if (name := match[1] or match[2]) in chosen or not run.operands:
                await run.write(line[done : match.start()] + run.process.env.get(name, ""))
                done = match.end()
        await run.write(line[done:])
