"""Validation rules that many kinds share. Each takes the path of the field that it checks."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sized
from typing import Any

from minik8s.api.names import Rule, dns_subdomain, label_value, pattern_rule, qualified_name
from minik8s.api.objects import Object

from ..registry.invalid import Errors, duplicate, forbidden, invalid, required, too_long, too_many, unsupported
from ..registry.metadata import follows, validate_labels

PROTOCOLS = ("SCTP", "TCP", "UDP")
_config_key = pattern_rule(
    "[-._a-zA-Z0-9]+",
    "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
    "key.name",
    "KEY_NAME",
    "key-name",
    limit=253,
)
_condition_reason = pattern_rule(
    "[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?",
    "a condition reason must start with alphabetic character, optionally followed by a string of alphanumeric "
    "characters or '_,:', and must end with an alphanumeric character or '_'",
    "my_name",
    "MY_NAME",
    "MyName",
    "ReasonA,ReasonB",
    "ReasonA:ReasonB",
    limit=2**31,
)


def non_negative(path: str, value: int | None) -> Errors:
    if value is not None and value < 0:
        yield invalid(path, value, "must be greater than or equal to 0")


def one_of(path: str, value: Any, allowed: Collection[Any]) -> Errors:
    if value not in allowed:
        yield unsupported(path, value, allowed)


def immutable(path: str, value: Any, old: Any) -> Errors:
    if value != old:
        yield invalid(path, value, "field is immutable")


def port_number(path: str, port: int) -> Errors:
    if not 1 <= port <= 65535:
        yield invalid(path, port, "must be between 1 and 65535, inclusive")


def validate_label_selector(selector: Object | None, path: str) -> Errors:
    if not selector:
        return
    yield from validate_labels(selector.get("matchLabels", {}), f"{path}.matchLabels")
    for here, expression in each(selector, "matchExpressions", path):
        operator, values = expression["operator"], expression.get("values", ())
        if operator not in ("In", "NotIn", "Exists", "DoesNotExist"):
            yield invalid(f"{here}.operator", operator, "not a valid selector operator")
        elif operator in ("In", "NotIn") and not values:
            yield required(f"{here}.values", "must be specified when `operator` is 'In' or 'NotIn'")
        elif operator in ("Exists", "DoesNotExist") and values:
            yield forbidden(f"{here}.values", "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
        yield from follows(qualified_name, f"{here}.key", expression["key"])
        for position, value in enumerate(values):
            yield from follows(label_value, f"{here}.values[{position}]", value)


def each(parent: Object, name: str, path: str) -> Iterator[tuple[str, Any]]:
    """The items of a list that may be absent or null, each after its path."""
    prefix = f"{path}.{name}" if path else name
    for index, item in enumerate(parent.get(name) or ()):
        yield f"{prefix}[{index}]", item


def needs(parent: Object, path: str, *names: str) -> Errors:
    """These fields must not be absent or empty."""
    for name in names:
        if not parent.get(name):
            yield required(f"{path}.{name}" if path else name)


def if_set(rule: Rule, path: str, value: str | None) -> Errors:
    """For an optional field. One that is present and empty is checked too."""
    if value is not None:
        yield from follows(rule, path, value)


def must_follow(rule: Rule, path: str, value: str | None) -> Errors:
    if value:
        yield from follows(rule, path, value)
    else:
        yield required(path)


def must_be_one_of(path: str, value: str | None, allowed: Collection[str]) -> Errors:
    if value:
        yield from one_of(path, value, allowed)
    else:
        yield required(path)


def at_most(path: str, items: Sized | None, limit: int) -> Errors:
    if items and len(items) > limit:
        yield too_many(path, len(items), limit)


def no_longer(path: str, text: str | None, limit: int) -> Errors:
    if text and len(text.encode()) > limit:
        yield too_long(path, limit)


def distinct(values: Iterable[tuple[str, Hashable]]) -> Errors:
    """Takes paths with their values, as `each` gives them."""
    seen = set()
    for path, value in values:
        if value in seen:
            yield duplicate(path, value)
        seen.add(value)


def validate_conditions(status: Object, path: str) -> Errors:
    """For the standard Condition type, which the newer kinds use."""
    conditions = list(each(status, "conditions", path))
    yield from distinct((f"{here}.type", condition["type"]) for here, condition in conditions)
    for here, condition in conditions:
        yield from follows(qualified_name, f"{here}.type", condition["type"])
        yield from one_of(f"{here}.status", condition["status"], ("False", "True", "Unknown"))
        if (generation := condition.get("observedGeneration", 0)) < 0:
            yield invalid(f"{here}.observedGeneration", generation, "must be greater than or equal to zero")
        yield from needs(condition, here, "lastTransitionTime")
        yield from must_follow(_condition_reason, f"{here}.reason", condition["reason"])
        yield from no_longer(f"{here}.reason", condition["reason"], 1024)
        yield from no_longer(f"{here}.message", condition["message"], 32768)


def domain_name(path: str, name: str, least_segments: int = 2) -> Errors:
    """A name such as `example.com`, which may end with a dot."""
    bare = name.removesuffix(".")
    if not name:
        yield required(path)
    elif complaints := dns_subdomain(bare):
        yield invalid(path, bare, ",".join(complaints))
    elif bare.count(".") + 1 < least_segments:
        count = "two" if least_segments == 2 else "three"
        yield invalid(path, bare, f"should be a domain with at least {count} segments separated by dots")


def config_key(text: str) -> tuple[str, ...]:
    """A key of a ConfigMap or a Secret, which may become a file name."""
    if text in (".", ".."):
        return (f"must not be '{text}'",)
    return _config_key(text) + (("must not start with '..'",) if text.startswith("..") else ())


def port_name(text: str) -> tuple[str, ...]:
    problems = {
        "must be no more than 15 characters": len(text) > 15,
        "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)": not re.fullmatch("[-a-z0-9]+", text),
        "must contain at least one letter (a-z)": not re.search("[a-z]", text),
        "must not contain consecutive hyphens": "--" in text,
        "must not begin or end with a hyphen": text != text.strip("-"),
    }
    return tuple(complaint for complaint, holds in problems.items() if holds)


def port_or_name(path: str, port: int | str) -> Errors:
    return port_number(path, port) if isinstance(port, int) else follows(port_name, path, port)


def validate_driver_name(path: str, name: str) -> Errors:
    """The name of a CSI or a device driver."""
    if not name:
        yield required(path)
    yield from no_longer(path, name, 63)
    yield from (invalid(path, name, complaint) for complaint in dns_subdomain(name.lower()))


def domain_prefixed_path(path: str, text: str) -> Errors:
    domain, _, rest = text.partition("/")
    if not text:
        yield required(path)
    elif not domain or not rest:
        yield invalid(path, text, 'must be a domain-prefixed path (such as "acme.io/foo")')
    else:
        yield from follows(dns_subdomain, path, domain)
        if not re.fullmatch(pattern := r"[A-Za-z0-9/\-._~%!$&'()*+,;=:]+", rest):
            yield invalid(path, rest, f"Invalid path (regex used for validation is '{pattern}')")
