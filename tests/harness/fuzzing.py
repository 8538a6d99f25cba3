"""Fuzzing the simulated programs. Whatever is generated here runs in the simulation alone, never on the host."""

import asyncio
import random
import re

from hypothesis import settings

from minik8s.kubelet_fake.system.cpu import Cores, Cpu
from minik8s.kubelet_fake.system.process import SIGKILL

PATIENCE = 3
"""The simulated seconds that a program may wait for."""
ODD_TEXTS = [*"'\"`$\\(){}[]<>|&;#*?!=+-:%/~,@. \t\n\0é²٣\udcff", "", "$(", "${", "<<", "$@", "-1", "0", "9" * 30]


class ImpatientCpu(Cpu):
    """Ends an endless program, and does not make it wait."""

    async def work(self, seconds):
        self.used += seconds
        if self.used > 0.1:
            raise asyncio.CancelledError


class Fuzzer(random.Random):
    """Its seed is the test's name and `--hypothesis-seed`. With `--all` it makes ten times the rounds."""

    def __init__(self, request, caplog):
        super().__init__(f"{request.node.name} {request.config.getoption('--hypothesis-seed')}")
        self._caplog = caplog

    def rounds(self, usual):
        return range(usual * settings().max_examples // 100)

    def fill(self, forms, kind, depth=0):
        """One of the `forms` of this kind, with each «kind» in it filled in turn. The first three must lead out."""
        template = self.choice(forms[kind] if depth < 4 else forms[kind][:3])
        return re.sub("«(.*?)»", lambda hole: self.fill(forms, hole[1], depth + 1), template)

    def damaged(self, text, donor=""):
        """With a few of its words and marks dropped, doubled, or swapped for odd ones and the donor's."""
        tokens = re.findall(r"\w+|.", text, re.DOTALL)
        others = re.findall(r"\w+|.", donor or text) or ODD_TEXTS
        for _ in range(self.randint(1, 3)):
            place = self.randint(0, len(tokens))
            new = self.choices(self.choice((ODD_TEXTS, others)), k=self.randrange(3))
            tokens[place : place + self.choice((0, 1, 1, 3))] = new
        return "".join(tokens)

    async def survives(self, running, case):
        """Fails unless the program ends or can be killed, with all that it started, and nothing is logged."""
        namespace = running.process.namespace
        namespace.cpu = ImpatientCpu(Cores())
        await asyncio.wait([asyncio.create_task(running.process.wait())], timeout=PATIENCE)
        while left := [process for process in namespace.processes.values() if process.pid >= running.process.pid]:
            for process in left:
                process.signal(SIGKILL)
            async with asyncio.timeout(PATIENCE):
                await left[0].wait()
        assert not self._caplog.records, case
        return await running.result()
