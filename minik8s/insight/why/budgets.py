"""Why a PodDisruptionBudget allows no eviction."""

from minik8s.api.objects import Object, dig, labels_of, namespace_of
from minik8s.api.resources import PODS
from minik8s.api.selectors import from_label_selector

from .components import idle_controller
from .finding import Finding, describe, kubectl, title, well
from .inquiry import Inquiry
from .workloads import explain_unready


def explain(inquiry: Inquiry, budget: Object) -> Finding:
    selector = from_label_selector(dig(budget, "spec", "selector"))
    pods = [pod for pod in inquiry.all(PODS, namespace_of(budget)) if selector.matches(labels_of(pod))]
    if not pods:
        commands = [describe(budget), kubectl(budget, "get pods --show-labels")]
        return Finding(f"{title(budget)} protects nothing: its selector finds no pod.", commands=commands)
    allowed, healthy, needed = (
        dig(budget, "status", name, default=0) for name in ("disruptionsAllowed", "currentHealthy", "desiredHealthy")
    )
    counts = f"Healthy pods: {healthy}. It needs {needed}."
    if allowed:
        return well(f"{title(budget)} allows evictions: {allowed} now.", counts)
    summary = f"{title(budget)} allows no eviction, so a drain of its pods' nodes waits."
    causes = idle_controller(inquiry, "disruption") + explain_unready(inquiry, pods)
    return Finding(summary, [counts, *inquiry.warnings(budget)], causes, [describe(budget)])
