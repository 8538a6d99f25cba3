"""What the page may ask. It cannot send requests of its own to the cluster, and changes nothing but the switches."""

import threading
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import yaml
from fastapi import APIRouter, Body, FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from minik8s import KUBERNETES_VERSION
from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Key, Object
from minik8s.cli.lifecycle import switch
from minik8s.cli.status import observe
from minik8s.cluster.components import CONTROLLER_MANAGER, SCHEDULER
from minik8s.cluster.home import ClusterError, Home
from minik8s.insight import study
from minik8s.insight.history import read_page
from minik8s.insight.reader import Reader, Target
from minik8s.insight.why import explain
from minik8s.runtime.replies import json_reply

from . import cards

PAST_REVISIONS, LOG_LINES = 15_000, 500


def application(home: Home) -> FastAPI:
    app = FastAPI(openapi_url=None)
    for router in (_cluster_routes(home), _object_routes(home)):
        app.include_router(router, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    for error in (ApiError, ClusterError):
        app.add_exception_handler(error, _error_reply)
    return app


def _error_reply(request: Request, error: Exception) -> Response:
    return JSONResponse({"message": str(error)}, 503 if isinstance(error, UnreachableError) else 409)


def _cluster_routes(home: Home) -> APIRouter:
    router, switching, follower = APIRouter(), threading.Lock(), Reader(home)

    @router.get("/snapshot")
    def snapshot() -> Response:
        """Where a page begins, and begins again after any failure: the cluster may have another port by then."""
        nonlocal follower
        follower = Reader(home)
        state = follower.get("/admin/objects", resource=list(filter(cards.is_shown, map(str, follower.types))))
        found = [cards.card(i["resource"], i["object"]["kind"], i["object"], i["columns"]) for i in state["items"]]
        revision = state["revision"]
        since = revision if study.is_in_exam(home) else max(state["compacted"], revision - PAST_REVISIONS)
        return json_reply({"revision": revision, "since": since, "cards": found})

    @router.get("/steps")
    def steps(after: int) -> Response:
        page = read_page(follower, after, wait=2)
        found = list(filter(None, map(cards.step, page.changes)))
        if study.is_in_exam(home):
            found = [step | {"words": None, "component": "", "name": ""} for step in found]
        return json_reply({"revision": page.revision, "more": page.more, "isCut": page.is_cut, "steps": found})

    @router.get("/status")
    def status() -> Object:
        seen, lab = observe(home), study.current_lab(home)
        return {
            "version": KUBERNETES_VERSION,
            "speed": seen.speed,
            "components": {name: its.state for name, its in seen.components.items()},
            "nodes": seen.nodes,
            "exam": study.is_in_exam(home),
            "lab": asdict(lab) if lab else None,
        }

    @router.post("/switch")
    def flip(target: Annotated[str, Body()], running: Annotated[bool, Body()]) -> Object:
        if target not in (SCHEDULER, CONTROLLER_MANAGER) and not target.startswith("node/"):
            raise ClusterError(f'the dashboard has no switch for "{target}"')
        with switching:
            switch(home, target, running)
        return {}

    return router


def _object_routes(home: Home) -> APIRouter:
    router = APIRouter()

    def fetch(resource: str, namespace: str, name: str, at: int = 0) -> Object:
        """Through the admin channel, which keeps a Secret's values to itself."""
        found = Reader(home).get("/admin/objects", resource=resource, key=str(Key(namespace, name)), at=at)["items"]
        if not name or not found:
            raise ClusterError(f"{name} does not exist{' at this point' if at else ''}.")
        obj: Object = found[0]["object"]
        return obj

    @router.get("/yaml")
    def as_yaml(resource: str, name: str, namespace: str = "", at: int = 0) -> Object:
        obj = fetch(resource, namespace, name, 0 if study.is_in_exam(home) else at)
        return {"text": yaml.safe_dump(obj, allow_unicode=True, width=1000)}

    @router.get("/events")
    def events(resource: str, name: str, namespace: str = "") -> Object:
        fields, found = ("type", "reason", "message", "count"), Reader(home).events(fetch(resource, namespace, name))
        times = (event.get("lastTimestamp") or event["metadata"]["creationTimestamp"] for event in found)
        return {"events": [{f: e.get(f) for f in fields} | {"time": t} for e, t in zip(found, times, strict=True)]}

    @router.get("/logs")
    def logs(name: str, namespace: str, container: str = "", previous: bool = False) -> Object:
        spec = fetch("pods", namespace, name)["spec"]
        names = [
            c["name"] for kind in ("containers", "initContainers", "ephemeralContainers") for c in spec.get(kind, ())
        ]
        chosen, text, problem = container or names[0], "", ""
        try:
            text = Reader(home).log(Key(namespace, name), chosen, LOG_LINES, previous)
        except ApiError as error:
            problem = str(error)
        return {"containers": names, "container": chosen, "text": text, "problem": problem}

    @router.get("/why")
    def why(resource: str, name: str, namespace: str = "") -> Object:
        study.refuse_in_exam(home, "Why")
        reader = Reader(home)
        return asdict(explain(reader, Target(reader.resource_named(resource), Key(namespace, name))))

    return router
