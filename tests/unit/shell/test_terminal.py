"""A person at a terminal."""

import asyncio

import pytest

from minik8s.kubelet_fake.programs.shell.interpreter import Interpreter
from minik8s.kubelet_fake.programs.shell.session import Session
from minik8s.kubelet_fake.programs.shell.syntax import Dialect
from minik8s.kubelet_fake.system.streams import Stream
from minik8s.kubelet_fake.system.terminal import Terminal
from tests.harness.machine import Capture, Machine, Result

pytestmark = pytest.mark.looptime
UP, DOWN, LEFT, DELETE = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b[3~"


class Person:
    def __init__(self, *argv):
        self.machine, self.screen = Machine({"/etc/host name": "box\n", "/etc/hosts": ""}), Capture()
        self.terminal = Terminal(self.screen)
        self.process = self.machine.start(*argv, fds=dict.fromkeys(range(3), self.terminal)).process
        self.terminal.leader = self.process

    async def types(self, keys):
        """Returns what then appears."""
        await asyncio.sleep(1)
        self.screen.data.clear()
        await self.terminal.type(keys.encode())
        await asyncio.sleep(1)
        return self.screen.text


@pytest.fixture
async def person():
    person = Person("sh")
    yield person
    person.machine.namespace.kill_all()
    await person.process.wait()


async def test_prompts_follow_the_directory_and_unfinished_commands(person):
    assert await person.types("cd /etc\r") == "cd /etc\r\n/etc # "
    assert await person.types("for i in 1 2\r") == "for i in 1 2\r\n> "
    assert await person.types("do echo $i; done\r") == "do echo $i; done\r\n1\r\n2\r\n/etc # "
    assert await person.types("cat <<E\ra\rE\r") == "cat <<E\r\n> a\r\n> E\r\na\r\n/etc # "


@pytest.mark.parametrize(
    ("keys", "output"),
    [
        (f"echo ac{LEFT}b", "abc"),
        ("echo aéx\x7f\x7f", "a"),
        ("cho a\x01e\x05b", "ab"),
        ("wrong\x15echo a b\x17c", "a c"),
        (f"echo abc{LEFT}{LEFT}{LEFT}{DELETE}\x04\x0c", "c"),
        (f"echo a\recho b\r{UP}{UP}{UP}{DOWN}c", "bc"),
        ("ech\t/et\thosts", "/etc/hosts"),
        ("cat /etc/h\t\\ \t", "box"),
        ("if\x03echo $?", "130"),
        ("fi\r: ${u?}\recho alive", "alive"),
    ],
)
async def test_editing(person, keys, output):
    assert (await person.types(f"{keys}\r")).endswith(f"\r\n{output}\r\n/ # ")


async def test_tab_lists_the_choices(person):
    assert "\r\nhost\\ name  hosts\r\n" in await person.types("ls /etc/host\t")


async def test_ctrl_c_ends_the_foreground_alone(person):
    await person.types("sleep 500 &\rwhile :; do sleep 100 | cat; done; echo on\r")
    assert await person.types("\x03") == "^C\r\n/ # "
    assert [p.argv for p in person.machine.namespace.processes.values()] == [["sh"], ["sleep", "500"]]
    await person.types("fg\r")
    await person.types("\x03")
    assert list(person.machine.namespace.processes.values()) == [person.process]


async def test_a_program_gets_whole_edited_lines(person):
    await person.types("cat >/tmp/f\r")
    assert await person.types("ab\x7fc\r\x04") == "ab\b \bc\r\n/ # "
    assert person.machine.read("/tmp/f") == "ac\n"


async def test_a_shell_inside_a_shell(person):
    assert (await person.types("bash\r")).endswith("root@box:/# ")
    await person.types("sleep 9\r")
    await person.types("\x03")
    await person.types("exit 4\r")
    assert "\r\n4\r\n" in await person.types("echo $?\r")


async def test_ctrl_d_exits_with_the_last_status(person):
    await person.types("false\r\x04")
    assert person.process.exit_code == 1


async def test_hanging_up_ends_the_shell_and_its_command(person):
    await person.types("sleep 500\r")
    person.terminal.hang_up()
    await asyncio.sleep(1)
    assert not person.machine.namespace.processes


async def test_a_session_keeps_its_state_between_lines():
    statuses = []

    async def program(process):
        session = Session(Interpreter(process, Dialect.BASH, interactive=True))
        statuses.extend([await session.feed(f"{line}\n") for line in ("cd /tmp; x=1; false", "echo $x \\", "$PWD")])
        return 0

    assert await Machine(programs=lambda _: program).command("sh") == Result("1 /tmp\n")
    assert statuses == [1, None, 0]


async def test_what_nobody_reads_is_dropped_beyond_a_limit():
    terminal = Terminal(Stream())
    for _ in range(100):
        await terminal.type(b"a" * 999 + b"\n" + b"b" * 999 * 2 + b"\n" * 2)
    terminal.end_input()
    assert 200_000 < sum([len(line) async for line in terminal.chunks()]) < 270_000
