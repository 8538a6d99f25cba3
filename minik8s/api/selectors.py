"""Label and field selectors. Both are lists of requirements on a map of strings."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .names import label_value, qualified_name
from .objects import Object

_WORD = r"[^\s=!<>(),]"
_TERM = re.compile(
    rf"""\s*(?:
        !\s*(?P<absent>{_WORD}++)
      | (?P<key>{_WORD}++)
        (?: \s*+(?P<symbol>==|=|!=|<|>)\s*+(?P<value>{_WORD}*+)
          | \s++(?P<word>in|notin)\s*+\((?P<values>[^()]*+)\)
        )?
    )\s*+(?:,(?!\s*$)|$)""",
    re.VERBOSE,
)
_FIELD_TERM = re.compile(r"(?:\\.|[^,])+")
_FIELD_PARTS = re.compile(r"(.*?)(!=|==|=)(.*)", re.DOTALL)
_FIELD_SPECIAL = re.compile(r"\\.?|=", re.DOTALL)
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        key, operator, values = self
        value = labels.get(key)
        if operator == "In":
            return value in values
        if operator == "NotIn":
            return value not in values
        if operator in ("Exists", "DoesNotExist"):
            return (value is not None) == (operator == "Exists")
        if value is None or len(values) != 1 or not (_INTEGER.fullmatch(value) and _INTEGER.fullmatch(values[0])):
            return False
        return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])


@dataclass(frozen=True, slots=True)
class Selector:
    """Matches when all its requirements do, so an empty one matches everything."""

    requirements: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        for requirement in self.requirements:  # noqa: SIM110 - a generator would double the cost of a filtered list
            if not requirement.matches(labels):
                return False
        return True

    def exactly(self, key: str) -> str | None:
        """The one value that this selector allows for `key`, if it names one."""
        return next((r.values[0] for r in self.requirements if r[:2] == (key, "In") and len(r.values) == 1), None)


NOTHING = Selector((Requirement("", "In"),))


def from_labels(labels: Mapping[str, str]) -> Selector:
    """A selector that is a plain map, as Services and ReplicationControllers have."""
    return Selector(tuple(Requirement(key, "In", (value,)) for key, value in labels.items()))


def from_expressions(expressions: Iterable[Object]) -> Selector:
    return Selector(tuple(Requirement(e["key"], e["operator"], tuple(e.get("values") or ())) for e in expressions))


def from_label_selector(selector: Object | None) -> Selector:
    """A selector with matchLabels and matchExpressions. A missing one matches nothing."""
    if selector is None:
        return NOTHING
    labels = from_labels(selector.get("matchLabels") or {})
    return Selector(labels.requirements + from_expressions(selector.get("matchExpressions") or ()).requirements)


def format_label_selector(selector: Object | None) -> str:
    """The text form, as in `app=web,tier in (a,b)`."""
    if not selector:
        return ""
    terms = [(key, f"{key}={value}") for key, value in (selector.get("matchLabels") or {}).items()]
    for key, operator, values in from_expressions(selector.get("matchExpressions") or ()).requirements:
        among = f"{key} {operator.lower()} ({','.join(sorted(values))})"
        terms.append((key, {"Exists": key, "DoesNotExist": f"!{key}"}.get(operator, among)))
    return ",".join(text for _, text in sorted(terms, key=lambda term: term[0]))


def parse_label_selector(text: str) -> Selector:
    requirements, position, text = [], 0, text.strip()
    while position < len(text):
        if not (term := _TERM.match(text, position)):
            forms = "key, !key, key=value, key!=value, key in (a,b), key notin (a,b)"
            raise ValueError(f"unable to parse requirement: found '{text[position:][:80]}', expected one of: {forms}")
        requirements.append(_requirement(term))
        position = term.end()
    return Selector(tuple(requirements))


def _requirement(term: re.Match[str]) -> Requirement:
    key = term["absent"] or term["key"]
    if complaints := qualified_name(key):
        raise ValueError(f'unable to parse requirement: <nil>: Invalid value: "{key}": {"; ".join(complaints)}')
    if not (operator := _OPERATORS.get(term["symbol"] or term["word"])):
        return Requirement(key, "DoesNotExist" if term["absent"] else "Exists")
    values = (term["value"],) if term["symbol"] else tuple(value.strip() for value in term["values"].split(","))
    # Upstream's parser takes commas in pairs, and wants something after a pair.
    last_commas = next((count for count, value in enumerate(reversed(values)) if value), len(values) - 1)
    if last_commas and last_commas % 2 == 0:
        raise ValueError("unable to parse requirement: found ')', expected: ',', or identifier")
    for index, value in enumerate(values):
        complaints = label_value(value)
        if operator in ("Gt", "Lt") and not _INTEGER.fullmatch(value):
            complaints = ("for 'Gt', 'Lt' operators, the value must be an integer",)
        if complaints:
            problem = f'Invalid value: "{value}": {"; ".join(complaints)}'
            raise ValueError(f"unable to parse requirement: values[{index}][{key}]: {problem}")
    return Requirement(key, operator, values)


def parse_field_selector(text: str) -> Selector:
    requirements = []
    for term in _FIELD_TERM.findall(text):
        if not (parts := _FIELD_PARTS.fullmatch(term)):
            raise ValueError(f"invalid selector: '{text}'; can't understand '{term}'")
        key, symbol, value = parts.groups()
        if key or value:
            requirements.append(Requirement(key, _OPERATORS[symbol], (_FIELD_SPECIAL.sub(_unescaped, value),)))
    return Selector(tuple(requirements))


def _unescaped(special: re.Match[str]) -> str:
    if special[0] == "=":
        raise ValueError(f"invalid field selector: unescaped character in value: {ord('=')}")
    if special[0] not in (r"\\", r"\,", r"\="):
        raise ValueError(f"invalid field selector: invalid escape sequence: {special[0]}")
    return special[0][1]
