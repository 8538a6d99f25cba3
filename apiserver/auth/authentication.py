"""Finds out who sent a request."""

from minik8s.api.errors import unauthorized
from minik8s.runtime.serving import peer_of

from ..http.request import Request
from ..registry.registry import Registry
from .user import ANONYMOUS, User

OPEN_PATHS = ("/healthz", "/livez", "/readyz", "/version")


class Authenticator:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def authenticate(self, request: Request) -> User:
        if (peer := peer_of(request.scope)) and peer.name:
            return User(peer.name, (*peer.groups, "system:authenticated"))
        if request.path.rstrip("/") in OPEN_PATHS:
            return ANONYMOUS
        raise unauthorized()
