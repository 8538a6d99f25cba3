"""Every request passes here: authenticate, authorize, act, wait until it is durable, answer."""

import logging
import time

import orjson
from starlette.types import ASGIApp, Receive, Scope, Send

from minik8s.api import epochs
from minik8s.api.errors import ApiError, bad_request, internal_error, too_large
from minik8s.api.streams import REGISTRATION_PATH

from ..auth.authentication import Authenticator
from ..auth.authorization import authorize_request
from ..codec.limits import LARGEST_BODY
from ..kubelets.directory import Kubelets
from ..kubelets.metrics import MetricsStrategy, serve_metrics
from ..kubelets.relay import Relay, open_relay
from ..registry.registry import Registry
from ..store.log import LogError
from ..store.state import current_epoch
from .metrics import count_request
from .replies import Reply
from .request import Request, parse_request
from .verbs import perform, resolve
from .watch import Watch

log = logging.getLogger(__name__)

LONGEST_WARNING, LONGEST_WARNINGS = 4096, 16384
_EPOCH = epochs.HEADER.encode()


class Gateway:
    """Serves resources itself, since their routes are data and they are the hot path. The rest goes to `routes`."""

    def __init__(self, registry: Registry, routes: ASGIApp) -> None:
        self._registry, self._routes = registry, routes
        self._authenticator = Authenticator(registry)
        self._kubelets = Kubelets(registry.settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, request = time.perf_counter(), parse_request(scope)
        result: Reply | Watch | Relay | None
        headers = []
        try:
            result = await self._handle(request, receive)
        except ApiError as error:
            result = error_reply(error)
            if error.details and "retryAfterSeconds" in error.details:
                headers.append((b"retry-after", b"%d" % error.details["retryAfterSeconds"]))
        except Exception:
            log.exception("%s %s failed", scope["method"], request.path)
            result = error_reply(internal_error("see the API server's log"))
        try:
            await self._registry.store.durable()
        except LogError as error:
            result = error_reply(not_written(error))
        if result is None:
            scope["user"], scope["path"] = request.user, request.path.rstrip("/") or "/"
            return await self._routes(scope, receive, send)
        if isinstance(result, Relay):
            count_request(request, self._registry, result.answer.code, None)
            return await result.stream(request)
        if request.warnings:
            headers += _warning_headers(request.warnings)
        if isinstance(result, Watch):
            count_request(request, self._registry, 200, None)
            headers.append((b"content-type", b"application/json"))
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            return await result.stream(receive, send)
        headers += (b"content-type", result.content_type), (b"content-length", b"%d" % len(result.body))
        await send({"type": "http.response.start", "status": result.code, "headers": headers})
        await send({"type": "http.response.body", "body": result.body})
        return count_request(request, self._registry, result.code, time.perf_counter() - began)

    async def _handle(self, request: Request, receive: Receive) -> Reply | Watch | Relay | None:
        request.user = self._authenticator.authenticate(request)
        self._check_epoch(request)
        authorize_request(request, self._registry)
        if not request.plural and request.path != REGISTRATION_PATH:
            return None
        if request.scope["method"] != "GET":
            request.body = await _read_body(request, receive)
            self._check_epoch(request)  # a restore may have come meanwhile
        if not request.plural:
            return await self._kubelets.register(request, receive)
        call = resolve(request, self._registry)
        if call.subresource not in call.kind.subresources:  # log, exec, attach, portforward and proxy
            return await open_relay(request, call, self._kubelets)
        if type(call.kind.strategy) is MetricsStrategy:
            return await serve_metrics(request, call, self._kubelets)
        return Watch(request, call) if request.verb == "watch" else perform(request, call)

    def _check_epoch(self, request: Request) -> None:
        if (theirs := request.header(_EPOCH)) and theirs != (ours := current_epoch(self._registry.store)):
            raise epochs.epoch_ended(ours)


def not_written(error: LogError) -> ApiError:
    return internal_error(f"the database could not be written: {error}")


def error_reply(error: ApiError) -> Reply:
    return Reply(error.code, orjson.dumps(error.status(), option=orjson.OPT_APPEND_NEWLINE))


async def _read_body(request: Request, receive: Receive) -> bytes:
    chunks, size = [], 0
    while max(size, int(request.headers.get(b"content-length", 0))) <= LARGEST_BODY:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise bad_request("the connection was closed before the body ended")
        chunks.append(message["body"])
        size += len(message["body"])
        if not message["more_body"] and size <= LARGEST_BODY:
            return b"".join(chunks)
    raise too_large(f"limit is {LARGEST_BODY}")


def _warning_headers(warnings: list[str]) -> list[tuple[bytes, bytes]]:
    """A warning may quote the user's text, which must not be able to end the header."""
    headers, size = [], 0
    for warning in dict.fromkeys(warnings):
        text = "".join(character if character.isprintable() else " " for character in warning[:LONGEST_WARNING])
        if (size := size + len(text)) > LONGEST_WARNINGS:
            break
        headers.append((b"warning", b"299 - " + orjson.dumps(text)))
    return headers
