"""Whatever a program is given, it ends with an answer of its own and not with a fault in the simulation."""

import asyncio
import random
import re

import pytest

from minik8s.kubelet_fake.programs import net, servers
from tests.unit.network.test_servers import FILES, NGINX, SITE

pytestmark = pytest.mark.looptime

PROGRAMS = [name for area in (net, servers) for names in area.PROGRAMS.values() for name in names.split()]
WORDS = [
    *(
        "",
        "-",
        ".",
        "@",
        "=",
        ":",
        "\udcff",
        "٣",
        "0",
        "80",
        "53",
        "99999",
        "1-0",
        "1.5",
        "+short",
        "+time=x",
        "a b",
        "SRV",
    ),
    *(
        "localhost",
        "localhost:80",
        "web",
        "::1",
        "http://",
        "https://localhost",
        "x://y",
        "localhost/%00%ff",
        "/www",
        "ping",
    ),
]
REQUESTS = [
    b"\n",
    b"GET\n",
    b"GET /\n",
    b"GET /\xff HTTP/1.1\nHost\n\n",
    b"POST / HTTP/1.1\nContent-Length: -1\n\n",
    b"\xff'\n",
]


@pytest.fixture
async def box(lan):
    await lan.start_dns()
    box = lan.pod("box", files=FILES | {SITE: "server { root /www; }"})
    await lan.serve(box, *NGINX)
    return box


@pytest.mark.parametrize("program", PROGRAMS)
async def test_odd_arguments(box, caplog, program):
    async def attempt(*arguments):
        running = box.start(program, *arguments)
        await asyncio.sleep(1)
        running.process.signal(9)
        result = await running.result()
        assert caplog.records == [], arguments
        return result

    chance, flags = random.Random(program), re.findall(r"\t(-\S*\w)", (await attempt("--help")).stdout)
    for _ in range(30):
        await attempt(
            *(chance.choice(chance.choice([flags or WORDS, WORDS, WORDS])) for _ in range(chance.randrange(5)))
        )


async def test_odd_requests(lan, box, caplog):
    await lan.serve(box, "redis-server")
    for request in REQUESTS:
        for host, port in (("localhost", "80"), ("localhost", "6379"), ("10.96.0.10", "53")):
            assert (await box.command("nc", host, port, stdin=request)).stdout, (port, request)
    assert caplog.records == []
