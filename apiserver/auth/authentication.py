"""Finds out who sent a request: by its client certificate, or else by its bearer token."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from minik8s.api import loans
from minik8s.api.errors import unauthorized
from minik8s.api.streams import KUBELET_GROUP
from minik8s.api.tokens import TokenError
from minik8s.runtime.serving import ADMIN_GROUP, Peer, peer_of

from ..http.request import Request
from ..registry.call import Call
from ..registry.registry import Registry
from .account_tokens import Identity, account_tokens
from .bootstrap_tokens import bootstrap_user
from .impersonation import impersonated, wants_impersonation
from .user import ANONYMOUS, CREDENTIAL_ID, User, signed_in


class Authenticator:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._tokens = account_tokens(registry)  # a key file that cannot be read stops the start

    def authenticate(self, request: Request) -> User:
        """Bad credentials are a 401. No credentials make the anonymous user, whom RBAC allows next to nothing."""
        user = self._sender(request)
        if loan := request.query.get(loans.PARAMETER):
            user = self._borrower(user, loan)
        return impersonated(request, user, self._registry) if wants_impersonation(request) else user

    def _sender(self, request: Request) -> User:
        peer = peer_of(request.scope)
        # TLS checked the certificate when the connection opened, but a connection can outlive it.
        has_expired = peer is not None and self._registry.now() > peer.expires
        if peer and peer.name and not has_expired:
            return _certificate_user(peer)
        scheme, _, token = request.header(b"authorization").strip().partition(" ")
        if scheme.lower() == "bearer" and token:
            try:
                return identify_token(self._registry, token).user
            except TokenError:
                raise unauthorized() from None
        if has_expired:
            raise unauthorized()
        return ANONYMOUS

    def _borrower(self, user: User, loan: str) -> User:
        """A loan is of no use to anyone but a kubelet."""
        if KUBELET_GROUP in user.groups and loans.is_in_force(loan, self._tokens.signing_pem, self._registry.now()):
            return replace(user, groups=(*user.groups, ADMIN_GROUP))
        return user


def identify_token(registry: Registry, token: str, audiences: Sequence[str] = ()) -> Identity:
    """Whom a token stands for, toward one of `audiences` or by default the API server. Raises TokenError."""
    tokens = account_tokens(registry)
    if registry.settings.enable_bootstrap_token_auth and (user := bootstrap_user(registry, token)):
        if audiences and tokens.issuer not in audiences:
            raise TokenError("invalid bearer token")
        return Identity(user, [tokens.issuer])
    return tokens.identify(token, audiences or [tokens.issuer])


def loan_for(call: Call) -> list[tuple[bytes, bytes]]:
    """The header for the kubelet, if this is an admin who runs a command in etcd's pod, as if logged in to its node."""
    if call.user.is_admin and (call.subresource, *call.key) == ("exec", "kube-system", "etcd-controlplane"):
        loan = loans.new_loan(account_tokens(call.registry).signing_pem, call.registry.now())
        return [(loans.HEADER.encode(), loan.encode())]
    return []


@lru_cache(maxsize=1024)
def _certificate_user(peer: Peer) -> User:
    fingerprint = f"X509SHA256={hashlib.sha256(peer.certificate).hexdigest()}"
    return User(peer.name, signed_in(peer.groups), extra={CREDENTIAL_ID: [fingerprint]})
