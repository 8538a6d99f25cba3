"""The processes and the simulated CPU that the shell stands on."""

import asyncio

import pytest

from minik8s.kubelet_fake.system.cpu import BURST, SHARED_CORES, SLICE, Cores, Cpu
from minik8s.kubelet_fake.system.process import SIGTERM
from tests.harness.machine import Machine, Result

pytestmark = pytest.mark.looptime


async def cores_used(cpus):
    """By containers that never rest, once their bursts are spent."""

    async def spin(cpu):
        while True:
            await cpu.work(SLICE)

    tasks = [asyncio.create_task(spin(cpu)) for cpu in cpus]
    await asyncio.sleep(1)
    before = sum(cpu.used for cpu in cpus)
    await asyncio.sleep(2)
    for task in tasks:
        task.cancel()
    return (sum(cpu.used for cpu in cpus) - before) / 2


async def test_a_container_is_held_to_its_limit():
    assert await cores_used([Cpu(Cores(), limit=0.25)]) == pytest.approx(0.25, rel=0.1)


async def test_busy_containers_share_a_few_cores():
    cores = Cores()
    cpus = [Cpu(cores) for _ in range(10)]
    await asyncio.gather(*(cpu.work(BURST) for cpu in cpus))
    assert await cores_used(cpus) == pytest.approx(SHARED_CORES, rel=0.1)


async def test_an_ignored_signal_stays_ignored_in_a_program():
    running = Machine().start("sh", "-c", "trap '' TERM; sleep 10")
    await asyncio.sleep(1)
    running.process.signal(SIGTERM)
    assert await running.result() == Result("")


async def test_a_process_may_replace_itself_any_number_of_times():
    machine = Machine({"/s": "[ $1 = 500 ] && echo $$ || exec sh /s $(($1 + 1))"})
    assert await machine.command("sh", "/s", "0") == Result("2\n")
