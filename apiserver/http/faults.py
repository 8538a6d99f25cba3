"""Makes requests fail on purpose. Only a server started with --enable-fault-injection has this."""

import asyncio
import random
from typing import Literal

from fastapi import APIRouter, Depends, FastAPI
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from minik8s.api.errors import ApiError, conflict, internal_error
from minik8s.api.resources import Resource
from minik8s.runtime.serving import abort_connection

from ..registry.writes import MODIFIED
from ..store.store import Author, Store
from .admin import require_admin
from .gateway import error_reply
from .request import Request, parse_request


class Fault(BaseModel):
    """An empty list, or an empty `agent`, matches every request for a resource."""

    model_config = ConfigDict(extra="forbid")

    effect: Literal["conflict", "error", "delay", "lost-reply"]
    """With `lost-reply` the request takes effect, and the connection breaks before the client hears of it."""
    verbs: list[str] = []
    resources: list[str] = []
    """Plurals, such as `pods` or `deployments/status`."""
    agent: str = ""
    """A part of the User-Agent."""
    probability: float = Field(1, ge=0, le=1)
    times: int | None = Field(None, ge=0)
    """How often it strikes before it is spent."""
    code: int = Field(500, ge=400, le=599)
    seconds: float = Field(1, ge=0, le=600)

    def matches(self, request: Request) -> bool:
        resource = f"{request.plural}/{request.subresource}".rstrip("/")
        return (
            self.times != 0
            and request.verb in (self.verbs or [request.verb])
            and resource in (self.resources or [resource])
            and self.agent in request.header(b"user-agent")
        )


class FaultInjector:
    def __init__(self, app: ASGIApp, routes: FastAPI, store: Store) -> None:
        self._app, self._store = app, store
        self._faults: list[Fault] = []
        self._watches: dict[int, Request] = {}
        self._random = random.Random(0)
        router = APIRouter(prefix="/admin", dependencies=[Depends(require_admin)])
        router.put("/faults")(self._set_faults)
        router.delete("/watches")(self._drop_watches)
        routes.include_router(router)

    async def _set_faults(self, faults: list[Fault], seed: int = 0) -> dict[str, int]:
        self._faults = faults
        self._random.seed(seed)
        return {"faults": len(faults)}

    async def _drop_watches(self, expired: bool = False, resource: str = "") -> dict[str, int]:
        """Breaks their connections or, with `expired`, ends them all with a 410."""
        watches = [request for request in self._watches.values() if expired or resource in ("", request.plural)]
        if expired:
            self._store.cut_history(Author("system:apiserver", "fault"))
            await self._store.durable()
        else:
            for request in watches:
                abort_connection(request.scope)
        return {"watches": len(watches)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = parse_request(scope) if scope["type"] == "http" else None
        if not request or not request.plural:
            return await self._app(scope, receive, send)
        fault = next((f for f in self._faults if f.matches(request) and self._random.random() < f.probability), None)
        if fault and fault.times:
            fault.times -= 1
        if fault and fault.effect in ("conflict", "error"):
            code, body, media_type = error_reply(_error(fault, request))
            return await Response(body, code, media_type=media_type.decode())(scope, receive, send)
        if fault and fault.effect == "delay":
            await asyncio.sleep(fault.seconds)

        async def lose(message: Message) -> None:
            abort_connection(scope)
            while (await receive())["type"] != "http.disconnect":
                pass

        if request.verb == "watch":
            self._watches[id(request)] = request
        try:
            return await self._app(scope, receive, lose if fault and fault.effect == "lost-reply" else send)
        finally:
            self._watches.pop(id(request), None)


def _error(fault: Fault, request: Request) -> ApiError:
    if fault.effect == "conflict":
        return conflict(Resource(request.group, request.version, request.plural, ""), request.name, MODIFIED)
    reasons = {403: "Forbidden", 404: "NotFound", 429: "TooManyRequests", 503: "ServiceUnavailable", 504: "Timeout"}
    if fault.code == 500:
        return internal_error("an injected fault")
    return ApiError(fault.code, reasons.get(fault.code, ""), "an injected fault")
