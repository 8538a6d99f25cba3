"""What ls, stat, find, du and chmod say about an inode."""

import re
import stat

from ...system.inodes import Device, Directory, File, Inode, Link
from ..options import CommandError

BLOCK = 4096
_KINDS = {Directory: "d", Link: "l", Device: "c"}
_WHO = {"u": 0o4700, "g": 0o2070, "o": 0o1007, "a": 0o7777}
_BITS = {"r": 0o444, "w": 0o222, "x": 0o111, "s": 0o6000, "t": 0o1000}


def kind_of(inode: Inode) -> str:
    """The letter that `find -type` takes."""
    return next((letter for kind, letter in _KINDS.items() if isinstance(inode, kind)), "f")


def full_mode(inode: Inode) -> int:
    return {"d": stat.S_IFDIR, "l": stat.S_IFLNK, "c": stat.S_IFCHR, "f": stat.S_IFREG}[kind_of(inode)] | inode.mode


def size_of(inode: Inode) -> int:
    if isinstance(inode, File):
        return len(inode.data)
    return len(inode.target) if isinstance(inode, Link) else BLOCK if isinstance(inode, Directory) else 0


def allocated(inode: Inode) -> int:
    """Its size in whole blocks, in bytes."""
    return 0 if isinstance(inode, Link) else -(-size_of(inode) // BLOCK) * BLOCK


def link_count(inode: Inode) -> int:
    if isinstance(inode, Directory):
        return 2 + sum(isinstance(inode.get(name), Directory) for name in inode.names()[:1000])
    return inode.links


def inode_number(inode: Inode) -> int:
    return hash(inode) % 9_999_991


def changed_mode(change: str, mode: int, *, directory: bool = False, umask: int = 0) -> int:
    """Applies `644` or `u+x,go-w`."""
    if re.fullmatch(r"0?[0-7]{1,4}", change):
        return int(change, 8)
    for clause in change.split(","):
        if len(change) > 256 or not (match := re.fullmatch(r"([ugoa]*)([-+=][-+=rwxXstugo]*)", clause)):
            raise CommandError(f"invalid mode '{change}'")
        who = 0
        for letter in match[1]:
            who |= _WHO[letter]
        for operator, letters in re.findall(r"([-+=])(\w*)", match[2]):
            present = {name: (mode >> shift & 7) * 0o111 for name, shift in (("u", 6), ("g", 3), ("o", 0))}
            meanings, bits = _BITS | present | {"X": 0o111 if directory or mode & 0o111 else 0}, 0
            for letter in letters:
                bits |= meanings[letter] & (who or ~umask)
            mode = {"+": mode | bits, "-": mode & ~bits, "=": mode & ~(who or 0o7777) | bits}[operator]
    return mode
