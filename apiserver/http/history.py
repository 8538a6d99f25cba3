"""The admin channel's view of the log: who changed what, and the objects as they were. Secret values stay here."""

import asyncio
import contextlib
from bisect import bisect_right
from itertools import islice
from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Query, Response

from minik8s.api.errors import expired
from minik8s.api.objects import Object, dig
from minik8s.api.resources import LEASES, NODES, SECRETS
from minik8s.api.secrets import without_values
from minik8s.runtime.replies import json_reply

from ..registry.kind import Kind
from ..registry.registry import Registry
from ..store.collection import Change, Record
from ..store.store import Store

LARGEST_PAGE, MOST_CHANGES, LONGEST_WAIT = 8 * 1024 * 1024, 5000, 30


def history_routes(registry: Registry) -> APIRouter:
    router, store = APIRouter(), registry.store

    def kinds() -> dict[str, Kind]:
        """By collection, the first kind that is stored there. The server's own tables have none."""
        return {kind.collection: kind for kind in reversed(list(registry.catalog))}

    @router.get("/history")
    async def history(
        after: int = 0,
        namespace: str = "",
        brief: bool = False,
        limit: Annotated[int, Query(ge=1, le=MOST_CHANGES)] = MOST_CHANGES,
        wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT)] = 0,
    ) -> Response:
        """A page of the changes since a revision. The next page comes after the reply's `revision`.

        `brief` leaves out heartbeats and managedFields. `wait` gives a change that many seconds to come.
        """
        if wait and after == store.committed:
            await _next_commit(store, wait)
        known, prefix = kinds(), f"{namespace}/" if namespace else ""
        changes, size, reached = list[Object](), 0, store.committed
        for change in islice(store.history, bisect_right(store.history, after, key=attrgetter("revision")), None):
            kind = known.get(change.collection.name)
            if not change.record.key.startswith(prefix) or (brief and _is_heartbeat(change)):
                continue
            if kind or "." in change.collection.name:  # a custom kind may have been removed since
                changes.append(_describe(change, kind, brief))
                size += len(change.record.data) + len(change.previous.data if change.previous else b"")
            if len(changes) == limit or size > LARGEST_PAGE:
                reached = change.revision
                break
        more = reached < store.committed
        return json_reply({"revision": reached, "more": more, "compacted": store.compacted, "changes": changes})

    @router.get("/objects")
    async def objects(resource: Annotated[list[str], Query()], key: str = "", at: int = 0) -> Response:
        """The objects of some resources, or the one with a key, at one revision: by default the newest."""
        known, items, revision = kinds(), [], at or store.revision
        if revision < store.compacted:
            raise expired(f"the history before revision {store.compacted} has been compacted")
        for name in filter(known.__contains__, resource):
            for record in store.collection(name).records_at(revision, key.rpartition("/")[0]):
                if key in ("", record.key):
                    obj, header = _shown(name, record, None, brief=True), known[name].schema.header
                    items.append({"resource": name, "object": header | obj, "columns": _columns(known[name], obj)})
        await store.durable()
        return json_reply({"revision": revision, "compacted": store.compacted, "items": items})

    return router


async def _next_commit(store: Store, seconds: float) -> None:
    wake, collections = asyncio.Event(), list(store)
    for collection in collections:
        collection.subscribe(wake)
    try:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(wake.wait(), seconds)
    finally:
        for collection in collections:
            collection.unsubscribe(wake)


def _is_heartbeat(change: Change) -> bool:
    """A Lease that was renewed by its holder, or a Node that said again what it said before."""
    if change.deleted or not change.previous or change.collection.name not in (str(LEASES), str(NODES)):
        return False

    def substance(record: Record) -> Object:
        obj = record.object()
        obj["metadata"] |= {"resourceVersion": "", "managedFields": None}
        dig(obj, "spec", default={}).pop("renewTime", None)
        for condition in dig(obj, "status", "conditions", default=()):
            condition.pop("lastHeartbeatTime", None)
        return obj

    return substance(change.previous) == substance(change.record)


def _describe(change: Change, kind: Kind | None, brief: bool) -> Object:
    name = change.collection.name
    new = _shown(name, change.record, change.previous, brief)
    old = _shown(name, change.previous, None, brief) if change.previous else None
    return {
        "revision": change.revision,
        "time": change.record.time,
        "type": change.type,
        "resource": name,
        "kind": kind.resource.kind if kind else name.partition(".")[0],
        "user": change.user,
        "actor": change.actor,
        "object": new,
        "previous": old,
        "columns": _columns(kind, new),
        "previousColumns": _columns(kind, old),
    }


def _shown(collection: str, record: Record, before: Record | None, brief: bool) -> Object:
    obj = record.object()
    if brief:
        obj["metadata"].pop("managedFields", None)
    return without_values(obj, before.object() if before else None) if collection == str(SECRETS) else obj


def _columns(kind: Kind | None, obj: Object | None) -> Object:
    """What `kubectl get` would print."""
    if kind is None or obj is None or kind.conversion:
        return {}
    return {c.name: c.cell(obj) for c in kind.strategy.columns if not c.priority and c.name not in ("Name", "Age")}
