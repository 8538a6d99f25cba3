import pytest

from tests.harness.network import Lan


@pytest.fixture
async def lan():
    lan = Lan()
    yield lan
    for machine in lan.machines:
        machine.namespace.kill_all()
