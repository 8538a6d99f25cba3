"""Jobs, signals and time; and that no script can take more than its share."""

import asyncio
import gc
import itertools
import time

import pytest

from minik8s.kubelet_fake.system.cpu import BURST, LONGEST_RUN, Cores, Cpu
from minik8s.kubelet_fake.system.process import MOST_PROCESSES, SIGINT, SIGKILL, SIGTERM
from minik8s.kubelet_fake.system.streams import Stream, pipe
from minik8s.runtime.clock import Clock
from tests.harness.machine import Machine, Result

pytestmark = pytest.mark.looptime


MEGABYTE = "x=a; for i in {1..20}; do x=$x$x; done"


def now():
    return asyncio.get_running_loop().time()


@pytest.mark.parametrize("script", ["sleep 60", "echo a >/tmp/f && sleep 60", "if true; then exec sleep 60; fi; :"])
async def test_the_last_command_replaces_the_shell(script):
    machine = Machine()
    running = machine.start("sh", "-c", script, init=True)
    await asyncio.sleep(1)
    assert [(p.pid, p.argv) for p in machine.namespace.processes.values()] == [(1, ["sleep", "60"])]
    assert await running.result() == Result("")


@pytest.mark.parametrize(
    ("shell", "script", "signal", "result", "seconds"),
    [
        ("sh", "trap 'echo bye; exit 3' TERM; sleep 60; echo on", SIGTERM, Result("bye\n", code=3), 60),
        ("sh", "trap 'echo bye' TERM; sleep 60 & wait; echo $?", SIGTERM, Result("bye\n143\n"), 5),
        ("sh", "trap 'kill $!' TERM; sleep 60 & wait $!; wait $!", SIGTERM, Result("", code=143), 5),
        ("sh", "sleep 60; echo on", SIGTERM, Result("on\n"), 60),
        ("sh", "trap 'echo bye' EXIT; sleep 60", SIGKILL, Result("", code=137), 5),
        ("bash", "trap 'echo bye' EXIT; sleep 60", SIGTERM, Result("bye\n", code=143), 5),
        ("sh", "while :; do sleep 2; done", SIGINT, Result("", code=130), 6),
    ],
)
async def test_a_signal_to_process_one(shell, script, signal, result, seconds):
    machine, start = Machine(), now()
    running = machine.start(shell, "-c", script, init=True)
    await asyncio.sleep(5)
    running.process.signal(signal)
    assert (await running.result(), round(now() - start)) == (result, seconds)
    await asyncio.sleep(1)
    assert not machine.namespace.processes


async def test_jobs_run_side_by_side_on_the_cluster_clock():
    script, start = "sleep 100 & sleep 200 & sleep 900 | sleep 900 & kill %3; wait %3; echo $?; wait", now()
    assert await Machine(clock=Clock(speed=10)).run(script) == Result("143\n")
    assert round(now() - start) == 20


async def test_output_streams_through_redirects_and_pipes():
    running = Machine().start("sh", "-c", "while :; do echo a >&2; sleep 2; done 2>&1 | while read x; do echo $x; done")
    await asyncio.sleep(5)
    assert running.stdout.text == "a\n" * 3
    running.process.namespace.kill_all()


async def test_read_gives_up_in_time():
    reader, writer = pipe()
    assert await Machine().run("read -t 3 x; echo $?", stdin=reader, shell="bash") == Result("142\n")
    with pytest.raises(BrokenPipeError):
        await writer.write(b"late")


async def test_a_writer_dies_with_its_reader():
    assert await Machine().run("set -o pipefail; while :; do echo y; done | read x") == Result("", code=141)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("f() { f; }; f", "maximum recursion depth exceeded"),
        ('x=\'eval "$x"\'; eval "$x"', "maximum recursion depth exceeded"),
        ("echo . /s >/s; . /s", "maximum recursion depth exceeded"),
        ("f() { echo $(f); }; f", "can't fork"),
        ("x=a; while :; do x=$x$x; done", "out of memory"),
        ('f() { f "$1$1"; }; f a', "out of memory"),
        ('set -- a; while :; do set -- "$@" "$@"; done', "out of memory"),
        ("x=aa; while :; do x=${x//a/$x}; done", "out of memory"),
        ("x=$(while :; do printf %99999s; done)", "out of memory"),
        (f"{MEGABYTE}; f() {{ case $x$x in *) f; esac; }}; f", "out of memory"),
        (f'{MEGABYTE}; f() {{ set -- "a$x"; f; }}; f', "out of memory"),
        (f"{MEGABYTE}; echo '. /s a$x' >/s; . /s", "out of memory"),
        (f"{MEGABYTE}; f() {{ f <<<$x; }}; f", "here-document: No space left on device"),
        (f"{MEGABYTE}; export x; ls", "ls: Argument list too long"),
        (f"{MEGABYTE}; case a in [$x]) esac", "pattern too long"),
        ("printf -v x %999999s; echo -e $(tr ' ' '\\\\' <<<\"$x\")", "too many backslash escapes"),
        ("f='" + "command " * 8 + 'eval "$f"\'; eval "$f"', "maximum recursion depth exceeded"),
        ('for fd in {3..999}; do eval "exec $fd< <(:)"; sleep 1; done', "out of memory"),
        ("f() { sleep 1; f < <(:); }; f", "out of memory"),
        ("x=x+x; echo $((x))", "recursion"),
        ("printf %999999999s", "invalid format"),
        ("echo " + "$(" * 500, "nested too deeply"),
        ("echo $((" + "(" * 500 + "1" + ")" * 500 + "))", "arithmetic syntax error"),
        pytest.param("echo {1..999999999}", "out of memory", marks=pytest.mark.long),
    ],
    ids=lambda text: text.removeprefix(MEGABYTE)[:30],
)
async def test_growth_is_bounded(script, message):
    assert message in (await Machine().run(script, shell="bash")).stderr


async def test_a_long_here_document_gives_its_space_back():
    machine = Machine()
    before = machine.files.stat("/").disk.used
    assert await machine.run(f"{MEGABYTE}; wc -c <<<$x", shell="bash") == Result("1048577\n")
    gc.collect()
    assert machine.files.stat("/").disk.used == before


@pytest.mark.parametrize("form", ["f() {{\n{}}}\n", ": <<END\n{}END\n", ": '\n{}'\n", "if false; then\n{}fi\n"])
async def test_a_long_command_on_standard_input_is_not_parsed_for_each_line(form):
    machine = Machine()
    assert await machine.command("sh", stdin=form.format("echo a\n" * 1000) + "echo on") == Result("on\n")
    assert machine.namespace.cpu.used < 2


async def test_work_that_takes_longer_than_it_declares_still_lets_others_run(monkeypatch):
    monkeypatch.setattr(time, "thread_time", itertools.count(step=LONGEST_RUN / 2).__next__)
    cpu, other = Cpu(Cores()), asyncio.create_task(asyncio.sleep(0))
    for _ in range(10):
        await cpu.work(0)
    assert (other.done(), cpu.used) == (True, 0)


async def test_a_growing_variable_hits_the_memory_limit():
    machine = Machine(memory_limit=64 << 20)
    assert (await machine.run("x=a; while :; do x=$x$x; done")).code == 137
    assert machine.namespace.out_of_memory


@pytest.mark.looptime(False)
async def test_a_long_script_runs_from_a_file_or_line_by_line():
    script = "cat <<E | wc -l\n" + f"{'x' * 100} $HOME\n" * 100 + "E\n"
    assert await Machine({"/s": script}).run("sh /s; sh </s") == Result("100\n100\n")


async def test_no_pattern_backtracks():
    assert await Machine().run(f"case {'a' * 200} in {'*a' * 50}b) ;; *) echo no; esac") == Result("no\n")


@pytest.mark.parametrize(
    "script",
    [
        "while :; do echo y; done",
        "trap 'kill -USR1 $$' USR1; kill -USR1 $$",
        "for ((;;)); do ((1)); done",
        "f() { f | f & }; f; sleep 9",
        "echo 'exec sh /s' >/s; sh /s",
    ],
)
async def test_endless_work_is_throttled_and_can_be_killed(script):
    machine = Machine()
    await machine.namespace.cpu.work(BURST)
    running = machine.start("bash", "-c", script, fds={1: Stream(), 2: Stream()}, init=True)
    await asyncio.sleep(1)
    assert running.process.exit_code is None
    assert len(machine.namespace.processes) <= MOST_PROCESSES
    assert machine.namespace.cpu.used < BURST + 5
    running.process.signal(SIGKILL)
    await asyncio.sleep(1)
    assert not machine.namespace.processes


async def test_redirects_reach_the_streams_of_this_process_and_of_others():
    machine = Machine()
    main = machine.start("sleep", "9", init=True)
    result = await machine.run("ln -s /dev/stderr /log; echo a >>/log; echo b >/dev/fd/1; echo c >/proc/1/fd/1")
    assert (result, await main.result()) == (Result("b\n", "a\n"), Result("c\n"))
