"""Points a command's file descriptors elsewhere, and back again."""

import errno
import re
from collections.abc import Awaitable, Callable, Sequence

from ...network.resolver import UnknownHostError, resolve
from ...system.errors import failure
from ...system.inodes import File
from ...system.process import Process
from ...system.streams import CHUNK, OpenFile, PipeEnd, Stream, Text
from ..command import encoded, own_stream
from ..options import CommandError
from .errors import Exec, ShellError
from .expansion import expand_fields, expand_text
from .state import Shell
from .syntax import Dialect, Redirect

_LONGEST_IN_A_PIPE = 4096
_DESCRIPTOR = re.compile(r"/proc/([0-9]{1,9})/fd/([0-9]{1,3})")
_SOCKET = re.compile(r"/dev/(tcp|udp)/([^/]+)/([0-9]{1,5})")

Saved = dict[int, Stream | None]


async def redirected(
    shell: Shell, redirects: Sequence[Redirect], body: Callable[[], Awaitable[int]], *, lasting: bool = False
) -> int:
    """Runs `body`, unless a redirect fails."""
    saved: Saved = {}
    shell.set_aside.append(saved)
    try:
        try:
            for redirect in redirects:
                await _apply(shell, redirect, saved)
        except CommandError as error:
            if lasting and not shell.is_bash:
                raise ShellError(str(error)) from None
            await shell.complain(str(error))
            return 2 if shell.dialect is Dialect.DASH else 1
        return await body()
    except Exec:
        lasting = True
        raise
    finally:
        for fd, stream in shell.set_aside.pop().items():
            unwanted = stream if lasting else _swap(shell.process, fd, stream)
            if unwanted:
                unwanted.release()


def _swap(process: Process, fd: int, stream: Stream | None) -> Stream | None:
    old = process.fds.pop(fd, None)
    if stream:
        process.fds[fd] = stream
    return old


async def _apply(shell: Shell, redirect: Redirect, saved: Saved) -> None:
    fds, operator = [redirect.fd], redirect.operator
    target = await _target(shell, redirect)
    stream: Stream | None
    if operator.startswith("<<"):
        stream = _here_document(shell.process, encoded(f"{target}\n" if operator == "<<<" else target))
    elif operator.endswith("&") and target == "-":
        stream = None
    elif operator.endswith("&") and re.fullmatch("[0-9]{1,9}", target):
        if not (stream := shell.process.fds.get(int(target))):
            raise CommandError(f"{target}: Bad file descriptor")
    else:
        fds += [2] if "&" in operator else []
        try:
            stream = await _open(shell, target, operator)
        except OSError as error:
            raise CommandError(_refusal(shell, target, operator, error)) from None
    for fd in fds:
        old = _swap(shell.process, fd, stream.hold() if stream else None)
        if fd not in saved:
            saved[fd] = old
        elif old:
            old.release()
    if isinstance(stream, PipeEnd):
        _require_buffers(shell)
    await shell.work()


def _require_buffers(shell: Shell) -> None:
    """Each pipe or socket that stays open may hold data that nobody reads."""
    streams = {*shell.process.fds.values(), *(stream for saved in shell.set_aside for stream in saved.values())}
    shell.variables.require(sum(isinstance(stream, PipeEnd) for stream in streams) * CHUNK // 2)


def _here_document(process: Process, content: bytes) -> Stream:
    """As in a real shell, a long one is a file without a name. So the disk bounds how many are open."""
    if len(content) <= _LONGEST_IN_A_PIPE:
        return Text(content)
    system = process.files.system
    file = File(disk=system.mounts["/"].inode.disk)
    file.links = 0
    try:
        file.write(0, content, system.now())
    except OSError as error:
        raise CommandError(f"cannot create temp file for here-document: {error.strerror}") from None
    return OpenFile(file, "r", system.now)


async def _target(shell: Shell, redirect: Redirect) -> str:
    if not shell.is_bash or redirect.operator.startswith("<<"):
        return await expand_text(shell, redirect.target)
    if len(targets := await expand_fields(shell, [redirect.target])) != 1:
        raise CommandError(f"{redirect.target.text}: ambiguous redirect")
    return targets[0]


async def _open(shell: Shell, path: str, operator: str) -> Stream:
    process, files = shell.process, shell.process.files
    if own := own_stream(process, path):
        return own
    if path == "/dev/tty" and (terminal := next((s for s in process.fds.values() if s.is_terminal), None)):
        return terminal
    if named := _DESCRIPTOR.fullmatch(path):
        owner = process.namespace.processes.get(int(named[1]))
        if not owner or int(named[2]) not in owner.fds:
            raise failure(errno.ENOENT)
        return owner.fds[int(named[2])]
    if shell.is_bash and (socket := _SOCKET.fullmatch(path)):
        return await _connect(process, socket[2], int(socket[3]), socket[1].upper())
    if operator == ">" and "noclobber" in shell.options and isinstance(files.find(path), File):
        raise failure(errno.EEXIST)
    if operator == "<>":
        stream = files.open(path, "a")
        return OpenFile(stream.file, "w", files.system.now) if isinstance(stream, OpenFile) else stream
    return files.open(path, "r" if operator[0] == "<" else "a" if operator.endswith(">>") else "w")


async def _connect(process: Process, host: str, port: int, protocol: str) -> Stream:
    address = (await resolve(process, host))[0]
    return (await process.namespace.network.connect(address, port, protocol)).stream


def _refusal(shell: Shell, path: str, operator: str, error: OSError) -> str:
    if shell.is_bash:
        return f"{path}: {'Name or service not known' if isinstance(error, UnknownHostError) else error.strerror}"
    is_dash, verb = shell.dialect is Dialect.DASH, "open" if operator == "<" else "create"
    reason = error.strerror
    if error.errno == errno.ENOENT and verb == "open":
        reason = "No such file" if is_dash else "no such file"
    elif error.errno == errno.ENOENT:
        reason = "Directory nonexistent" if is_dash else "nonexistent directory"
    return f"cannot {verb} {path}: {reason}" if is_dash else f"can't {verb} {path}: {reason}"
