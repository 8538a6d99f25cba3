"""Accounts, roles, bindings, signing requests and reviews get the real server's verdicts."""

from base64 import b64encode

import pytest

from minik8s.api.resources import (
    CERTIFICATE_SIGNING_REQUESTS,
    CLUSTER_ROLE_BINDINGS,
    CLUSTER_ROLES,
    ROLE_BINDINGS,
    ROLES,
    SERVICE_ACCOUNTS,
)
from minik8s.cluster import pki
from tests.harness.access import RBAC, acting_as, binding, review, rule, unmanaged, without
from tests.harness.api import typed
from tests.harness.certificates import csr_spec
from tests.harness.differential import creating, patching, same_table, sweep, updating
from tests.harness.differential import same as exactly_same
from tests.harness.mutations import mutations

CSRS = CERTIFICATE_SIGNING_REQUESTS
SUBJECTS = ["jane", {"kind": "Group", "name": "dev"}, {"kind": "ServiceAccount", "name": "bot", "namespace": "ci"}]
PATHS = {"verbs": ["get"], "nonResourceURLs": ["/logs/*"]}
EXAMPLES = {
    SERVICE_ACCOUNTS: {"secrets": [{"name": "a"}], "imagePullSecrets": [{"name": "b"}]},
    ROLES: {"rules": [rule("get list", "pods pods/log", names="web")]},
    CLUSTER_ROLES: {
        "rules": [rule("*", "deployments", "apps"), PATHS],
        "aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]},
    },
    ROLE_BINDINGS: binding("", "reader", *SUBJECTS),
    CLUSTER_ROLE_BINDINGS: binding("", "reader", *SUBJECTS, role_kind="ClusterRole"),
    CSRS: {"spec": csr_spec(expirationSeconds=86400)},
}
ASKED = {"resourceAttributes": {"verb": "get", "resource": "pods"}}
CERTIFICATE = b64encode(pki.new_authority().certificate).decode()
each_kind = pytest.mark.parametrize("resource", EXAMPLES, ids=lambda resource: resource.kind)


@pytest.fixture
def pair(pair):
    """A signing request records its sender's certificate, which differs between the servers."""
    return [acting_as(api, "root", "system:masters") for api in pair]


def example(resource, pair, **metadata):
    return EXAMPLES[resource] | {"metadata": {"name": pair[0].namespace, **metadata}}


def same(pair, send, messages=False):
    """managedFields are left out: the real server keeps none for a signing request, and we do."""
    exactly_same(pair, unmanaged(send), messages)


def condition(type_, status="True", **fields):
    return {"type": type_, "status": status, **fields}


@each_kind
def test_creates(pair, sampler, resource):
    cases = sampler(mutations(resource, example(resource, pair)), 40)
    sweep(pair, cases, lambda obj: unmanaged(creating(resource, obj, dryRun="All")))


@each_kind
def test_updates_and_columns(pair, both, sampler, resource):
    both(resource, obj := example(resource, pair))
    same_table(pair, resource, obj["metadata"]["name"])
    sweep(pair, sampler(mutations(resource, obj), 20), lambda new: unmanaged(updating(resource, new, dryRun="All")))


@each_kind
def test_the_generic_rules(pair, resource):
    obj, name = example(resource, pair), pair[0].namespace
    for metadata in ({"name": "system:Odd Name"}, {"name": "a/b"}, {"finalizers": ["bare"]}):
        same(pair, creating(resource, example(resource, pair, **metadata), dryRun="All"))

    def put(api):
        return api.http.put(api.path(resource, name), json=typed(resource, obj))

    for send in (put, creating(resource, obj), put, lambda api: api.http.delete(api.path(resource, name))):
        same(pair, send)


@pytest.mark.parametrize(
    ("resource", "fields"),
    [
        (ROLES, {"rules": [{"verbs": ["get"], "resources": ["pods"]}, {"apiGroups": [""]}, PATHS]}),
        (CLUSTER_ROLES, {"rules": [PATHS | rule("get", "pods")], "aggregationRule": {}}),
        (ROLE_BINDINGS, binding("", "", {"kind": "user", "name": "a"}, role_kind="role")),
        (ROLE_BINDINGS, binding("", "a", {"kind": "ServiceAccount", "name": "ci:bot", "apiGroup": RBAC})),
        (CLUSTER_ROLE_BINDINGS, binding("", "a", {"kind": "ServiceAccount", "name": "bot"})),
        (CSRS, {"spec": csr_spec(usages=["client", "any", "any"], expirationSeconds=60)}),
        (CSRS, {"spec": csr_spec(usages=[], signer="")}),
        (CSRS, {"spec": csr_spec() | {"request": CERTIFICATE}}),
        (CSRS, {"spec": csr_spec(subject="CN=me,O=system:masters")}),
        *(
            (CSRS, {"spec": csr_spec(signer)})
            for signer in ("kubernetes.io/legacy-unknown", "mine", "me/signer", "Me.io/A_b", "a..b/", "a.b/c.d")
        ),
    ],
)
def test_common_mistakes(pair, resource, fields):
    same(pair, creating(resource, fields | {"metadata": {"name": "a"}}, dryRun="All"), messages=True)


def test_a_binding_keeps_its_role(pair, both):
    both(ROLE_BINDINGS, binding("a", "old"))
    same(pair, patching(ROLE_BINDINGS, "a", {"roleRef": {"name": "new"}}), messages=True)


def test_the_life_of_a_signing_request(pair, both):
    both(CSRS, example(CSRS, pair))
    name, approved = pair[0].namespace, condition("Approved", reason="Fine")
    for subresource, status in [
        ("status", {"conditions": [approved]}),
        ("approval", {"conditions": [condition("Approved", "False"), condition("", ""), condition("Other", "?")]}),
        ("approval", {"conditions": [approved, approved]}),
        ("approval", {"conditions": [approved], "certificate": CERTIFICATE}),
        ("approval", {"conditions": [approved, condition("Denied")]}),
        ("approval", {"conditions": [condition("Denied")]}),
        ("status", {"conditions": [approved | {"reason": "Reworded"}, condition("Failed")]}),
        ("status", {"conditions": [approved]}),
        ("status", {"certificate": "YWJj"}),
        ("status", {"certificate": EXAMPLES[CSRS]["spec"]["request"]}),
        ("status", {"certificate": CERTIFICATE}),
        ("status", {"certificate": None}),
        ("", {"conditions": None}),
    ]:
        same(pair, patching(CSRS, name, {"status": status, "spec": {"usages": ["any"]}}, subresource), messages=True)
        same_table(pair, CSRS, name)
    for signer, count in (("kubernetes.io/kube-apiserver-client", 1), ("example.com/other", 0)):
        selector = f"metadata.name={name},spec.signerName={signer}"
        assert [len(api.list(CSRS, fieldSelector=selector)) for api in pair] == [count, count]


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("SubjectAccessReview", ASKED | {"user": "jane"}),
        ("SubjectAccessReview", {"nonResourceAttributes": {"verb": "get", "path": "/metrics"}, "groups": ["dev"]}),
        ("SelfSubjectAccessReview", ASKED),
        ("LocalSubjectAccessReview", ASKED | {"user": "jane"}),
        ("TokenReview", {"token": "abc"}),
    ],
)
def test_reviews(pair, sampler, kind, spec):
    resource = review(kind)
    if resource.namespaced:
        spec = spec | {"resourceAttributes": spec["resourceAttributes"] | {"namespace": pair[0].namespace}}
    obj = {"metadata": {}, "spec": spec}
    # The real server echoes parts of a status that was sent, and remarks on selectors that RBAC never reads.
    changes = [case for case in mutations(resource, obj) if not case[0].startswith("status")]
    cases = [("as it is", obj), ("named", obj | {"metadata": {"name": "a"}}), *sampler(changes, 25)]
    sweep(pair, cases, lambda changed: without(creating(resource, changed), "status", "evaluationError"))
