"""Commands that work on paths."""

from ...system import process
from ...system.inodes import Link
from ..command import Command, command
from ..options import CommandError
from ..tree import base_name, directory_name


@command("a|multiple s|suffix=", least=1, in_order=True)
async def basename(run: Command) -> None:
    paths, suffixes = (run.operands, run.all("s")[-1:]) if run.given else (run.operands[:1], run.operands[1:])
    if suffixes[1:]:
        raise CommandError(f"extra operand '{suffixes[1]}'")
    for name in map(base_name, paths):
        await run.write(f"{name.removesuffix(''.join(suffixes)) or name}\n")


@command(least=1)
async def dirname(run: Command) -> None:
    for path in run.operands:
        await run.write(f"{directory_name(path)}\n")


@command(least=1)
async def realpath(run: Command) -> None:
    for path in run.operands:
        async with run.attempt(path):
            await run.write(f"{run.files.locate(path).path}\n")


@command("f|canonicalize e|canonicalize-existing n|no-newline", least=1, most=1)
async def readlink(run: Command) -> int:
    try:
        place = run.files.locate(run.operands[0], follow=bool(run.last("f", "e")))
    except OSError:
        return 1
    resolved = place.path if "f" in run or ("e" in run and place.inode) else ""
    if answer := place.inode.target if isinstance(place.inode, Link) else resolved:
        await run.write(answer + "\n" * ("n" not in run))
    return int(not answer)


@command(least=1)
async def which(run: Command) -> None:
    for name in run.operands:
        path = process.which(run.files, run.process.env, name)
        await run.write(f"{path}\n" if path else "")
        run.exit_code |= not path
