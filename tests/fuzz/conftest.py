"""`--all` makes ten times as many rounds, and `--hypothesis-seed` draws other ones."""

import contextlib
import random

import pytest
from hypothesis import settings

from minik8s.apiserver.main import open_registry
from minik8s.apiserver.settings import flag_parser
from minik8s.apiserver.store.log import Log
from tests.fuzz.local import LocalServer


@pytest.fixture
def rounds(request):
    """`for chance in rounds(n)` gives a source of chance n times."""
    chance = random.Random(f"{request.node.name} {request.config.getoption('--hypothesis-seed')}")
    return lambda count: [chance] * (count * settings().max_examples // 100)


@pytest.fixture
async def local(tmp_path):
    flags = flag_parser().parse_args([f"--database={tmp_path}/state.db"])
    with contextlib.closing(Log(flags.database)) as disk:
        registry = await open_registry(disk, flags)
        yield LocalServer(registry)
        await registry.store.durable()
