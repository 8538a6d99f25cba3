"""A terminal's size and modes."""

from ...system.process import Process
from ...system.terminal import Size, Terminal


async def stty(process: Process) -> int:
    if not isinstance(terminal := process.stdin, Terminal):
        return await process.fail("standard input: Not a tty")
    words = iter(process.argv[1:] or ["-a"])
    for word in words:
        columns, rows = terminal.size
        match word:
            case "size":
                await process.write(f"{rows} {columns}\n")
            case "-a":
                await process.write(f"speed 38400 baud; rows {rows}; columns {columns}; line = 0;\n")
            case "echo" | "-echo":
                terminal.echo = word == "echo"
            case "raw" | "-raw" | "cooked":
                terminal.raw = word == "raw"
            case "sane":
                terminal.raw, terminal.echo = False, True
            case "rows" | "cols" | "columns" if _is_size(number := next(words, "")):
                terminal.size = Size(columns, int(number)) if word == "rows" else Size(int(number), rows)
            case _:
                return await process.fail(f"invalid argument '{word}', or one that minik8s does not simulate")
    return 0


def _is_size(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) <= 4 and int(text) > 0
