"""The paths that are not resources: health, version, discovery, OpenAPI and metrics."""

import platform
import sys

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from minik8s import KUBERNETES_VERSION
from minik8s.api.errors import ApiError, bad_request, method_not_allowed, no_such_path
from minik8s.api.resources import AGGREGATED_DISCOVERY
from minik8s.runtime.replies import json_reply

from ..auth.openid import openid_routes
from ..registry.kind import Kind
from ..registry.registry import Registry
from ..store.log import LogError
from . import discovery, openapi
from .admin import admin_routes
from .gateway import not_written


def build_routes(registry: Registry) -> FastAPI:
    """The gateway has authenticated and authorized whatever arrives here."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.include_router(_status_routes())
    for routes in (_discovery_routes, _openapi_routes, admin_routes, openid_routes):
        app.include_router(routes(registry))
    for kind in (ApiError, HTTPException, RequestValidationError, LogError):
        app.add_exception_handler(kind, _as_status)
    return app


async def _as_status(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = method_not_allowed() if error.status_code == 405 else no_such_path()
    elif isinstance(error, RequestValidationError):
        error = bad_request("; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors()))
    elif isinstance(error, LogError):
        error = not_written(error)
    assert isinstance(error, ApiError)
    return json_reply(error.status(), code=error.code)


def _status_routes() -> APIRouter:
    router = APIRouter()

    async def health(request: Request) -> Response:
        # The port opens only once the log is read and the first objects exist, so an answer means all is well.
        verbose = f"[+]ping ok\n[+]etcd ok\n{request.url.path.split('/')[1]} check passed\n"
        return Response(verbose if "verbose" in request.query_params else "ok", media_type="text/plain")

    for name in ("healthz", "livez", "readyz"):
        for path in (f"/{name}", f"/{name}/ping", f"/{name}/etcd"):
            router.add_route(path, health)

    @router.get("/version")
    async def version() -> Response:
        major, minor, _ = KUBERNETES_VERSION[1:].split(".")
        machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        numbers = {"major": major, "minor": minor, "emulationMajor": major, "emulationMinor": minor}
        numbers |= {"minCompatibilityMajor": major, "minCompatibilityMinor": str(int(minor) - 1)}
        source = {"gitVersion": KUBERNETES_VERSION, "gitCommit": "", "gitTreeState": "", "buildDate": ""}
        build = {"goVersion": f"python{platform.python_version()}", "compiler": "minik8s"}
        return json_reply(numbers | source | build | {"platform": f"{sys.platform}/{machine}"})

    @router.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return router


def _discovery_routes(registry: Registry) -> APIRouter:
    router = APIRouter()

    def groups() -> discovery.Groups:
        return discovery.by_group(registry.catalog)

    def aggregated(request: Request, *, core: bool) -> Response | None:
        offers = [set(offer.strip().split(";")) for offer in request.headers.get("accept", "").split(",")]
        if not any(offer >= set(AGGREGATED_DISCOVERY.split(";")) for offer in offers):
            return None
        return Response(discovery.aggregated(tuple(registry.catalog), core), media_type=AGGREGATED_DISCOVERY)

    @router.get("/")
    async def index() -> Response:
        fixed = ["/api", "/apis", "/healthz", "/livez", "/metrics", "/openapi/v3", "/readyz", "/version"]
        return json_reply({"paths": sorted(fixed + [f"/{path}" for path in _kinds_by_path(registry)])})

    @router.get("/api")
    async def core(request: Request) -> Response:
        address = {"clientCIDR": "0.0.0.0/0", "serverAddress": request.url.netloc}
        plain = {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": [address]}
        return aggregated(request, core=True) or json_reply(plain)

    @router.get("/apis")
    async def named(request: Request) -> Response:
        if everything := aggregated(request, core=False):
            return everything
        listed = [discovery.api_group(name, versions) for name, versions in groups().items() if name]
        return json_reply({"kind": "APIGroupList", "apiVersion": "v1", "groups": listed})

    @router.get("/apis/{name}")
    async def group(name: str) -> Response:
        if name not in (known := groups()):
            raise no_such_path()
        return json_reply({"kind": "APIGroup", "apiVersion": "v1"} | discovery.api_group(name, known[name]))

    @router.get("/api/{version}")
    @router.get("/apis/{name}/{version}")
    async def resources(request: Request) -> Response:
        return json_reply(discovery.resource_list(_kinds_at(registry, request.scope["path"][1:])))

    return router


def _openapi_routes(registry: Registry) -> APIRouter:
    router = APIRouter()

    @router.get("/openapi/v2")
    async def openapi_v2(request: Request) -> Response:
        """Empty. kubectl asks for it, as protobuf, for a `kind: List`, and then leaves validation to the server."""
        if "proto" in request.headers.get("accept", ""):
            return Response(b"", media_type="application/octet-stream")
        return json_reply(
            {"swagger": "2.0", "info": {"title": "Kubernetes", "version": KUBERNETES_VERSION}, "paths": {}}
        )

    @router.get("/openapi/v3")
    async def openapi_index() -> Response:
        return json_reply(
            {"paths": {path: {"serverRelativeURL": f"/openapi/v3/{path}"} for path in _kinds_by_path(registry)}}
        )

    @router.get("/openapi/v3/{path:path}")
    async def openapi_document(path: str, request: Request) -> Response:
        body, digest = openapi.document(tuple(_kinds_at(registry, path)))
        headers = {"etag": f'"{digest}"', "cache-control": "no-cache, private"}
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(status_code=304, headers=headers)
        return Response(body, headers=headers, media_type="application/json")

    return router


def _kinds_by_path(registry: Registry) -> dict[str, list[Kind]]:
    """The paths are `api/v1` and `apis/GROUP/VERSION`."""
    every = (kinds for versions in discovery.by_group(registry.catalog).values() for kinds in versions.values())
    return {kinds[0].resource.path().rpartition("/")[0][1:]: kinds for kinds in every}


def _kinds_at(registry: Registry, path: str) -> list[Kind]:
    if kinds := _kinds_by_path(registry).get(path):
        return kinds
    raise no_such_path()
