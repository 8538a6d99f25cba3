"""Tokens, signatures, the root authority and aggregated rules."""

from base64 import b64decode, b64encode
from types import SimpleNamespace

import pytest

from minik8s.api.times import timestamp
from minik8s.api.tokens import ACCOUNT_UID
from minik8s.cluster import pki
from minik8s.controllers.security.aggregation import plan_aggregate
from minik8s.controllers.security.bootstrap import plan_expiry, plan_signatures
from minik8s.controllers.security.pem import read_root_ca
from minik8s.controllers.security.root_ca import DESCRIPTION, plan_root_ca
from minik8s.controllers.security.token_secrets import plan_token, plan_unlisting
from minik8s.runtime.actions import Create, Delete, Requeue, Update
from minik8s.runtime.process import FatalError

NOW = 1_900_000_000
ACCOUNT = {"metadata": {"namespace": "shop", "name": "robot", "uid": "u1"}, "secrets": [{"name": "key"}]}


def secret(name, data, annotations=None):
    data = {key: b64encode(value.encode()).decode() for key, value in data.items()}
    return {"metadata": {"namespace": "shop", "name": name, "annotations": annotations}, "data": data}


def kinds(plan):
    return [type(action) for action in plan]


FULL = {"ca.crt": "ca", "namespace": "shop", "token": "old"}


@pytest.mark.parametrize(
    ("data", "written"),
    [
        ({}, [FULL | {"token": "system:serviceaccount:shop:robot"}]),
        (FULL | {"ca.crt": "earlier"}, [FULL]),
        (FULL, []),
    ],
)
def test_a_token_is_made_once_and_the_authority_kept_current(data, written):
    plan = plan_token(secret("key", data), ACCOUNT, b"ca", lambda claims: claims["sub"])
    assert [{key: b64decode(value).decode() for key, value in u.obj["data"].items()} for u in plan] == written


@pytest.mark.parametrize(("account", "uid"), [(None, ""), (ACCOUNT, "an earlier account")])
def test_a_token_without_its_account_is_deleted(account, uid):
    assert kinds(plan_token(secret("key", FULL, {ACCOUNT_UID: uid}), account, b"ca", str)) == [Delete]


def test_an_account_forgets_a_deleted_token():
    assert plan_unlisting(ACCOUNT, "key")[0].obj["secrets"] == plan_unlisting(ACCOUNT, "other") == []


def bootstrap(**fields):
    usual = {"token-id": "abc123", "token-secret": "0123456789abcdef", "usage-bootstrap-signing": "true"}
    return secret("bootstrap-token-abc123", usual | fields)


@pytest.mark.parametrize(
    ("fields", "signs", "cleaning"),
    [
        ({}, True, []),
        ({"expiration": timestamp(NOW + 5)}, True, [Requeue]),
        ({"expiration": timestamp(NOW)}, False, [Delete]),
        ({"expiration": "2999-01-01"}, False, [Delete]),
        ({"expiration": "2999-13-01T00:00:00Z"}, False, [Delete]),
        ({"usage-bootstrap-signing": "yes"}, False, []),
        ({"token-id": "zzz999"}, False, []),
        ({"token-secret": ""}, False, []),
    ],
)
def test_a_bootstrap_token(fields, signs, cleaning):
    info = {"data": {"kubeconfig": "k", "jws-kubeconfig-old000": "stale"}}
    (update,) = plan_signatures(info, [bootstrap(**fields)], NOW)
    assert list(update.obj["data"]) == ["kubeconfig", "jws-kubeconfig-abc123"][: 1 + signs]
    assert Update not in kinds(plan_signatures(update.obj, [bootstrap(**fields)], NOW))
    assert kinds(plan_expiry(bootstrap(**fields), NOW)) == cleaning


@pytest.mark.parametrize(
    ("namespace", "current", "expected"),
    [
        ({}, None, [Create]),
        ({"deletionTimestamp": "t"}, None, []),
        ({}, {"metadata": {"annotations": {DESCRIPTION: "any"}}, "data": {"ca.crt": "ca"}}, []),
        ({}, {"metadata": {"annotations": {DESCRIPTION: "any"}}}, [Update]),
        ({}, {"metadata": {}, "data": {"ca.crt": "ca"}}, [Update]),
    ],
)
def test_the_root_authority(namespace, current, expected):
    assert kinds(plan_root_ca({"metadata": {"name": "shop", **namespace}}, current, "ca")) == expected


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "No such file"),
        (b"text", "holds no certificate"),
        (pki.new_authority().certificate + pki.new_key(), "private key"),
    ],
    ids=["missing", "text", "with a key"],
)
def test_a_bad_root_ca_file_is_refused(tmp_path, content, reason):
    if content:
        (tmp_path / "ca").write_bytes(content)
    with pytest.raises(FatalError, match=f"--root-ca-file .*{reason}"):
        read_root_ca(SimpleNamespace(root_ca_file=tmp_path / "ca"))


def role(name, rules, label="in", **fields):
    return {"metadata": {"name": name, "labels": {label: "yes"}}, "rules": rules, **fields}


@pytest.mark.parametrize(
    ("has", "others", "written"),
    [
        (None, [], []),
        (["own"], [], [[]]),
        (None, [role("b", ["y", "z"]), role("a", ["x", "y"]), role("c", None)], [["x", "y", "z"]]),
        (["x"], [role("a", ["x"]), role("b", ["y"], "out")], []),
    ],
)
def test_aggregation(has, others, written):
    aggregate = role("all", has, aggregationRule={"clusterRoleSelectors": [{"matchLabels": {"in": "yes"}}]})
    assert [update.obj["rules"] for update in plan_aggregate(aggregate, [aggregate, *others])] == written
