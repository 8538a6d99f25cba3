"""An API server's registry in this process, on a clock that the test moves."""

import contextlib
from types import SimpleNamespace

import pytest

from minik8s.apiserver.main import open_registry
from minik8s.apiserver.settings import flag_parser
from minik8s.apiserver.store.log import Log
from minik8s.cluster import pki


@pytest.fixture
def clock():
    return SimpleNamespace(now=1_800_000_000.0)


@pytest.fixture
async def registry(tmp_path, clock):
    (key := tmp_path / "sa.key").write_bytes(pki.new_key())
    flags = flag_parser().parse_args([f"--database={tmp_path}/state.db", f"--service-account-signing-key-file={key}"])
    with contextlib.closing(Log(flags.database)) as disk:
        registry = await open_registry(disk, flags, lambda: clock.now)
        yield registry
        await registry.store.durable()
