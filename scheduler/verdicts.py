"""The scheduler's admin endpoint: each node's verdict on a pod that waits, for `minik8s why`."""

from collections.abc import Callable

from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from minik8s.api.nodes import untolerated_taints
from minik8s.api.objects import Object

from .placement import Attempt

PATH = "/admin/verdicts/"


def verdicts(attempt: Attempt) -> Object:
    """Amounts are in thousandths."""
    requests, nodes = attempt.pod.requests, {}
    for name, refusals in attempt.all_refusals().items():
        node = attempt.cluster.nodes[name]
        nodes[name] = {
            "reasons": list(dict.fromkeys(reason for refusal in refusals for reason in refusal.reasons)),
            "untolerated": untolerated_taints(node.node, attempt.pod.spec.get("tolerations", ())),
            "free": {r: node.allocatable.get(r, 0) - node.requested.get(r, 0) for r in requests},
        }
    return {"objection": attempt.objection, "requests": dict(requests), "nodes": nodes}


class VerdictsEndpoint:
    """`GET /admin/verdicts/POD-UID`. It is served from the start, and can answer once this scheduler leads."""

    def __init__(self) -> None:
        self.verdicts_on: Callable[[str], Object | None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._answer(scope["path"])(scope, receive, send)

    def _answer(self, path: str) -> Response:
        if not path.startswith(PATH):
            return PlainTextResponse("404 page not found", 404)
        if self.verdicts_on is None:
            return PlainTextResponse("the scheduler is waiting to become the leader", 503)
        found = self.verdicts_on(path.removeprefix(PATH))
        return JSONResponse(found) if found else PlainTextResponse("the pod is not in the scheduler's queue", 404)
