"""busybox's wget. It also takes the options of GNU's that people add out of habit."""

from ...network.http import EmptyReplyError, ProtocolError, Request, Response, TlsError, exchange
from ...network.interface import time_limit
from ...network.resolver import UnknownHostError, resolve
from ...network.urls import Url, parse_url
from ..command import Command, command, encoded
from ..options import CommandError
from .arguments import basic_authorization, head_lines, headers_of, redirection, seconds

MOST_REDIRECTS = 16


@command(
    "q|quiet S|server-response O|output-document= P|directory-prefix= T|timeout= U|user-agent= t|tries= c|continue"
    " Y|proxy= n= spider header= post-data= post-file= no-check-certificate no-verbose no-cache",
    least=1,
)
async def wget(run: Command) -> None:
    for text in run.operands:
        url = parse_url(text)
        await _save(run, url, await _download(run, url))


async def _note(run: Command, line: str) -> None:
    if "q" not in run:
        await run.write(f"{line}\n", 2)


async def _download(run: Command, url: Url) -> Response:
    for _ in range(MOST_REDIRECTS):
        if url.scheme not in ("http", "https"):
            raise CommandError(f"not an http or ftp url: {url}")
        response = await _request(run, url)
        if "S" in run:
            await run.write("".join(f"  {line}\n" for line in head_lines(response.line, response.headers)) + "  \n", 2)
        if not (onward := redirection(url, response)):
            if response.status >= 300:
                raise CommandError(f"server returned error: {response.line}")
            return response
        url = onward
    raise CommandError("too many redirections")


async def _request(run: Command, url: Url) -> Response:
    namespace = run.process.namespace
    try:
        address = (await resolve(run.process, url.host))[0]
    except UnknownHostError:
        raise CommandError(f"bad address '{url.authority}'") from None
    await _note(run, f"Connecting to {url.authority} ({address}:{url.port})")
    request = Request("GET", url.target, secure=url.secure)
    request.headers = {"Host": url.authority, "User-Agent": run.get("U", "Wget"), "Connection": "close"}
    if posted := run.last("post-data", "post-file"):
        request.method, request.headers["Content-Type"] = "POST", "application/x-www-form-urlencoded"
        request.body = encoded(run.get(posted)) if posted == "post-data" else run.files.read(run.get(posted))
    own = {"Authorization": basic_authorization(url.credentials)} | headers_of(run.all("header"))
    request.headers = request.with_headers(own)
    try:
        async with time_limit(namespace.clock, seconds(run, "T", 900)):
            return await exchange(await namespace.network.connect(address, url.port), request)
    except CommandError:
        raise
    except (EmptyReplyError, TlsError):
        raise CommandError("error getting response: Connection reset by peer") from None
    except ProtocolError as error:
        raise CommandError(f"bad header line: {error.strerror}") from None
    except OSError as error:
        cause = f"can't connect to remote host ({address}): {error.strerror}"
        raise CommandError(cause if error.strerror else "download timed out") from None


async def _save(run: Command, url: Url, response: Response) -> None:
    if "spider" in run:
        return await _note(run, "remote file exists")
    name = run.get("O") or (f"{run.get('P')}/" if "P" in run else "") + (url.file_name or "index.html")
    if "O" not in run and "c" not in run and run.files.find(name):
        raise CommandError(f"can't open '{name}': File exists")
    try:
        output = run.open(name, "w")
    except OSError as error:
        raise CommandError(f"can't open '{name}': {error.strerror}") from None
    await _note(run, "writing to stdout" if name == "-" else f"saving to '{name}'")
    await run.send(output, response.body)
    await _note(run, f"{name.rpartition('/')[2]:<20.20} 100% |{'*' * 32}| {len(response.body):5}  0:00:00 ETA")
    return await _note(run, "written to stdout" if name == "-" else f"'{name}' saved")
