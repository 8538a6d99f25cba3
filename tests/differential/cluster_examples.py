"""A rich, valid object of each kind that describes or tunes the cluster."""

from minik8s.api import resources as r
from minik8s.api.resources import Resource
from tests.differential.kind_checks import Example, empty_is_absent, named
from tests.differential.network_examples import CONDITION, EMPTY_SELECTOR, SELECTOR
from tests.differential.storage_examples import NOT_COMPILED

NEW_EVENTS = Resource("events.k8s.io", "v1", "events", "Event")
THEN = "2020-01-02T03:04:05.000006Z"
RULE = {"operations": ["CREATE"], "apiGroups": ["example.com"], "apiVersions": ["v1"], "resources": ["gates", "keys/*"]}
"""It matches no request, since the real server would act on it."""
MATCH_CONDITIONS = [{"name": "always", "expression": "true"}]
WEBHOOK = {
    "name": "check.example.com",
    "clientConfig": {"service": {"namespace": "n", "name": "hook", "path": "/check"}},
    "sideEffects": "None",
    "admissionReviewVersions": ["v1"],
    "rules": [RULE],
    "matchConditions": MATCH_CONDITIONS,
}


def of_cluster(group, plural, kind):
    return Resource(f"{group}.k8s.io", "v1", plural, kind, namespaced=False)


EXAMPLES = [
    Example(r.CONFIG_MAPS, named("c", data={"a.txt": "text"}, binaryData={"key": "AAE="})),
    Example(
        r.CONFIG_MAPS,
        named("c", data={"a": "b"}, immutable=True),
        label="immutable",
        known=empty_is_absent("binaryData"),
    ),
    Example(r.SECRETS, named("s", data={"key": "YQ==", "b": ""}, stringData={"key": "wins", "c": "é"})),
    Example(
        r.SECRETS, named("s", type="kubernetes.io/basic-auth", data={"username": "YQ=="}, immutable=True), label="typed"
    ),
    Example(r.LEASES, named("l", spec={"holderIdentity": "me", "leaseDurationSeconds": 15, "renewTime": THEN})),
    Example(
        r.NODES,
        {
            "metadata": {"name": "example", "labels": {"node-role.kubernetes.io/edge": "", "kubernetes.io/role": "a"}},
            "spec": {
                "podCIDR": "10.9.0.0/24",
                "providerID": "kind://a",
                "unschedulable": True,
                "taints": [{"key": "a", "value": "b", "effect": "NoSchedule"}],
            },
        },
        {
            "capacity": {"cpu": "4", "pods": "110"},
            "conditions": [{"type": "Ready", "status": "Unknown"}],
            "addresses": [{"type": "InternalIP", "address": "192.0.2.1"}],
            "nodeInfo": {"kubeletVersion": "v1.34.0", "osImage": "Linux"},
        },
        known=empty_is_absent("allocatable") | {r"conditions = .*Ready.*Ready": "who owns a repeated key differs"},
    ),
    Example(
        r.LIMIT_RANGES,
        named(
            "l",
            spec={
                "limits": [
                    {"type": "Container", "min": {"cpu": "200m"}, "max": {"cpu": "1", "memory": "1Gi"}},
                    {"type": "Pod", "max": {"cpu": "2"}, "maxLimitRequestRatio": {"cpu": "4"}},
                    {"type": "PersistentVolumeClaim", "min": {"storage": "1Gi"}},
                ]
            },
        ),
        known=empty_is_absent("limits"),
    ),
    Example(
        r.RESOURCE_QUOTAS,
        named(
            "q",
            spec={
                "hard": {"pods": "5", "limits.cpu": "2", "count/jobs.batch": "1"},
                "scopes": ["Terminating"],
                "scopeSelector": {
                    "matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["a"]}]
                },
            },
        ),
        {"hard": {"pods": "5", "limits.cpu": "2"}, "used": {"pods": "1"}},
    ),
    Example(r.PRIORITY_CLASSES, named("example", value=1000, description="High")),
    Example(
        r.RUNTIME_CLASSES,
        named(
            "example",
            handler="runsc",
            overhead={"podFixed": {"cpu": "250m"}},
            scheduling={"nodeSelector": {"a": "b"}, "tolerations": [{"key": "a", "operator": "Exists"}]},
        ),
    ),
    Example(
        of_cluster("apiregistration", "apiservices", "APIService"),
        named(
            "v1.example.com",
            spec={"group": "example.com", "version": "v1", "groupPriorityMinimum": 9, "versionPriority": 9},
        ),
    ),
    *(
        Example(
            of_cluster("admissionregistration", f"{verb.lower()}webhookconfigurations", f"{verb}WebhookConfiguration"),
            named("example", webhooks=[WEBHOOK]),
            known=NOT_COMPILED | empty_is_absent("caBundle") | EMPTY_SELECTOR,
        )
        for verb in ("Mutating", "Validating")
    ),
    Example(
        of_cluster("admissionregistration", "validatingadmissionpolicies", "ValidatingAdmissionPolicy"),
        named(
            "example",
            spec={
                "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
                "matchConstraints": {"resourceRules": [RULE]},
                "matchConditions": MATCH_CONDITIONS,
                "variables": [{"name": "most", "expression": "5"}],
                "validations": [{"expression": "object.spec.replicas <= 5", "message": "too many"}],
                "auditAnnotations": [{"key": "seen", "valueExpression": "'yes'"}],
            },
        ),
        {"conditions": [CONDITION]},
        known=NOT_COMPILED | {"fieldRef": "its JSONPath is not parsed"},
    ),
    Example(
        of_cluster("admissionregistration", "validatingadmissionpolicybindings", "ValidatingAdmissionPolicyBinding"),
        named(
            "example",
            spec={
                "policyName": "absent",
                "validationActions": ["Deny"],
                "paramRef": {"name": "p", "parameterNotFoundAction": "Deny"},
                "matchResources": {"namespaceSelector": SELECTOR},
            },
        ),
    ),
    Example(
        of_cluster("flowcontrol.apiserver", "flowschemas", "FlowSchema"),
        named(
            "example",
            spec={
                "priorityLevelConfiguration": {"name": "catch-all"},
                "distinguisherMethod": {"type": "ByUser"},
                "rules": [
                    {
                        "subjects": [
                            {"kind": "ServiceAccount", "serviceAccount": {"namespace": "n", "name": "*"}},
                            {"kind": "User", "user": {"name": "u"}},
                        ],
                        "resourceRules": [
                            {"verbs": ["get"], "apiGroups": [""], "resources": ["*"], "namespaces": ["n"]}
                        ],
                        "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["/healthz/*"]}],
                    }
                ],
            },
        ),
        {"conditions": [{"type": "Dangling", "status": "False"}]},
    ),
    Example(
        of_cluster("flowcontrol.apiserver", "prioritylevelconfigurations", "PriorityLevelConfiguration"),
        named("example", spec={"type": "Limited", "limited": {"limitResponse": {"type": "Queue", "queuing": {}}}}),
    ),
]


def events(namespace):
    """They must name the namespace that they are in."""
    subject = {"kind": "Pod", "namespace": namespace, "name": "web", "fieldPath": "spec"}
    core = {"count": 2, "source": {"component": "kubelet", "host": "n"}, "firstTimestamp": "2020-01-01T00:00:00Z"}
    new = {"eventTime": THEN, "action": "Pull", "note": " done ", "series": {"count": 3, "lastObservedTime": THEN}}
    new |= {"reportingController": "example.com/agent", "reportingInstance": "one"}
    return {
        "core": Example(r.EVENTS, named("core", type="Normal", reason="Pulled", involvedObject=subject, **core)),
        "new": Example(NEW_EVENTS, named("new", type="Warning", reason="Failed", regarding=subject, **new)),
    }
