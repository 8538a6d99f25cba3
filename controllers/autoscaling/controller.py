"""Sizes each autoscaler's target. Metrics cannot be watched, so this is the one controller that polls."""

from collections import deque
from dataclasses import dataclass, field

from minik8s.api.conditions import conditions_of, with_condition
from minik8s.api.errors import ApiError, UnreachableError
from minik8s.api.objects import Key, Object, dig, key_of, labels_of, name_of, namespace_of, uid_of
from minik8s.api.resources import HORIZONTAL_POD_AUTOSCALERS, POD_METRICS, PODS, Resource
from minik8s.api.selectors import NOTHING, Selector, parse_label_selector
from minik8s.api.times import timestamp
from minik8s.runtime.actions import Action, Event, Execution, Plan, Requeue, Update, update_status
from minik8s.runtime.clock import Clock
from minik8s.runtime.informer import by_namespace

from ..base import ManagedController
from ..discovery import catalog_of, group_of
from ..selecting import selected
from ..workloads.status import nonzero
from .behavior import LONGEST_WINDOW, Past
from .decision import ABLE, Decision, Defaults, decide
from .proposal import Sample

SHORTEST_PERIOD = 0.25
"""In real seconds, however fast the cluster's clock runs."""


@dataclass
class Memory:
    """What one autoscaler recently recommended and did. It is lost on a restart, as it is upstream."""

    uid: str
    selector: Selector = NOTHING
    recommendations: deque[tuple[float, int]] = field(default_factory=deque)
    changes: deque[tuple[float, int]] = field(default_factory=deque)

    def past(self, clock: Clock, window: float) -> Past:
        now, logs = clock.now(), (self.recommendations, self.changes)
        for entries in logs:
            while entries and clock.remaining(entries[0][0], max(window, LONGEST_WINDOW)) < 0:
                entries.popleft()
        return Past(*([((now - then) * clock.speed, replicas) for then, replicas in entries] for entries in logs))


@dataclass(frozen=True)
class Remember(Action):
    """A change of size counts against the rate limits only once it has been made."""

    memory: Memory
    change: int

    async def run(self, execution: Execution) -> None:
        self.memory.changes.append((execution.context.clock.now(), self.change))


class AutoscalerController(ManagedController):
    name = "horizontal-pod-autoscaler-controller"
    aliases = ("horizontalpodautoscaling",)
    event_source = "horizontal-pod-autoscaler"
    resource = HORIZONTAL_POD_AUTOSCALERS

    def set_up(self) -> None:
        self.pods, self.catalog = self.cache(PODS), catalog_of(self.context)
        self.memories: dict[Key, Memory] = {}
        options = self.options
        window = options.horizontal_pod_autoscaler_downscale_stabilization
        self.defaults = Defaults(options.horizontal_pod_autoscaler_tolerance, window)
        self.again = Requeue(max(self.clock.wall(options.horizontal_pod_autoscaler_sync_period), SHORTEST_PERIOD))

    def is_relevant(self, old: Object, new: Object) -> bool:
        return bool(old["spec"] != new["spec"])

    async def deleted(self, key: Key) -> Plan:
        self.memories.pop(key, None)
        return []

    async def reconcile(self, hpa: Object) -> Plan:
        try:
            target, scale = await self._scale(hpa)
        except UnreachableError:
            raise
        except ApiError as error:
            why = f"the HPA controller was unable to get the target's current scale: {error}"
            failure = Decision(0).note(ABLE, False, "FailedGetScale", why).warn("FailedGetScale", str(error))
            return [*report(hpa, failure, hpa.get("status", {}), self.clock.now()), self.again]
        memory = self._memory(hpa, scale)
        decision = await self._decide(hpa, scale, memory)
        if decision.recommendation is not None:
            memory.recommendations.append((self.clock.now(), decision.recommendation))
        return [*plan_round(hpa, target, scale, decision, memory, self.clock.now()), self.again]

    async def _scale(self, hpa: Object) -> tuple[Resource, Object]:
        await self.catalog.ready.wait()
        reference = hpa["spec"]["scaleTargetRef"]
        group = group_of(reference.get("apiVersion", ""))
        if not (served := self.catalog.find(group, reference["kind"])):
            raise ApiError(404, "NotFound", f'no matches for kind "{reference["kind"]}" in group "{group}"')
        key = Key(namespace_of(hpa), reference["name"])
        return served.resource, await self.client.get(served.resource, key, "scale")

    def _memory(self, hpa: Object, scale: Object) -> Memory:
        """The size that it finds counts as a recommendation, so that a restart never hastens a scale-down."""
        memory = self.memories.get(key_of(hpa))
        if not memory or memory.uid != uid_of(hpa):
            memory = self.memories[key_of(hpa)] = Memory(uid_of(hpa))
            memory.recommendations.append((self.clock.now(), _size_of(scale)))
        return memory

    async def _decide(self, hpa: Object, scale: Object, memory: Memory) -> Decision:
        namespace, spec, current = namespace_of(hpa), hpa["spec"], _size_of(scale)
        text = dig(scale, "status", "selector", default="")
        memory.selector, problem = _read_selector(text)
        sample = Sample(current, (), {})
        if spec["minReplicas"] <= current <= spec["maxReplicas"]:
            if problem:
                return Decision(current).deactivate("InvalidSelector", problem)
            pods = selected(self.pods, namespace, memory.selector)
            if len(rivals := self._autoscalers_of(pods, namespace)) > 1:
                problem = f"pods by selector {text} are controlled by multiple HPAs: [{' '.join(rivals)}]"
                return Decision(current).deactivate("AmbiguousSelector", problem)
            sample = Sample(current, pods, *await self._metrics(namespace, text))
        return decide(spec, sample, memory.past(self.clock, self.defaults.downscale_window), self.defaults, self.clock)

    def _autoscalers_of(self, pods: list[Object], namespace: str) -> list[str]:
        labels = list(map(labels_of, pods))
        known = (key for key in map(key_of, self.objects.find(by_namespace, namespace)) if key in self.memories)
        return sorted(str(key) for key in known if any(map(self.memories[key].selector.matches, labels)))

    async def _metrics(self, namespace: str, selector: str) -> tuple[dict[str, Object], str]:
        try:
            listed = await self.client.request("GET", POD_METRICS.path(namespace), query={"labelSelector": selector})
        except ApiError as error:
            return {}, error.message
        return {name_of(metrics): metrics for metrics in listed["items"]}, ""


def _size_of(scale: Object) -> int:
    replicas: int = scale["spec"].get("replicas", 0)
    return replicas


def _read_selector(text: str) -> tuple[Selector, str]:
    """The selector of a scale, and what is wrong with it, if anything."""
    if not text:
        return NOTHING, "the HPA target's scale is missing a selector"
    try:
        return parse_label_selector(text), ""
    except ValueError as error:
        return NOTHING, f"couldn't convert selector into a corresponding internal selector object: {error}"


def plan_round(hpa: Object, target: Resource, scale: Object, decision: Decision, memory: Memory, now: float) -> Plan:
    current, replicas = _size_of(scale), decision.replicas
    got_scale = "the HPA controller was able to get the target's current scale"
    outcome = Decision(replicas, warnings=decision.warnings).note(ABLE, True, "SucceededGetScale", got_scale)
    outcome.conditions += decision.conditions
    status: Object = {"desiredReplicas": replicas, "currentMetrics": decision.metrics or None}
    if decision.warnings and decision.recommendation is None:
        status["desiredReplicas"] = dig(hpa, "status", "desiredReplicas", default=0)
    last_scaled = timestamp(now) if replicas != current else dig(hpa, "status", "lastScaleTime")
    status |= nonzero(currentReplicas=current, lastScaleTime=last_scaled)
    if replicas == current:
        return report(hpa, outcome, status, now)
    outcome.note(
        ABLE, True, "SucceededRescale", f"the HPA controller was able to update the target scale to {replicas}"
    )
    news = f"New size: {replicas}; reason: {decision.why}"
    rescale = Update(
        target,
        scale | {"spec": {"replicas": replicas}},
        "scale",
        on_success=Event(hpa, "SuccessfulRescale", news),
        on_failure=Event(hpa, "FailedRescale", f"{news}; error: {{error}}", warning=True),
    )
    return [rescale, Remember(memory, replicas - current), *report(hpa, outcome, status, now)]


def report(hpa: Object, decision: Decision, status: Object, now: float) -> Plan:
    conditions = conditions_of(hpa)
    for condition in {condition["type"]: condition for condition in decision.conditions}.values():
        conditions = with_condition(conditions, condition, now)
    events = (Event(hpa, reason, message, warning=True) for reason, message in decision.warnings)
    return [*events, *update_status(HORIZONTAL_POD_AUTOSCALERS, hpa, status | {"conditions": conditions})]
