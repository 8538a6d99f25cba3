"""The small servers and jobs that tutorials use."""

import re
import time
from decimal import Decimal, localcontext

from ...network.http import Request, Response, text
from ...network.interface import ANY
from ...network.listening import Listeners, until_stopped
from ...network.urls import port_number
from ...system.process import Process
from .. import not_simulated
from ..command import Command, command
from ..options import CommandError, long_options

HEAVY_REQUEST = 0.05
"""The simulated seconds of CPU that one page of the autoscaler's example takes."""
PI_COST = 0.0002
"""The same for one digit of pi in one round."""
MOST_DIGITS = 5000
HEALTHY_FOR = 10


@command("text= listen= status-code=", most=0, rewrite=long_options, failure_code=2)
async def http_echo(run: Command) -> int:
    process, where = run.process, run.get("listen", ":5678")
    if not (reply := run.get("text", process.env.get("ECHO_TEXT", ""))):
        await run.write("Missing -text option or ECHO_TEXT env var!\n", 2)
        return 127
    host, _, port = where.rpartition(":")
    if not (number := port_number(port)):
        raise CommandError(f"listen tcp: address {where}: missing port in address", 1)
    status = run.number("status-code", 200)

    def stamp() -> str:
        return time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(process.namespace.clock.now()))

    async def respond(request: Request) -> Response:
        response = text('{"status":"ok"}\n') if request.path == "/health" else text(f"{reply}\n", status)
        what = f'"{request.line}" {response.status} {len(response.body)} "{request.header("user-agent")}"'
        await run.write(f"{stamp()} {request.header('host')} {request.peer} {what}\n")
        return response

    Listeners(process).listen_http(number, respond, host or ANY)
    await run.write(f"{stamp()} [INFO] server is listening on {where}\n", 2)
    return await until_stopped(process)


async def hpa_example(process: Process) -> int:
    async def respond(request: Request) -> Response:
        await process.sleep(HEAVY_REQUEST)  # so one client in a loop keeps at most one core busy
        return text("OK!", content_type="text/html; charset=UTF-8")

    Listeners(process).listen_http(80, respond, cost=HEAVY_REQUEST)
    process.use_memory(9 * 1024 * 1024)
    await process.write("minik8s: this container is simulated; each request on port 80 keeps it busy for a moment\n")
    return await until_stopped(process)


async def liveness(process: Process) -> int:
    """The server of the task on liveness probes, which is healthy for its first ten seconds."""
    clock = process.namespace.clock
    started = clock.now()

    async def respond(request: Request) -> Response:
        if request.path != "/healthz":
            return text("404 page not found\n", 404)
        return text("ok") if clock.remaining(started, HEALTHY_FOR) > 0 else text("error: unhealthy by design", 500)

    Listeners(process).listen_http(8080, respond)
    return await until_stopped(process)


async def perl(process: Process) -> int:
    """Only the one-liner of the Job that computes pi."""
    wanted = re.fullmatch(r"-Mbignum=bpi -w?le print bpi\(([1-9][0-9]{0,3})\);?", " ".join(process.argv[1:]))
    if not wanted or int(wanted[1]) > MOST_DIGITS:
        return await not_simulated(process)
    digits = int(wanted[1])
    with localcontext(prec=digits + 10):  # Gauss and Legendre: each round doubles the correct digits
        mean, root, rest = Decimal(1), Decimal("0.5").sqrt(), Decimal("0.25")
        for step in range(digits.bit_length() + 1):
            rest -= 2**step * ((mean - root) / 2) ** 2
            mean, root = (mean + root) / 2, (mean * root).sqrt()
            await process.work(digits * PI_COST)
        pi = (mean + root) ** 2 / (4 * rest)
    await process.write(f"{pi:.{digits - 1}f}\n")
    return 0
