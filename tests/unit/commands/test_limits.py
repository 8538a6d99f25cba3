"""What would hang a command or fill the memory ends with a clear error."""

import asyncio
import gzip

import pytest

from tests.harness.machine import Machine, Result

pytestmark = pytest.mark.looptime


@pytest.mark.parametrize(
    ("script", "error"),
    [
        ("echo a | sed ':a;H;G;ba'", "sed: out of memory"),
        ("awk 'BEGIN {s = 1; while (1) s = s s}'", "awk: out of memory"),
        ("awk 'BEGIN {s = sprintf(\"%99999s\", 1); while (1) a[i++] = s i}'", "awk: out of memory"),
        ("awk 'BEGIN {$999999999 = 1}'", "awk: out of memory"),
        ("awk 'function f() {f()} BEGIN {f()}'", "awk: nested too deeply"),
        ('awk \'BEGIN {s = sprintf("%99999s", 1); print ' + "s s, " * 999 + "1}'", "awk: out of memory"),
        ("awk 'BEGIN {OFMT = \"%99999f\"; print 0.5}'", "awk: out of memory"),
        ("yes | awk -f -", "awk: out of memory"),
        ("yes | sed -f -", "sed: out of memory"),
        ("yes | httpd-foreground -f -", "httpd-foreground: out of memory"),
        ("truncate -s 9M a; curl -d @a -d @a web", "curl: out of memory"),
        ("echo a >a; ln -f a a", "ln: 'a' and 'a' are the same file"),
        ("pkill -STOP sh", "pkill: minik8s does not simulate stopping a process"),
        ("yes $(seq 999) | sort", "sort: out of memory"),
        ("yes $(seq 999) | tr -d '\\n' | grep x", "grep: out of memory"),
        ("truncate -s 1G a", "truncate: a: No space left on device"),
        ("mkdir a; cp -r a a/b", "cp: recursion detected, omitting directory 'a'"),
        ("ln -s a a; cat a", "cat: can't open 'a': Too many levels of symbolic links"),
        ("echo aa | grep '\\(a\\)\\1'", "grep: minik8s does not simulate back-references in a regular expression"),
        ("ls -Z", "ls: unrecognized option: Z (or one that minik8s does not simulate)"),
    ],
    ids=lambda text: text[:40],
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


async def test_many_matches_in_a_long_line_cost_only_its_length():
    machine = Machine()
    assert await machine.command("sed", "s/,//g", stdin="a," * 20_000) == Result("a" * 20_000)
    assert machine.namespace.cpu.used < 2


async def test_many_processes_may_each_hold_less():
    machine, script = Machine(), "truncate -s 4M a; tail -c 4M a | wc -c"
    assert await machine.run(script) == Result("4194304\n")
    for _ in range(100):
        machine.start("sleep", "9")
    assert await machine.run(script) == Result("0\n", "tail: out of memory\n")
    machine.namespace.kill_all()
