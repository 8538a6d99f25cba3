import logging

import pytest

from tests.harness.kubelet import Kubelet


@pytest.fixture
async def kubelet(tmp_path, caplog):
    async with Kubelet(images=tmp_path) as kubelet:
        yield kubelet
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.WARNING] == []
