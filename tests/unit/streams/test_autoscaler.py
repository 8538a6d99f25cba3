import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.times import timestamp
from minik8s.controllers.autoscaling.behavior import Past
from minik8s.controllers.autoscaling.decision import Defaults, decide
from minik8s.controllers.autoscaling.proposal import Sample
from minik8s.runtime.clock import Clock

NOW = 1_000_000
MISSING, PENDING, JUST_READY = "missing", "pending", "just ready"


def cpu(**target):
    return {"type": "Resource", "resource": {"name": "cpu", "target": target}}


HALF = cpu(averageUtilization=50)
EXTERNAL = {"type": "External", "external": {"metric": {"name": "queue"}}}


def decided(usage, *, past=Past(), request="100m", replicas=None, **spec):  # noqa: B008
    """`usage` has the millicores of each pod, or its state."""
    pods, metrics = [], {}
    for name, used in ((f"p{number}", used) for number, used in enumerate(usage)):
        since = timestamp(NOW - (5 if used == JUST_READY else 1000))
        status = {"phase": "Pending" if used == PENDING else "Running", "startTime": since}
        status["conditions"] = [{"type": "Ready", "status": "True", "lastTransitionTime": since}]
        containers = [{"name": "app", "resources": {"requests": {"cpu": request}}}]
        pods.append({"metadata": {"name": name}, "spec": {"containers": containers}, "status": status})
        if used not in (MISSING, PENDING):
            figures = [{"name": "app", "usage": {"cpu": "5" if used == JUST_READY else f"{used}m"}}]
            metrics[name] = {"timestamp": timestamp(NOW), "window": "15s", "containers": figures}
    spec = {"minReplicas": 1, "maxReplicas": 20, "metrics": [HALF]} | spec
    sample = Sample(len(usage) if replicas is None else replicas, pods, metrics)
    return decide(spec, sample, past, Defaults(), Clock(now=lambda: NOW))


def reasons(decision):
    return [condition["reason"] for condition in decision.conditions]


def behavior(direction, *policies, select="Max", **more):
    def rules(policies, select="Max"):
        listed = [{"type": type_, "value": value, "periodSeconds": 60} for type_, value in policies]
        return {"selectPolicy": select, "policies": listed}

    wide = rules([("Percent", 1000)])
    return {"scaleUp": wide, "scaleDown": wide, direction: (rules(policies, select) if policies else wide) | more}


@pytest.mark.parametrize(
    ("usage", "replicas"),
    [
        ([50, 50], 2),
        ([55, 55], 2),  # within the tolerance
        ([45] * 10, 10),
        ([56, 56], 3),
        ([100, 100], 4),
        ([10, 10, 10, 10], 1),
        ([10, 10, MISSING, MISSING], 4),  # those without figures might be at their request
        ([0, 0, 0, MISSING], 2),
        ([90, MISSING], 2),  # or idle
        ([200, MISSING], 4),
        ([90, PENDING, PENDING], 3),
        ([50, JUST_READY], 2),
        ([20, 20, JUST_READY], 1),
    ],
)
def test_the_size_that_brings_usage_to_the_target(usage, replicas):
    assert decided(usage).replicas == replicas


@pytest.mark.parametrize(
    ("usage", "spec", "replicas", "reason"),
    [
        ([500], {}, 4, "ScaleUpLimit"),
        ([500], {"maxReplicas": 3}, 3, "TooManyReplicas"),
        ([0, 0, 0], {"minReplicas": 2}, 2, "TooFewReplicas"),
        ([], {}, 0, "ScalingDisabled"),
        ([0, 0, 0], {"past": Past([(299, 2)])}, 2, "ScaleDownStabilized"),
        ([0, 0, 0], {"past": Past([(301, 2)])}, 1, "ReadyForNewScale"),
        ([60, 60], {"metrics": [cpu(averageValue="40m"), cpu(averageUtilization=90)]}, 3, "ValidMetricFound"),
        ([100, 100], {"metrics": [HALF, EXTERNAL]}, 4, "ValidMetricFound"),
        ([0, 0], {"metrics": [HALF, EXTERNAL]}, 2, "FailedGetExternalMetric"),
        ([0, 0], {"request": None}, 2, "FailedGetResourceMetric"),
        ([JUST_READY], {}, 1, "FailedGetResourceMetric"),
        ([500] * 2, {"behavior": behavior("scaleUp", ("Pods", 3), ("Percent", 50))}, 5, "ScaleUpLimit"),
        ([500] * 2, {"behavior": behavior("scaleUp", ("Pods", 3), ("Percent", 50), select="Min")}, 3, "ScaleUpLimit"),
        ([500] * 4, {"behavior": behavior("scaleUp", ("Pods", 3)), "past": Past((), [(10, 2)])}, 5, "ScaleUpLimit"),
        ([0] * 10, {"behavior": behavior("scaleDown", ("Percent", 15))}, 8, "ScaleDownLimit"),
        ([0] * 3, {"behavior": behavior("scaleDown", ("Pods", 1), select="Disabled")}, 3, "ScaleDownLimit"),
        (
            [500],
            {"behavior": behavior("scaleUp", stabilizationWindowSeconds=60), "past": Past([(30, 2)])},
            2,
            "ScaleUpStabilized",
        ),
    ],
)
def test_what_tempers_it(usage, spec, replicas, reason):
    decision = decided(usage, **spec)
    assert decision.replicas == replicas
    assert reason in reasons(decision)


def test_a_container_metric_and_its_status():
    source = {"name": "cpu", "container": "app"}
    metric = {"type": "ContainerResource", "containerResource": source | {"target": {"averageUtilization": 50}}}
    decision, current = decided([70, 80], metrics=[metric]), {"averageValue": "75m", "averageUtilization": 75}
    assert decision.metrics == [{"type": "ContainerResource", "containerResource": source | {"current": current}}]
    assert decision.why == "cpu container resource utilization (percentage of request) above target"


@given(
    st.lists(st.integers(0, 2000) | st.sampled_from([MISSING, PENDING, JUST_READY]), max_size=8),
    st.integers(1, 30),
    st.sampled_from(["0", "1m", "100m", None]),
)
def test_the_size_is_always_within_the_range(usage, replicas, request_):
    assert 2 <= decided(usage, replicas=replicas, request=request_, minReplicas=2, maxReplicas=9).replicas <= 9
