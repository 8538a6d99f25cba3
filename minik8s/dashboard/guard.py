"""Keeps the dashboard to its owner: other users of the machine lack the token, and other sites the Host and Origin."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """The token travels in a header. A cookie would be sent to every port of this host."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{host}:{port}".removesuffix(":80") for host in ("127.0.0.1", "localhost")}
        self.token = secrets.token_urlsafe(24)
        self.ticket = secrets.token_urlsafe(24)
        """Buys the token once. It goes on the browser's command line, which other users can read."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._route(scope, Headers(scope=scope))(scope, receive, send_with_headers)

    def _route(self, scope: Scope, headers: Headers) -> ASGIApp:
        host, origin = headers.get("host"), headers.get("origin")
        if host not in self._hosts:
            return _refusal(403, "the dashboard answers only as 127.0.0.1 or localhost")
        if origin != f"http://{host}" and (origin or scope["method"] not in ("GET", "HEAD")):
            return _refusal(403, "the request comes from another origin")
        if not scope["path"].startswith("/api/"):
            return self._app  # the page's own files hold nothing of the cluster
        offered = headers.get("authorization", "").removeprefix("Bearer ").encode()
        is_owner = secrets.compare_digest(offered, self.token.encode())
        if scope["path"] == "/api/token" and (is_owner or secrets.compare_digest(offered, self.ticket.encode())):
            self.ticket = self.ticket if is_owner else secrets.token_urlsafe(24)
            return JSONResponse({"token": self.token})
        return self._app if is_owner else _refusal(401, "Open the link that `minik8s dashboard` printed.")


def _refusal(code: int, message: str) -> JSONResponse:
    return JSONResponse({"message": message}, code)
