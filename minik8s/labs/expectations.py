"""CEL expressions as expectations: whether one holds, and if not, the values that it looked at."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import yaml

from minik8s.api.cel import BudgetError, EvaluationError, Expression, Library, library_with
from minik8s.api.conditions import is_true
from minik8s.api.objects import dig, name_of
from minik8s.cluster.home import ClusterError

Variables = Mapping[str, Any]

LONGEST_VALUE = 160
PLACEHOLDER = re.compile(r"\{\{(.+?)\}\}")
_ABSENT = re.compile(r"no such key|index out of")
_STEP = r"""(?:\.\??\w+\b(?!\()|\[(?:\d+|'[^']*'|"[^"]*")\])"""


class UnmetError(Exception):
    """The cluster is not as a check wants it. The message says what the check saw."""


@cache
def expression(source: str) -> Expression:
    return Expression(source, _library())


@cache
def _library() -> Library:
    return library_with(
        {
            "condition(map(A, B), string) -> bool": is_true,
            "ready(map(A, B)) -> bool": lambda obj: is_true(obj, "Ready"),
            "yaml(string) -> dyn": _parsed,
            "base64.decode(string) -> bytes": base64.b64decode,
        }
    )


def _parsed(text: str) -> Any:
    """A mapping whose scalars are all strings. It is empty for any other text, and for aliases, which can be bombs."""
    try:
        has_aliases = any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader))
        document = None if has_aliases else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def evaluate(source: str, variables: Variables) -> Any:
    """A field that is not there is the student's to add. Any other failure is the lab's."""
    try:
        return expression(source).evaluate(variables)
    except (EvaluationError, BudgetError) as error:
        if _ABSENT.search(str(error)):
            raise UnmetError(_values_in(source, variables) or str(error)) from None
        raise ClusterError(f"cannot evaluate `{source}`: {error}") from None


def holds(source: str, variables: Variables) -> bool:
    try:
        result = evaluate(source, variables)
    except UnmetError:
        return False
    if not isinstance(result, bool):
        raise ClusterError(f"`{source}` gives {brief(result)}, which is neither true nor false")
    return result


def require(sources: Sequence[str], variables: Variables, subject: str, show: str | None = None) -> str:
    """Returns what it saw, or raises UnmetError with it."""
    for source in sources:
        if not holds(source, variables):
            raise UnmetError(_seen([source], variables, subject, show))
    return _seen(list(sources), variables, subject, show)


def filled(template: str, variables: Variables) -> str:
    return PLACEHOLDER.sub(lambda match: str(evaluate(match[1], variables)), template)


def brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}..."


def summary(obj: Any) -> str:
    """An object's name and, for a pod, the word that `kubectl get` has for it."""
    if obj.get("kind") != "Pod":
        return name_of(obj)
    statuses = [*obj["status"].get("initContainerStatuses", ()), *obj["status"].get("containerStatuses", ())]
    reasons = (reason for status in statuses if (reason := dig(status, "state", "waiting", "reason")))
    state = next(reasons, obj["status"].get("phase"))
    return f"{name_of(obj)} ({state}{', not ready' * (state == 'Running' and not is_true(obj, 'Ready'))})"


def _seen(sources: list[str], variables: Variables, subject: str, show: str | None) -> str:
    if show and sources:
        value = evaluate(show, variables)
        return f"{subject}: {value if isinstance(value, str) else brief(value)}"
    values = _values_in(" ".join(sources), variables)
    return f"{subject}: {values}" if values else subject


def _values_in(source: str, variables: Variables) -> str:
    """Never the expression itself, nor what was recorded before: those would give the answer away."""
    names, seen = "|".join(name for name in variables if name != "before"), {}
    for path in re.findall(rf"(?<![\w.'\"])(?:{names})\b{_STEP}+", source):
        path = path.replace(".?", ".")
        earlier = path.replace("self", "before", 1)
        try:
            value = expression(path).evaluate(variables)
        except EvaluationError:
            state = "is not set"
        else:
            state = f"is {brief(_in_short(value, set(re.findall(r'[a-zA-Z]+', source))))}"
            if isinstance(value, dict | list) and re.search(rf"{re.escape(earlier)}(?![\w.\[])", source):
                state = "is unchanged" if holds(f"{path} == {earlier}", variables) else "has changed"
        seen[path.removeprefix("self.")] = state
    return ", ".join(f"{path} {state}" for path, state in seen.items())


def _in_short(value: Any, words: set[str]) -> Any:
    """Of the items of a list, only the fields that the expression mentions, and their names."""
    match value:
        case [{"type": _, "status": _}, *_]:
            return {condition["type"]: condition["status"] for condition in value}
        case [dict(), *_]:
            return [
                {key: _in_short(its, words) for key, its in sorted(item.items()) if key in words or key == "name"}
                or item
                for item in value
            ]
    return value
