"""ls and stat."""

import re
import stat
from typing import NamedTuple

from ...system.inodes import Directory, Inode, Link
from ..command import STEP, Command, command, encoded
from ..tree import join
from ..units import human
from .accounts import Accounts
from .clock import format_time
from .metadata import BLOCK, allocated, full_mode, inode_number, kind_of, link_count, size_of

_WIDTH, _HALF_A_YEAR = 80, 182 * 86400
_KINDS = {"f": "regular file", "d": "directory", "l": "symbolic link", "c": "character special file"}
_STAT = """\
  File: %N
  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F
Device: %Dh/%dd\tInode: %-10i  Links: %h
Access: (%04a/%A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)
Access: %x
Modify: %y
Change: %z"""


class _Item(NamedTuple):
    name: str
    path: str
    inode: Inode


class _Listing:
    def __init__(self, run: Command) -> None:
        self.run, self.accounts, self.begun = run, Accounts(run.files), False
        self.long = bool(run.last("l", "n", "g", "full-time"))

    def ordered(self, items: list[_Item]) -> list[_Item]:
        by = self.run.last("t", "S")
        return sorted(
            items,
            key=lambda item: (-{"t": item.inode.mtime, "S": size_of(item.inode)}.get(by, 0), encoded(item.name)),
            reverse="r" in self.run,
        )

    def size(self, size: int, unit: int = 1) -> str:
        return human(size) if "h" in self.run else str(size // unit)

    def details(self, inode: Inode) -> str:
        run, accounts = self.run, self.accounts
        owners = [inode.uid, inode.gid] if "n" in run else [accounts.user(inode.uid), accounts.group(inode.gid)]
        recent = -900 < run.files.system.now() - inode.mtime < _HALF_A_YEAR
        when = format_time("%F %T %z" if "full-time" in run else "%b %e %R" if recent else "%b %e  %Y", inode.mtime)
        names = "".join(f"{owner!s:8.8} " for owner in owners["g" in run :])
        size = self.size(size_of(inode)).rjust(7 if "h" in run else 9)
        return f"{stat.filemode(full_mode(inode))} {link_count(inode):4} {names}{size} {when} "

    def line(self, item: _Item) -> str:
        run, inode = self.run, item.inode
        text = f"{inode_number(inode):7} " * ("i" in run) + f"{allocated(inode) // 1024:6} " * ("s" in run)
        text += (self.details(inode) if self.long else "") + item.name
        if self.long and isinstance(inode, Link):
            return f"{text} -> {inode.target}"
        mark = {"d": "/", "l": "@", "f": "*" if inode.mode & 0o111 else ""}.get(kind_of(inode), "")
        return text + mark if "F" in run or ("p" in run and mark == "/") else text

    async def show(self, items: list[_Item]) -> None:
        layout = self.run.last("1", "C") or ("C" if self.run.process.stream(1).is_terminal else "1")
        cells = []
        for item in self.ordered(items):
            await self.run.process.work(STEP * 4)
            cells.append(self.line(item))
        width = max(map(len, cells), default=0) + 2
        rows = -(-len(cells) // (1 if self.long or layout == "1" else max(_WIDTH // width, 1)))
        for row in range(rows):
            *first, last = cells[row::rows]
            await self.run.write("".join(cell.ljust(width) for cell in first) + last + "\n")
            self.begun = True

    async def directory(self, path: str, *, titled: bool) -> None:
        run, items = self.run, []
        if titled:
            await run.write("\n" * self.begun + f"{path}:\n")
            self.begun = True
        async with run.attempt(f"can't open '{path}'"):
            hidden = run.last("a", "A")
            for name in [".", ".."] * ("a" in run) + run.files.listing(path):
                if hidden or not name.startswith("."):
                    async with run.attempt(full := join(path, name)):
                        items.append(_Item(name, full, run.files.stat(full, follow="L" in run)))
        if self.long or "s" in run:
            await run.write(f"total {self.size(sum(allocated(item.inode) for item in items), 1024)}\n")
        await self.show(items)
        for item in self.ordered(items) if "R" in run else ():
            if isinstance(item.inode, Directory) and item.name not in (".", ".."):
                await self.directory(item.path, titled=True)


@command(
    "1 C a|all A|almost-all d|directory l n|numeric-uid-gid g h|human-readable i|inode s|size F|classify p "
    "L|dereference H R|recursive r|reverse t S k full-time color?"
)
async def ls(run: Command) -> None:
    listing, items = _Listing(run), []
    follow = bool(run.last("L", "H")) or not (listing.long or run.last("F", "s", "i"))
    for path in run.operands or ["."]:
        async with run.attempt(path):
            items.append(_Item(path, path, (follow and run.files.find(path)) or run.files.stat(path, follow=False)))
    directories = [item for item in items if isinstance(item.inode, Directory) and "d" not in run]
    await listing.show([item for item in items if not isinstance(item.inode, Directory) or "d" in run])
    for item in listing.ordered(directories):
        await listing.directory(item.path, titled=len(run.operands) > 1 or "R" in run)


def _described(template: str, path: str, inode: Inode, accounts: Accounts) -> str:
    facts = {
        "a": f"{inode.mode:o}",
        "A": stat.filemode(full_mode(inode)),
        "b": allocated(inode) // 512,
        "B": 512,
        "d": 1,
        "D": 1,
        "f": f"{full_mode(inode):x}",
        "F": _KINDS[kind_of(inode)] if size_of(inode) or kind_of(inode) != "f" else "regular empty file",
        "g": inode.gid,
        "G": accounts.groups.get(inode.gid, "UNKNOWN"),
        "h": link_count(inode),
        "i": inode_number(inode),
        "n": path,
        "N": f"'{path}' -> '{inode.target}'" if isinstance(inode, Link) else path,
        "o": BLOCK,
        "s": size_of(inode),
        "u": inode.uid,
        "U": accounts.users.get(inode.uid, "UNKNOWN"),
        **dict.fromkeys("xyz", format_time("%F %T.%N %z", inode.mtime)),
        **dict.fromkeys("XYZ", int(inode.mtime)),
    }

    def expand(match: re.Match[str]) -> str:
        text, width = str(facts.get(match[3], match[3])), int(match[2] or 0)
        return text.ljust(width) if match[1] == "-" else text.rjust(width, match[1] or " ")

    return re.sub(r"%([-0]?)([0-9]{0,2})(.)", expand, template[:4096])


@command("c|format= L|dereference", least=1)
async def stat_(run: Command) -> None:
    accounts = Accounts(run.files)
    for path in run.operands:
        async with run.attempt(f"can't stat '{path}'"):
            inode = run.files.stat(path, follow="L" in run)
            await run.write(_described(run.get("c", _STAT), path, inode, accounts) + "\n")
