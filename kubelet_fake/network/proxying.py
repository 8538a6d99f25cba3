"""What nginx and the ingress proxy both do: pass a request on, and answer with a page when that fails."""

from dataclasses import replace

from minik8s.runtime.clock import Clock

from .http import Request, Response, fetch, text
from .interface import Interface, time_limit

_NGINX_PHRASES = {405: "Not Allowed", 503: "Service Temporarily Unavailable", 504: "Gateway Time-out"}


def error_page(status: int, server: str = "nginx") -> Response:
    title = f"{status} {_NGINX_PHRASES.get(status) or Response(status).reason}"
    lines = ("<html>", f"<head><title>{title}</title></head>", "<body>", f"<center><h1>{title}</h1></center>")
    page = "\r\n".join((*lines, f"<hr><center>{server}</center>", "</body>", "</html>", ""))
    return text(page, status, "text/html")


def redirect(location: str, status: int = 301, server: str = "nginx") -> Response:
    response = error_page(status, server)
    response.headers["Location"] = location
    return response


async def relay(
    interface: Interface, clock: Clock, address: str, port: int, request: Request, patience: float = 60
) -> Response:
    """Raises OSError, for `gateway_status`."""
    async with time_limit(clock, patience):
        return await fetch(interface, address, port, replace(request))


def gateway_status(error: OSError) -> int:
    return 504 if isinstance(error, TimeoutError) else 502
