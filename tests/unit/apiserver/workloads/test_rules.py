"""The pure parts of the workload kinds, with no server."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.pods import qos_class
from minik8s.apiserver.kinds.workloads.autoscaling.v1 import to_v1, to_v2
from minik8s.apiserver.kinds.workloads.batch.job_spec import parse_indexes
from minik8s.apiserver.kinds.workloads.pods.columns import status_shown
from minik8s.apiserver.kinds.workloads.pods.pod import PodStrategy
from minik8s.apiserver.kinds.workloads.sameness import same
from minik8s.apiserver.schema.decoder import decode
from tests.differential.workloads.examples import EXAMPLES, example
from tests.harness.manifests import pod

SMALL = {"cpu": "1", "memory": "1Gi"}


def decoded(obj, type_name="core.v1.Pod"):
    return decode(type_name, obj)[0]


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ([{}], "BestEffort"),
        ([{"limits": {"example.com/gpu": "1"}, "requests": {"cpu": "0"}}], "BestEffort"),
        ([{"limits": SMALL}], "Guaranteed"),
        ([{"limits": SMALL, "requests": {"cpu": "1000m"}}], "Guaranteed"),
        ([{"limits": {"cpu": "1"}}], "Burstable"),
        ([{"limits": SMALL}, {}], "Burstable"),
    ],
)
def test_qos_class(resources, expected):
    containers = [{"name": "a", "resources": amounts} for amounts in resources]
    assert qos_class(decoded(pod("a", containers=containers))["spec"]) == expected


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({"phase": "Failed", "reason": "Evicted"}, "Evicted"),
        ({"initContainerStatuses": [{"name": "setup", "state": {"running": {}}}]}, "Init:0/1"),
        ({"initContainerStatuses": [{"name": "setup", "state": {"terminated": {"exitCode": 2}}}]}, "Init:ExitCode:2"),
        ({"containerStatuses": [{"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}, "CrashLoopBackOff"),
        (
            {
                "containerStatuses": [
                    {"state": {"terminated": {"reason": "Completed"}}},
                    {"ready": True, "state": {"running": {}}},
                ]
            },
            "NotReady",
        ),
    ],
)
def test_status_column(status, expected):
    assert status_shown(decoded(pod("a", initContainers=[{"name": "setup"}]) | {"status": status})) == expected


@given(st.sets(st.integers(0, 50)))
def test_indexes_are_read_back(indexes):
    text = ",".join(map(str, sorted(indexes)))
    assert {index for span in parse_indexes(text, 51) for index in span} == indexes


@pytest.mark.parametrize("text", ["1,1", "3-1", "1-2-3", "a", "5", "1,", "9" * 5000])
def test_bad_indexes(text):
    with pytest.raises(ValueError, match=r"index|order"):
        parse_indexes(text, 5)


def test_amounts_are_compared_by_value():
    assert same({"limits": {"memory": "1Gi"}}, {"limits": {"memory": "1073741824"}})
    assert not same({"limits": {"memory": "1Gi"}}, {"limits": {"memory": "1G"}})
    assert not same({"labels": {"size": "1k"}}, {"labels": {"size": "1000"}})


def test_autoscaler_survives_the_older_version():
    obj = example("autoscaler")[1] | {"status": EXAMPLES["autoscaler"]["status"]}
    obj["spec"]["metrics"].reverse()  # v1 puts the CPU target last
    stored = decoded(obj, "autoscaling.v2.HorizontalPodAutoscaler")
    back = to_v2(to_v1(stored))
    assert (back["metadata"], back["spec"]) == (stored["metadata"], stored["spec"])
    assert back["status"]["conditions"] == stored["status"]["conditions"]


JSON_TEXTS = [
    "",
    "null",
    "1",
    "[1]",
    "[null]",
    "{}",
    '{"a":1}',
    '[{"pods":1}]',
    '[{"type":"Pods"}]',
    '{"ScaleUp":[]}',
    "[" * 2000,
]


@pytest.mark.parametrize("name", ["metrics", "behavior", "current-metrics", "conditions"])
def test_senseless_annotations_leave_a_readable_autoscaler(name):
    for text in JSON_TEXTS:
        obj = decoded(example("autoscaler-v1")[1], "autoscaling.v1.HorizontalPodAutoscaler")
        obj["metadata"]["annotations"] = {f"autoscaling.alpha.kubernetes.io/{name}": text}
        assert to_v1(to_v2(obj))["spec"] == obj["spec"]


@given(
    st.text(),
    st.sampled_from(["controller.kubernetes.io/pod-deletion-cost", "scheduler.alpha.kubernetes.io/tolerations"]),
)
def test_any_text_is_judged_at_its_own_field(text, key):
    env = [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": text}}}]
    obj = pod(
        "a",
        containers=[
            {"name": "a", "image": text, "env": env, "resources": {"limits": {"cpu": "1", f"hugepages-{text}": "1"}}}
        ],
    )
    obj["metadata"]["annotations"] = {key: text}
    fields = [error.field for error in PodStrategy().validate(decoded(obj))]
    assert all(field.startswith(("metadata.annotations", "spec.containers[0].")) for field in fields)
