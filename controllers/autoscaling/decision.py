"""One round of an autoscaler, as a pure function from what is observed to a size and the reasons for it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from minik8s.api.objects import Object
from minik8s.runtime.clock import Clock

from .behavior import Past, limit, stabilize
from .proposal import NoMetricError, Sample, propose

ABLE, ACTIVE, LIMITED = "AbleToScale", "ScalingActive", "ScalingLimited"
_NO_CUSTOM_API = (
    "unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered"
)
_NO_EXTERNAL_API = "unable to fetch metrics from external metrics API: the server could not find the requested resource"
_FIELDS = {"Resource": "resource", "ContainerResource": "containerResource"}


class Defaults(NamedTuple):
    """The controller manager's flags, for what an autoscaler's `behavior` leaves open."""

    tolerance: float = 0.1
    downscale_window: float = 300


@dataclass
class Decision:
    replicas: int
    why: str = ""
    recommendation: int | None = None
    """What the metrics alone ask for, if they could be read."""
    metrics: list[Object] = field(default_factory=list)
    conditions: list[Object] = field(default_factory=list)
    warnings: list[tuple[str, str]] = field(default_factory=list)

    def note(self, type_: str, status: bool, reason: str, message: str) -> "Decision":
        self.conditions.append({"type": type_, "status": str(status), "reason": reason, "message": message})
        return self

    def warn(self, reason: str, message: str) -> "Decision":
        self.warnings.append((reason, message))
        return self

    def deactivate(self, reason: str, message: str) -> "Decision":
        return self.note(ACTIVE, False, reason, message).warn(reason, message)


def decide(spec: Object, sample: Sample, past: Past, defaults: Defaults, clock: Clock) -> Decision:
    current = sample.replicas
    if current == 0:
        why = "scaling is disabled since the replica count of the target is zero"
        return Decision(0).note(ACTIVE, False, "ScalingDisabled", why)
    if current > spec["maxReplicas"]:
        return Decision(spec["maxReplicas"], "Current number of replicas above Spec.MaxReplicas")
    if current < spec["minReplicas"]:
        return Decision(spec["minReplicas"], "Current number of replicas below Spec.MinReplicas")

    decision = _recommend(spec, sample, defaults.tolerance, clock)
    if decision.recommendation is None:
        return decision
    stable = stabilize(spec, current, decision.recommendation, past, defaults.downscale_window)
    decision.replicas, reason, message = limit(spec, current, stable.replicas, past)
    decision.note(ABLE, True, stable.reason, stable.message)
    return decision.note(LIMITED, reason != "DesiredWithinRange", reason, message)


def _recommend(spec: Object, sample: Sample, tolerance: float, clock: Clock) -> Decision:
    """The largest proposal wins. While any metric is unknown, the others may only add replicas."""
    decision, proposals, failures = Decision(sample.replicas), [], []
    for metric in spec["metrics"]:
        try:
            replicas, title, status = _measure(metric, sample, tolerance, clock)
            proposals.append((replicas, title))
        except NoMetricError as error:
            status = {"type": ""}
            failures.append((metric, error))
            decision.warn(f"FailedGet{metric['type']}Metric", str(error))
        decision.metrics.append(status)

    replicas, title = max(proposals, key=lambda proposal: proposal[0], default=(0, ""))
    if failures and replicas < sample.replicas:
        metric, failure = failures[0]
        count = f"{len(failures)} invalid out of {len(spec['metrics'])}"
        first = f"failed to get {_subject(metric)} metric value: {failure}"
        decision.note(
            ACTIVE, False, decision.warnings[0][0], f"the HPA was unable to compute the replica count: {failure}"
        )
        return decision.warn("FailedComputeMetricsReplicas", f"invalid metrics ({count}), first error is: {first}")
    decision.recommendation = replicas
    decision.why = f"{title} above target" if replicas > sample.replicas else "All metrics below target"
    found = f"the HPA was able to successfully calculate a replica count from {title}"
    return decision.note(ACTIVE, True, "ValidMetricFound", found)


def _subject(metric: Object) -> str:
    if metric["type"] == "ContainerResource":
        return f"{metric['containerResource']['container']} container"
    return f"{metric['resource']['name']} resource" if metric["type"] == "Resource" else str(metric["type"]).lower()


def _measure(metric: Object, sample: Sample, tolerance: float, clock: Clock) -> tuple[int, str, Object]:
    """What a metric proposes, what messages call it, and its status."""
    if (type_ := metric["type"]) not in _FIELDS:
        name = metric[type_.lower()]["metric"]["name"]
        if type_ == "External":
            raise NoMetricError(f"unable to get external metric {name}: {_NO_EXTERNAL_API}")
        raise NoMetricError(f"unable to get metric {name}: {_NO_CUSTOM_API}")
    source = metric[_FIELDS[type_]]
    by_value = "averageValue" in source["target"]
    if not by_value and "averageUtilization" not in source["target"]:
        raise NoMetricError(
            "invalid resource metric source: neither an average utilization target nor an average value (usage) "
            "target was set"
        )
    try:
        replicas, current = propose(source, sample, tolerance, clock)
    except NoMetricError as error:
        raise NoMetricError(
            f"failed to get {source['name']} {'usage' if by_value else 'utilization'}: {error}"
        ) from None
    title = f"{source['name']} {'container resource' if 'container' in source else 'resource'}"
    status = {name: value for name, value in source.items() if name != "target"} | {"current": current}
    title += "" if by_value else " utilization (percentage of request)"
    return replicas, title, {"type": type_, _FIELDS[type_]: status}
