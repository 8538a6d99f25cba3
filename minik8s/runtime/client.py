"""The client through which every component talks to the API server."""

import asyncio
import contextlib
import copy
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from typing import Any, Self
from urllib.parse import urlencode

import aiohttp
import httpx
import orjson
from httpx_aiohttp import AiohttpTransport

from minik8s import KUBERNETES_VERSION
from minik8s.api import epochs
from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Key, Object, key_of, namespace_of
from minik8s.api.resources import Resource

from .kubeconfig import Connection

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
JSON_PATCH = "application/json-patch+json"

REQUEST_TIMEOUT = 60
PAGE_SIZE = 500
MOST_IN_FLIGHT = 16
"""Requests at once, watches aside. More would only wait at the server, each on a TLS connection of its own."""


class Client:
    """Every failure is an ApiError. Tests may pass an `httpx.MockTransport`.

    Requests go straight to the transport: httpx's own client adds cookies, redirects and proxies
    from the environment, which no component wants, and they would cost a third of each request.
    """

    def __init__(self, transport: httpx.AsyncBaseTransport, server: str, component: str, token: str = "") -> None:
        self._transport, self._server, self._component = transport, server, component
        self._slots = asyncio.Semaphore(MOST_IN_FLIGHT)
        self._headers = {"accept": JSON, "user-agent": f"{component}/{KUBERNETES_VERSION}"}
        self._on_new_epoch: Callable[[str], None] | None = None
        if token:
            self._headers["authorization"] = f"Bearer {token}"

    @classmethod
    @contextlib.asynccontextmanager
    async def connect(cls, connection: Connection, component: str) -> AsyncIterator[Self]:
        # Each watch holds a connection, so the pool has no limit.
        connector = aiohttp.TCPConnector(ssl=connection.tls, limit=0, keepalive_timeout=60)
        async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as session:
            transport = AiohttpTransport(verify=connection.tls, trust_env=False, client=session)
            yield cls(transport, connection.server, component, connection.token)

    def acting_as(self, actor: str) -> Self:
        """A client on the same connections whose writes are recorded as `actor`'s: a controller, or a node."""
        other = copy.copy(self)
        other._headers = self._headers | {"user-agent": f"{self._component}/{KUBERNETES_VERSION} actor/{actor}"}
        return other

    def in_epoch(self, epoch: str, on_new_epoch: Callable[[str], None]) -> Self:
        """A client that the API server refuses once the cluster has been restored, and that then calls back."""
        other = copy.copy(self)
        other._headers, other._on_new_epoch = self._headers | {epochs.HEADER: epoch}, on_new_epoch
        return other

    def unqueued(self) -> Self:
        """A client whose requests do not wait behind this one's: for heartbeats and leases."""
        other = copy.copy(self)
        other._slots = asyncio.Semaphore(MOST_IN_FLIGHT)
        return other

    async def get(self, resource: Resource, key: Key, subresource: str = "") -> Object:
        return await self.request("GET", resource.path(*key, subresource))

    async def find(self, resource: Resource, key: Key) -> Object | None:
        """Like `get`, with None for an object that does not exist."""
        try:
            return await self.get(resource, key)
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    async def list_all(
        self, resource: Resource, namespace: str = "", *, keep: Callable[[Object], Object] = dict, **query: str
    ) -> tuple[list[Object], int]:
        """All matching objects, and the version at which they were read. `keep` may shrink each as its page comes."""
        items: list[Object] = []
        query["limit"] = str(PAGE_SIZE)
        while True:
            page = await self.request("GET", resource.path(namespace), query=query)
            # The items of a list do not repeat their kind.
            header = {"apiVersion": resource.api_version, "kind": resource.kind}
            items += (keep(header | item) for item in page.pop("items") or ())
            if not (token := page["metadata"].get("continue")):
                return items, int(page["metadata"]["resourceVersion"])
            query["continue"] = token

    async def create(self, resource: Resource, obj: Object, subresource: str = "") -> Object:
        path = resource.path(*key_of(obj), subresource) if subresource else resource.path(namespace_of(obj))
        return await self.request("POST", path, obj)

    async def update(self, resource: Resource, obj: Object, subresource: str = "") -> Object:
        return await self.request("PUT", resource.path(*key_of(obj), subresource), obj)

    async def patch(
        self, resource: Resource, key: Key, patch: Any, subresource: str = "", content_type: str = MERGE_PATCH
    ) -> Object:
        return await self.request("PATCH", resource.path(*key, subresource), patch, content_type=content_type)

    async def delete(self, resource: Resource, key: Key, options: Object | None = None) -> Object:
        """Deletes one object or, when the key has no name, all in its namespace."""
        return await self.request("DELETE", resource.path(*key), options)

    async def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, str] | None = None,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> Object:
        headers = self._headers | {"content-type": content_type, "accept": accept}
        content = None if body is None else orjson.dumps(body)
        try:
            async with self._slots, asyncio.timeout(REQUEST_TIMEOUT):
                response = await self._send(method, path, query, headers, content)
                reply: Object = orjson.loads(await _body_of(response))
                return reply
        except _NO_ANSWER as error:
            raise self._unreachable(error) from error

    async def watch(self, resource: Resource, seconds: int, **query: str) -> AsyncGenerator[list[Object], None]:
        """Yields events in the batches in which they arrive, for at most `seconds`."""
        query |= {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(seconds)}
        try:
            response = await self._send("GET", resource.path(), query, self._headers, None, seconds + REQUEST_TIMEOUT)
            async with contextlib.aclosing(response):
                buffer = bytearray()
                async for chunk in _stream_of(response):
                    buffer += chunk
                    if b"\n" in chunk:
                        *lines, buffer = buffer.split(b"\n")
                        yield [orjson.loads(line) for line in lines]
        except _NO_ANSWER as error:
            raise self._unreachable(error) from error

    async def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        headers: Mapping[str, str],
        content: bytes | None,
        silence: float | None = None,
    ) -> httpx.Response:
        url = f"{self._server}{path}?{urlencode(query)}" if query else self._server + path
        extensions = {"timeout": {"read": silence}}
        request = httpx.Request(method, url, headers=headers, content=content, extensions=extensions)
        response = await self._transport.handle_async_request(request)
        if response.status_code < 300:
            return response
        body = await _body_of(response)
        if response.headers.get("content-type", "").startswith(JSON):
            error = ApiError.from_status(orjson.loads(body))
            if self._on_new_epoch and (epoch := epochs.epoch_in(error)):
                self._on_new_epoch(epoch)
            raise error
        raise ApiError(response.status_code, "", body.decode(errors="replace").strip())

    def _unreachable(self, error: Exception) -> UnreachableError:
        return UnreachableError(f"no answer from {self._server}: {str(error) or type(error).__name__}")


def _stream_of(response: httpx.Response) -> httpx.AsyncByteStream:
    """No compression is asked for, so httpx's layers of decoding have nothing to do."""
    assert isinstance(response.stream, httpx.AsyncByteStream)
    return response.stream


async def _body_of(response: httpx.Response) -> bytes:
    stream = _stream_of(response)
    try:
        return b"".join([chunk async for chunk in stream])
    finally:
        await stream.aclose()


_NO_ANSWER = (httpx.TransportError, aiohttp.ClientError, OSError, orjson.JSONDecodeError)
