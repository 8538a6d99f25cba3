"""HTTP/1.1 on in-memory streams, with one request to a connection.

Nothing is encrypted. TLS is one line each way, which is enough for the two ends to disagree about it,
or about its version.
"""

import contextlib
import errno
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import unquote

from ..system.streams import Stream
from .interface import Connection, Interface

LARGEST_BODY, LARGEST_UPLOAD = 4 * 1024 * 1024, 1024 * 1024
LARGEST_HEAD, MOST_HEADERS = 32 * 1024, 100
TLS_HELLO, TLS_VERSIONS = b"\x16\x03\x01", ("TLSv1.2", "TLSv1.3")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class ProtocolError(OSError):
    """The other end does not speak HTTP."""

    def __init__(self, message: str) -> None:
        super().__init__(errno.EPROTO, message)


class EmptyReplyError(ProtocolError):
    pass


class TlsError(ProtocolError):
    pass


class UntrustedError(TlsError):
    pass


class TlsVersionError(TlsError):
    pass


class Tls(NamedTuple):
    """What one end accepts."""

    versions: tuple[str, ...] = TLS_VERSIONS
    trusting: bool = True
    """For a client: whether it takes a certificate that no public authority signed, as all in a cluster are."""
    optional: bool = False
    """For a server: whether it takes plain requests too."""

    @property
    def hello(self) -> bytes:
        return b"%b %b\n" % (TLS_HELLO, " ".join(self.versions).encode(errors="replace"))

    def agrees_with(self, hello: bytes) -> bool:
        return not set(self.versions).isdisjoint(_decoded(hello).split())


ANY_TLS = Tls()


@dataclass(slots=True, kw_only=True)
class Message:
    headers: dict[str, str] = field(default_factory=dict)

    def header(self, name: str, default: str = "") -> str:
        return next((value for key, value in self.headers.items() if key.lower() == name.lower()), default)

    def with_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        """Its headers with these in place of their namesakes, in whatever case. An empty value removes one."""
        replaced = {name.lower() for name in headers}
        kept = {name: value for name, value in self.headers.items() if name.lower() not in replaced}
        return kept | {name: value for name, value in headers.items() if value}


@dataclass(slots=True)
class Request(Message):
    method: str = "GET"
    target: str = "/"
    body: bytes = b""
    peer: str = ""
    """On the server's side, the client's address."""
    secure: bool = False

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])

    @property
    def query(self) -> str:
        return self.target.partition("?")[2]

    @property
    def host(self) -> str:
        return self.header("host").partition(":")[0].lower()

    @property
    def line(self) -> str:
        return f"{self.method} {self.target} HTTP/1.1"


@dataclass(slots=True)
class Response(Message):
    status: int = 200
    body: bytes = b""

    @property
    def reason(self) -> str:
        return _PHRASES.get(self.status, "")

    @property
    def line(self) -> str:
        return f"HTTP/1.1 {self.status} {self.reason}"


Handler = Callable[[Request], Awaitable[Response]]


def text(body: str, status: int = 200, content_type: str = "text/plain; charset=utf-8") -> Response:
    return Response(status, body.encode(errors="surrogateescape"), headers={"Content-Type": content_type})


async def fetch(interface: Interface, address: str, port: int, request: Request) -> Response:
    """Raises OSError. It sets no time limit, and follows no redirect."""
    if not request.header("host"):
        request.headers = {"Host": f"{address}:{port}"} | request.headers
    return await exchange(await interface.connect(address, port), request)


async def exchange(connection: Connection, request: Request, tls: Tls = ANY_TLS) -> Response:
    with contextlib.closing(connection.stream) as stream:
        if request.secure:
            await stream.write(tls.hello)
            if not (hello := await stream.readline()).startswith(TLS_HELLO):
                raise TlsError("http: server gave HTTP response to HTTPS client")
            if not tls.agrees_with(hello):
                raise TlsVersionError("tls: protocol version not supported")
            if not tls.trusting:
                raise UntrustedError("x509: certificate signed by unknown authority")
        length = str(len(request.body)) if request.body else ""
        with contextlib.suppress(BrokenPipeError):  # a server may answer and leave without reading
            await stream.write(_head(request.line, request.with_headers({"Content-Length": length})) + request.body)
        if not (line := await stream.readline()):
            raise EmptyReplyError("EOF")
        version, status, *_ = [*line.split(None, 2), b"", b""]
        if not version.startswith(b"HTTP/") or len(status) != 3 or not status.isdigit():
            raise ProtocolError(f'malformed HTTP response "{_decoded(line[:80])}"')
        response = Response(int(status), headers=await _read_headers(stream))
        if request.method != "HEAD" and response.status not in (204, 304):
            response.body = await _read_body(stream, response.header("content-length"), LARGEST_BODY)
        return response


async def answer(connection: Connection, handler: Handler, tls: Tls | None = None) -> None:
    """Serves one request."""
    stream, method = connection.stream, ""
    with contextlib.closing(stream), contextlib.suppress(ConnectionError):
        line = await stream.readline()
        secure = line.startswith(TLS_HELLO)
        if tls and secure:
            await stream.write(tls.hello)
            line = await stream.readline()
        if not line:
            return
        try:
            request = await _read_request(stream, line)
            if tls and not (secure or tls.optional):
                raise ProtocolError("The plain HTTP request was sent to HTTPS port")
        except ProtocolError as error:
            response = text(f"400 Bad Request: {error.strerror}\n", 400)
        else:
            request.peer, request.secure, method = connection.peer, secure, request.method
            response = await handler(request)
        headers = response.with_headers({"Content-Length": str(len(response.body)), "Connection": "close"})
        await stream.write(_head(response.line, headers) + (b"" if method == "HEAD" else response.body))


def _head(line: str, headers: Mapping[str, str]) -> bytes:
    fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"{line}\r\n{fields}\r\n".encode(errors="surrogateescape")


def _decoded(line: bytes) -> str:
    return line.decode(errors="surrogateescape").strip()


async def _read_request(stream: Stream, line: bytes) -> Request:
    method, target, *version = [*_decoded(line).split(), "", ""]
    if not (method.isalpha() and method.isupper() and target.startswith("/")) or len(line) > LARGEST_HEAD:
        raise ProtocolError("malformed request line")
    request = Request(method, target, headers=await _read_headers(stream) if version[0] else {})
    request.body = await _read_body(stream, request.header("content-length") or "0", LARGEST_UPLOAD)
    return request


async def _read_headers(stream: Stream) -> dict[str, str]:
    headers, size = dict[str, str](), 0
    for _ in range(MOST_HEADERS):
        if not (line := _decoded(await stream.readline())):
            return headers
        if (size := size + len(line)) > LARGEST_HEAD:
            break
        name, _colon, value = line.partition(":")
        headers[name] = value.strip()
    raise ProtocolError("headers too large")


async def _read_body(stream: Stream, length: str, most: int) -> bytes:
    """Without a length, it goes on until the connection ends."""
    if length and not (length.isdecimal() and len(length) < 20):
        raise ProtocolError("invalid Content-Length")
    body, wanted = bytearray(), int(length) if length else most + 1
    while len(body) < min(wanted, most + 1) and (data := await stream.read(wanted - len(body))):
        body += data
    if len(body) > most:
        raise ProtocolError(f"minik8s carries at most {most} bytes in this body")
    return bytes(body)
