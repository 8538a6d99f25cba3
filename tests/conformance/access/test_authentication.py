"""Who a request is from: certificates, ServiceAccount tokens, bootstrap tokens, and nobody."""

import hashlib
import time
from base64 import b64encode

import jwt
import pytest

from minik8s.api.objects import random_suffix
from minik8s.api.resources import NODES, PODS, SECRETS, SERVICE_ACCOUNTS
from minik8s.api.times import parse_timestamp
from minik8s.api.tokens import ACCOUNT_NAME, TOKEN_SECRET_TYPE, SigningKey, legacy_claims, requested_claims
from minik8s.cluster import pki
from tests.harness.access import acting_as, grant, review, rule, stranger
from tests.harness.api import Api
from tests.harness.manifests import pod
from tests.harness.waiting import eventually

ISSUER = "https://kubernetes.default.svc.cluster.local"
EXTRA = "authentication.kubernetes.io/"
WHO_AM_I = review("SelfSubjectReview")


@pytest.fixture
def nobody(server):
    with stranger(server) as http:
        yield http


@pytest.fixture
def whoami(nobody):
    """The user behind a token, or the code of the refusal."""

    def ask(token):
        response = nobody.post(WHO_AM_I.path(), json={}, headers={"authorization": f"Bearer {token}"})
        return response.json()["status"]["userInfo"] if response.is_success else response.status_code

    return ask


def token_request(api, account="default", **spec):
    return api.http.post(api.path(SERVICE_ACCOUNTS, account, "token"), json={"spec": spec})


def new_token(api, **spec):
    return token_request(api, **spec).raise_for_status().json()["status"]["token"]


def token_review(api, token, **spec):
    return api.create(review("TokenReview"), {"spec": {"token": token, **spec}})["status"]


def claims_of(token):
    return jwt.decode(token, options={"verify_signature": False})


def bound_to(kind, name, **fields):
    return {"boundObjectRef": {"apiVersion": "v1", "kind": kind, "name": name, **fields}}


@pytest.fixture
def revoked(flavour, bare):
    """Asserts why a token is no longer good. A new list of audiences gets past the real server's cache."""

    def check(token, why):
        def is_refused():
            status = token_review(bare, token, audiences=[ISSUER, random_suffix()])
            assert status.get("error") == f"[invalid bearer token, {why}]"
            return True

        assert is_refused() if flavour == "minik8s" else eventually(is_refused, 15)

    return check


def test_without_credentials_only_health_and_version_answer(nobody):
    for path in ("/healthz", "/livez", "/readyz", "/version"):
        assert nobody.get(path).status_code == 200
    for path in ("/", "/api", "/apis", "/metrics", "/openapi/v3", "/openid/v1/jwks", "/admin/history"):
        assert nobody.get(path).json()["message"] == f'forbidden: User "system:anonymous" cannot get path "{path}"'
    assert nobody.get("/api/v1/secrets").status_code == 403
    assert nobody.get("/version", headers={"impersonate-user": "admin"}).status_code == 403


@pytest.mark.parametrize(
    "token",
    ["wrong", "a.b.c", "abcdef.0123456789abcdef", "é.é.é", "W1tb" * 2000 + ".e30.AA", "eyJhbGciOltdfQ.e30.AA"],
    ids=lambda token: token[:20],
)
def test_bad_credentials_are_refused_even_where_none_are_needed(nobody, token):
    response = nobody.get("/version", headers={"authorization": f"Bearer {token}".encode()})
    assert (response.status_code, response.json()["message"]) == (401, "Unauthorized")


def test_a_certificate_names_its_user_and_groups(server):
    jane = Api.connect(server.kubeconfig_for("jane", ["dev", "ops"]))
    user = jane.create(WHO_AM_I, {})["status"]["userInfo"]
    assert (user["username"], user["groups"]) == ("jane", ["dev", "ops", "system:authenticated"])
    assert len(user["extra"][f"{EXTRA}credential-id"][0]) == len(f"X509SHA256={hashlib.sha256().hexdigest()}")


def test_each_part_of_an_impersonation_needs_permission(server, bare):
    grant(bare, "ops", rule("impersonate", "serviceaccounts", names="default"))
    ops = Api.connect(server.kubeconfig_for("ops"))
    account = f"system:serviceaccount:{bare.namespace}:default"
    eventually(lambda: acting_as(ops, account).create(WHO_AM_I, {})["status"]["userInfo"]["username"] == account)
    for api, refused in [
        (acting_as(ops, "jane"), 'users "jane"'),
        (acting_as(ops, "system:serviceaccount:default:default"), 'serviceaccounts "default"'),
        (acting_as(ops, account, "system:masters"), 'groups "system:masters"'),
        (acting_as(ops, account, uid="7"), 'uids.authentication.k8s.io "7"'),
        (acting_as(ops, account, extra_scopes="all"), 'userextras.authentication.k8s.io "all"'),
    ]:
        assert api.refused("GET", "/version")["message"].startswith(f'{refused} is forbidden: User "ops" cannot imp')
    assert "without impersonating a user" in ops.http.get("/api", headers={"impersonate-group": "a"}).text


def test_a_requested_token(bare, whoami, revoked):
    account = bare.get(SERVICE_ACCOUNTS, "default")
    answer = token_request(bare).json()
    token = answer["status"]["token"]
    claims = claims_of(token)
    assert answer["spec"] == {"audiences": [ISSUER], "expirationSeconds": 3600, "boundObjectRef": None}
    assert (
        claims["exp"]
        == claims["iat"] + 3600
        == pytest.approx(parse_timestamp(answer["status"]["expirationTimestamp"]), abs=5)
    )
    assert eventually(lambda: (user := whoami(token)) != 401 and user) == {
        "username": f"system:serviceaccount:{bare.namespace}:default",
        "uid": account["metadata"]["uid"],
        "groups": ["system:serviceaccounts", f"system:serviceaccounts:{bare.namespace}", "system:authenticated"],
        "extra": {f"{EXTRA}credential-id": [f"JTI={claims['jti']}"]},
    }
    bare.delete(SERVICE_ACCOUNTS, "default")
    revoked(token, 'serviceaccounts "default" not found')
    uid = bare.create(SERVICE_ACCOUNTS, {"metadata": {"name": "default"}})["metadata"]["uid"]
    revoked(token, f"service account UID ({uid}) does not match claim ({account['metadata']['uid']})")


def test_audiences(bare, whoami):
    token = new_token(bare, audiences=["vault", "ci"])
    assert whoami(token) == 401
    assert token_review(bare, token, audiences=["ci", "other"])["audiences"] == ["ci"]
    why = f'token audiences ["vault" "ci"] is invalid for the target audiences ["{ISSUER}"]'
    assert token_review(bare, token) == {"user": {}, "error": f"[invalid bearer token, {why}]"}
    assert token_review(bare, new_token(bare))["audiences"] == [ISSUER]


@pytest.mark.parametrize("resource", [PODS, SECRETS, NODES], ids=str)
def test_a_bound_token_ends_with_its_object(bare, revoked, resource):
    name, kind = bare.namespace, resource.kind.lower()
    obj = pod(name, nodeName="absent") if resource == PODS else {"metadata": {"name": name}}
    uid = bare.create(resource, obj)["metadata"]["uid"]
    token = new_token(bare, **bound_to(resource.kind, name))
    extra = token_review(bare, token)["user"]["extra"]
    expected = {} if resource == SECRETS else {f"{kind}-name": [name], f"{kind}-uid": [uid]}
    expected |= {"node-name": ["absent"]} if resource == PODS else {}
    assert {key.removeprefix(EXTRA): v for key, v in extra.items() if "credential" not in key} == expected
    bare.delete(resource, name, gracePeriodSeconds=0)
    revoked(token, "service account token has been invalidated")
    successor = bare.create(resource, obj)["metadata"]["uid"]
    revoked(token, f"{kind} UID ({successor}) does not match service account {kind} ref claim ({uid})")
    bare.delete(resource, name, gracePeriodSeconds=0)


def test_the_token_that_is_mounted_in_a_pod_lasts_a_year(bare):
    bare.create(PODS, pod("web"))
    claims = claims_of(new_token(bare, expirationSeconds=3607, **bound_to("Pod", "web")))
    assert (claims["exp"], claims["kubernetes.io"]["warnafter"]) == (claims["iat"] + 365 * 86400, claims["iat"] + 3607)


def test_token_requests_that_are_refused(bare):
    bare.create(PODS, pod("web"))
    bare.create(SERVICE_ACCOUNTS, {"metadata": {"name": "other"}})
    invalid = 'TokenRequest.authentication.k8s.io "" is invalid: spec.expirationSeconds: Invalid value:'
    for spec, code, message in [
        ({"account": "missing"}, 404, 'serviceaccounts "missing" not found'),
        ({"expirationSeconds": 60}, 422, f"{invalid} 60: may not specify a duration less than 10 minutes"),
        ({"expirationSeconds": 2**33}, 422, f"{invalid} {2**33}: may not specify a duration larger than 2^32 seconds"),
        (bound_to("Pod", "missing"), 404, 'pods "missing" not found'),
        (bound_to("Pod", ""), 400, "Name parameter required."),
        (bound_to("Service", "web"), 400, "cannot bind token to object of type /v1, Kind=Service"),
        (bound_to("Pod", "web", uid="1"), 409, 'Operation cannot be fulfilled on Pod "web": the UID in the bound'),
        (bound_to("Pod", "web") | {"account": "other"}, 400, 'cannot bind token for serviceaccount "other" to pod'),
    ]:
        status = token_request(bare, **spec).json()
        assert (status["code"], status["message"][: len(message)]) == (code, message)


def test_tokens_that_are_old_or_foreign(server, bare, whoami):
    account, now = bare.get(SERVICE_ACCOUNTS, "default"), time.time()
    key = SigningKey((server.folder / "sa.key").read_bytes())

    def claims(issuer=ISSUER, issued=now):
        return requested_claims(account, issuer, [ISSUER], issued, 3600, {})

    eventually(lambda: whoami(key.sign(claims())) != 401)
    expired = key.sign(claims(issued=now - 7200))
    assert token_review(bare, expired)["error"] == "[invalid bearer token, service account token has expired]"
    foreign = SigningKey(pki.new_key()).sign(claims()), key.sign(claims("https://other.example"))
    for token in (expired, key.sign(claims(issued=now + 7200)), *foreign, jwt.encode(claims(), None, "none")):
        assert whoami(token) == 401


def test_a_legacy_token_lasts_as_long_as_its_secret(server, bare, whoami, revoked):
    key = SigningKey((server.folder / "sa.key").read_bytes())
    token = key.sign(legacy_claims(bare.get(SERVICE_ACCOUNTS, "default"), "token"))
    metadata = {"name": "token", "annotations": {ACCOUNT_NAME: "default"}}
    bare.create(SECRETS, {"metadata": metadata, "type": TOKEN_SECRET_TYPE, "stringData": {"token": token}})
    assert eventually(lambda: (user := whoami(token)) != 401 and user)["username"].endswith(":default")
    bare.patch(SECRETS, "token", {"data": {"token": b64encode(b"another").decode()}})
    revoked(token, "Token does not match server's copy")
    bare.delete(SECRETS, "token")
    revoked(token, "Token has been invalidated")


def test_bootstrap_tokens(server, whoami):
    secrets, made = server.api.within("kube-system"), []

    def bootstrap_token(changes, type_="bootstrap.kubernetes.io/token"):
        token_id, password = random_suffix(6), random_suffix(16)
        data = {"token-id": token_id, "token-secret": password, "usage-bootstrap-authentication": "true"} | changes
        made.append(f"bootstrap-token-{token_id}")
        secrets.create(SECRETS, {"metadata": {"name": made[-1]}, "type": type_, "stringData": data})
        return f"{token_id}.{password}"

    changes = [{"expiration": when} for when in ("2020-01-01T00:00:00Z", "2999-01-01", "2999-13-01T00:00:00Z")]
    changes += [{"usage-bootstrap-authentication": "no"}, {"token-id": "other0"}, {"token-secret": "x" * 16}]
    bad = [*map(bootstrap_token, [*changes, {"auth-extra-groups": "system:masters"}]), bootstrap_token({}, "Opaque")]
    good = bootstrap_token({"expiration": "2999-01-01T00:00:00Z", "auth-extra-groups": "system:bootstrappers:nodes"})
    assert eventually(lambda: (user := whoami(good)) != 401 and user) == {
        "username": f"system:bootstrap:{good[:6]}",
        "groups": ["system:bootstrappers", "system:bootstrappers:nodes", "system:authenticated"],
    }
    assert {whoami(token) for token in bad} == {401}
    for name in made:
        secrets.delete(SECRETS, name)


def test_the_published_keys_verify_a_token(server, bare, nobody):
    token = new_token(bare)
    headers = {"authorization": f"Bearer {token}"}
    configuration = nobody.get("/.well-known/openid-configuration", headers=headers).json()
    assert configuration == {
        "issuer": ISSUER,
        "jwks_uri": f"{server.server}/openid/v1/jwks",
        "response_types_supported": ["id_token"],
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["ES256"],
    }
    keys = jwt.PyJWKSet.from_dict(nobody.get("/openid/v1/jwks", headers=headers).json())
    claims = jwt.decode(token, keys[jwt.get_unverified_header(token)["kid"]], audience=ISSUER)
    assert claims["sub"] == f"system:serviceaccount:{bare.namespace}:default"
