"""The rules for a Job's spec, which a CronJob holds too."""

import re

from minik8s.api.names import qualified_name
from minik8s.api.objects import Object

from ....registry.invalid import NO_VALUE, Errors, invalid, required, show
from ....registry.metadata import follows
from ...field_rules import choices
from ...rules import at_most, distinct, domain_prefixed_path, each, no_longer, one_of
from ..podspec.parts import LASTING, containers_of
from ..podspec.spec import validate_template
from ..workload import counts

_MOST_PARALLEL, _MOST_WITH_MANY_COMPLETIONS = 100_000, 10_000
_COUNTS = (
    *("parallelism", "completions", "activeDeadlineSeconds", "backoffLimit", "ttlSecondsAfterFinished"),
    *("backoffLimitPerIndex", "maxFailedIndexes"),
)
_NEEDS_INDEXES = "requires indexed completion mode"


def is_indexed(spec: Object) -> bool:
    return spec.get("completionMode") == "Indexed"


def parse_indexes(text: str, completions: int) -> list[range]:
    """Reads a list such as `1,3-5`."""
    spans: list[range] = []
    for fragment in text.split(",") if text else ():
        if len(ends := fragment.split("-")) > 2:
            rule = "an index interval can have at most two parts separated by '-'"
            raise ValueError(f'the fragment "{fragment}" violates the requirement that {rule}')
        numbers = [spans[-1][-1]] if spans else []
        for end in ends:
            if not re.fullmatch(r"\+?[0-9]{1,18}", end):
                raise ValueError(f'cannot convert string to integer for index: "{end}"')
            if int(end) >= completions:
                raise ValueError(f'too large index: "{end}"')
            if numbers and numbers[-1] >= int(end):
                raise ValueError(f"non-increasing order, previous: {numbers[-1]}, current: {int(end)}")
            numbers.append(int(end))
        spans.append(range(int(ends[0]), int(ends[-1]) + 1))
    return spans


def validate_job_spec(spec: Object, path: str) -> Errors:
    """All but the selector."""
    yield from counts(spec, path, *_COUNTS)
    if "maxFailedIndexes" in spec and "backoffLimitPerIndex" not in spec:
        yield required(f"{path}.backoffLimitPerIndex", "when maxFailedIndexes is specified")
    if "managedBy" in spec:
        yield from domain_prefixed_path(f"{path}.managedBy", spec["managedBy"])
        yield from no_longer(f"{path}.managedBy", spec["managedBy"], 63)
    replacement = ("Failed",) if "podFailurePolicy" in spec else ("Failed", "TerminatingOrFailed")
    yield from choices(spec, path, {"completionMode": ("NonIndexed", "Indexed"), "podReplacementPolicy": replacement})
    if is_indexed(spec):
        yield from _validate_indexed(spec, path)
    else:
        for name in ("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"):
            if name in spec:
                yield invalid(f"{path}.{name}", spec[name], _NEEDS_INDEXES)
    if "podFailurePolicy" in spec:
        yield from _validate_failure_policy(spec, f"{path}.podFailurePolicy")
    yield from validate_template(spec["template"], f"{path}.template")
    here, restart = f"{path}.template.spec.restartPolicy", spec["template"]["spec"]["restartPolicy"]
    if restart == "Always":  # the default, so the author may have said nothing
        yield required(here, 'valid values: "OnFailure", "Never"')
    elif restart == "OnFailure" and "podFailurePolicy" in spec:
        yield invalid(here, restart, 'only "Never" is supported when podFailurePolicy is specified')
    else:
        yield from one_of(here, restart, ("OnFailure", "Never"))


def _no_more_than(spec: Object, path: str, name: str, most: int, when: str) -> Errors:
    if spec.get(name, 0) > most:
        yield invalid(f"{path}.{name}", spec[name], f"must be less than or equal to {most}{when}")


def _validate_indexed(spec: Object, path: str) -> Errors:
    if (completions := spec.get("completions")) is None:
        yield required(f"{path}.completions", "when completion mode is Indexed")
    elif "maxFailedIndexes" in spec and spec["maxFailedIndexes"] > completions:
        yield invalid(f"{path}.maxFailedIndexes", spec["maxFailedIndexes"], "must be less than or equal to completions")
    yield from _no_more_than(spec, path, "parallelism", _MOST_PARALLEL, " when completion mode is Indexed")
    yield from _no_more_than(spec, path, "maxFailedIndexes", _MOST_PARALLEL, "")
    if (completions or 0) > _MOST_PARALLEL and "backoffLimitPerIndex" in spec:
        when = f" when completions are above {_MOST_PARALLEL} and used with backoff limit per index"
        if "maxFailedIndexes" not in spec:
            yield required(f"{path}.maxFailedIndexes", f"must be specified when completions is above {_MOST_PARALLEL}")
        for name in ("parallelism", "maxFailedIndexes"):
            yield from _no_more_than(spec, path, name, _MOST_WITH_MANY_COMPLETIONS, when)
    if "successPolicy" in spec:
        yield from _validate_success_policy(spec["successPolicy"], f"{path}.successPolicy", completions or 0)


def _validate_success_policy(policy: Object, path: str, completions: int) -> Errors:
    if not policy["rules"]:
        yield required(f"{path}.rules", "at least one rules must be specified when the successPolicy is specified")
    yield from at_most(f"{path}.rules", policy["rules"], 20)
    for here, rule in each(policy, "rules", path):
        if not rule:
            yield required(here, "at least one of succeededCount or succeededIndexes must be specified")
        bounds = {"the number of specified completions": completions}
        if (indexes := rule.get("succeededIndexes")) is not None:
            yield from no_longer(f"{here}.succeededIndexes", indexes, 64 * 1024)
            named = "the number of indexes in the specified succeededIndexes field"
            try:
                bounds[named] = sum(map(len, parse_indexes(indexes, completions)))
            except ValueError as error:
                bounds[named] = 0
                yield invalid(f"{here}.succeededIndexes", indexes, f"error parsing succeededIndexes: {error}")
        yield from counts(rule, here, "succeededCount")
        for what, most in bounds.items() if "succeededCount" in rule else ():
            yield from _no_more_than(rule, here, "succeededCount", most, f" ({what})")


def _validate_failure_policy(spec: Object, path: str) -> Errors:
    yield from at_most(f"{path}.rules", spec["podFailurePolicy"]["rules"], 20)
    actions = ("Count", "FailIndex", "FailJob", "Ignore")
    names = {container["name"] for container in containers_of(spec["template"]["spec"], LASTING)}
    for here, rule in each(spec["podFailurePolicy"], "rules", path):
        yield from _choice(f"{here}.action", rule["action"], actions)
        if rule["action"] == "FailIndex" and "backoffLimitPerIndex" not in spec:
            yield invalid(f"{here}.action", "FailIndex", "requires the backoffLimitPerIndex to be set")
        if "onExitCodes" in rule:
            yield from _validate_exit_codes(rule["onExitCodes"], f"{here}.onExitCodes", names)
        yield from at_most(f"{here}.onPodConditions", rule.get("onPodConditions"), 20)
        for there, pattern in each(rule, "onPodConditions", here):
            yield from follows(qualified_name, f"{there}.type", pattern["type"])
            yield from _choice(f"{there}.status", pattern["status"], ("False", "True", "Unknown"))
        if "onExitCodes" in rule and "onPodConditions" in rule:
            yield invalid(here, NO_VALUE, "specifying both OnExitCodes and OnPodConditions is not supported")
        elif "onExitCodes" not in rule and "onPodConditions" not in rule:
            yield invalid(here, NO_VALUE, "specifying one of OnExitCodes and OnPodConditions is required")


def _choice(path: str, value: str, allowed: tuple[str, ...]) -> Errors:
    if value:
        yield from one_of(path, value, allowed)
    else:
        yield required(path, f"valid values: [{' '.join(map(show, allowed))}]")


def _validate_exit_codes(requirement: Object, path: str, container_names: set[str]) -> Errors:
    yield from _choice(f"{path}.operator", requirement["operator"], ("In", "NotIn"))
    if "containerName" in requirement and requirement["containerName"] not in container_names:
        detail = "must be one of the container or initContainer names in the pod template"
        yield invalid(f"{path}.containerName", requirement["containerName"], detail)
    if not (values := requirement["values"]):
        yield invalid(f"{path}.values", [], "at least one value is required")
    elif values != sorted(values):
        yield invalid(f"{path}.values", values, "must be ordered")
    yield from at_most(f"{path}.values", values, 255)
    yield from distinct(each(requirement, "values", path))
    for here, value in each(requirement, "values", path):
        if value == 0 and requirement["operator"] == "In":
            yield invalid(here, 0, "must not be 0 for the In operator")
