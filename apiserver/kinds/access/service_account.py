"""ServiceAccount, and its `token` subresource."""

from collections.abc import Iterator

from minik8s.api.errors import bad_request, conflict
from minik8s.api.objects import Key, Object, annotations_of, name_of, uid_of
from minik8s.api.pods import node_of
from minik8s.api.resources import NODES, PODS, Resource
from minik8s.api.times import timestamp
from minik8s.api.tokens import Binding, requested_claims

from ...admission.service_account import ENFORCE_MOUNTABLE_SECRETS, PROJECTED_TOKEN_SECONDS
from ...auth.account_tokens import BINDABLE, account_tokens
from ...auth.quoting import quoted
from ...registry.call import Call
from ...registry.columns import AGE, NAME, Column
from ...registry.invalid import refuse_if_invalid
from ...registry.schemas import BuiltinSchema
from ...registry.strategy import Strategy
from ...registry.subresources import Action
from ...schema.defaults import default_values
from ..field_rules import token_lifetime

_TOKEN_REQUESTS = Resource("authentication.k8s.io", "v1", "TokenRequest", "TokenRequest")
_YEAR = 365 * 86400

default_values("authentication.v1.TokenRequestSpec", expirationSeconds=3600)


class Token(Action):
    """Signs a token. Nothing is stored: it is revoked by deleting the account, or the object it is bound to."""

    schema = BuiltinSchema("authentication.k8s.io", "v1", "TokenRequest")

    def run(self, call: Call, body: Object) -> Object:
        registry, tokens, spec = call.registry, account_tokens(call.registry), body["spec"]
        account, seconds = registry.read(call), spec["expirationSeconds"]
        if (uid := body["metadata"].setdefault("uid", uid_of(account))) != uid_of(account):
            why = f"the UID in the token request ({uid}) does not match the UID of the service account"
            raise conflict(_TOKEN_REQUESTS, call.name, f"{why} ({uid_of(account)})")
        errors = token_lifetime("spec.expirationSeconds", seconds)
        refuse_if_invalid(_TOKEN_REQUESTS.group, _TOKEN_REQUESTS.kind, "", errors)
        audiences = spec["audiences"] = spec["audiences"] or [tokens.issuer]
        bound = {} if spec["boundObjectRef"] is None else _bindings(call, spec["boundObjectRef"])
        claims = requested_claims(account, tokens.issuer, audiences, registry.now(), seconds, bound)
        expiry = claims["exp"]
        if "pod" in bound and seconds == PROJECTED_TOKEN_SECONDS and set(audiences) == {tokens.issuer}:
            # Many programs read the token that is mounted in their pod only once, so that one lasts longer.
            claims["kubernetes.io"]["warnafter"], claims["exp"] = expiry, claims["iat"] + _YEAR
        body["metadata"]["creationTimestamp"] = registry.timestamp()
        return body | {"status": {"token": tokens.signing_key.sign(claims), "expirationTimestamp": timestamp(expiry)}}


def _bindings(call: Call, reference: Object) -> dict[str, Binding]:
    api_version, kind, name = (reference.get(field, "") for field in ("apiVersion", "kind", "name"))
    group, _, version = api_version.rpartition("/")
    resource = BINDABLE.get(kind.lower())
    if resource is None or resource.kind != kind or group:
        raise bad_request(f"cannot bind token to object of type {group}/{version}, Kind={kind}")
    if not name:
        raise bad_request("Name parameter required.")
    obj = call.registry.read(call.about(resource, Key(call.namespace if resource.namespaced else "", name)))
    bound = {kind.lower(): Binding(name, uid_of(obj))}
    if resource is PODS:
        if obj["spec"].get("serviceAccountName") != call.name:
            why = "to pod running with different serviceaccount name."
            raise bad_request(f"cannot bind token for serviceaccount {quoted(call.name)} {why}")
        if node_of(obj):
            node = call.registry.view(NODES, Key("", node_of(obj)))
            bound["node"] = Binding(name_of(node), uid_of(node)) if node else Binding(node_of(obj))
    if (uid := reference.get("uid", uid_of(obj))) != uid_of(obj):
        why = f"the UID in the bound object reference ({uid}) does not match the UID in record"
        raise conflict(
            resource._replace(plural=kind), name, f"{why}. The object might have been deleted and then recreated"
        )
    return bound


class ServiceAccountStrategy(Strategy):
    serves = ("", "v1", "serviceaccounts")
    finalizers_need_domain = returns_deleted_object = True
    columns = (NAME, Column("Secrets", lambda account: len(account.get("secrets", ()))), AGE)
    subresources = {"token": Token()}

    def prepare_create(self, call: Call, obj: Object) -> None:
        if "secrets" in obj:  # a reference can name only a Secret in the same namespace
            obj["secrets"] = [{"name": secret["name"]} if "name" in secret else {} for secret in obj["secrets"]]

    def prepare_update(self, call: Call, obj: Object, old: Object) -> None:
        self.prepare_create(call, obj)

    def warnings(self, obj: Object, old: Object | None) -> Iterator[str]:
        if ENFORCE_MOUNTABLE_SECRETS in annotations_of(obj) and not (
            old and ENFORCE_MOUNTABLE_SECRETS in annotations_of(old)
        ):
            advice = "prefer separate namespaces to isolate access to mounted secrets"
            yield f"metadata.annotations[{ENFORCE_MOUNTABLE_SECRETS}]: deprecated in v1.32+; {advice}"
