"""How many replicas one metric asks for: as many as would bring its average to the target."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from minik8s.api.conditions import conditions_of, find_condition
from minik8s.api.objects import Object, dig, is_deleting, name_of
from minik8s.api.pods import is_sidecar, phase_of
from minik8s.api.quantity import Quantity, milli
from minik8s.api.times import parse_duration, parse_timestamp
from minik8s.runtime.clock import Clock

CPU_INITIALIZATION, READINESS_DELAY = 300, 30


class NoMetricError(Exception):
    """Its text goes into an event and a condition."""


@dataclass(frozen=True)
class Sample:
    """The pods that a target selects, and what they use."""

    replicas: int
    pods: Sequence[Object]
    metrics: Mapping[str, Object]
    """PodMetrics, by the pod's name."""
    failure: str = ""
    """Why the metrics could not be read."""


class Proposal(NamedTuple):
    replicas: int
    current: Object
    """The metric's value, for the status."""


class _Census(NamedTuple):
    """The pods that count, by name. Each is in one of the other three."""

    pods: dict[str, Object]
    usage: dict[str, int]
    missing: list[str]
    unready: list[str]


def propose(source: Object, sample: Sample, tolerance: float, clock: Clock) -> Proposal:
    """`source` is a Resource or a ContainerResource metric. Raises NoMetricError."""
    target = source["target"]
    pods, usage, missing, unready = _take_census(source, sample, clock)

    average = Fraction(sum(usage.values()) // len(usage), 1000)
    current: Object = {"averageValue": str(Quantity(average))}
    # Usage is weighed against a base for each pod: its request, or else the target value itself.
    if by_value := "averageValue" in target:
        goal, base = 100, dict.fromkeys(pods, milli(target["averageValue"]))
    else:
        goal, base = target["averageUtilization"], {name: _request(pod, source) for name, pod in pods.items()}
        if not any(base[name] for name in usage):
            raise NoMetricError("no metrics returned matched known pods")

    def ratio_of(used: Mapping[str, int]) -> Fraction:
        percent = Fraction(100 * sum(used.values()), sum(base[name] for name in used))
        return (percent if by_value else Fraction(math.floor(percent))) / goal

    ratio = ratio_of(usage)
    if not by_value:
        current["averageUtilization"] = min(int(ratio * goal), 2**31 - 1)
    # Pods without figures are assumed to pull the other way, so that doubt never makes a step larger.
    assumed: dict[str, int] = {}
    if ratio < 1:
        assumed = {name: base[name] * max(goal, 100) // 100 for name in missing}
    elif ratio > 1:
        assumed = dict.fromkeys((*missing, *unready), 0)
    cautious = ratio_of(usage | assumed)
    replicas = math.ceil(cautious * (len(usage) + len(assumed)))
    turns_round = (ratio > 1) != (cautious > 1) or (assumed and (replicas > sample.replicas) != (cautious > 1))
    is_near = 1 - tolerance <= float(cautious) <= 1 + tolerance
    return Proposal(sample.replicas if is_near or turns_round else replicas, current)


def _take_census(source: Object, sample: Sample, clock: Clock) -> _Census:
    measured, census = _usage(source, sample), _Census({}, {}, [], [])
    if not sample.pods:
        raise NoMetricError("no pods returned by selector while calculating replica count")
    for pod in sample.pods:
        if is_deleting(pod) or phase_of(pod) == "Failed":
            continue
        name = name_of(pod)
        census.pods[name] = pod
        if phase_of(pod) == "Pending":
            census.unready.append(name)
        elif name not in measured:
            census.missing.append(name)
        elif source["name"] == "cpu" and _is_warming_up(pod, sample.metrics[name], clock):
            census.unready.append(name)
        else:
            census.usage[name] = measured[name]
    if not census.usage:
        raise NoMetricError("did not receive metrics for targeted pods (pods might be unready)")
    return census


def _usage(source: Object, sample: Sample) -> dict[str, int]:
    resource, container = source["name"], source.get("container")
    problem = sample.failure and f"unable to fetch metrics from resource metrics API: {sample.failure}"
    if problem or not sample.metrics:
        problem = problem or "no metrics returned from resource metrics API"
        raise NoMetricError(f"unable to get metrics for resource {resource}: {problem}")
    usage = {}
    for name, metrics in sample.metrics.items():
        amounts = [c["usage"].get(resource) for c in metrics["containers"] if container in (None, c["name"])]
        if amounts and all(amounts):
            usage[name] = sum(map(milli, amounts))
    return usage


def _request(pod: Object, source: Object) -> int:
    resource, container, spec = source["name"], source.get("container"), pod["spec"]
    if not container and (whole := dig(spec, "resources", "requests", resource)):
        return milli(whole)
    running = (*spec["containers"], *filter(is_sidecar, spec.get("initContainers", ())))
    requests = {c["name"]: dig(c, "resources", "requests", resource) for c in running if container in (None, c["name"])}
    if not requests:
        raise NoMetricError(f"container {container} not found in Pod {name_of(pod)}")
    for name, request in requests.items():
        if request is None:
            raise NoMetricError(f"missing request for {resource} in container {name} of Pod {name_of(pod)}")
    return sum(map(milli, requests.values()))


def _is_warming_up(pod: Object, metrics: Object, clock: Clock) -> bool:
    """What a pod burns while it starts says nothing about the load."""
    ready, start = find_condition(conditions_of(pod), "Ready"), pod["status"].get("startTime")
    if not ready or not start:
        return True
    started, changed = parse_timestamp(start), parse_timestamp(ready.get("lastTransitionTime") or start)
    if clock.remaining(started, CPU_INITIALIZATION) > 0:
        measured_from = parse_timestamp(metrics["timestamp"]) - parse_duration(metrics["window"])
        return ready["status"] == "False" or measured_from < changed
    return ready["status"] == "False" and changed < started + clock.wall(READINESS_DELAY)
