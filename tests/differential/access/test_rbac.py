"""Decisions, refusals and escalation checks are the real server's, word for word."""

import random

import pytest

from minik8s.api.resources import (
    CERTIFICATE_SIGNING_REQUESTS,
    CLUSTER_ROLE_BINDINGS,
    CLUSTER_ROLES,
    CONFIG_MAPS,
    DEPLOYMENTS,
    PODS,
    ROLE_BINDINGS,
    ROLES,
)
from tests.harness.access import RBAC, acting_as, agree, binding, grant, review, rule, unmanaged
from tests.harness.api import APPLY, typed
from tests.harness.certificates import csr_spec
from tests.harness.differential import creating, patching, same
from tests.harness.waiting import eventually


def as_user(pair, *identity, **headers):
    return [acting_as(api, *identity, **headers) for api in pair]


def getting(resource, name="", subresource="", **params):
    return lambda api: api.http.get(api.path(resource, name, subresource), params=params)


def role(*rules, **fields):
    return {"metadata": {"name": "new"}, "rules": list(rules), **fields}


@pytest.fixture
def grant_everywhere(pair, both):
    """Gives cluster-wide rules to a new user, and returns that user's clients."""

    def give(*rules):
        name = pair[0].namespace
        both(CLUSTER_ROLES, {"metadata": {"name": name}, "rules": list(rules)})
        both(CLUSTER_ROLE_BINDINGS, binding(name, name, name, role_kind="ClusterRole"))
        return as_user(pair, name)

    return give


@pytest.mark.parametrize(
    "request_line",
    [
        "GET /api/v1/pods",
        "GET /api/v1/namespaces/default/pods?watch=true&fieldSelector=metadata.name=web",
        "GET /api/v1/namespaces/default",
        "GET /api/v1/namespaces/default/pods/web/log",
        "POST /api/v1/namespaces/default/pods/web/exec",
        "DELETE /apis/apps/v1/namespaces/default/deployments",
        "PATCH /apis/apps/v1/namespaces/default/deployments/web/scale",
        "GET /apis/no.such.group/v1/things/<b>",
        "GET /metrics",
        "POST /version",
        "GET /",
    ],
)
def test_refusals(pair, request_line):
    agree(as_user(pair, "nobody"), lambda api: api.http.request(*request_line.split()), 403)


def test_a_rule_for_some_names(pair, both):
    both(CONFIG_MAPS, {"metadata": {"name": "mine"}})
    for api in pair:
        grant(api, "jane", rule("get list patch", "configmaps", names="mine other"))
    jane = as_user(pair, "jane")
    agree(jane, getting(CONFIG_MAPS, "mine"), 200)
    agree(jane, getting(CONFIG_MAPS, "yours"), 403)
    agree(jane, getting(CONFIG_MAPS), 403)
    assert [len(api.list(CONFIG_MAPS, fieldSelector="metadata.name=mine")) for api in jane] == [1, 1]
    other = typed(CONFIG_MAPS, {"metadata": {"name": "other"}})
    agree(jane, patching(CONFIG_MAPS, "other", other, content_type=APPLY, fieldManager="jane"), 403)


def test_a_binding_to_a_missing_role_is_explained(pair, both):
    both(ROLE_BINDINGS, binding("a", "typo", "jane"))
    agree(as_user(pair, "jane"), getting(DEPLOYMENTS), 403)
    both(ROLES, role(rule("get", "deployments", "apps")) | {"metadata": {"name": "typo"}})
    agree(as_user(pair, "jane"), getting(DEPLOYMENTS, "web"), 404)


@pytest.mark.parametrize(
    "subject",
    [
        {"kind": "ServiceAccount", "name": "bot"},
        {"kind": "Group", "name": "system:serviceaccounts"},
        {"kind": "Group", "name": "system:authenticated"},
    ],
)
@pytest.mark.parametrize("kind", ["Role", "ClusterRole"])
def test_the_reason_names_the_binding(pair, both, subject, kind):
    both(ROLES, role(rule("*", "*", "*")) | {"metadata": {"name": "cluster-admin"}})
    both(ROLE_BINDINGS, binding("a", "cluster-admin", subject, role_kind=kind))
    namespace = pair[0].namespace
    bot = as_user(pair, f"system:serviceaccount:{namespace}:bot")
    agree(bot, getting(PODS, "web"), 404)
    for asked in (namespace, "default", ""):
        spec = {"resourceAttributes": {"verb": "get", "resource": "pods", "namespace": asked}}
        same(bot, creating(review("SelfSubjectAccessReview"), {"spec": spec}))


def test_random_rules_and_questions(pair, sampler):
    pick = random.Random(1).choice
    verbs, groups, names = ["get", "list", "*"], ["", "apps", "*"], [None, None, "a", "*", "a b"]
    resources = ["pods", "pods/log", "*", "*/log", "pods/*", "nodes"]
    users = [f"user{number}" for number in range(8)]
    for user in users:
        rules = [rule(pick(verbs), pick(resources), pick(groups), pick(names)) for _ in range(4)]
        for api in pair:
            grant(api, user, *rules, rule("get", "configmaps"))
    agree(as_user(pair, users[-1]), getting(CONFIG_MAPS, "none"), 404)
    choices = {"verb": verbs, "group": groups, "resource": ["pods", "nodes", "*"], "subresource": ["", "log"]}
    choices |= {"name": ["", "a", "b"], "namespace": [pair[0].namespace]}
    specs = [{"user": pick(users), "resourceAttributes": {k: pick(v) for k, v in choices.items()}} for _ in range(600)]
    for spec in sampler(specs, 100):
        same(pair, creating(review("SubjectAccessReview"), {"spec": spec}))


def test_paths(pair, grant_everywhere):
    user = grant_everywhere({"verbs": ["get"], "nonResourceURLs": ["/exact", "/below/*"]})
    eventually(lambda: user[1].http.get("/exact").status_code == 404)
    for path in ("/exact", "/exact/", "/below", "/below/", "/below/a/b"):
        spec = {"nonResourceAttributes": {"verb": "get", "path": path}}
        same(user, creating(review("SelfSubjectAccessReview"), {"spec": spec}))


def test_the_list_of_rules(pair, both):
    both(ROLE_BINDINGS, binding("a", "typo", "jane"))
    for api in pair:
        grant(api, "jane", rule("get", "pods", names="web"))
    jane, resource = as_user(pair, "jane"), review("SelfSubjectRulesReview")
    agree(jane, getting(PODS, "web"), 404)
    ours, real = (api.create(resource, {"spec": {"namespace": api.namespace}}) for api in jane)
    for answer in (ours, real):
        for rules in ("resourceRules", "nonResourceRules"):
            answer["status"][rules].sort(key=lambda entry: sorted(entry.items()))
    assert ours == real
    agree(jane, creating(resource, {"spec": {}}), 400)


@pytest.mark.parametrize(
    ("resource", "obj", "code"),
    [
        (ROLES, role(rule("get", "pods", names="web"), rule("get", "pods/log")), 201),
        (ROLES, role(rule("get delete list", "pods secrets")), 403),
        (ROLES, role(rule("*", "pods"), rule("get", "*", "*")), 403),
        (ROLES, role(rule("get", "configmaps", names="mine")), 201),
        (ROLES, role(rule("get list", "configmaps", names="mine yours")), 403),
        (ROLES, role(rule("get", "configmaps")), 403),
        (ROLES, role({"verbs": ["get", "put"], "nonResourceURLs": ["/x"]}), 403),
        (ROLE_BINDINGS, binding("new", "lead", "joe"), 201),
        (ROLE_BINDINGS, binding("new", "cluster-admin", "joe", role_kind="ClusterRole"), 403),
        (ROLE_BINDINGS, binding("new", "system:node", "joe", role_kind="ClusterRole"), 201),
        (ROLE_BINDINGS, binding("new", "missing", "joe"), 404),
        (ROLE_BINDINGS, binding("new", "missing", "joe", role_kind="ClusterRole"), 404),
    ],
)
def test_escalation(pair, resource, obj, code):
    held = [rule("create", "roles rolebindings", RBAC), rule("bind", "clusterroles", RBAC, "system:node")]
    for api in pair:
        grant(api, "lead", *held, rule("get", "pods */log"), rule("get", "configmaps", names="mine"))
    agree(as_user(pair, "lead"), creating(resource, obj, dryRun="All"), code)


def test_escalation_by_update(pair, both):
    both(ROLES, role(rule("*", "secrets"), metadata={"name": "strong", "finalizers": ["a.b/c"]}))
    both(ROLE_BINDINGS, binding("strong", "strong"))
    both(ROLE_BINDINGS, binding("dangling", "missing"))
    for api in pair:
        grant(api, "lead", rule("patch", "roles rolebindings", RBAC))
    lead, more = as_user(pair, "lead"), {"rules": [rule("get", "pods")]}
    agree(lead, patching(ROLES, "strong", {"metadata": {"finalizers": None}}, dryRun="All"), 200)
    agree(lead, patching(ROLES, "strong", more, dryRun="All"), 403)
    for name, code in (("strong", 403), ("dangling", 404)):
        agree(lead, patching(ROLE_BINDINGS, name, binding(name, "", "lead") | {"roleRef": {}}, dryRun="All"), code)
    for api in pair:
        grant(api, "lead", rule("escalate", "roles", RBAC, "strong"), name="escalator")
    agree(lead, patching(ROLES, "strong", more, dryRun="All"), 200)


def test_aggregation_takes_a_cluster_admin(grant_everywhere):
    user = grant_everywhere(rule("create", "clusterroles", RBAC))
    agree(user, creating(CLUSTER_ROLES, role(rules=None), dryRun="All"), 201)
    agree(user, creating(CLUSTER_ROLES, role(aggregationRule={"clusterRoleSelectors": [{}]}), dryRun="All"), 403)


@pytest.mark.parametrize(("signer", "code"), [("a.io/one", 200), ("b.io/any", 200), ("a.io/two", 403)])
def test_approving_and_signing_need_the_signer(pair, grant_everywhere, signer, code):
    resource, name = CERTIFICATE_SIGNING_REQUESTS, pair[0].namespace
    user = grant_everywhere(
        rule("*", "*/approval */status", resource.group), rule("*", "signers", "*", "a.io/one b.io/*")
    )
    request = {"metadata": {"name": name}, "spec": csr_spec(signer)}
    for api in as_user(pair, "root", "system:masters"):
        api.create(resource, request)
    for subresource, type_ in (("approval", "Approved"), ("status", "Failed")):
        status = {"conditions": [{"type": type_, "status": "True"}]}
        agree(user, unmanaged(patching(resource, name, {"status": status}, subresource, dryRun="All")), code)
    for api in pair:
        api.delete(resource, name)


@pytest.mark.parametrize(
    ("identity", "headers"),
    [
        (["jane"], {}),
        (["jane", "dev", "ops"], {"uid": "7", "extra_scopes": "a", "extra_example.com%2fteam": "b"}),
        (["jane", "system:authenticated", "dev"], {}),
        (["system:serviceaccount:ci:bot"], {}),
        (["system:serviceaccount:ci:bot", "dev"], {}),
        (["system:serviceaccount:Not:Valid"], {}),
        (["system:anonymous"], {}),
        (["system:anonymous", "system:masters"], {}),
    ],
)
def test_impersonated_identities(pair, identity, headers):
    same(as_user(pair, *identity, **headers), creating(review("SelfSubjectReview"), {}), messages=True)
