"""The admin channel: what the Kubernetes API has no place for. It is open to the cluster's admin alone."""

from itertools import takewhile

import orjson
from fastapi import APIRouter, Depends, Request, Response

from minik8s.api.errors import ApiError
from minik8s.api.objects import Object

from ..registry.registry import Registry
from ..store.collection import Change
from ..store.state import export_state, restore_state
from ..store.store import Author


async def require_admin(request: Request) -> None:
    """No role can grant it, since history holds every Secret."""
    if not request.user.is_admin:
        raise ApiError(403, "Forbidden", "the admin channel is open only to the group system:masters")


def admin_routes(registry: Registry) -> APIRouter:
    router, store = APIRouter(prefix="/admin", dependencies=[Depends(require_admin)]), registry.store

    @router.get("/history")
    async def history(after: int = 0, namespace: str = "") -> Response:
        """Who changed what, and when, since a revision."""
        recent = list(takewhile(lambda change: change.revision > after, reversed(store.history)))
        prefix = f"{namespace}/" if namespace else ""
        changes = [_describe(change) for change in reversed(recent) if change.record.key.startswith(prefix)]
        reply = {"revision": store.committed, "compacted": store.compacted, "changes": changes}
        return Response(orjson.dumps(reply), media_type="application/json")

    @router.get("/state")
    async def read_state() -> Response:
        body = export_state(store)
        await store.durable()
        return Response(body, media_type="application/json")

    @router.put("/state")
    async def write_state(request: Request, relist: bool = True) -> Response:
        """Swaps all objects for those of an earlier `GET`, in one commit."""
        restore_state(store, await request.body(), Author(request.user.name, "restore"), relist=relist)
        await store.durable()
        return Response(orjson.dumps({"revision": store.committed}), media_type="application/json")

    return router


def _describe(change: Change) -> Object:
    return {
        "revision": change.revision,
        "time": change.record.time,
        "type": change.type,
        "resource": change.collection.name,
        "user": change.user,
        "actor": change.actor,
        "object": orjson.Fragment(change.record.data),
        "previous": orjson.Fragment(change.previous.data) if change.previous else None,
    }
