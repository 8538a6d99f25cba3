"""Commands inside words: `$(...)`, and `<(...)` and `>(...)`."""

from ...system.files import Mount
from ...system.inodes import Device
from ...system.streams import pipe
from ..command import decoded
from .state import Shell
from .syntax import Command, Literal, Redirect, Simple, Word

_CAT = Word((Literal("cat"),), "cat", True)


async def output_of(shell: Shell, command: Command) -> str:
    match command:
        case Simple(line, [], [], [Redirect(0, "<")] as redirects) if shell.is_bash:
            command = Simple(line, [], [_CAT], redirects)
    reader, writer = pipe()
    output = bytearray()
    reader.hold()
    try:
        child = shell.fork(command, {1: writer}, checked=not shell.is_bash)
        while chunk := await reader.read():
            output += chunk
            shell.variables.require(len(output))
    finally:
        reader.release()
    shell.substituted = await child.wait()
    await shell.work(0)
    return decoded(bytes(output).replace(b"\0", b"")).rstrip("\n")


def pipe_to(shell: Shell, command: Command, direction: str) -> str:
    """The name of a pipe from or to a command. It lasts as long as the command that it is an argument of."""
    reader, writer = pipe()
    ours, theirs = (reader, {1: writer}) if direction == "<" else (writer, {0: reader})
    mounts, path = shell.process.files.system.mounts, f"/dev/pipe{shell.fork(command, theirs).pid}"
    mounts[path] = Mount(Device(lambda: ours))

    def remove() -> None:
        del mounts[path]
        ours.release()

    ours.hold()
    shell.cleanups.append(remove)
    return path
