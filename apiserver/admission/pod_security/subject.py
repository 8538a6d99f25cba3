"""A pod as the checks see it, and the phrases in which they name its parts."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from minik8s.api.objects import Object, dig

from ...kinds.workloads.podspec.parts import containers_of


class Violation(NamedTuple):
    reason: str
    detail: str

    def __str__(self) -> str:
        return f"{self.reason} ({self.detail})"


class Offence(NamedTuple):
    """Who has values that are not allowed, as in `pod and containers "a", "b"`, and which values."""

    who: str
    values: list[Any]
    containers: int


class Subject:
    """A pod or a pod template, judged by one minor version of the standards."""

    def __init__(self, pod: Object, minor: int) -> None:
        self.spec, self.minor = pod["spec"], minor
        self.annotations: Object = pod["metadata"].get("annotations", {})
        self.containers = containers_of(self.spec)

    @property
    def is_windows(self) -> bool:
        """Windows has none of the Linux settings, so from 1.25 its pods need not state them."""
        return self.minor >= 25 and dig(self.spec, "os", "name") == "windows"

    def offence(self, bad_values: Callable[[Object], Iterable[Any]], *, pod_too: bool = False) -> Offence | None:
        """Asks `bad_values` about each container, and with `pod_too` about the pod's spec."""
        of_pod = list(bad_values(self.spec)) if pod_too else []
        found = [(c["name"], values) for c in self.containers if (values := list(bad_values(c)))]
        if not of_pod and not found:
            return None
        who = ["pod"] * bool(of_pod) + [named("container", [name for name, _ in found])] * bool(found)
        return Offence(" and ".join(who), sorted({*of_pod, *(v for _, values in found for v in values)}), len(found))

    def setting(self, *path: str, allowed: Callable[[Any], bool]) -> Offence | None:
        """Who sets a field of a securityContext to a value that is not allowed."""

        def bad_values(holder: Object) -> list[Any]:
            value = dig(holder, "securityContext", *path)
            return [] if value is None or allowed(value) else [value]

        return self.offence(bad_values, pod_too=True)

    def unset(self, *path: str) -> Offence | None:
        """The containers that neither set a field of their securityContext nor inherit it from the pod."""
        if dig(self.spec, "securityContext", *path) is not None:
            return None
        return self.offence(lambda container: [path] * (dig(container, "securityContext", *path) is None))


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def in_quotes(texts: Iterable[str]) -> str:
    return ", ".join(f'"{text}"' for text in texts)


def named(noun: str, names: Collection[str]) -> str:
    return f"{plural(noun, len(names))} {in_quotes(names)}"


def uses(count: int) -> str:
    return "uses" if count == 1 else "use"
