"""Logging in to a node, over the kubelet's admin channel. It needs no API server."""

import contextlib
import json
import socket
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import wsproto
from wsproto import events

from minik8s.api.errors import UnreachableError
from minik8s.api.node_shell import PROTOCOL, packed, path_of, unpacked
from minik8s.api.objects import Object

from .admin import Admin
from .components import KUBELET
from .home import ClusterError, Home
from .settings import LOOPBACK, Settings

CHUNK, MOST_OUTPUT = 1 << 16, 1 << 24
_RENEW_LOAN_AFTER = 60


class Login:
    """The messages are described in minik8s/api/node_shell.py."""

    def __init__(self, admin: Admin, connection: socket.socket, node: str) -> None:
        self._admin, self._lent = admin, 0.0
        self.socket, self._protocol = connection, wsproto.WSConnection(wsproto.ConnectionType.CLIENT)
        self.arrived: deque[Object] = deque()
        self._partial, self._is_accepted = b"", False
        self._send(events.Request(LOOPBACK, path_of(node), subprotocols=[PROTOCOL]))
        while not self._is_accepted:
            self.read()

    def send(self, type_: str, **fields: Any) -> None:
        """Any message may start a command that needs the admin's rights."""
        if time.time() > self._lent + _RENEW_LOAN_AFTER:
            self._admin.lend_to_kubelet()
            self._lent = time.time()
        self._send(events.BytesMessage(json.dumps({"type": type_, **fields}).encode()))

    def receive(self) -> Object:
        while not self.arrived:
            self.read()
        return self.arrived.popleft()

    def read(self) -> None:
        """Waits for some bytes, which may add to `arrived`."""
        if not (data := self.socket.recv(CHUNK)):
            raise UnreachableError("the connection to the node was closed")
        self._protocol.receive_data(data)
        for event in self._protocol.events():
            if isinstance(event, events.AcceptConnection):
                self._is_accepted = True
            elif isinstance(event, events.RejectData):
                raise ClusterError(f"the node refuses the login: {event.data.decode(errors='replace')}")
            elif isinstance(event, events.BytesMessage):
                self._partial += event.data
                if event.message_finished:
                    self.arrived.append(json.loads(self._partial))
                    self._partial = b""

    def _send(self, event: events.Event) -> None:
        self.socket.sendall(self._protocol.send(event))


@contextlib.contextmanager
def logged_in(home: Home, node: str, script: str = "", *, terminal: bool = False) -> Iterator[Login]:
    """Without a script, the shell reads its commands."""
    with contextlib.closing(Admin(home, Settings.load(home))) as admin:
        admin.require_node(node)
        with admin.socket_to(KUBELET) as connection:
            login = Login(admin, connection, node)
            connection.settimeout(None)
            login.send("login", script=packed(script.encode(errors="surrogateescape")), terminal=terminal)
            yield login


def run_on_node(home: Home, node: str, script: str, stdin: bytes = b"", timeout: float = 60) -> tuple[int, str]:
    """Runs it in bash, as root. Returns its exit code and all its output. It cannot run anything of the host's."""
    output, deadline = bytearray(), time.monotonic() + timeout
    with logged_in(home, node, script or ":") as login, contextlib.suppress(TimeoutError):
        while (remaining := deadline - time.monotonic()) > 0:
            login.socket.settimeout(min(remaining, 1))
            with contextlib.suppress(TimeoutError):
                login.read()
            while login.arrived:
                match login.arrived.popleft():
                    case {"type": "output", "data": data}:
                        output += unpacked(data)[: MOST_OUTPUT - len(output)]
                    case {"type": "read"}:
                        login.send("input", data=packed(stdin[:CHUNK]))
                        stdin = stdin[CHUNK:]
                    case {"type": "exit", "code": code}:
                        return code, output.decode(errors="replace")
    raise ClusterError(f"a script on {node} has not ended after {timeout:g} seconds")
