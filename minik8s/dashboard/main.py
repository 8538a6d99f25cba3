"""`minik8s dashboard`: serves the page in the foreground."""

import socket
import threading
import webbrowser

import uvicorn

from minik8s.cli.status import observe_running
from minik8s.cluster.home import ClusterError, Home
from minik8s.cluster.settings import LOOPBACK

from .guard import Guard
from .routes import application


def run(home: Home, port: int, open_browser: bool) -> None:
    observe_running(home)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise ClusterError(f"cannot listen on {LOOPBACK}:{port}: {error.strerror}. Choose another --port.") from error
    port = listener.getsockname()[1]
    guard, address = Guard(application(home), port), f"http://{LOOPBACK}:{port}/"
    print(f"The dashboard is at {address}#{guard.token}\nThe link holds its key. Press Ctrl-C to stop.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(f"{address}#{guard.ticket}",), daemon=True).start()
    config = uvicorn.Config(
        guard, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False
    )
    uvicorn.Server(config).run([listener])
