"""kubectl, helm and the editors. They are the user's own, so here they can only ask to be run.

The user's program decides, by what was typed: see minik8s/cli/ssh/.
"""

from collections.abc import Iterator

from minik8s.api.node_shell import packed, unpacked
from minik8s.api.objects import Object

from ...machines.layout import version_of
from ...pods.instance import readable
from ...server.visitor import Screen, Visitor
from ...system.inodes import Directory, File
from ...system.process import Process
from ..command import Command, bounded
from ..options import CommandError, Options

_MOST_FILES = 2000


async def kubectl(process: Process) -> int:
    name, visitor = process.argv[0].rpartition("/")[2], Visitor.of_this_login.get()
    if name in ("kubectl", "k") and process.argv[1:] == ["version", "--client"]:
        await process.write(f"Client Version: {version_of(process.files, '/usr/bin/kubectl')}\n")
        return 0
    if not visitor or not visitor.is_person:
        return await process.fail("this is your own program, so it runs only when you type it at a node's prompt")
    run = Command(process, Options(), 1)
    is_piped = not process.stdin.is_terminal
    request = {
        "argv": [name, *map(readable, process.argv[1:])],
        "cwd": readable(process.files.cwd),
        "input": packed(await run.read_all(process.stdin)) if is_piped else None,
        "captured": [fd for fd in (1, 2) if not isinstance(process.fds.get(fd), Screen)],
    }
    async with visitor.asking("run", request) as orders:
        while "code" not in (order := await orders.get()):
            await _obey(run, visitor, order)
    return int(order["code"]) or run.exit_code


k = helm = vi = vim = nano = kubectl


async def _obey(run: Command, visitor: Visitor, order: Object) -> None:
    if "output" in order:
        await run.write(unpacked(order["output"]), order["fd"])
    elif "store" in order:
        async with run.attempt(path := order["store"]):
            run.files.make_directories(path.rpartition("/")[0])
            run.files.write(path, unpacked(order["data"]))
    else:
        try:
            await visitor.send("files", files=dict(_contents(run, order["fetch"])))
        except CommandError:
            await visitor.send("files", problem=f"{order['fetch']} is too large to copy")


def _contents(run: Command, path: str) -> Iterator[tuple[str, str | None]]:
    """None stands for a directory."""
    size, top = 0, run.files.find(path)
    below = top.walk(f"{path.rstrip('/')}/") if isinstance(top, Directory) else ()
    for count, (name, inode) in enumerate(((path, top), *below)):
        bounded(count, _MOST_FILES)
        if isinstance(inode, File):
            size = run.require(size + len(inode.data))
            yield readable(name), packed(bytes(inode.data))
        elif isinstance(inode, Directory):
            yield readable(name), None
