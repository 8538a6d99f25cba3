"""A Job's podFailurePolicy and successPolicy. In both, the first rule that matches decides."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from minik8s.api.conditions import conditions_of
from minik8s.api.objects import Object, dig, key_of

from .indexes import count_within, parse_ranges


class Ruling(NamedTuple):
    """What a failed pod means for its Job."""

    action: Literal["Count", "Ignore", "FailIndex", "FailJob"] = "Count"
    message: str = ""


def rule_on_failure(job: Object, pod: Object) -> Ruling:
    for index, rule in enumerate(dig(job, "spec", "podFailurePolicy", "rules", default=())):
        if finding := _exit_code_match(rule, pod) or _condition_match(rule, pod):
            return Ruling(rule["action"], f"{finding} matching {rule['action']} rule at index {index}")
    return Ruling()


def container_statuses(pod: Object) -> list[Object]:
    return [*pod["status"].get("containerStatuses", ()), *pod["status"].get("initContainerStatuses", ())]


def _exit_code_match(rule: Object, pod: Object) -> str | None:
    if wanted := rule.get("onExitCodes"):
        for status in container_statuses(pod):
            name, code = status["name"], dig(status, "state", "terminated", "exitCode")
            is_named = wanted.get("containerName") in (None, name)
            if code and is_named and (code in wanted["values"]) == (wanted["operator"] == "In"):
                return f"Container {name} for pod {key_of(pod)} failed with exit code {code}"
    return None


def _condition_match(rule: Object, pod: Object) -> str | None:
    patterns = {(pattern["type"], pattern["status"]) for pattern in rule.get("onPodConditions") or ()}
    for condition in conditions_of(pod):
        if (condition["type"], condition["status"]) in patterns:
            return f"Pod {key_of(pod)} has condition {condition['type']}"
    return None


def met_success_rule(job: Object, completed: Collection[int]) -> int | None:
    """The position of the rule that these completed indexes meet."""
    completions = job["spec"].get("completions", 0)
    for index, rule in enumerate(dig(job, "spec", "successPolicy", "rules", default=())):
        ranges = (
            parse_ranges(rule["succeededIndexes"], completions) if "succeededIndexes" in rule else [range(completions)]
        )
        if count_within(completed, ranges) >= (rule.get("succeededCount") or sum(map(len, ranges))) > 0:
            return index
    return None
