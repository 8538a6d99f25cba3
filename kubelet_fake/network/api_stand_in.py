"""What answers at the `kubernetes` Service. The real API server listens on the host, where no pod may go."""

import orjson

from minik8s import KUBERNETES_VERSION

from .http import Request, Response, Tls, answer, text
from .interface import Connection

NOTE = "minik8s: pods are simulated and cannot call the API server; use kubectl, with --as or --token to act as a pod"


async def stand_in(connection: Connection) -> None:
    await answer(connection, _respond, Tls())


async def _respond(request: Request) -> Response:
    if request.path in ("/healthz", "/livez", "/readyz"):
        return text("ok")
    major, minor, _ = KUBERNETES_VERSION.removeprefix("v").split(".", 2)
    version = {"major": major, "minor": minor, "gitVersion": KUBERNETES_VERSION}
    refusal = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": NOTE, "code": 501}
    body, status = (version, 200) if request.path.rstrip("/") == "/version" else (refusal, 501)
    return text(orjson.dumps(body, option=orjson.OPT_INDENT_2).decode() + "\n", status, "application/json")
