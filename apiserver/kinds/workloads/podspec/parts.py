"""Ways to walk a pod's spec."""

from collections.abc import Iterable, Iterator

from minik8s.api.objects import Object

from ...rules import each

LASTING = ("initContainers", "containers")
CONTAINER_LISTS = (*LASTING, "ephemeralContainers")
REQUIRED, PREFERRED = (f"{how}DuringSchedulingIgnoredDuringExecution" for how in ("required", "preferred"))


def containers_of(spec: Object, lists: Iterable[str] = CONTAINER_LISTS) -> list[Object]:
    return [container for name in lists for container in spec.get(name) or ()]


def each_container(spec: Object, path: str) -> Iterator[tuple[str, Object]]:
    for name in CONTAINER_LISTS:
        if name in spec:
            yield from each(spec, name, path)


def each_pod_affinity_term(spec: Object, path: str) -> Iterator[tuple[str, Object]]:
    for name in ("podAffinity", "podAntiAffinity"):
        if rules := spec.get("affinity", {}).get(name):
            yield from each(rules, REQUIRED, f"{path}.affinity.{name}")
            for here, weighted in each(rules, PREFERRED, f"{path}.affinity.{name}"):
                yield f"{here}.podAffinityTerm", weighted["podAffinityTerm"]
