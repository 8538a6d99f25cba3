"""What web servers share: finding the file for a request, and logging it."""

import posixpath
import time
from collections.abc import Sequence

from ...network.http import LARGEST_BODY, Request, Response
from ...system.files import Files
from ...system.inodes import Directory
from ...system.process import Process
from ...system.streams import Stream
from ..command import own_stream

_TYPES = {
    ".css": "text/css",
    ".htm": "text/html",
    ".html": "text/html",
    ".jpg": "image/jpeg",
    ".js": "application/javascript",
    ".json": "application/json",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".xml": "text/xml",
}


def normalized(path: str) -> str:
    """Without `..`, so that it stays under a document root."""
    clean = posixpath.normpath("/" + path.lstrip("/"))
    return clean + "/" if path.endswith("/") and clean != "/" else clean


def static_file(files: Files, path: str, indexes: Sequence[str] = ("index.html",)) -> Response:
    """A failure has no body, since each server has its own page for it. 301 asks for a trailing slash."""
    try:
        if isinstance(files.stat(path, peek=True), Directory):
            if not path.endswith("/"):
                return Response(301)
            if not (index := next((name for name in indexes if files.find(path + name, peek=True)), None)):
                return Response(403)
            path += index
        content = files.read(path)
    except OSError as error:
        return Response(403 if isinstance(error, PermissionError) else 404)
    if len(content) > LARGEST_BODY:
        return Response(500)
    content_type = _TYPES.get(posixpath.splitext(path)[1], "application/octet-stream")
    return Response(200, content, headers={"Content-Type": content_type})


def signed(response: Response, server: str, now: float) -> Response:
    date = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(now))
    response.headers = {"Server": server, "Date": date} | response.with_headers({"Server": "", "Date": ""})
    return response


def log_time(now: float) -> str:
    return time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(now))


def common_log_line(request: Request, response: Response, now: float) -> str:
    return f'{request.peer} - - [{log_time(now)}] "{request.line}" {response.status} {len(response.body)}'


def open_log(process: Process, path: str) -> Stream:
    """Images link their log files to the standard streams, unless a volume covers the links."""
    return own_stream(process, "/dev/stderr" if path == "stderr" else path) or process.files.open(path, "a")
