"""Apache's httpd, and busybox's command of the same name."""

import asyncio
import time

from ...network.http import Request, Response, text
from ...network.interface import ANY
from ...network.listening import Listeners, until_stopped
from ...network.urls import port_number
from ...system.process import Process
from ..command import Command, command, decoded
from ..options import CommandError
from .directives import LARGEST_CONFIGURATION
from .web import common_log_line, normalized, signed, static_file

APACHE, APACHE_HOME = "Apache/2.4.65 (Unix)", "/usr/local/apache2"
APACHE_CONFIGURATION = f"{APACHE_HOME}/conf/httpd.conf"
SIGWINCH = 28


async def httpd(process: Process) -> int:
    return await (httpd_foreground if process.files.find(APACHE_CONFIGURATION) else _busybox_httpd)(process)


@command("D= f= k= t v")
async def httpd_foreground(run: Command) -> int:
    process, now = run.process, run.process.namespace.clock.now
    if "v" in run:
        await run.write(f"Server version: {APACHE}\n")
        return 0
    source = await run.read_all(run.open(run.get("f", APACHE_CONFIGURATION)), LARGEST_CONFIGURATION)
    lines = map(str.split, decoded(source).splitlines())
    settings = [(words[0].lower(), words[1].strip('"')) for words in lines if len(words) > 1]
    root = dict(settings).get("documentroot", f"{APACHE_HOME}/htdocs")
    if "t" in run:
        await run.write("Syntax OK\n", 2)
        return 0

    async def respond(request: Request) -> Response:
        response = _with_page(static_file(run.files, root + normalized(request.path)), request)
        await process.write(common_log_line(request, response, now()) + "\n")
        return signed(response, APACHE, now())

    if not (listens := [value for name, value in settings if name == "listen"]):
        await run.write("no listening sockets available, shutting down\n", 2)
        return 1
    listeners = Listeners(process)
    for where in listens:
        host, port = _endpoint(where)
        try:
            listeners.listen_http(port, respond, host)
        except OSError as error:
            await run.write(f"(98){error.strerror}: AH00072: make_sock: could not bind to address {host}:{port}\n", 2)
            return 1
    process.use_memory(6 * 1024 * 1024)
    stamp = time.strftime("%a %b %d %H:%M:%S.000000 %Y", time.gmtime(now()))
    notice = f"[{stamp}] [mpm_event:notice] [pid {process.pid}:tid {process.pid}]"
    await run.write(f"{notice} AH00489: {APACHE} configured -- resuming normal operations\n", 2)
    return await until_stopped(process, SIGWINCH)


@command("f v p= h= c= u=", most=0)
async def _busybox_httpd(run: Command) -> int:
    host, port = _endpoint(run.get("p", "80"))
    try:
        run.files.change_directory(run.get("h", "."))
    except OSError as error:
        raise CommandError(f"can't change directory to '{run.get('h')}': {error.strerror}") from None

    async def serve(process: Process) -> int:
        async def respond(request: Request) -> Response:
            response = static_file(process.files, "." + normalized(request.path))
            response = _with_page(Response(404) if response.status == 403 else response, request)
            if "v" in run:
                await process.write(f"[::ffff:{request.peer}]: response:{response.status}\n", 2)
            return response

        try:
            Listeners(process).listen_http(port, respond, host)
        except OSError as error:
            return await process.fail(f"bind: {error.strerror}")
        return await asyncio.Future[int]()  # it handles no signal

    if "f" in run:
        return await serve(run.process)
    run.process.fork(serve)
    return 0


def _endpoint(where: str) -> tuple[str, int]:
    host, _, port = where.rpartition(":")
    if not (number := port_number(port)):
        raise CommandError(f"bad port '{where}'")
    return ANY if host in ("", "*", "[::]") else host, number


def _with_page(response: Response, request: Request) -> Response:
    if response.status == 200:
        return response
    title = f"{response.status} {response.reason}"
    body = f"<html><head>\n<title>{title}</title>\n</head><body>\n<h1>{response.reason}</h1>\n</body></html>\n"
    page = text(body, response.status, "text/html")
    page.headers |= {"Location": f"{request.path}/"} if response.status == 301 else {}
    return page
