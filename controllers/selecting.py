"""Goes from a label selector to its objects, and back, without reading a whole namespace."""

from minik8s.api.objects import Object, labels_of, namespace_of
from minik8s.api.selectors import Selector
from minik8s.runtime.informer import Cache, by_namespace

Place = tuple[str, ...]
"""A namespace, with a label's key and value or without."""


def selected(cache: Cache, namespace: str, selector: Selector) -> list[Object]:
    with_each_label = [cache.find(_by_label, place) for place in _required(namespace, selector)]
    candidates = min(with_each_label, key=len) if with_each_label else cache.find(by_namespace, namespace)
    return [obj for obj in candidates if selector.matches(labels_of(obj))]


def place_of(namespace: str, selector: Selector) -> Place:
    """Where to index the selector's holder: it is among the `places_of` every object that the selector matches."""
    return max(_required(namespace, selector), default=(namespace,))


def places_of(obj: Object) -> list[Place]:
    return [(namespace_of(obj),), *_by_label(obj)]


def _by_label(obj: Object) -> list[Place]:
    namespace = namespace_of(obj)
    return [(namespace, key, value) for key, value in labels_of(obj).items()]


def _required(namespace: str, selector: Selector) -> list[Place]:
    """The labels that each match must have."""
    exact = (r for r in selector.requirements if r.operator == "In" and len(r.values) == 1)
    return [(namespace, requirement.key, *requirement.values) for requirement in exact]
