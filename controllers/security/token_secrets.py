"""Fills each Secret of the ServiceAccount token type with a token, and deletes it when its account goes."""

from base64 import b64encode
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from minik8s.api.objects import Key, Object, annotations_of, key_of, name_of, namespace_of, uid_of
from minik8s.api.resources import SECRETS, SERVICE_ACCOUNTS
from minik8s.api.tokens import ACCOUNT_NAME, ACCOUNT_UID, TOKEN_SECRET_TYPE, SigningKey, legacy_claims
from minik8s.runtime.actions import Delete, Plan, Update

from ..base import ManagedLoop
from ..options import Options
from .pem import read_pem, read_root_ca


def _by_account(secret: Object) -> list[Key]:
    if secret.get("type") != TOKEN_SECRET_TYPE:
        return []
    return [Key(namespace_of(secret), annotations_of(secret)[ACCOUNT_NAME])]


class Pairing(NamedTuple):
    """A Secret, and the account that it names or named."""

    secret: Key
    account: Key


class TokenController(ManagedLoop):
    name = "serviceaccount-token-controller"
    aliases = ("serviceaccount-token",)

    @classmethod
    def applies(cls, options: Options) -> bool:
        return options.service_account_private_key_file is not None

    def set_up(self) -> None:
        path = self.options.service_account_private_key_file
        self._pem = read_pem("--service-account-private-key-file", path, "PRIVATE KEY")
        self.authority = read_root_ca(self.options)
        self.secrets = self.watch(SECRETS, lambda secret: [Pairing(key_of(secret), key) for key in _by_account(secret)])
        self.accounts = self.watch(SERVICE_ACCOUNTS, self._tokens_of)

    def _tokens_of(self, account: Object) -> list[Pairing]:
        return [Pairing(key_of(secret), key_of(account)) for secret in self.secrets.find(_by_account, key_of(account))]

    @cached_property
    def _key(self) -> SigningKey:
        return SigningKey(self._pem)

    async def sync(self, key: Pairing) -> Plan:
        secret, account = self.secrets.get(key.secret), self.accounts.get(key.account)
        if secret is None:
            return plan_unlisting(account, key.secret.name) if account else []
        if _by_account(secret) != [key.account]:
            return []
        if not _belongs_to(secret, account):  # the two are often made together, and either cache may be ahead
            account = await self.client.find(SERVICE_ACCOUNTS, key.account)
        return plan_token(secret, account, self.authority, lambda claims: self._key.sign(claims))


def _belongs_to(secret: Object, account: Object | None) -> bool:
    return account is not None and annotations_of(secret).get(ACCOUNT_UID) in (None, "", uid_of(account))


def plan_token(secret: Object, account: Object | None, authority: bytes, sign: Callable[[Object], str]) -> Plan:
    if account is None or not _belongs_to(secret, account):
        return [Delete(SECRETS, secret, if_unchanged=True)]
    data = dict(secret.get("data") or {})
    if authority:
        data["ca.crt"] = b64encode(authority).decode()
    if not data.get("namespace"):
        data["namespace"] = b64encode(namespace_of(secret).encode()).decode()
    if not data.get("token"):
        data["token"] = b64encode(sign(legacy_claims(account, name_of(secret))).encode()).decode()
    if data == secret.get("data"):
        return []
    metadata = secret["metadata"] | {"annotations": {**annotations_of(secret), ACCOUNT_UID: uid_of(account)}}
    return [Update(SECRETS, secret | {"metadata": metadata, "data": data})]


def plan_unlisting(account: Object, deleted_secret: str) -> Plan:
    listed = account.get("secrets", [])
    kept = [reference for reference in listed if reference.get("name") != deleted_secret]
    return [] if kept == listed else [Update(SERVICE_ACCOUNTS, account | {"secrets": kept})]
