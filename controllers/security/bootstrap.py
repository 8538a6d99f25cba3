"""Bootstrap tokens, with which a node joins: one controller signs `cluster-info` with them, one expires them."""

import contextlib
import math
import re
import warnings
from base64 import b64decode
from collections.abc import Iterable

from minik8s.api.objects import Key, Object, key_of, name_of, namespace_of
from minik8s.api.resources import CONFIG_MAPS, SECRETS
from minik8s.api.times import parse_timestamp
from minik8s.runtime.actions import Delete, Plan, Requeue, Update

from ..base import ManagedLoop

CLUSTER_INFO = Key("kube-public", "cluster-info")
SIGNATURE_PREFIX = "jws-kubeconfig-"


def _is_token(secret: Object) -> bool:
    return secret.get("type") == "bootstrap.kubernetes.io/token" and namespace_of(secret) == "kube-system"


def _if_token(secret: Object) -> list[bool]:
    """An index that holds only the tokens."""
    return [True] if _is_token(secret) else []


class BootstrapSigner(ManagedLoop):
    """A node that has only a token can trust the authority in `cluster-info`, since that token signed it."""

    name = "bootstrap-signer-controller"
    aliases = ("bootstrapsigner",)
    on_by_default = False

    def set_up(self) -> None:
        self.secrets = self.watch(SECRETS, lambda secret: [CLUSTER_INFO] if _is_token(secret) else [])
        self.config_maps = self.watch(CONFIG_MAPS, lambda c: [CLUSTER_INFO] if key_of(c) == CLUSTER_INFO else [])

    async def sync(self, key: Key) -> Plan:
        info = self.config_maps.get(key)
        return plan_signatures(info, self.secrets.find(_if_token, True), self.clock.now()) if info else []


class TokenCleaner(ManagedLoop):
    name = "token-cleaner-controller"
    aliases = ("tokencleaner",)
    on_by_default = False

    def set_up(self) -> None:
        self.secrets = self.watch(SECRETS, lambda secret: [key_of(secret)] if _is_token(secret) else [])

    async def sync(self, key: Key) -> Plan:
        secret = self.secrets.get(key)
        return plan_expiry(secret, self.clock.now()) if secret and _is_token(secret) else []


def plan_signatures(info: Object, tokens: Iterable[Object], now: float) -> Plan:
    current = info.get("data") or {}
    if "kubeconfig" not in current:
        return []
    signers = [token for token in tokens if _may_sign(token) and _expiry(token) > now]
    data = {key: value for key, value in current.items() if not key.startswith(SIGNATURE_PREFIX)}
    for token in signers:
        data[SIGNATURE_PREFIX + _field(token, "token-id")] = _detached_signature(current["kubeconfig"], token)
    next_expiry = [Requeue(_expiry(token) - now) for token in signers if _expiry(token) < math.inf]
    return next_expiry if data == current else [Update(CONFIG_MAPS, info | {"data": data})]


def plan_expiry(token: Object, now: float) -> Plan:
    left = _expiry(token) - now
    if left <= 0:
        return [Delete(SECRETS, token, if_unchanged=True)]
    return [Requeue(left)] if left < math.inf else []


def _field(token: Object, name: str) -> str:
    return b64decode((token.get("data") or {}).get(name) or "").decode(errors="replace")


def _expiry(token: Object) -> float:
    """A token whose expiration cannot be read has expired."""
    if not (text := _field(token, "expiration")):
        return math.inf
    with contextlib.suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)", text):
            return parse_timestamp(text)
    return 0


def _may_sign(token: Object) -> bool:
    named = re.fullmatch("bootstrap-token-([a-z0-9]{6})", name_of(token))
    usable = _field(token, "usage-bootstrap-signing") == "true" and bool(_field(token, "token-secret"))
    return usable and named is not None and named[1] == _field(token, "token-id")


def _detached_signature(content: str, token: Object) -> str:
    """A JWS without its payload, which the reader already has."""
    import jwt

    headers = {"kid": _field(token, "token-id"), "typ": None}
    with warnings.catch_warnings(action="ignore"):  # the format fixes a key that is shorter than PyJWT advises
        header, _, signature = (
            jwt.PyJWS().encode(content.encode(), _field(token, "token-secret"), "HS256", headers).split(".")
        )
    return f"{header}..{signature}"
