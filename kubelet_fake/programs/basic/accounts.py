"""Users and groups, by the container's own /etc/passwd and /etc/group."""

from ...system.files import Files, User
from ..command import Command, command, small_text
from ..options import CommandError


def _rows(files: Files, table: str) -> list[list[str]]:
    text = small_text(files, f"/etc/{table}", "root:x:0:0")
    return [row for line in text.splitlines() if len(row := line.split(":")) > 2 and _is_id(row[2])]


def _is_id(text: str) -> bool:
    return text.isdecimal() and len(text) <= 10


class Accounts:
    def __init__(self, files: Files) -> None:
        self._passwd = _rows(files, "passwd")[::-1]
        self.users = {int(row[2]): row[0] for row in self._passwd}
        self.groups = {int(row[2]): row[0] for row in _rows(files, "group")[::-1]}

    def user(self, uid: int) -> str:
        return self.users.get(uid, str(uid))

    def group(self, gid: int) -> str:
        return self.groups.get(gid, str(gid))

    def uid(self, name: str) -> int:
        return _id_of(name, self.users, "user")

    def gid(self, name: str) -> int:
        return _id_of(name, self.groups, "group")

    def login(self, name: str) -> User:
        uid = self.uid(name)
        gids = (int(row[3]) for row in self._passwd if int(row[2]) == uid and row[3:] and _is_id(row[3]))
        return User(uid, next(gids, 0))


def _id_of(name: str, names: dict[int, str], kind: str) -> int:
    for number, known in names.items():
        if known == name:
            return number
    if not _is_id(name):
        raise CommandError(f"unknown {kind} {name}")
    return int(name)


@command("u|user g|group G|groups n|name r|real", most=1)
async def id_(run: Command) -> None:
    accounts = Accounts(run.files)
    user = accounts.login(run.operands[0]) if run.operands else run.files.user
    every_group = list(dict.fromkeys([user.gid, *user.groups]))
    parts = {"u": (accounts.users, [user.uid]), "g": (accounts.groups, [user.gid]), "G": (accounts.groups, every_group)}
    if only := run.last(*parts):
        names, numbers = parts[only]
        await run.write(" ".join(str(names.get(n, n) if "n" in run else n) for n in numbers) + "\n")
        return
    shown = (",".join(f"{n}({names[n]})" if n in names else str(n) for n in ids) for names, ids in parts.values())
    await run.write("uid={} gid={} groups={}\n".format(*shown))


@command(most=0)
async def whoami(run: Command) -> None:
    if not (name := Accounts(run.files).users.get(run.files.user.uid)):
        raise CommandError(f"unknown uid {run.files.user.uid}")
    await run.write(f"{name}\n")


@command(most=0)
async def groups(run: Command) -> None:
    user = run.files.user
    await run.write(" ".join(map(Accounts(run.files).group, dict.fromkeys([user.gid, *user.groups]))) + "\n")
