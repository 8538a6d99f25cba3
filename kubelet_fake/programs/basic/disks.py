"""du, df and mount."""

from collections import Counter

from ...system.inodes import Directory
from ...system.mounts import mount_table
from ..command import Command, command
from ..options import CommandError
from ..tree import join, walk
from ..units import human
from .metadata import allocated, size_of

_UNITS = "h|human-readable k m"


def _shown(run: Command, size: int) -> str:
    unit = run.last("h", "k", "m", "b")
    return human(size) if unit == "h" else str(-(-size // {"m": 1024**2, "b": 1}.get(unit, 1024)))


@command(f"{_UNITS} b|bytes a|all s|summarize c|total d|max-depth= L|dereference")
async def du(run: Command) -> None:
    deepest, total, seen = 0 if "s" in run else run.number("d", 999), 0, set()
    for top in run.operands or ["."]:
        below: Counter[int] = Counter()
        async for entry in walk(run, top, follow=999 * ("L" in run), bottom_up=True):
            own = 0 if entry.inode in seen else size_of(entry.inode) if "b" in run else allocated(entry.inode)
            seen.add(entry.inode)
            size = own + below.pop(entry.depth + 1, 0)
            below[entry.depth] += size
            if entry.depth <= deepest and (isinstance(entry.inode, Directory) or "a" in run or not entry.depth):
                await run.write(f"{_shown(run, size)}\t{entry.path}\n")
        total += below[0]
    if "c" in run:
        await run.write(f"{_shown(run, total)}\ttotal\n")


@command(f"{_UNITS} P|portability a|all T|print-type")
async def df(run: Command) -> None:
    mounts = {row.point: row for row in mount_table(run.files.system)}
    points = [] if run.operands else list(mounts)
    for path in run.operands:
        await run.process.work()
        if run.files.find(path):
            inside = join(run.files.locate(path).path, "")
            points.append(max((point for point in mounts if inside.startswith(join(point, ""))), key=len))
        else:
            await run.complain(f"{path}: can't find mount point")
    layout = "{0:20} " + "{1:10} " * ("T" in run) + "{2:>9} {3:>9} {4:>9} {5:>4} {6}\n"
    blocks = {"h": "Size", "m": "1M-blocks"}.get(run.last("h", "k", "m"), "1K-blocks")
    await run.write(layout.format("Filesystem", "Type", blocks, "Used", "Available", "Use%", "Mounted on"))
    for point in points:
        source, _, type_, _, disk = mounts[point]
        sizes = (_shown(run, size) for size in (disk.capacity, disk.used, max(disk.capacity - disk.used, 0)))
        share = f"{disk.used / (disk.capacity or 1):.0%}"
        await run.write(layout.format(source, type_, *sizes, share, point))


@command("t|types= o|options= bind")
async def mount(run: Command) -> None:
    if run.operands:
        raise CommandError("permission denied (minik8s does not simulate mounting from inside a container)")
    for row in mount_table(run.files.system):
        if run.get("t", row.type) == row.type:
            await run.write(f"{row.source} on {row.point} type {row.type} ({row.options})\n")


@command("d|data f|file-system")
async def sync(run: Command) -> None:
    """Files are in memory, so there is nothing to wait for."""
