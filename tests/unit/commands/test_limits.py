"""No arguments, script or input make a command crash, hang or fill the memory."""

import asyncio
import gzip
import random
import re
import shlex
from types import SimpleNamespace

import pytest

from minik8s.kubelet_fake.programs import basic, text
from minik8s.kubelet_fake.system.cpu import Cores, Cpu
from tests.harness.machine import Machine, Result
from tests.unit.commands.test_behaviour import archive_of
from tests.unit.commands.test_transcripts import CASES, FILES, workplace

pytestmark = pytest.mark.looptime
NAMES = [name for area in (basic, text) for names in area.PROGRAMS.values() for name in names.split()]
_PLAIN = "d d/link / . .. - -- new/ missing 0 1 2 -1 +2 1-2 2,1 1.5 1k 99999999999999999999 nan"
_ODD = "% %s +%9 @1e99 \\ [ [a- ( ) a{9999} * {} ; + é ² \udcff \0 = a=b : u+x bs=1 of=x seek=9 -name -size -perm"
WORDS = [*FILES, "", " ", *_PLAIN.split(), *_ODD.split()]
INTERNAL_ERROR = "minik8s failed to simulate"


class ImpatientCpu(Cpu):
    """Ends an endless command."""

    async def work(self, seconds):
        self.used += seconds
        if self.used > 0.1:
            raise asyncio.CancelledError


async def survives(argv, stdin=FILES["fruit"]):
    machine = await workplace(cpu=ImpatientCpu(Cores()), network=SimpleNamespace(address="10.0.0.1"))
    running = machine.start(*argv, stdin=stdin)
    running.process.on_exit((ended := asyncio.Event()).set)
    asyncio.get_running_loop().call_later(5, machine.namespace.kill_all)
    await ended.wait()
    machine.namespace.kill_all()
    return INTERNAL_ERROR not in running.stderr.text


@pytest.mark.sampled(30)
@pytest.mark.parametrize("name", NAMES)
async def test_any_arguments(name):
    chance, usage = random.Random(name), (await Machine().command(name, "--help")).stdout
    options = re.findall(r"(?m)^\t(-[\w-]+)", usage) or WORDS
    for _ in range(40):
        argv = [name, *(chance.choice(chance.choice([options, WORDS, WORDS])) for _ in range(chance.randrange(6)))]
        assert await survives(argv), argv


@pytest.mark.parametrize("name", ["sed", "awk", "grep", "find", "expr"])
async def test_damaged_scripts(name):
    chance = random.Random(name)
    commands = [shlex.split(script) for script, _ in CASES.values() if script.startswith(name)]
    alphabet = re.findall(r"\w+|.", " ".join(word for command in commands for word in command))
    for _ in range(200):
        argv = [re.findall(r"\w+|.", word) for word in chance.choice(commands)[:8]]
        for word in chance.choices(argv[1:], [len(word) + 1 for word in argv[1:]], k=chance.randint(1, 3)):
            place = chance.randint(0, len(word))
            word[place : place + chance.randrange(2)] = chance.choices(alphabet, k=chance.randrange(3))
        assert await survives(damaged := list(map("".join, argv))), damaged


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
async def test_damaged_archives(packed):
    chance, whole = random.Random(1), packed(archive_of({"a" * 150: b"content", "link": "a"})[:3072])
    for _ in range(50):
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        assert await survives(["tar", "xv"], bytes(data[: chance.choice([None, chance.randrange(len(data))])]))


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("echo a | sed ':a;H;G;ba'", "sed: out of memory"),
        ("awk 'BEGIN {s = 1; while (1) s = s s}'", "awk: out of memory"),
        ("awk 'BEGIN {s = sprintf(\"%99999s\", 1); while (1) a[i++] = s i}'", "awk: out of memory"),
        ("awk 'BEGIN {$999999999 = 1}'", "awk: out of memory"),
        ("awk 'function f() {f()} BEGIN {f()}'", "awk: nested too deeply"),
        ("yes $(seq 999) | sort", "sort: out of memory"),
        ("yes $(seq 999) | tr -d '\\n' | grep x", "grep: out of memory"),
        ("truncate -s 1G a", "truncate: a: No space left on device"),
        ("mkdir a; cp -r a a/b", "cp: recursion detected, omitting directory 'a'"),
        ("ln -s a a; cat a", "cat: can't open 'a': Too many levels of symbolic links"),
        ("echo aa | grep '\\(a\\)\\1'", "grep: minik8s does not simulate back-references in a regular expression"),
        ("ls -Z", "ls: unrecognized option: Z (or one that minik8s does not simulate)"),
    ],
)
async def test_what_is_too_much_is_a_clear_error(script, error):
    result = await Machine().run(script)
    assert (result.stderr, bool(result.code)) == (f"{error}\n", True)


async def test_a_regular_expression_does_not_backtrack():
    assert await Machine().command("grep", "-cE", "(a+)+b", stdin="a" * 10_000) == Result("0\n", "", 1)


async def test_a_compression_bomb_stops_at_the_size_of_the_disk():
    machine = Machine({"/bomb.gz": gzip.compress(bytes(2**20)) * 1000})
    machine.files.stat("/").disk.capacity = 4 * 2**20
    assert await machine.run("gunzip bomb.gz; ls bomb*") == Result("bomb.gz\n", "gunzip: No space left on device\n")


@pytest.mark.parametrize("script", ["awk 'BEGIN {while (1);}'", "echo | sed ':a;ba'", "seq 1 0 2 | tail -1"])
async def test_an_endless_loop_lets_others_run_and_can_be_killed(script):
    machine = Machine()
    running = machine.start("sh", "-c", script)
    while machine.namespace.cpu.used < 0.1:  # noqa: ASYNC110
        await asyncio.sleep(0)
    machine.namespace.kill_all()
    assert (await running.result()).code == 137


async def test_an_endless_line_takes_a_container_over_its_memory_limit():
    machine = Machine(memory_limit=4 * 2**20)
    assert (await machine.run("yes $(seq 999) | tr -d '\\n' | tail")).code == 137
    assert machine.namespace.out_of_memory
