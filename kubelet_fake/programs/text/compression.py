"""gzip, as streams that wrap other streams, so that a bomb is only ever unpacked a chunk at a time."""

import zlib

from ...system.cpu import PER_BYTE
from ...system.streams import CHUNK, Stream
from ..command import STEP, Command, command
from ..options import CommandError
from ..tree import base_name

MAGIC, _GZIP_FORMAT = b"\x1f\x8b", 31


class Inflated(Stream):
    def __init__(self, run: Command, source: Stream, start: bytes = b"") -> None:
        super().__init__()
        self._run, self._source, self._pending = run, source, start
        self._inflater, self._begun = zlib.decompressobj(_GZIP_FORMAT), False

    async def receive(self) -> bytes:
        data = b""
        while not data:
            await self._run.process.work(STEP)
            self._pending = self._pending or await self._source.read()
            if self._inflater.eof:
                if not self._pending.startswith(MAGIC[:1]):
                    return b""
                self._inflater = zlib.decompressobj(_GZIP_FORMAT)
            try:
                data = self._inflater.decompress(self._pending, CHUNK)
            except zlib.error:
                raise CommandError("corrupted data" if self._begun else "invalid magic") from None
            if not data and not self._pending:
                raise CommandError("unexpected end of file")
            inflater, self._begun = self._inflater, True
            self._pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        return data


class Deflated(Stream):
    def __init__(self, run: Command, output: Stream, level: int = 6) -> None:
        super().__init__()
        self._run, self._output, self._deflater = run, output, zlib.compressobj(level, wbits=_GZIP_FORMAT)

    async def write(self, data: bytes) -> None:
        await self._output.write(self._deflater.compress(data))
        await self._run.process.work(len(data) * PER_BYTE * 4)

    async def finish(self) -> None:
        await self._output.write(self._deflater.flush())


async def _convert(run: Command, source: Stream, output: Stream, *, unpack: bool) -> None:
    packer = None if unpack else Deflated(run, output, int(run.last(*"123456789") or 6))
    async for data in run.chunks(Inflated(run, source) if unpack else source):
        await (packer or output).write(data)
    if packer:
        await packer.finish()


@command("d|decompress c|stdout k|keep f|force t|test n|no-name 1|fast 2 3 4 5 6 7 8 9|best")
async def gzip(run: Command) -> None:
    program = base_name(run.process.argv[0])
    unpack = program in ("gunzip", "zcat") or bool(run.last("d", "t"))
    async for name, source in run.inputs():
        if name == "-" or program == "zcat" or run.last("c", "t"):
            await _convert(run, source, Stream() if "t" in run else run.process.stream(1), unpack=unpack)
            continue
        unpacked = f"{name[:-4]}.tar" if name.endswith(".tgz") else name.removesuffix(".gz")
        if (target := unpacked if unpack else f"{name}.gz") == name:
            await run.complain(f"{name}: unknown suffix - ignored")
        elif run.files.find(target) and "f" not in run:
            await run.complain(f"can't open '{target}': File exists")
        else:
            output = run.files.open(target, "w")
            try:
                await _convert(run, source, output, unpack=unpack)
            except OSError:
                run.files.remove(target)
                raise
            run.files.alter(target).mode = run.files.stat(name).mode
            if "k" not in run:
                run.files.remove(name)


gunzip = zcat = gzip
