"""A container's log, as `kubectl logs` asks for it."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime

from minik8s.api.streams import LogOptions

from ..pods.log import Log


async def read_log(log: Log, options: LogOptions, now: float) -> AsyncIterator[bytes]:
    since = now - options.since_seconds if options.since_seconds else options.since_time or 0
    room, at_start_of_line = options.limit_bytes, True
    async for lines in log.read(options.tail_lines, follow=options.follow):
        data = bytearray()
        for line in lines:
            if line.time >= since:
                if options.timestamps and at_start_of_line:
                    data += f"{datetime.fromtimestamp(line.time, UTC):%Y-%m-%dT%H:%M:%S.%f}000Z ".encode()
                data += line.text
                at_start_of_line = line.text.endswith(b"\n")
        yield bytes(data[:room])
        if room is not None and (room := room - len(data)) <= 0:
            return
