"""CEL expressions, with the functions that Kubernetes adds to the language."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any
from urllib.parse import parse_qs, urlsplit

from .quantity import parse_quantity

_STRING = r"""(?:[rR](?:"[^"]*"|'[^']*')|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_LOOPS = ("all", "exists", "exists_one", "map", "filter")
_BUILT_IN = {"size", "has", "matches", "startsWith", "endsWith", "contains", "type", "dyn", "duration", "timestamp"}
_BUILT_IN |= {"int", "uint", "double", "string", "bytes", "hasValue", "value", "orValue", "or", "of", "none", *_LOOPS}
_BUILT_IN |= {f"get{part}" for part in ("FullYear", "Month", "Date", "DayOfMonth", "DayOfWeek", "DayOfYear")}
_BUILT_IN |= {"getHours", "getMinutes", "getSeconds", "getMilliseconds", "in"}
MOST_STEPS = 10_000_000


class EvaluationError(Exception):
    """The expression could not give a result for these values."""


class Expression:
    """Raises ValueError for bad syntax. The CEL library is loaded with the first expression."""

    def __init__(self, source: str, more_functions: Mapping[str, Callable[..., Any]] = {}) -> None:
        import cel

        translated = _translate(source)
        self.code = re.sub(_STRING, '""', translated)
        """The source without its strings, for looking at."""
        called = set(re.findall(r"(\w+)\s*\(", self.code))
        self._functions = {
            name: function for name, function in {**_functions(), **more_functions}.items() if name in called
        }
        self.unsupported = sorted(called - self._functions.keys() - _BUILT_IN)
        """What it uses that minik8s cannot evaluate."""
        if re.search(r"\.(all|exists|existsOne)\(\s*\w+\s*,\s*\w+\s*,|\[\?|\{\s*\?", self.code):
            self.unsupported.append("two-variable loops and optional indexes")
        self.is_transition = re.search(r"\boldSelf\b", self.code) is not None
        self._depth = _loop_depth(self.code)
        self._program = cel.compile("true" if self.unsupported else translated)

    def evaluate(self, variables: dict[str, Any]) -> Any:
        # The library cannot be interrupted, so the cost is bounded beforehand.
        if self._depth > 1 and _longest(variables.get("self")) ** self._depth > MOST_STEPS:
            raise EvaluationError("operation cancelled: actual cost limit exceeded")
        try:
            return self._program.execute(variables | self._functions)
        except KeyError as error:
            raise EvaluationError(f"no such key: {error.args[0]}") from None
        except (ValueError, TypeError, RuntimeError, ArithmeticError, LookupError) as error:
            raise EvaluationError(str(error)) from None


@lru_cache(maxsize=4096)
def expression(source: str) -> Expression:
    return Expression(source)


def optional(value: Any, *, present: bool) -> Any:
    import cel

    return cel.OptionalValue.of(value) if present else cel.OptionalValue.none()


def parses(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def check(text: str) -> bool:
        try:
            parse(text)
        except ValueError:
            return False
        return True

    return check


def is_uri(text: str) -> bool:
    return parses(urlsplit)(text) and (text.startswith("/") or bool(urlsplit(text).scheme))


def is_cidr(text: str) -> bool:
    return "/" in text and parses(ipaddress.ip_interface)(text)


def _translate(source: str) -> str:
    """Rewrites what the library lacks as calls: `a.?b.c` selects optionally, and `sets.contains` has a namespace."""

    def rewrite(token: re.Match[str]) -> str:
        if token["chain"]:
            return "".join(f'.optionalField("{name}")' for name in re.findall(r"\w+", token["chain"]))
        return token["qualified"].replace(".", "_") if token["qualified"] else token[0]

    chain, qualified = r"\.\?\w+(?:\.\??\w+\b(?!\s*\())*", r"(?<![\w.])(?:sets|math|strings|base64|lists)\.\w+(?=\()"
    return re.sub(f"{_STRING}|(?P<chain>{chain})|(?P<qualified>{qualified})", rewrite, source)


def _loop_depth(code: str) -> int:
    open_calls: list[bool] = []
    deepest = 0
    for name, bracket in re.findall(r"(\w*)([()])", code):
        if bracket == "(":
            open_calls.append(name in _LOOPS)
            deepest = max(deepest, sum(open_calls))
        elif open_calls:
            open_calls.pop()
    return deepest


def _longest(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 1
    return max([len(value), *map(_longest, value.values() if isinstance(value, dict) else value)])


def _optional_field(holder: Any, name: str) -> Any:
    if not isinstance(holder, dict):
        holder = holder.or_value({})
    return optional(holder.get(name), present=name in holder)


def _format(template: str, arguments: list[Any]) -> str:
    return template % tuple(str(a).lower() if isinstance(a, bool) else a for a in arguments)


@cache
def _functions() -> dict[str, Callable[..., Any]]:
    """A quantity is a number here, and a URL, an address or a range is its text."""
    from cel.stdlib import STDLIB_FUNCTIONS

    return {name.replace(".", "_"): function for name, function in STDLIB_FUNCTIONS.items()} | {
        "optionalField": _optional_field,
        "format": _format,
        "isSorted": lambda items: items == sorted(items),
        "isQuantity": parses(parse_quantity),
        "quantity": lambda text: float(parse_quantity(text).value),
        "isGreaterThan": lambda left, right: left > right,
        "isLessThan": lambda left, right: left < right,
        "compareTo": lambda left, right: (left > right) - (left < right),
        "sign": lambda amount: (amount > 0) - (amount < 0),
        "isInteger": float.is_integer,
        "asInteger": int,
        "asApproximateFloat": float,
        "isURL": is_uri,
        "url": lambda text: urlsplit(text).geturl(),
        "getScheme": lambda url: urlsplit(url).scheme,
        "getHost": lambda url: urlsplit(url).netloc,
        "getHostname": lambda url: urlsplit(url).hostname or "",
        "getPort": lambda url: str(urlsplit(url).port or ""),
        "getEscapedPath": lambda url: urlsplit(url).path,
        "getQuery": lambda url: parse_qs(urlsplit(url).query),
        "isIP": parses(ipaddress.ip_address),
        "isCIDR": is_cidr,
        "ip": lambda text: str(ipaddress.ip_interface(text).ip),
        "cidr": lambda text: str(ipaddress.ip_interface(text)),
        "family": lambda address: ipaddress.ip_address(address).version,
        "prefixLength": lambda cidr: ipaddress.ip_interface(cidr).network.prefixlen,
        "containsIP": lambda cidr, address: ipaddress.ip_address(address) in ipaddress.ip_interface(cidr).network,
    }
