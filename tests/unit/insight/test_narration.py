import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.secrets import without_values
from minik8s.insight.history import Change, actor_of
from minik8s.insight.narration import narrate
from tests.harness.manifests import workload

READY = {"podIP": "10.244.1.2", "conditions": [{"type": "Ready", "status": "True"}]}


def pod(node=None, status=None, **metadata):
    return {"kind": "Pod", "metadata": {"name": "a", **metadata}, "spec": {"nodeName": node}, "status": status}


def deployment(replicas=2, image="nginx", available=0):
    status = {"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "availableReplicas": available}
    rest = {"kind": "Deployment", "metadata": {"name": "a", "generation": 1}, "status": status}
    return workload("a", {"image": image}, replicas=replicas) | rest


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (None, deployment(), "created Deployment a: 2 replicas of nginx"),
        (deployment(), deployment(3), "scaled Deployment a from 2 to 3"),
        (deployment(), deployment(image="httpd"), "changed the image of Deployment a to httpd"),
        (deployment(), deployment(available=1), None),
        (
            deployment(),
            deployment(available=2),
            "reported that Deployment a has 2 of 2 replicas up to date and available",
        ),
        (pod(), pod("node01"), "bound Pod a to node01"),
        (pod("node01"), pod("node01", READY), "reported that Pod a is Ready at 10.244.1.2"),
        (pod(), pod(deletionTimestamp="soon"), "asked Pod a to terminate"),
        (pod(status=READY, deletionTimestamp="soon"), pod(deletionTimestamp="soon"), None),
    ],
)
def test_a_change_in_words(old, new, words):
    resource = "pods" if new["kind"] == "Pod" else "deployments.apps"
    assert narrate(Change("MODIFIED" if old else "ADDED", resource, new["kind"], new, old)) == words


def widget_update(old, new):
    old, new = ({**obj, "metadata": {"name": "w", **obj.get("metadata", {})}} for obj in (old, new))
    return narrate(Change("MODIFIED", "widgets.example.com", "Widget", new, old))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ({"spec": {"size": 1}}, {"spec": {"size": 2}}, "updated Widget w: changed spec.size from 1 to 2"),
        ({"spec": {"on": True}}, {"spec": {}}, "updated Widget w: removed spec.on"),
        ({}, {"metadata": {"labels": {"a": "b"}}}, "updated Widget w: set the label a to b"),
        ({"metadata": {"finalizers": ["x/y"]}}, {}, "updated Widget w: removed the finalizer x/y"),
        (
            {"spec": {"parts": [{"name": "a", "n": 1}, {"name": "b"}]}},
            {"spec": {"parts": [{"name": "b"}, {"name": "a", "n": 2}]}},
            "updated Widget w: changed spec.parts[a].n from 1 to 2",
        ),
        ({}, {"status": {"phase": "Up"}}, "reported on Widget w: set phase to Up"),
        (
            {},
            {"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "NoFuel"}]}},
            "reported on Widget w: Ready is False (NoFuel)",
        ),
        ({}, {"status": {"observedGeneration": 2}}, None),
    ],
)
def test_any_kind_is_told_field_by_field(old, new, words):
    assert widget_update(old, new) == words


KEYS = st.sampled_from(["name", "type", "status", "reason", "conditions", "taints", "key", "effect", "data", "value"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | KEYS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
CUSTOM = st.fixed_dictionaries({"spec": JSON, "status": JSON})


@given(CUSTOM, CUSTOM)
def test_a_custom_object_may_have_any_shape(old, new):
    assert "Widget w" in (widget_update(old, new) or "Widget w")
    assert widget_update(new, new) is None


def test_a_secret_shows_which_keys_changed_and_no_value():
    old = {"metadata": {"name": "s", "annotations": {"copy": "b2xk"}}, "data": {"same": "eA==", "key": "b2xk"}}
    new = {"metadata": old["metadata"], "data": {"same": "eA==", "key": "bmV3", "more": "bmV3"}}
    change = Change("MODIFIED", "secrets", "Secret", without_values(new, old), without_values(old))
    assert narrate(change) == "updated Secret s: changed the key key, added the key more"
    assert not any(value in repr(change) for value in ("b2xk", "bmV3", "eA=="))


def test_a_client_cannot_pass_for_a_component():
    assert actor_of("system:kube-scheduler", "scheduler") == ("scheduler", "scheduler")
    assert actor_of("jane", "scheduler") == ("user", "jane")
    assert actor_of("kubernetes-admin", "helm") == ("user", "you (helm)")
