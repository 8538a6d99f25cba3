"""The admin channel: logs in to nodes, stops and starts them, and saves and restores the files of nodes and volumes."""

import re

import orjson
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from minik8s.api.errors import ApiError, bad_request, internal_error, method_not_allowed, no_such_path, not_found
from minik8s.api.node_shell import path_of
from minik8s.api.objects import Object
from minik8s.api.resources import NODES

from .inspection import Inspector
from .machines.node import Fleet, Node
from .restore import NodeFiles


def admin_app(fleet: Fleet, files: NodeFiles, inspector: Inspector) -> ASGIApp:
    """It checks no credentials: serve it behind `diagnostics`, which lets only admins through."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if login := re.fullmatch(path_of("([^/]+)"), scope["path"]):
                from .server.visitor import serve_login

                await serve_login(scope, _node(fleet, login[1]))
                return
            response = JSONResponse(await _answer(fleet, files, inspector, Request(scope, receive)))
        except OSError as error:
            response = JSONResponse(internal_error(f"cannot use --root-dir: {error.strerror}").status(), 500)
        except ApiError as error:
            response = JSONResponse(error.status(), error.code)
        await response(scope, receive, send)

    return app


async def _answer(fleet: Fleet, files: NodeFiles, inspector: Inspector, request: Request) -> Object:
    match request.method, request.scope["path"].strip("/").split("/"):
        case "GET", ["admin", "nodes"]:
            return {host.name: {"running": host.running} for host in fleet.hosts}
        case "GET", ["admin", "nodes", name]:
            node = _node(fleet, name)
            return {"running": node.host.running, "troubles": node.troubles}
        case "PUT", ["admin", "nodes", name]:
            return _set_running(fleet, name, await request.body())
        case "POST", ["admin", "control-plane", "choices"] if fleet.control_plane:
            fleet.control_plane.reconcile()
            return {}
        case "POST", ["admin", "control-plane", "suspend"]:
            return {"down": bool(fleet.control_plane and fleet.control_plane.suspend())}
        case "GET", ["admin", "epoch"]:
            return files.progress()
        case "GET", ["admin", "files"]:
            return files.export()
        case "PUT", ["admin", "files", epoch]:
            files.root.stage(epoch, await request.body())
            return {"staged": epoch}
        case "POST", ["admin", "inspect"]:
            return await inspector.run(await request.body())
        case _, ["admin", "nodes"] | ["admin", "nodes", _]:
            raise method_not_allowed()
    raise no_such_path()


def _set_running(fleet: Fleet, name: str, body: bytes) -> Object:
    node = _node(fleet, name)
    try:
        running = orjson.loads(body)["running"]
    except (ValueError, KeyError, TypeError):
        running = None
    if not isinstance(running, bool):
        raise bad_request('the body must be {"running": true} or {"running": false}')
    fleet.switch(node, running)
    return {"running": node.host.running}


def _node(fleet: Fleet, name: str) -> Node:
    if not (node := fleet.get(name)):
        raise not_found(NODES, name)
    return node
