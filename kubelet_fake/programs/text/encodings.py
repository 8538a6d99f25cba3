"""Checksums, base64 and hexadecimal dumps."""

import binascii
import contextlib
import hashlib
import re
from collections.abc import AsyncIterator, Callable

from ...system.streams import Stream
from ..command import STEP, Command, bounded, command, decoded
from ..options import CommandError
from ..tree import base_name
from ..units import byte_count

_PRINTABLE = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))
_NAMED = dict(zip(b"\0\a\b\f\n\r\t\v", (f"\\{letter}" for letter in "0abfnrtv"), strict=True))


async def _digest(run: Command, stream: Stream) -> str:
    known = re.match("sha(1|256|512)", base_name(run.process.argv[0]))
    digest = hashlib.new(known[0] if known else "md5", usedforsecurity=False)
    async for data in run.chunks(stream):
        digest.update(data)
    return digest.hexdigest()


@command("c|check s|status b|binary t|text")
async def md5sum(run: Command) -> None:
    if "c" not in run:
        async for name, stream in run.inputs(about="can't open '{}'"):
            await run.write(f"{await _digest(run, stream)}  {name}\n")
        return
    checked = failed = 0
    async for line in run.all_lines():
        (expected, _, name), actual = decoded(line).partition(" "), None
        name = name[1:] if name.startswith((" ", "*")) else name
        async for _, stream in run.inputs([name], "can't open '{}'"):
            actual = await _digest(run, stream)
        checked, failed = checked + 1, failed + (actual != expected)
        if "s" not in run:
            await run.write(f"{name}: {'OK' if actual == expected else 'FAILED'}\n")
    if failed and "s" not in run:
        await run.complain(f"WARNING: {failed} of {checked} computed checksums did NOT match")
    run.exit_code |= bool(failed or not checked)


sha1sum = sha256sum = sha512sum = md5sum


async def _rows(run: Command, width: int, skip: str = "0", most: str = "") -> AsyncIterator[bytes]:
    """All input in pieces of one size, but for the last."""
    partial, to_skip, left = b"", byte_count(skip), byte_count(most) if most else 2**63
    async for _, stream in run.inputs():
        async for chunk in run.chunks(stream):
            data, to_skip = chunk[to_skip:][:left], max(to_skip - len(chunk), 0)
            partial, left = partial + data, left - len(data)
            whole = len(partial) // width * width
            for start in range(0, whole, width):
                await run.process.work(STEP)
                yield partial[start : start + width]
            partial = partial[whole:]
            if not left:
                break
    if partial:
        yield partial


async def _decode_base64(run: Command) -> None:
    partial = b""
    async for _, stream in run.inputs():
        async for chunk in run.chunks(stream):
            partial += re.sub(rb"[^A-Za-z0-9+/=]", b"", chunk)
            whole = len(partial) // 4 * 4
            try:
                await run.write(b"".join(map(binascii.a2b_base64, re.findall(rb"[^=]+=*", partial[:whole]))))
            except binascii.Error:
                raise CommandError("invalid input") from None
            partial = partial[whole:]
    if partial:
        with contextlib.suppress(binascii.Error):
            await run.write(binascii.a2b_base64(partial + b"=="))
        raise CommandError("truncated input")


@command("d|decode w|wrap= i|ignore-garbage", most=1)
async def base64(run: Command) -> None:
    if "d" in run:
        await _decode_base64(run)
        return
    width = bounded(run.number("w", 76), 65536)
    async for row in _rows(run, (width or 256) * 3):
        text = binascii.b2a_base64(row, newline=False)
        await run.write(b"".join(text[n : n + width] + b"\n" for n in range(0, len(text), width)) if width else text)


async def _dump(run: Command, rows: AsyncIterator[bytes], offset: int, layout: Callable[[int, bytes], str]) -> int:
    """Repeated rows become one `*`. Returns the final offset."""
    previous, repeated = b"", False
    async for row in rows:
        if row != previous or "v" in run:
            await run.write(layout(offset, row) + "\n")
        elif not repeated:
            await run.write("*\n")
        previous, repeated, offset = row, row == previous, offset + len(row)
    return offset


def _cells(row: bytes, kind: str) -> str:
    if kind == "c":
        return "".join(f"{chr(b) if 32 <= b < 127 else _NAMED.get(b, f'{b:03o}'):>4}" for b in row)
    size, style = int(kind[1:] or 4), "d" if kind[0] == "u" else kind[0]
    width = len(f"{256**size - 1:{style}}") + (kind[0] == "d")
    numbers = (int.from_bytes(row[n : n + size], "little", signed=kind[0] == "d") for n in range(0, len(row), size))
    return "".join(f" {number:{'0' * (style != 'd')}{width}{style}}" for number in numbers)


@command("A|address-radix= t|format= N|read-bytes= j|skip-bytes= v|output-duplicates b c d o x")
async def od(run: Command) -> None:
    letters = {"b": "o1", "c": "c", "d": "u2", "o": "o2", "x": "x2"}
    kinds = [letters.get(name, value) for name, value in run.given if name in (*letters, "t")] or ["o2"]
    address = {"o": "{:07o}", "d": "{:07}", "x": "{:06x}", "n": ""}.get(run.get("A", "o"))
    if address is None or not all(re.fullmatch("c|[doux][1248]?", kind) for kind in kinds):
        raise CommandError("invalid or unsimulated format")

    def layout(offset: int, row: bytes) -> str:
        start = address.format(offset)
        return start + f"\n{' ' * len(start)}".join(_cells(row, kind) for kind in kinds)

    end = await _dump(run, _rows(run, 16, run.get("j", "0"), run.get("N")), byte_count(run.get("j", "0")), layout)
    await run.write(address.format(end) + "\n" * bool(address))


@command("C n= s= v")
async def hexdump(run: Command) -> None:
    def layout(offset: int, row: bytes) -> str:
        if "C" in run:
            return f"{offset:08x}  {row[:8].hex(' '):23}  {row[8:].hex(' '):23}  |{row.translate(_PRINTABLE).decode()}|"
        return f"{offset:07x}{_cells(row, 'x2'):40}"

    end = await _dump(run, _rows(run, 16, run.get("s", "0"), run.get("n")), byte_count(run.get("s", "0")), layout)
    await run.write(f"{end:0{8 if 'C' in run else 7}x}\n" if end else "")


@command("p r c= g= l= s=", most=1)
async def xxd(run: Command) -> None:
    if "r" in run:
        async for line in run.all_lines():
            digits = line if "p" in run else line.partition(b": ")[2].partition(b"  ")[0]
            await run.write(binascii.a2b_hex(b"".join(re.findall(rb"[0-9a-fA-F]{2}", digits))))
        return
    width, offset = min(run.number("c", 30 if "p" in run else 16) or 16, 4096), byte_count(run.get("s", "0"))
    group = min(run.number("g", 2) or width, width)
    async for row in _rows(run, width, run.get("s", "0"), run.get("l")):
        cells = row.hex(" ", -group).ljust(len(bytes(width).hex(" ", -group)))
        await run.write(row.hex() if "p" in run else f"{offset:08x}: {cells}  {row.translate(_PRINTABLE).decode()}")
        await run.write("\n")
        offset += len(row)
