"""The syntax of names and labels. Each rule returns its complaints, so a valid text gives none."""

import re
from collections.abc import Callable
from functools import lru_cache

Rule = Callable[[str], tuple[str, ...]]


def pattern_rule(pattern: str, description: str, *examples: str, limit: int) -> Rule:
    matches = re.compile(pattern).fullmatch
    shown = " or ".join(f"'{example}', " for example in examples)
    mismatch = f"{description} (e.g. {shown}regex used for validation is '{pattern}')"

    def rule(text: str) -> tuple[str, ...]:
        if len(text) <= limit:
            return () if matches(text) else (mismatch,)
        too_long = f"must be no more than {limit} characters"
        return (too_long,) if matches(text) else (too_long, mismatch)

    return rule


_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_QUALIFIED = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"
_ENDS = "must start and end with an alphanumeric character"
_QUALIFIED_DESCRIPTION = f"must consist of alphanumeric characters, '-', '_' or '.', and {_ENDS}"

dns_subdomain = pattern_rule(
    rf"{_LABEL}(\.{_LABEL})*",
    f"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and {_ENDS}",
    "example.com",
    limit=253,
)
_dns_label = pattern_rule(
    _LABEL,
    f"a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and {_ENDS}",
    "my-name",
    "123-abc",
    limit=63,
)
dns_1035_label = pattern_rule(
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', "
    "start with an alphabetic character, and end with an alphanumeric character",
    "my-name",
    "abc-123",
    limit=63,
)
label_value = pattern_rule(
    f"({_QUALIFIED})?",
    f"a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and {_ENDS}",
    "MyValue",
    "my_value",
    "12345",
    limit=63,
)
_name_part = pattern_rule(_QUALIFIED, _QUALIFIED_DESCRIPTION, "MyName", "my.name", "123-abc", limit=63)


def dns_label(text: str) -> tuple[str, ...]:
    complaints = _dns_label(text)
    if complaints and "." in text and not dns_subdomain(text):
        return (*complaints[:-1], "must not contain dots")
    return complaints


def qualified_name(text: str) -> tuple[str, ...]:
    """A label or annotation key: a name with an optional `example.com/` before it."""
    return _cached_qualified_name(text) if len(text) < 320 else _qualified_name(text)


def _qualified_name(text: str) -> tuple[str, ...]:
    *prefixes, name = text.split("/")
    if len(prefixes) > 1:
        syntax = _name_part("/")[0]
        return (f"a qualified name {syntax} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')",)
    empty = ("must be non-empty",)
    of_prefix = [f"prefix part {c}" for prefix in prefixes for c in (dns_subdomain(prefix) if prefix else empty)]
    return (*of_prefix, *(f"name part {c}" for c in (() if name else empty) + _name_part(name)))


_cached_qualified_name = lru_cache(maxsize=4096)(_qualified_name)


def path_segment(text: str) -> tuple[str, ...]:
    """The loosest rule for a name: it can stand in a URL path."""
    if text in (".", ".."):
        return (f"may not be '{text}'",)
    return tuple(f"may not contain '{character}'" for character in "/%" if character in text)


def is_native_resource(name: str) -> bool:
    """Whether Kubernetes itself defines the resource, as it does `cpu` but not `example.com/gpu`."""
    return "/" not in name or "kubernetes.io/" in name
