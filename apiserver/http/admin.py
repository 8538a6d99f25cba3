"""The admin channel: what the Kubernetes API has no place for. It is open to the cluster's admin alone."""

from fastapi import APIRouter, Depends, Query, Request, Response

from minik8s.api import epochs
from minik8s.api.errors import ApiError
from minik8s.api.resources import NAMESPACES
from minik8s.runtime.replies import json_reply

from ..bootstrap import bootstrap
from ..registry.registry import Registry
from ..store.state import current_epoch, export_state, restore_state
from ..store.store import Author
from .history import history_routes


async def require_admin(request: Request) -> None:
    """No role can grant it, since the state holds every Secret."""
    if not request.user.is_admin:
        raise ApiError(403, "Forbidden", "the admin channel is open only to the group system:masters")


def admin_routes(registry: Registry) -> APIRouter:
    router, store = APIRouter(prefix="/admin", dependencies=[Depends(require_admin)]), registry.store

    router.include_router(history_routes(registry))

    @router.get("/epoch")
    async def read_epoch() -> dict[str, str | int]:
        await store.durable()
        return {"epoch": current_epoch(store), "revision": store.committed}

    @router.get("/state")
    async def read_state(revision: int = 0) -> Response:
        body = export_state(store, revision or store.revision)
        await store.durable()
        return Response(body, media_type="application/json")

    @router.put("/state")
    async def write_state(request: Request, epoch: str | None = Query(None, pattern=epochs.PATTERN)) -> Response:
        """Swaps all objects for those of an earlier `GET`, in one commit."""
        restore_state(store, await request.body(), Author(request.user.name, "restore"), epoch)
        if not registry.collection(NAMESPACES):  # no objects at all make a new cluster
            bootstrap(registry)
        await store.durable()
        return json_reply({"revision": store.committed})

    return router
