"""curl, for HTTP, `telnet://` and the container's own files."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from ...network.http import (
    TLS_VERSIONS,
    EmptyReplyError,
    ProtocolError,
    Request,
    Response,
    Tls,
    TlsError,
    TlsVersionError,
    UntrustedError,
    exchange,
)
from ...network.interface import Connection, NotSimulatedError, time_limit
from ...network.resolver import UnknownHostError, resolve
from ...network.urls import BadUrlError, Url, parse_url
from ..command import Command, command, encoded
from .arguments import basic_authorization, head_lines, headers_of, redirection, seconds
from .netcat import converse

VERSION = "8.14.1"
MOST_REDIRECTS = 50
_UNTRUSTED = "SSL certificate problem: unable to get local issuer certificate"


class CurlError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"({code}) {message}")
        self.code = code


@command(
    "s|silent S|show-error v|verbose i|include|show-headers I|head f|fail fail-with-body L|location k|insecure"
    " o|output= O|remote-name w|write-out= X|request= H|header= A|user-agent= u|user= b|cookie= e|referer="
    " d|data|data-binary|data-ascii= data-raw= json= G|get m|max-time= connect-timeout= retry= retry-delay="
    " retry-connrefused retry-all-errors retry-max-time= resolve= cacert= E|cert= key= url= D|dump-header= V|version"
    " 4|ipv4 g|globoff N|no-buffer #|progress-bar no-progress-meter compressed http1.1 noproxy= no-keepalive"
    " tlsv1.2 tlsv1.3 tls-max=",
    failure_code=2,
)
async def curl(run: Command) -> int:
    if "V" in run:
        await run.write(f"curl {VERSION} (simulated by minik8s)\nProtocols: file http https telnet\n")
        return 0
    if not (urls := [*run.operands, *run.all("url")]):
        return await run.process.fail("(2) no URL specified", 2)
    code, outputs = 0, run.all("o")
    for index, url in enumerate(urls):
        code = await Transfer(run, url, outputs[index] if index < len(outputs) else "").perform()
    return code


@dataclass(eq=False, slots=True)
class Transfer:
    run: Command
    text: str
    output: str
    began: float = 0
    address: str = ""
    stage: str = "Operation"
    """What to blame for a time-out."""
    response: Response = field(default_factory=lambda: Response(0))

    async def perform(self) -> int:
        run, retries, pause, code = self.run, self.run.number("retry", 0), 1, 0
        for left in range(retries, -1, -1):
            code = await self._attempt()
            transient = code == 28 or self.response.status in (408, 429, 500, 502, 503, 504)
            asked = (code and "retry-all-errors" in run) or (code == 7 and "retry-connrefused" in run)
            if not (left and (transient or asked)):
                break
            await run.process.sleep(seconds(run, "retry-delay") or pause)
            pause = min(pause * 2, 600)
        await run.write(self._written_out(code))
        return code

    async def _attempt(self) -> int:
        run, clock = self.run, self.run.process.namespace.clock
        self.began, self.response = clock.now(), Response(0)
        await run.process.work()
        try:
            async with time_limit(clock, limit := seconds(run, "m")):
                await self._transfer(parse_url(self.text))
            return 0
        except TimeoutError:
            error = CurlError(28, f"{self.stage} timed out after {round(limit * 1000)} milliseconds")
        except BadUrlError:
            error = CurlError(3, "URL rejected: Malformed input to a URL function")
        except CurlError as raised:
            error = raised
        return error.code if "s" in run and "S" not in run else await run.process.fail(str(error), error.code)

    async def _transfer(self, url: Url) -> None:
        run, name = self.run, self.output or (url.file_name if "O" in self.run else "-")
        if url.scheme == "telnet":
            return await converse(run, await self._connect(url))
        content = self._local_file(url) if url.scheme == "file" else await self._follow(url)
        failure = CurlError(22, f"The requested URL returned error: {self.response.status}")
        if self.response.status >= 400 and "f" in run:
            raise failure
        try:
            await run.send(run.open(name, "w"), content)
        except OSError:
            raise CurlError(23, "Failure writing output to destination") from None
        if self.response.status >= 400 and "fail-with-body" in run:
            raise failure
        return None

    def _local_file(self, url: Url) -> bytes:
        try:
            return self.run.files.read(unquote(url.target))
        except OSError:
            raise CurlError(37, f"Could not open file {url.target}") from None

    async def _follow(self, url: Url) -> bytes:
        run, heads, request = self.run, b"", await self._request()
        for _ in range(MOST_REDIRECTS):
            response = self.response = await self._exchange(url, request)
            heads += encoded("\r\n".join([*head_lines(response.line, response.headers), "", ""]))
            if "L" not in run or not (onward := redirection(url, response)):
                if "D" in run:
                    await run.send(run.open(run.get("D"), "w"), heads)
                return (heads if run.last("i", "I") else b"") + response.body
            url = onward
            if request.body and response.status < 307:
                request.method, request.body = run.get("X", "GET"), b""
        raise CurlError(47, f"Maximum ({MOST_REDIRECTS}) redirects followed")

    async def _request(self) -> Request:
        run, parts = self.run, []
        for option, value in run.given:
            if option in ("d", "json", "data-raw"):
                from_file = value.startswith("@") and option != "data-raw"
                parts.append(await run.read_all(run.open(value[1:])) if from_file else encoded(value))
                run.require(sum(map(len, parts)))
        method = "HEAD" if "I" in run else "POST" if parts and "G" not in run else "GET"
        return Request(run.get("X", method), body=b"&".join(parts))

    async def _exchange(self, url: Url, template: Request) -> Response:
        run = self.run
        if url.scheme not in ("http", "https"):
            raise CurlError(1, f'Protocol "{url.scheme}" not supported')
        request = Request(template.method, url.target, template.body, secure=url.secure)
        if "G" in run and request.body:
            request.target += ("&" if "?" in url.target else "?") + request.body.decode(errors="replace")
            request.body = b""
        posted = "application/json" if "json" in run else "application/x-www-form-urlencoded"
        usual = {"Host": url.authority, "User-Agent": run.get("A", f"curl/{VERSION}"), "Accept": "*/*"}
        usual |= {"Cookie": run.get("b"), "Referer": run.get("e"), "Content-Type": posted if request.body else ""}
        request.headers = request.with_headers(
            usual | {"Authorization": basic_authorization(run.get("u", url.credentials))}
        )
        request.headers = request.with_headers(headers_of(run.all("H")))
        if url.secure and "cacert" in run and not run.files.find(run.get("cacert")):
            raise CurlError(77, f"error setting certificate file: {run.get('cacert')}")
        connection = await self._connect(url)
        try:
            response = await exchange(connection, request, self._tls())
        except TlsVersionError:
            raise CurlError(
                35, "TLS connect error: error:0A00042E:SSL routines::tlsv1 alert protocol version"
            ) from None
        except UntrustedError:
            raise CurlError(60, _UNTRUSTED) from None
        except TlsError:
            raise CurlError(35, "TLS connect error: error:0A00010B:SSL routines::wrong version number") from None
        except EmptyReplyError:
            raise CurlError(52, "Empty reply from server") from None
        except ProtocolError:
            raise CurlError(1, "Received HTTP/0.9 when not allowed") from None
        except ConnectionError:
            raise CurlError(56, "Recv failure: Connection reset by peer") from None
        await self._trace(">", *head_lines(request.line, request.headers), "")
        await self._trace("<", *head_lines(response.line, response.headers), "")
        return response

    def _tls(self) -> Tls:
        least, most = "TLSv1.3" if "tlsv1.3" in self.run else "", f"TLSv{self.run.get('tls-max', '1.3')}"
        trusting = bool(self.run.last("k", "cacert")) or "CURL_CA_BUNDLE" in self.run.process.env
        return Tls(tuple(version for version in TLS_VERSIONS if least <= version <= most), trusting)

    async def _connect(self, url: Url) -> Connection:
        run, namespace, limit = self.run, self.run.process.namespace, seconds(self.run, "connect-timeout")
        pinned = (entry.rpartition(":") for entry in run.all("resolve"))
        host = next((address for where, _, address in pinned if where == f"{url.host}:{url.port}"), url.host)
        try:
            async with time_limit(namespace.clock, limit):
                self.stage = "Resolving"
                self.address, self.stage = (await resolve(run.process, host))[0], "Connection"
                await self._trace("*", f"  Trying {self.address}:{url.port}...")
                connection = await namespace.network.connect(self.address, url.port)
        except UnknownHostError:
            raise CurlError(6, f"Could not resolve host: {url.host}") from None
        except OSError as error:
            if not error.strerror:
                raise CurlError(28, f"{self.stage} timed out after {round(limit * 1000)} milliseconds") from None
            await self._trace("*", f"connect to {self.address} port {url.port} failed: {error.strerror}")
            cause = error.strerror if isinstance(error, NotSimulatedError) else "Could not connect to server"
            message = f"Failed to connect to {url.host} port {url.port} after {self._elapsed() * 1000:.0f} ms: {cause}"
            raise CurlError(28 if isinstance(error, TimeoutError) else 7, message) from None
        self.stage = "Operation"
        await self._trace("*", f"Connected to {url.host} ({self.address}) port {url.port}")
        return connection

    async def _trace(self, mark: str, *lines: str) -> None:
        if "v" in self.run:
            await self.run.write("".join(f"{mark} {line}\n" for line in lines), 2)

    def _elapsed(self) -> float:
        clock = self.run.process.namespace.clock
        return (clock.now() - self.began) * clock.speed

    def _written_out(self, code: int) -> str:
        status, elapsed = f"{self.response.status:03}", f"{self._elapsed():.6f}"
        values = {
            "%{content_type}": self.response.header("content-type"),
            "%{exitcode}": str(code),
            "%{http_code}": status,
            "%{redirect_url}": self.response.header("location"),
            "%{remote_ip}": self.address,
            "%{response_code}": status,
            "%{size_download}": str(len(self.response.body)),
            "%{time_connect}": elapsed,
            "%{time_total}": elapsed,
            "%{url}": self.text,
            "%{url_effective}": self.text,
            "\\n": "\n",
            "\\r": "\r",
            "\\t": "\t",
        }
        return re.sub(r"%\{\w++\}|\\[nrt]", lambda match: values.get(match[0], ""), self.run.get("w")[:4096])
