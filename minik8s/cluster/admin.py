"""How the commands talk to the components, as the cluster's admin.

It blocks and uses the standard library, since importing the components' client takes longer than most commands.
"""

import http.client
import json
import select
import socket
import ssl
import textwrap
import time
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from minik8s import KUBERNETES_VERSION
from minik8s.api import loans
from minik8s.api.errors import ApiError, UnreachableError

from .components import APISERVER, COMPONENTS, KUBELET
from .home import ClusterError, Home
from .settings import LOOPBACK, Settings


class Admin:
    """Every failure is an ApiError."""

    def __init__(self, home: Home, settings: Settings, timeout: float = 30) -> None:
        self._home, self._ports, self._timeout = home, settings.ports, timeout
        self._connections: dict[str, http.client.HTTPSConnection] = {}

    def request(self, method: str, path: str, body: Any = None, component: str = APISERVER, accept: str = "*/*") -> Any:
        return json.loads(self.text(method, path, body, component, accept))

    def text(
        self,
        method: str,
        path: str,
        body: Any = None,
        component: str = APISERVER,
        accept: str = "*/*",
        patch_type: str = "strategic-merge",
        more_headers: Mapping[str, str] | None = None,
    ) -> str:
        headers = {
            **(more_headers or {}),
            "accept": accept,
            "user-agent": f"minik8s/{KUBERNETES_VERSION}",
            "content-type": f"application/{patch_type}-patch+json" if method == "PATCH" else "application/json",
        }
        connection = None
        try:
            connection = self._idle_connection(component) or self._connect(component)
            content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
            connection.request(method, path, content, headers)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            if connection:
                connection.close()
            raise UnreachableError(f"the {component} does not answer: {error}. See `minik8s status`.") from error
        self._connections[component] = connection
        if response.status < 300:
            return text
        if response.getheader("content-type", "").startswith("application/json") and '"message"' in text:
            raise ApiError.from_status(json.loads(text))
        raise ApiError(response.status, response.reason, text.strip())

    def socket_to(self, component: str) -> socket.socket:
        """For a protocol other than HTTP. The caller closes it."""
        connection = self._connect(component)
        connection.connect()
        return connection.sock

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def is_healthy(self, component: str) -> bool:
        try:
            self.text("GET", COMPONENTS[component].health_path, component=component)
        except ApiError:
            return False
        return True

    def hosted_nodes(self) -> dict[str, bool]:
        """The kubelet's nodes, and whether each is switched on."""
        return {name: node["running"] for name, node in self.request("GET", "/admin/nodes", None, KUBELET).items()}

    def require_node(self, name: str) -> bool:
        """Whether it is switched on."""
        if name not in (hosted := self.hosted_nodes()):
            names = textwrap.shorten(", ".join(hosted), 100, placeholder=" ...")
            raise ClusterError(f'there is no node "{name}". The nodes are: {names}')
        return hosted[name]

    def lend_to_kubelet(self) -> None:
        """Gives it our rights for a few minutes. See minik8s/api/loans.py."""
        loan = loans.new_loan(self._home.token_key.read_bytes(), time.time())
        self.text("GET", "/admin/epoch", component=KUBELET, more_headers={loans.HEADER: loan})

    def _idle_connection(self, component: str) -> http.client.HTTPSConnection | None:
        """One that has something to read has been closed: the component has restarted, or has grown tired of it."""
        connection = self._connections.pop(component, None)
        if connection and connection.sock:
            events = select.poll()
            events.register(connection.sock, select.POLLIN)
            if events.poll(0):
                connection.close()  # its next request opens it again
        return connection

    def _connect(self, component: str) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(LOOPBACK, self._ports[component], timeout=self._timeout, context=self._tls)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """Not from the kubeconfig, which the user may have switched to another user."""
        tls = ssl.create_default_context(cafile=self._home.pki / "ca.crt")
        tls.load_cert_chain(self._home.pki / "admin.crt", self._home.pki / "admin.key")
        return tls
