"""Signs ServiceAccount tokens, and decides whether one is still good."""

import base64
import hmac
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from minik8s.api.errors import internal_error
from minik8s.api.objects import Key, Object, is_deleting, uid_of
from minik8s.api.resources import NODES, PODS, SECRETS, SERVICE_ACCOUNTS, Resource
from minik8s.api.times import parse_timestamp
from minik8s.api.tokens import Bearer, Binding, SigningKey, TokenError, VerifyingKeys
from minik8s.runtime.process import FatalError

from ..registry.registry import Registry
from .quoting import quoted_list
from .user import CREDENTIAL_ID, User, signed_in

BINDABLE = {"pod": PODS, "secret": SECRETS, "node": NODES}
Keys = TypeVar("Keys")
_RECHECK_SECONDS = 10
_DELETION_LEEWAY = 60


class Identity(NamedTuple):
    user: User
    audiences: Sequence[str]


class AccountTokens:
    """Keys are parsed on first use, since the library for them is slow to import."""

    def __init__(self, registry: Registry) -> None:
        self._registry, settings = registry, registry.settings
        self.issuer = settings.service_account_issuer
        self.signing_pem = _read(settings.service_account_signing_key_file)
        self._verifying_pem = _read(settings.service_account_key_file) or self.signing_pem
        self._verified = lru_cache(maxsize=1024)(self._verify)

    @cached_property
    def signing_key(self) -> SigningKey:
        return _parse(SigningKey, self.signing_pem, "--service-account-signing-key-file")

    @cached_property
    def verifying_keys(self) -> VerifyingKeys:
        return _parse(VerifyingKeys, self._verifying_pem, "--service-account-key-file")

    def identify(self, token: str, audiences: Sequence[str]) -> Identity:
        """The signature and the lifetime are checked every few seconds; the objects that it names, every time."""
        if not self._verifying_pem or token.count(".") != 2:
            raise TokenError("invalid bearer token")
        bearer, user = self._verified(token, self._registry.now() // _RECHECK_SECONDS)
        meant_for = bearer.audiences or [self.issuer]
        if not (shared := [audience for audience in meant_for if audience in audiences]):
            targets = quoted_list(audiences)
            raise TokenError(f"token audiences {quoted_list(meant_for)} is invalid for the target audiences {targets}")
        if bearer.legacy:
            self._check_secret(bearer, token)
        self._check_object(bearer, SERVICE_ACCOUNTS, bearer.account)
        for kind, binding in bearer.bound.items():
            if kind != "node" or "pod" not in bearer.bound:
                self._check_object(bearer, BINDABLE[kind], binding)
        return Identity(user, shared)

    def _verify(self, token: str, _period: float) -> tuple[Bearer, User]:
        bearer = self.verifying_keys.verify(token, [self.issuer], self._registry.now())
        extra = {CREDENTIAL_ID: [f"JTI={bearer.token_id}"]} if bearer.token_id else {}
        for kind in ("node", "pod"):
            if binding := bearer.bound.get(kind):
                extra |= {f"authentication.kubernetes.io/{kind}-{f}": [v] for f, v in binding._asdict().items() if v}
        return bearer, User(bearer.username, signed_in(bearer.groups), bearer.account.uid, extra)

    def _check_secret(self, bearer: Bearer, token: str) -> None:
        """A legacy token never expires, so it is revoked by deleting or changing its Secret."""
        secret = self._registry.view(SECRETS, Key(bearer.namespace, bearer.bound["secret"].name))
        if secret is None or is_deleting(secret):
            raise TokenError("Token has been invalidated")
        if not hmac.compare_digest(secret_value(secret, "token"), token.encode()):
            raise TokenError("Token does not match server's copy")

    def _check_object(self, bearer: Bearer, resource: Resource, binding: Binding) -> None:
        obj = self._registry.view(resource, Key(bearer.namespace if resource.namespaced else "", binding.name))
        is_account, noun = resource is SERVICE_ACCOUNTS, resource.kind.lower()
        if obj is None and is_account:
            raise TokenError(f'serviceaccounts "{binding.name}" not found')
        if obj is None or self._is_past_deletion(obj, 0 if bearer.legacy else _DELETION_LEEWAY):
            deleted = f"service account {bearer.namespace}/{binding.name} has been deleted"
            raise TokenError(deleted if is_account else "service account token has been invalidated")
        if binding.uid not in ("", uid_of(obj)):
            what, claim = ("service account", "claim") if is_account else (noun, f"service account {noun} ref claim")
            raise TokenError(f"{what} UID ({uid_of(obj)}) does not match {claim} ({binding.uid})")

    def _is_past_deletion(self, obj: Object, leeway: float) -> bool:
        """A pod needs its token while it shuts down, but a finalizer must not keep the token alive."""
        deadline = obj["metadata"].get("deletionTimestamp")
        return deadline is not None and parse_timestamp(deadline) + leeway <= self._registry.now()


@cache
def account_tokens(registry: Registry) -> AccountTokens:
    return AccountTokens(registry)


def secret_value(secret: Object, key: str) -> bytes:
    return base64.b64decode(secret.get("data", {}).get(key) or "")


def _read(path: Path | None) -> bytes:
    try:
        return path.read_bytes() if path else b""
    except OSError as error:
        raise FatalError(f"cannot read the ServiceAccount key {path}: {error.strerror}") from error


def _parse(load: Callable[[bytes], Keys], pem: bytes, flag: str) -> Keys:
    try:
        return load(pem)
    except ValueError as error:
        raise internal_error(f"the API server has no usable {flag}: {error}") from error
