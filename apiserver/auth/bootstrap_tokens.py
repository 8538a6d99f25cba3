"""Bootstrap tokens, such as `abcdef.0123456789abcdef`: a new node's first credentials, kept in a Secret."""

import hmac
import re

from minik8s.api.objects import Key, is_deleting
from minik8s.api.resources import SECRETS
from minik8s.api.times import parse_timestamp

from ..registry.registry import Registry
from .account_tokens import secret_value
from .user import User, signed_in

_TOKEN = re.compile(r"([a-z0-9]{6})\.([a-z0-9]{16})")
_EXTRA_GROUP = re.compile(r"system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]")
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)")


def bootstrap_user(registry: Registry, token: str) -> User | None:
    if not (parts := _TOKEN.fullmatch(token)):
        return None
    token_id, password = parts.groups()
    secret = registry.view(SECRETS, Key("kube-system", f"bootstrap-token-{token_id}"))
    if secret is None or is_deleting(secret) or secret.get("type") != "bootstrap.kubernetes.io/token":
        return None

    def text(key: str) -> str:
        return secret_value(secret, key).decode(errors="replace")

    groups = extra.split(",") if (extra := text("auth-extra-groups")) else []
    is_good = (
        hmac.compare_digest(secret_value(secret, "token-secret"), password.encode())
        and text("token-id") == token_id
        and text("usage-bootstrap-authentication") == "true"
        and not _has_expired(text("expiration"), registry.now())
        and all(map(_EXTRA_GROUP.fullmatch, groups))
    )
    if not is_good:
        return None
    return User(f"system:bootstrap:{token_id}", signed_in(sorted({"system:bootstrappers", *groups})))


def _has_expired(expiration: str, now: float) -> bool:
    """A time that cannot be read counts as past."""
    try:
        return bool(expiration) and (not _RFC_3339.fullmatch(expiration) or parse_timestamp(expiration) < now)
    except ValueError:
        return True
