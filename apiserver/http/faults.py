"""Makes requests fail on purpose. Only a server started with --enable-fault-injection has this."""

import asyncio
import itertools
import random
from typing import Literal

from fastapi import APIRouter, Depends, FastAPI
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from minik8s import KUBERNETES_VERSION
from minik8s.api import epochs
from minik8s.api.errors import ApiError, conflict, internal_error
from minik8s.api.resources import Resource
from minik8s.runtime.serving import abort_connection, disconnected

from ..registry.writes import MODIFIED
from ..store.state import current_epoch
from ..store.store import Author, Store
from .admin import require_admin
from .gateway import error_reply
from .request import Request, parse_request

Verb = Literal["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"]
_COMMANDS = "minik8s/"
_COMPONENTS = tuple(f"{name}/{KUBERNETES_VERSION}" for name in ("kube-controller-manager", "kube-scheduler", "kubelet"))


class Fault(BaseModel):
    """An empty list, or an empty `agent`, matches every request for a resource."""

    model_config = ConfigDict(extra="forbid")

    effect: Literal["conflict", "error", "delay", "lost-reply"]
    """With `lost-reply` the request takes effect, and the connection breaks before the client hears of it."""
    verbs: list[Verb] = []
    resources: list[str] = []
    """Plurals, such as `pods` or `deployments/status`."""
    agent: str = ""
    """A part of the User-Agent."""
    components: bool = True
    """Whether it strikes the cluster's own components too. The minik8s commands are always spared."""
    probability: float = Field(1, ge=0, le=1)
    times: int | None = Field(None, ge=0)
    """How often it strikes before it is spent."""
    code: int = Field(500, ge=400, le=599)
    seconds: float = Field(1, ge=0, le=600)
    _strikes: int = 0

    @property
    def strikes(self) -> int:
        return self._strikes

    def strike(self) -> None:
        self._strikes += 1

    def matches(self, request: Request) -> bool:
        resource = f"{request.plural}/{request.subresource}".rstrip("/")
        return (
            (self.times is None or self._strikes < self.times)
            and (not self.verbs or request.verb in self.verbs)
            and resource in (self.resources or [resource])
            and self.agent in (agent := request.header(b"user-agent"))
            and not agent.startswith(_COMMANDS)
            and (self.components or not _is_component(request))
        )


class FaultInjector:
    def __init__(self, app: ASGIApp, routes: FastAPI, store: Store) -> None:
        self._app, self._store = app, store
        self._faults: dict[int, Fault] = {}
        self._numbers = itertools.count()
        self._watches: dict[int, Request] = {}
        self._random = random.Random(0)
        router = APIRouter(prefix="/admin", dependencies=[Depends(require_admin)])
        router.put("/faults")(self._set_faults)
        router.post("/faults")(self._add_fault)
        router.get("/faults/{number}")(self._count_strikes)
        router.delete("/faults/{number}")(self._spend_fault)
        router.delete("/watches")(self._drop_watches)
        routes.include_router(router)

    async def _set_faults(self, faults: list[Fault], seed: int = 0) -> dict[str, int]:
        self._faults = {next(self._numbers): fault for fault in faults}
        self._random.seed(seed)
        return {"faults": len(faults)}

    async def _add_fault(self, fault: Fault) -> dict[str, int]:
        self._faults[number := next(self._numbers)] = fault
        return {"number": number}

    async def _count_strikes(self, number: int) -> dict[str, int]:
        if number not in self._faults:
            raise ApiError(404, "NotFound", "the fault has gone, with a reset or with a restart of the API server")
        return {"strikes": self._faults[number].strikes}

    async def _spend_fault(self, number: int) -> dict[str, int]:
        if number in self._faults:
            self._faults[number].times = 0
        return {"number": number}

    async def _drop_watches(self, expired: bool = False, resource: str = "", components: bool = True) -> dict[str, int]:
        """Breaks their connections or, with `expired`, ends them all with a 410."""
        watches = [request for request in self._watches.values() if expired or resource in ("", request.plural)]
        watches = [request for request in watches if components or not _is_component(request)]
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
        matching = (fault for fault in self._faults.values() if fault.matches(request))
        fault = next((fault for fault in matching if self._random.random() < fault.probability), None)
        if fault:
            fault.strike()
        if fault and fault.effect in ("conflict", "error"):
            return await _refuse(_error(fault, request))(scope, receive, send)
        if fault and fault.effect == "delay":
            epoch = current_epoch(self._store)
            await asyncio.sleep(fault.seconds)
            if epoch != current_epoch(self._store):  # one test's write must not arrive in the next
                return await _refuse(epochs.epoch_ended(current_epoch(self._store)))(scope, receive, send)

        async def lose(message: Message) -> None:
            abort_connection(scope)
            await disconnected(receive)

        if request.verb == "watch":
            self._watches[id(request)] = request
        try:
            return await self._app(scope, receive, lose if fault and fault.effect == "lost-reply" else send)
        finally:
            self._watches.pop(id(request), None)


def _is_component(request: Request) -> bool:
    return request.header(b"user-agent").startswith(_COMPONENTS)


def _refuse(error: ApiError) -> Response:
    code, body, media_type = error_reply(error)
    return Response(body, code, media_type=media_type.decode())


def _error(fault: Fault, request: Request) -> ApiError:
    if fault.effect == "conflict":
        return conflict(Resource(request.group, request.version, request.plural, ""), request.name, MODIFIED)
    reasons = {403: "Forbidden", 404: "NotFound", 429: "TooManyRequests", 503: "ServiceUnavailable", 504: "Timeout"}
    if fault.code == 500:
        return internal_error("an injected fault")
    return ApiError(fault.code, reasons.get(fault.code, ""), "an injected fault")
