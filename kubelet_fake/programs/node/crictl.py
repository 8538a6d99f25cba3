"""crictl: the node's containers as its runtime has them, which needs no API server."""

import orjson

from minik8s.api.objects import Object, name_of, namespace_of, uid_of
from minik8s.api.tables import table
from minik8s.api.times import parse_timestamp

from ...machines.containers import Run, pods_on, runs_on
from ...machines.node import Node
from ...machines.startup import SOCKETS, no_runtime
from ..command import Command, command
from ..options import CommandError
from .access import node_of

_VERSION = "Version:  0.1.0\nRuntimeName:  containerd\nRuntimeVersion:  v2.1.4\nRuntimeApiVersion:  v1\n"


@command(
    "a|all q|quiet name= namespace= p|pod= id= s|state= tail= f|follow|force o|output= r|runtime-endpoint=", least=1
)
async def crictl(run: Command) -> None:
    node, (verb, *ids) = node_of(run.process), run.operands
    if not node.state.services["containerd"].is_up or run.get("r", SOCKETS[0]) not in SOCKETS:
        raise CommandError(f"validate service connection: {no_runtime(run.get('r', SOCKETS[0]))}")
    if verb in ("logs", "inspect", "stop", "rm") and not ids:
        raise CommandError("ID cannot be empty")
    match verb:
        case "ps":
            await _show(run, "CONTAINER,IMAGE,CREATED,STATE,NAME,ATTEMPT,POD ID,POD,NAMESPACE", _containers(run, node))
        case "pods":
            await _show(run, "POD ID,CREATED,STATE,NAME,NAMESPACE,ATTEMPT,RUNTIME", _pods(run, node))
        case "images" | "img" | "image":
            images = sorted({*node.host.images, *(each.image for each in runs_on(node))})
            await _show(run, "IMAGE,TAG", [list(image.rpartition(":")[::2]) for image in images])
        case "logs":
            tail = run.number("tail", 0) if "tail" in run else None
            async for lines in _find(node, ids[0]).log().read(tail, follow="f" in run):
                for line in lines:
                    await run.write(line.text, line.fd)
        case "inspect":
            await _dump(run, _details(_find(node, ids[0])))
        case "stop" | "rm":
            await _stop(run, node, ids, must_be_stopped=verb == "rm" and "f" not in run)
        case "version":
            await run.write(_VERSION)
        case "info":
            ready = [{"type": type_, "status": True} for type_ in ("RuntimeReady", "NetworkReady")]
            await _dump(run, {"status": {"conditions": ready}})
        case _:
            raise CommandError(f'minik8s does not simulate "{verb}"')


async def _stop(run: Command, node: Node, ids: list[str], *, must_be_stopped: bool) -> None:
    for wanted in ids:
        found = _find(node, wanted)
        if must_be_stopped and "running" in found.state:
            raise CommandError(f'container "{wanted}" is running, please stop it first')
        found.kill()
        await run.write(f"{wanted}\n")


async def _show(run: Command, titles: str, rows: list[list[str]]) -> None:
    await run.write("".join(f"{row[0]}\n" for row in rows) if "q" in run else table([titles.split(","), *rows]))


async def _dump(run: Command, document: Object) -> None:
    await run.write(orjson.dumps(document, option=orjson.OPT_INDENT_2) + b"\n")


def _containers(run: Command, node: Node) -> list[list[str]]:
    rows, wanted = [], run.get("s", "" if "a" in run else "running").lower()
    for each in sorted(runs_on(node), key=lambda each: each.started, reverse=True):
        state, pod = "Running" if "running" in each.state else "Exited", each.pod
        is_chosen = run.get("name") in each.name and each.id.startswith(run.get("id")) and wanted in state.lower()
        if is_chosen and _pod_id(pod).startswith(run.get("p")[:13]) and run.get("namespace") in namespace_of(pod):
            facts = each.id[:13], each.image, _ago(node, each.started), state, each.name, str(each.attempt)
            rows.append([*facts, _pod_id(pod), name_of(pod), namespace_of(pod)])
    return rows


def _pods(run: Command, node: Node) -> list[list[str]]:
    began = {uid_of(each.pod): each.started for each in runs_on(node)}
    return [
        [_pod_id(pod), _ago(node, began.get(uid_of(pod))), state, name_of(pod), namespace_of(pod), "0", "(default)"]
        for pod in pods_on(node)
        for state in ["NotReady" if pod.get("status", {}).get("phase") in ("Succeeded", "Failed") else "Ready"]
        if run.get("name") in name_of(pod) and run.get("namespace") in namespace_of(pod)
    ]


def _details(each: Run) -> Object:
    ending, pod = each.state.get("terminated", {}), each.pod
    status = {
        "id": each.id,
        "metadata": {"attempt": each.attempt, "name": each.name},
        "state": "CONTAINER_EXITED" if ending else "CONTAINER_RUNNING",
        "startedAt": each.started,
        "exitCode": ending.get("exitCode", 0),
        "reason": ending.get("reason", ""),
        "message": ending.get("message", ""),
        "image": {"image": each.image},
        "labels": {"io.kubernetes.pod.name": name_of(pod), "io.kubernetes.pod.namespace": namespace_of(pod)},
        "logPath": f"/var/log/pods/{namespace_of(pod)}_{name_of(pod)}_{uid_of(pod)}/{each.name}/{each.attempt}.log",
    }
    return {"info": {"runtimeType": "io.containerd.runc.v2", "sandboxID": _pod_id(pod)}, "status": status}


def _find(node: Node, prefix: str) -> Run:
    if not (found := next((each for each in runs_on(node) if each.id.startswith(prefix)), None)):
        raise CommandError(f'rpc error: code = NotFound desc = container "{prefix}": not found')
    return found


def _pod_id(pod: Object) -> str:
    return uid_of(pod).replace("-", "")[:13]


def _ago(node: Node, moment: str | None) -> str:
    seconds = max(int(node.clock.now() - parse_timestamp(moment)), 0) if moment else 0
    units = (("days", 86400), ("hours", 3600), ("minutes", 60))
    return next(
        (f"{seconds // size} {unit} ago" for unit, size in units if seconds >= 2 * size), f"{seconds} seconds ago"
    )
